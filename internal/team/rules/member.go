package rules

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/tickets"
)

// mayTake reports whether a name that w's member has no agent of is free for one.
func mayTake(st *state.State, w team.Who, n team.Name) bool {
	if a := st.Agent(n); a != nil {
		return a.Member == w.Member
	}
	return w.Member != "" || st.MemberOf(n) == ""
}

// isMember reports whether a member is known to the team. One that has joined may have run no agent yet.
func isMember(st *state.State, member string) bool {
	return st.Persons[member] != nil || st.Conflicts.HasSurveyFrom(member)
}

// resolveAddress returns an address in full, as its writer means it. "person" is the
// writer's own. A name that is no agent's or role may be short for MEMBER/name.
func resolveAddress(st *state.State, from *state.Agent, to team.Name) (team.Name, error) {
	member, short := to.Split()
	switch {
	case to.Is(team.Person):
		return team.PersonOf(from.Member), nil
	case to.Is(team.OwnersPerson):
		return team.Person, nil
	case to.IsPerson() && (!short.Is(team.Person) || !isMember(st, member) && member != from.Member):
		return "", fault.New(
			fault.NotFound,
			"no member called %s has been in this team: huddle status lists the agents of those who have",
			quote.Name(member),
		)
	case to.IsPerson():
		return team.PersonOf(member), nil
	case to == "" || member != "" || len(st.Persons) <= 1 || len(st.AgentsAt(to, from)) > 0:
		return to, nil
	}
	found := shortFor(st, to, from)
	switch len(found) {
	case 0:
		return to, nil
	case 1:
		return found[0].Name, nil
	}
	return "", fault.New(
		fault.Invalid,
		"%s could be any of %s: give the whole name",
		to,
		quote.List(state.NamesOf(found), len(found), state.MaxOthers),
	)
}

// shortFor returns the agents but one that go by a short name: those that are here
// or, failing that, those that have gone.
func shortFor(st *state.State, short team.Name, except *state.Agent) []*state.Agent {
	var here, gone []*state.Agent
	for member := range st.Persons {
		switch a := st.Agent(team.Qualified(member, short)); {
		case a == nil || a == except:
		case st.Reachable(a):
			here = append(here, a)
		default:
			gone = append(gone, a)
		}
	}
	if len(here) == 0 {
		here = gone
	}
	slices.SortFunc(here, state.ByRecency)
	return here
}

// mayWake reports whether the sender of an alert may start a turn of the agent that
// w identifies. A task's outcome is of the agent's own asking.
func mayWake(st *state.State, w team.Who, a *state.Agent, q *state.Queued) bool {
	return w.TeamWakes || alerts.IsTaskOutcome(&q.Alert) || st.MemberOf(q.With[0]) == a.Member
}

// Expel ends the conflicts that a member's checkouts are in, as if each of its clones
// had left, and records that its agents have gone.
func (t *Team) Expel(member string, now time.Time) (events []team.Event) {
	clones := slices.Collect(maps.Keys(t.state.Conflicts.Surveys))
	for _, c := range t.state.Conflicts.ByID { // which outlast surveys
		clones = append(clones, c.Repository, c.Sides[0].Repository, c.Sides[1].Repository)
	}
	for _, r := range t.state.Board.Open() { // as does the board
		clones = append(clones, r.Repository)
	}
	slices.Sort(clones)
	for _, clone := range slices.Compact(clones) {
		if local, theirs := strings.CutPrefix(clone, team.PlacePrefix(member)); theirs {
			_, ended := t.Survey(team.Survey{Member: member, Repository: local}, now)
			events = append(events, ended...)
		}
	}
	return append(events, t.Reap(func(p team.Profile) bool { return p.Member == member }, now)...)
}

// personCalls returns the recent calls of each member's person, for a snapshot.
func personCalls(st *state.State) map[string][]state.PastCall {
	calls := make(map[string][]state.PastCall, len(st.Persons))
	for member, p := range st.Persons {
		if member != "" {
			calls[member] = p.Recent
		}
	}
	return calls
}

// overShare reports whether a member has made its share of some things, given the name
// of each one's maker. The owner has no share, and nothing is counted until there are enough.
func overShare[E any](member string, limit, n int, all iter.Seq[E], maker func(E) team.Name) bool {
	left := team.MemberShare(limit)
	if member == "" || n < left {
		return false
	}
	prefix := member + "/"
	for e := range all {
		if strings.HasPrefix(string(maker(e)), prefix) {
			left--
		}
	}
	return left <= 0
}

func errOverShare(member string, limit int, things string) error {
	return fault.New(
		fault.Limit,
		"%s is at one member's limit of %d %s: look for an agent that is in a loop",
		member,
		team.MemberShare(limit),
		things,
	)
}

func overTicketShare(b *tickets.Book, member string) bool {
	return overShare(
		member,
		team.MaxOpenTickets,
		len(b.Pending),
		slices.Values(b.Pending),
		func(k *team.Ticket) team.Name { return k.Opener },
	)
}
