package team

import (
	"fmt"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team/target"
)

// Stale says that a file has changed since the caller read it.
type Stale struct {
	Checkout string          `json:"checkout"`
	Path     string          `json:"path"`
	ReadAt   time.Time       `json:"read_at"`
	Deleted  bool            `json:"deleted,omitempty"`
	Hunks    []conflict.Hunk `json:"hunks,omitempty"`

	// Unsure is set if the caller's own command may have made the change. It then
	// counts only if another agent was seen to.
	Unsure bool `json:"unsure,omitempty"`

	// These are set if the change is on the trunk rather than in the checkout.
	Trunk   string `json:"trunk,omitempty"`
	Author  string `json:"author,omitempty"`
	Subject string `json:"subject,omitempty"`
}

// A Change is a [Stale] as it is kept.
type Change struct {
	Checkout string    `json:"checkout"`
	Deleted  bool      `json:"deleted,omitempty"`
	Excerpts []Excerpt `json:"excerpts,omitempty"`
	Trunk    string    `json:"trunk,omitempty"`
	Author   string    `json:"author,omitempty"`
	Subject  string    `json:"subject,omitempty"`
}

// amongAttempts reports whether the change is on the trunk, and is what one of the
// attempts conflicts with.
func (s Stale) amongAttempts(attempts []Attempt) bool {
	return s.Trunk != "" && slices.ContainsFunc(attempts, func(at Attempt) bool {
		return at.Conflict.File == s.Path && at.Conflict.Sides[0].Checkout == conflict.Trunk
	})
}

// warnStale tells an agent of a change, unless it or its kin made it.
func (t *Team) warnStale(a *agent, s Stale) {
	by := t.lastChanger(a, s)
	if by == nil && s.Unsure || by != nil && kin(a, by) {
		return
	}
	alert := Alert{
		Kind: StaleAlert, Target: target.File(s.Path),
		Change: &Change{s.Checkout, s.Deleted, excerpts(s.Hunks, s.Path), s.Trunk, s.Author, mask.Secrets(s.Subject)},
	}
	if by != nil {
		alert.With = []Name{by.Name}
	}
	t.raise(a, alert)
}

// lastChanger returns the other agent that was last seen to change a stale file,
// or nil.
func (t *Team) lastChanger(a *agent, s Stale) *agent {
	var last *claim
	for c := range t.claims.Overlapping(target.File(s.Path)) {
		if s.Trunk == "" && c.agent != a && c.agent.place(c.Checkout) == a.place(s.Checkout) && c.Changed >= stampOf(s.ReadAt) && (last == nil || byLastChange(c, last) < 0) {
			last = c
		}
	}
	if last == nil {
		return nil
	}
	return last.agent
}

// staleText words a change, or returns "" if the agent has read the file again or
// a conflict says more.
func (t *Team) staleText(a *agent, q *queued) string {
	ch, did := q.Change, "changed"
	if ch.Deleted {
		did = "deleted"
	}
	what := "."
	if len(ch.Excerpts) > 0 {
		what = ": " + showExcerpts(ch.Excerpts) + "."
	}
	if ch.Trunk != "" {
		if t.conflicts.withTrunk(a.place(ch.Checkout), string(q.Target)) {
			return ""
		}
		return fmt.Sprintf("%s %s %s on %s since you read it (%s)%s Your copy lacks that: rebase or merge before relying on it.",
			Show(ch.Author), did, Show(q.Target), Show(ch.Trunk), quote(ch.Subject, shortQuote), what)
	}
	if c := a.claims[q.Target.Key()]; c != nil && c.Read > stampOf(q.At) {
		return ""
	}
	who := "Someone else"
	if len(q.With) > 0 {
		who = string(q.With[0])
	}
	return fmt.Sprintf("%s %s %s in your checkout since you read it%s Read it again before relying on it.", who, did, Show(q.Target), what)
}
