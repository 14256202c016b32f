package alerts

import (
	"cmp"
	"fmt"

	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/verdict"
)

// staleKind tells an agent that a file has changed since it read it, in its checkout or on the trunk.
type staleKind struct{ defaults }

// toReread asks an agent to read a changed file again.
const toReread state.Demand = "reread"

// Stale returns the alert for a file that has changed since the agent read it. It reports false if the
// agent itself, its parent or its subagent made the change.
func Stale(st *state.State, a *state.Agent, s team.Stale) (team.Alert, bool) {
	by := lastChanger(st, a, s)
	if by == nil && s.Unsure || by != nil && state.SameFamily(a, by) {
		return team.Alert{}, false
	}
	change := &team.Change{
		Checkout: s.Checkout, Deleted: s.Deleted, Excerpts: excerpts(s.Hunks, s.Path),
		Trunk: s.Trunk, Author: s.Author, Subject: mask.Secrets(s.Subject),
	}
	al := team.Alert{Kind: team.StaleAlert, Target: target.File(s.Path), Detail: team.StaleDetail{Change: change}}
	if by != nil {
		al.With = []team.Name{by.Name}
	}
	return al, true
}

// lastChanger returns the other agent that was last seen to change a stale file in its checkout, or nil.
func lastChanger(st *state.State, a *state.Agent, s team.Stale) *state.Agent {
	if s.Trunk != "" {
		return nil
	}
	var last *state.Claim
	for c := range st.Claims.Overlapping(target.File(s.Path)) {
		sameCheckout := c.Agent.Place(c.Checkout) == a.Place(s.Checkout)
		if c.Agent == a || !sameCheckout || c.Changed < team.StampOf(s.ReadAt) {
			continue
		}
		if last == nil || state.ByLastChange(c, last) < 0 {
			last = c
		}
	}
	if last == nil {
		return nil
	}
	return last.Agent
}

// changeOf returns what an alert says has changed. It is nil if the alert has been forgotten.
func changeOf(al *team.Alert) *team.Change { return team.DetailOf[team.StaleDetail](al).Change }

func (staleKind) Rank(*team.Alert) Rank { return rankWarning }

func (staleKind) Interrupts(*state.State, *team.Alert) Interruption { return WaitsForCall }

// Text words a change, or returns "" if the agent has read the file again or
// a conflict says more.
func (staleKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	ch := changeOf(&q.Alert)
	if ch.Restack != "" {
		return restackText(st, a, ch)
	}
	did := "changed"
	if ch.Deleted {
		did = "deleted"
	}
	what := "."
	if len(ch.Excerpts) > 0 {
		what = ": " + showExcerpts(ch.Excerpts) + "."
	}
	if ch.Trunk != "" {
		if advisedToRebaseFor(st, a, a.Place(ch.Checkout), string(q.Target)) {
			return ""
		}
		return fmt.Sprintf(
			"%s %s %s on %s since you read it (%s)%s Your copy lacks that: rebase or merge before relying on it.",
			quote.Name(
				ch.Author,
			),
			did,
			quote.Name(q.Target),
			quote.Name(ch.Trunk),
			quote.Text(ch.Subject, quote.Short),
			what,
		)
	}
	if c := a.Claims[q.Target.Key()]; c != nil && c.Read > team.StampOf(q.At) {
		return ""
	}
	who := "Someone else"
	if len(q.With) > 0 {
		who = string(q.With[0])
	}
	return fmt.Sprintf(
		"%s %s %s in your checkout since you read it%s Read it again before relying on it.",
		who,
		did,
		quote.Name(q.Target),
		what,
	)
}

func (staleKind) Outdated(*team.Alert) string {
	return "it had read the file again or had rebased, or another alert said more"
}

func (staleKind) Reason(al *team.Alert) team.Reason {
	ch := changeOf(al)
	if ch == nil {
		return generalReason(al)
	}
	if ch.Restack != "" {
		return because(
			"parent-replaced",
			"its branch is stacked on commits that have been amended, rebased or squashed",
		)
	}
	did := "changed"
	if ch.Deleted {
		did = "deleted"
	}
	who := cmp.Or(quote.Few(al.With), "someone else")
	r := team.Reason{
		Rule:  "changed-since-read",
		Facts: []string{"it had read " + quote.Name(al.Target), who + " then " + did + " that in its checkout"},
	}
	if ch.Trunk != "" {
		r.Facts[1] = fmt.Sprintf("%s then %s that on %s", quote.Name(ch.Author), did, quote.Name(ch.Trunk))
	}
	for _, e := range ch.Excerpts {
		r.Facts = append(r.Facts, "the change is at "+e.Lines)
	}
	return r
}

func (staleKind) Headline(al *team.Alert) string {
	if restackOf(al) != "" {
		return "was told to rebase its stacked branch"
	}
	return "was warned that " + quote.Name(al.Target) + " has changed since it was read"
}

func (staleKind) PrivateNames(al *team.Alert) []team.PrivateName {
	names := privateFiles(al.Target)
	if change := changeOf(al); change != nil {
		names = append(names,
			team.PrivateName{Kind: team.PrivatePlace, Name: change.Checkout},
			team.PrivateName{Kind: team.PrivateLabel, Name: change.Author})
	}
	return names
}

func (staleKind) Redact(al *team.Alert) {
	if change := changeOf(al); change != nil {
		redacted := *change
		redacted.Excerpts = nil
		al.Detail = team.StaleDetail{Change: &redacted}
	}
}

func (staleKind) Ask(c verdict.Case, al *team.Alert) {
	switch change := changeOf(al); {
	case change.Trunk != "" || change.Restack != "":
		c.Decide(team.Unclear, advisedToRebase)
	case change.Deleted:
		c.NothingAsked()
	default:
		c.Demand = toReread
	}
}

func (staleKind) Weigh(c verdict.Case, e *team.Event) {
	if e.Kind != team.Touched {
		return
	}
	if touched := e.Targets[0]; e.Reading && c.Target.Overlaps(touched) {
		c.Decide(team.ActedOn, "read "+quote.Name(touched)+" again")
	}
	c.CountChange(e)
	if c.On >= verdict.EnoughChanges {
		c.Conclude()
	}
}

func (staleKind) WeighCall(verdict.Case, *team.Call) {}

func (staleKind) Conclude(c verdict.Case) {
	if c.On > 0 {
		c.Ignored("changed " + quote.Name(c.Target) + " without reading it again")
	}
}
