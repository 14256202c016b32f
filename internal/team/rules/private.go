package rules

import (
	"cmp"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/private"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// PrivateNames returns the private names in the team's state, and in some events that have
// been read from its log. The caller may keep the list, and a later one starts with it.
func (t *Team) PrivateNames(events ...team.Event) []team.PrivateName {
	for i := range events {
		t.recordPrivate(&events[i], false)
	}
	return t.private.All()
}

// HasMembers reports whether any member has been in the team.
func (t *Team) HasMembers() bool { return len(t.state.Persons) > 1 }

// recordPrivate records the private names in an event.
func (t *Team) recordPrivate(e *team.Event, save bool) {
	p := &t.private
	owners := func(n team.Name) bool { return t.state.MemberOf(n) == "" }
	switch {
	case e.Conflict != nil:
		p.AddConflict(e.Conflict, save)
	case e.Work != nil:
		p.AddWork(e.Work, save)
	case e.Kind == team.Moved:
		for from, to := range e.Moves {
			if private.IsOwners(from) {
				p.AddPlaces(from, to)
			}
		}
	case e.Profile != nil:
		if e.Profile.Member == "" {
			p.AddProfile(*e.Profile, save)
		}
	case e.Alert != nil:
		if owners(e.Agent) || slices.ContainsFunc(e.Alert.With, owners) {
			p.AddAlert(e.Alert, save)
		}
	case len(e.Targets) == 0 || !owners(e.Agent):
	case e.Checkout != "": // a station saw the touch
		p.AddPlaces(e.Checkout)
		p.AddFile(string(e.Targets[0]), save)
	default:
		p.AddTargets(cmp.Or(t.state.Agent(e.Agent), &state.Agent{}).Checkout, e.Targets...)
	}
}

// restorePrivate records the names that a snapshot has kept, and those in its state.
func (t *Team) restorePrivate(saved []team.PrivateName) {
	p := &t.private
	for _, name := range saved {
		p.Add(name, true)
	}
	for _, a := range t.state.Agents {
		if a.Member == "" {
			recordAgentNames(p, a)
		}
	}
	for _, c := range t.state.Conflicts.ByID {
		p.AddConflict(c, false)
	}
	for _, r := range t.state.Board.All() {
		p.AddWork(&r.Work, false)
	}
	for _, j := range t.state.History.Jobs {
		if t.state.MemberOf(j.Agent) == "" {
			p.AddProfile(team.Profile{Repository: j.Repository, Checkout: j.Checkout, Branch: j.Branch}, false)
			for _, file := range j.Changed {
				p.AddFile(string(file), false)
			}
		}
	}
	for _, s := range t.state.Stats.Recent {
		if t.state.MemberOf(s.To) == "" && target.Target(s.About).IsPath() {
			p.AddFile(s.About, false)
		}
	}
}

func recordAgentNames(p *private.Names, a *state.Agent) {
	p.AddProfile(a.Profile, false)
	for _, c := range a.Claims {
		if c.Checkout == "" {
			p.AddTargets(a.Checkout, c.Target)
		} else {
			p.AddFile(string(c.Target), false)
		}
	}
	for _, q := range a.Queue {
		p.AddAlert(&q.Alert, false)
	}
}
