// Package history keeps a team's finished work, for answering questions and for noticing work that is being
// redone.
package history

import (
	"fmt"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/match"
	"huddle/internal/team/quote"
	"huddle/internal/team/target"
)

// A Job is a piece of work that is over: finished, replaced or expired.
type Job struct {
	Agent    team.Name       `json:"agent"`
	Intent   string          `json:"intent,omitempty"`
	Prompted bool            `json:"prompted,omitempty"`
	Ended    time.Time       `json:"ended"`
	Changed  []target.Target `json:"changed,omitempty"` // the latest few
	Total    int             `json:"total,omitempty"`   // of changed targets

	ID         team.Seq `json:"id,omitempty"` // of the intent
	Repository string   `json:"repository,omitempty"`
	Checkout   string   `json:"checkout,omitempty"`
	Branch     string   `json:"branch,omitempty"`
}

// A History holds a team's latest jobs, oldest first, for answering questions and
// for telling of work that has been done already.
type History struct {
	Jobs    []*Job
	ByWords match.Index[*Job]
}

// How many jobs are kept, and how many targets of each.
const (
	maxJobs    = 2_000
	MaxTargets = 20
)

// Add records a job that has just ended, and drops those that are too old or too many.
func (h *History) Add(j *Job, words *match.Analyzer) {
	for len(h.Jobs) >= maxJobs || len(h.Jobs) > 0 && j.Ended.Sub(h.Jobs[0].Ended) > team.Retention {
		h.dropOldest()
	}
	h.Restore(j, words)
}

func (h *History) dropOldest() {
	old := h.Jobs[0]
	h.Jobs = h.Jobs[1:]
	h.ByWords.Remove(old)
}

// Restore records a job without dropping any.
func (h *History) Restore(j *Job, words *match.Analyzer) {
	texts := []string{j.Intent}
	for _, t := range j.Changed {
		texts = append(texts, string(t))
	}
	h.Jobs = append(h.Jobs, j)
	h.ByWords.Put(j, words.Terms(texts...))
}

// Find returns the latest job of an intent, or nil.
func (h *History) Find(intent team.Seq) *Job {
	for _, j := range slices.Backward(h.Jobs) {
		if j.ID == intent {
			return j
		}
	}
	return nil
}

// Line describes a job in an answer.
func Line(now time.Time, j *Job) string {
	line := fmt.Sprintf("%s, until %s ago", j.Agent, quote.Ago(now, j.Ended))
	if j.Intent != "" {
		line += ": " + quote.Text(j.Intent, quote.Short)
	}
	if j.Total > 0 {
		line += "; changed " + quote.Names(j.Changed, j.Total, MaxLatest)
	}
	return line
}

// MaxLatest is how many of an agent's latest changes, or of a file's latest jobs, are kept at hand.
const MaxLatest = 5
