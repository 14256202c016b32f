package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/verdict"
)

// overlapKind tells an agent that another is changing, or plans to change, the same target.
type overlapKind struct{ defaults }

// toMove asks an agent to leave a target that another is changing, or to agree who goes first.
const toMove state.Demand = "move"

func (overlapKind) Rank(*team.Alert) Rank { return rankWarning }

func (overlapKind) Interrupts(*state.State, *team.Alert) Interruption { return WaitsForCall }

// Text words an overlap as it stands now, or returns "" if it is over.
func (overlapKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	own := a.Claims[team.DetailOf[team.OverlapDetail](&q.Alert).Own.Key()]
	if own == nil {
		return ""
	}
	var (
		first *state.Claim
		names []team.Name
		seen  = make(map[*state.Agent]bool)
		news  bool // one of those that the alert was raised for is still there
	)
	for _, d := range st.Overlapping(own) {
		if !seen[d.Agent] && state.OverlapSubject(own, d).Key() == q.Target.Key() {
			seen[d.Agent] = true
			first = cmp.Or(first, d)
			names = append(names, d.Agent.Name)
			news = news || slices.Contains(q.With, d.Agent.Name)
		}
	}
	if first == nil || q.Again && (len(names) > state.MaxOthers || !news) {
		return ""
	}
	text := fmt.Sprintf(
		"%s %s %s (since %s%s)",
		first.Agent.Name,
		overlapVerb(st, first),
		quote.Name(first.Target),
		quote.Ago(st.Now, first.Since.Time()),
		first.Agent.IntentSuffix(),
	)
	switch {
	case first.Target.Key() == own.Target.Key():
	case own.Target.Covers(first.Target):
		text += ", within your " + quote.Name(own.Target)
	default:
		text += ", which covers your " + quote.Name(own.Target)
	}
	if len(names) > 1 {
		text += "; also there: " + quote.List(names[1:], len(names)-1, state.MaxOthers-1)
	}
	return text + ". " + overlapStep(st, own.Agent, first, names)
}

// overlapVerb says what the other party does to its target.
func overlapVerb(st *state.State, theirs *state.Claim) string {
	changed := theirs.Changed > st.Cutoff() || st.Uncommitted(theirs)
	switch {
	case !changed:
		return "plans to change"
	case st.Working(theirs.Agent):
		return "is editing"
	case st.Uncommitted(theirs):
		return "has uncommitted changes in"
	}
	return "has edited"
}

// overlapStep says what a should do about an overlap with some agents, the first of which has the given claim.
func overlapStep(st *state.State, a *state.Agent, theirs *state.Claim, names []team.Name) string {
	working := slices.IndexFunc(names, func(name team.Name) bool { return st.Working(st.Agent(name)) })
	name := theirs.Agent.Name
	switch {
	case working == 0:
		return "Agree who goes first: send_message."
	case working > 0:
		return fmt.Sprintf("%s has stopped; agree with %s who goes first: send_message.", name, names[working])
	case st.Uncommitted(theirs) && follows(st, a, name):
		return fmt.Sprintf("%s has stopped: if your user wants that work continued, build on it; "+
			"otherwise keep it, and leave it out of your commits.", name)
	case st.Uncommitted(theirs):
		return fmt.Sprintf("%s has stopped: go on, but keep those changes, and leave them out of your commits.", name)
	}
	return fmt.Sprintf("%s has stopped: go on, and tell your user if your change could undo that work.", name)
}

// follows reports whether a arrived in its checkout after another agent last worked there, and so has been
// briefed to take that work over.
func follows(st *state.State, a *state.Agent, earlier team.Name) bool {
	r := st.WorkIn(a, a.Checkout)
	if r == nil || a.Parent != "" {
		return false
	}
	w := r.Worker(earlier)
	return w != nil && w.Last < a.Activity.Arrived
}

func (overlapKind) Outdated(*team.Alert) string {
	return "one of them had left the target, or it had been told of enough others there"
}

func (overlapKind) Reason(al *team.Alert) team.Reason {
	d := team.DetailOf[team.OverlapDetail](al)
	r := because("same-target", "its own work is on "+quote.Name(d.Own),
		fmt.Sprintf("that meets the work of %s in %s", quote.Few(al.With), quote.Name(al.Target)))
	if len(d.Wider) > 0 {
		r.Facts = append(r.Facts, "it stands for "+quote.Names(d.Wider, len(d.Wider), state.MaxOthers)+" too")
	}
	return r
}

func (overlapKind) Headline(al *team.Alert) string {
	return "was warned of an overlap" + withOthers(al) + inTarget(al)
}

