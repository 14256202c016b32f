package team

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"huddle/internal/team/match"
	"huddle/internal/team/target"
)

// A job is a piece of work that is over: finished, replaced or expired.
type job struct {
	Agent    Name            `json:"agent"`
	Intent   string          `json:"intent,omitempty"`
	Prompted bool            `json:"prompted,omitempty"`
	Ended    time.Time       `json:"ended"`
	Changed  []target.Target `json:"changed,omitempty"` // the latest few
	Total    int             `json:"total,omitempty"`   // of changed targets

	ID         Seq    `json:"id,omitempty"` // of the intent
	Repository string `json:"repository,omitempty"`
	Checkout   string `json:"checkout,omitempty"`
	Branch     string `json:"branch,omitempty"`
}

// A history holds a team's latest jobs, oldest first, for answering questions and
// for telling of work that has been done already.
type history struct {
	jobs    []*job
	byWords match.Index[*job]
	byFile  map[string][]*job // by the key of each changed target, the latest few
}

const (
	maxJobs       = 2_000
	maxJobTargets = 20
)

// record ends the agent's current job, which began at the given time.
func (h *history) record(a *agent, began time.Time, words *match.Analyzer) {
	changes := a.changes(max(stampOf(began)-1, 0))
	if a.Intent.Text != "" || len(changes) > 0 {
		h.add(newJob(a, a.stored, changes), words)
	}
}

// recordLapse keeps a trace of the changes that are about to lapse.
func (h *history) recordLapse(a *agent, horizon stamp, words *match.Analyzer) {
	since := stampOf(a.Intent.Since)
	changes := slices.DeleteFunc(a.changes(max(since-1, 0)), func(c *claim) bool { return c.Changed > horizon })
	if len(changes) > 0 {
		h.add(newJob(a, changes[0].Changed.time().UTC(), changes), words)
	}
}

func newJob(a *agent, ended time.Time, changes []*claim) *job {
	j := &job{
		Agent: a.Name, Intent: clip(a.Intent.Text, longQuote), Prompted: a.Intent.Prompted,
		Ended: ended, Changed: targetsOf(firstN(changes, maxJobTargets)), Total: len(changes),
	}
	if len(changes) > 0 {
		j.ID, j.Repository, j.Checkout = a.Intent.ID, a.Repository, cmp.Or(changes[0].Checkout, a.Checkout)
		if j.Checkout == a.Checkout {
			j.Branch = a.Branch
		}
	}
	return j
}

func targetsOf(claims []*claim) (targets []target.Target) {
	for _, c := range claims {
		targets = append(targets, c.Target)
	}
	return targets
}

func (h *history) add(j *job, words *match.Analyzer) {
	for len(h.jobs) >= maxJobs || len(h.jobs) > 0 && j.Ended.Sub(h.jobs[0].Ended) > Retention {
		h.dropOldest()
	}
	h.keep(j, words)
}

func (h *history) dropOldest() {
	old := h.jobs[0]
	h.jobs = h.jobs[1:]
	h.byWords.Remove(old)
	for _, t := range old.Changed {
		key := t.Key()
		if h.byFile[key] = slices.DeleteFunc(h.byFile[key], func(j *job) bool { return j == old }); len(h.byFile[key]) == 0 {
			delete(h.byFile, key)
		}
	}
}

func (h *history) keep(j *job, words *match.Analyzer) {
	if h.byFile == nil {
		h.byFile = make(map[string][]*job)
	}
	texts := []string{j.Intent}
	for _, t := range j.Changed {
		texts = append(texts, string(t))
		h.byFile[t.Key()] = lastN(append(h.byFile[t.Key()], j), maxLatest)
	}
	h.jobs = append(h.jobs, j)
	h.byWords.Put(j, words.Terms(texts...))
}

func (t *Team) jobLine(j *job) string {
	line := fmt.Sprintf("%s, until %s ago", j.Agent, Ago(t.now, j.Ended))
	if j.Intent != "" {
		line += ": " + quote(j.Intent, shortQuote)
	}
	if j.Total > 0 {
		line += "; changed " + showAll(j.Changed, j.Total, maxLatest)
	}
	return line
}