func (overlapKind) PrivateNames(al *team.Alert) []team.PrivateName {
	d := team.DetailOf[team.OverlapDetail](al)
	targets := append([]target.Target{al.Target, d.Own}, d.Wider...)
	return privateFiles(slices.DeleteFunc(targets, func(name target.Target) bool { return !name.IsPath() })...)
}

func (overlapKind) Redact(*team.Alert) {}

func (overlapKind) Raised(st *state.State, a *state.Agent, q *state.Queued) {
	q.Again = len(a.Told[state.OverlapTopic(q.Target)]) > 0
	subjects := append([]target.Target{q.Target}, team.DetailOf[team.OverlapDetail](&q.Alert).Wider...)
	for _, name := range q.With {
		for _, about := range subjects {
			a.MarkTold(state.OverlapTopic(about), st.Agent(name).Period)
		}
	}
}

func (overlapKind) Settled(a *state.Agent, q *state.Queued, e *team.Event) {
	if e.Kind == team.Dropped && !q.Again { // it was never said
		delete(a.Told, state.OverlapTopic(q.Target))
	}
}

func (overlapKind) Ask(c verdict.Case, _ *team.Alert) { c.Demand = toMove }

func (overlapKind) Weigh(c verdict.Case, e *team.Event) {
	switch e.Kind {
	case team.Touched:
		touched := e.Targets[0]
		if !c.Target.Overlaps(touched) || contested(c, touched) {
			c.CountChange(e)
		}
		movedOff := c.On == 0 && c.Elsewhere >= verdict.EnoughChanges && !stillDeclared(c)
		if c.On >= verdict.EnoughChanges || movedOff {
			c.Conclude()
		}
	case team.Intended:
		weighIntentOnOverlap(c, e)
	case team.Finished:
		c.Left("gave up the work")
	default:
	}
}

func weighIntentOnOverlap(c verdict.Case, e *team.Event) {
	if e.Prompted { // its user changed the task, which is not the agent's doing
		if !e.Reworded {
			c.Conclude()
		}
		return
	}
	hasDomain := len(e.Targets) > 0
	otherWork := !e.Reworded && (c.Revises(e) || hasDomain)
	narrowed := hasDomain && stillDeclared(c)
	if (otherWork || narrowed) && !slices.ContainsFunc(e.Targets, c.Target.Overlaps) {
		c.Left(verdict.ChangedIntent)
	}
}

func (overlapKind) WeighCall(verdict.Case, *team.Call) {}

func (overlapKind) Conclude(c verdict.Case) {
	switch {
	case c.On > 0:
		c.Ignored(fmt.Sprintf("went on changing %s, with no word to %s", quote.Name(c.Target), quote.Few(c.With)))
	case c.Elsewhere > 0 && !stillDeclared(c):
		c.Decide(team.ActedOn, "moved off "+quote.Name(c.Target))
	}
}

// contested reports whether another party to the overlap is still on a target.
func contested(c verdict.Case, on target.Target) bool {
	for claim := range c.State.Claims.Overlapping(on) {
		if claim.Active(0) && slices.Contains(c.With, claim.Agent.Name) {
			return true
		}
	}
	return false
}

// stillDeclared reports whether the overlap's target is in the agent's domain.
func stillDeclared(c verdict.Case) bool {
	return slices.ContainsFunc(c.Agent.Intent.Domain, c.Target.Overlaps)
}

func (overlapKind) Advise(st *state.State, a *state.Agent, v team.AdvisedAlert, al *team.Alert) error {
	if v.Target == "" {
		return fault.New(fault.Invalid, "an overlap needs its target: the file or resource that both are changing")
	}
	own := v.Target
	for c := range st.Claims.Overlapping(v.Target) {
		if c.Agent == a && (own == v.Target || c.Target < own) {
			own = c.Target
		}
	}
	al.Target = v.Target
	al.Detail = team.OverlapDetail{Own: own}
	al.Advised += ":" + v.Target.Key()
	return nil
}

func (overlapKind) Told(st *state.State, a *state.Agent, al *team.Alert) bool {
	other := st.Agent(al.With[0])
	for topic, periods := range a.Told {
		about, ok := strings.CutPrefix(topic, state.OverlapTopic(""))
		if ok && slices.Contains(periods, other.Period) && target.Target(about).Overlaps(al.Target) {
			return true
		}
	}
	return false
}

func (overlapKind) Withholdable(*team.Alert) bool { return true }

func (overlapKind) RestsOnPrompt(*state.State, *state.Agent, *team.Alert, bool) bool { return false }

func (overlapKind) Releasable(st *state.State, _ *state.Agent, al *team.Alert) bool {
	return othersExist(st, al)
}
