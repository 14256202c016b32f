package team

import (
	"maps"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
)

// Lead is the role of a token that may issue directives.
const Lead Name = "lead"

// Owner is what members call the owner of their hub, which has no name of its own.
const Owner = "owner"

// ownersPerson is how a member's agent, for which [Person] is its own, writes to the owner's.
const ownersPerson Name = Owner + "/" + Person

// MaxMember is the length of the longest name of a member, in bytes.
const MaxMember = 32

// CheckMember reports whether s can name a member. Only a few characters can, so
// that no name looks like another.
func CheckMember(s string) error {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	switch {
	case s == "" || len(s) > MaxMember || !strings.Contains(letters, s[:1]) || strings.Trim(s, letters+"-_.") != "":
		return fault.New(fault.Invalid, "%s cannot name a member: use up to %d of a-z, 0-9, dots, hyphens and underscores, starting with a letter or digit",
			quote(s, MaxName), MaxMember)
	case reserved(Name(s)) || s == Owner:
		return fault.New(fault.Invalid, "the name %s is reserved: choose another", s)
	}
	return nil
}

// CheckRole reports whether a token can have a role, which may be "".
func CheckRole(role Name) error {
	var k cleaner
	k.who(&Who{Name: "any", Profile: Profile{Role: role}})
	return k.err
}

// PersonOf returns the address of a member's person or, for "", of the owner's.
func PersonOf(member string) Name { return qualified(member, Person) }

// IsPerson reports whether n is the address of anyone's person.
func (n Name) IsPerson() bool {
	return n[strings.LastIndexByte(string(n), '/')+1:].is(Person)
}

// split returns the member that a name starts with, if any, and the rest.
func (n Name) split() (member string, short Name) {
	if member, short, ok := strings.Cut(string(n), "/"); ok {
		return strings.ToLower(member), Name(short)
	}
	return "", n
}

// unqualified returns a name as a member's agent can have it after "MEMBER/". No
// slash is left in it, with which it could pass for another member's.
func unqualified(member string, n Name) Name {
	if member == "" {
		return n
	}
	if prefix, short := n.split(); prefix == member {
		n = short
	}
	return Name(strings.ReplaceAll(string(n), "/", "-"))
}

// qualified returns the name by which the team knows one of a member's agents.
func qualified(member string, short Name) Name {
	if member == "" || short == "" {
		return short
	}
	return Name(member) + "/" + short
}

// A scopedKey is one of [Who.Keys]. Two members' stations may make up the same.
type scopedKey struct{ member, key string }

// role returns the role of an agent of w that has claimed one, or none. Only a
// token makes a member's agent look like a lead.
func (w Who) role(claimed Name) Name {
	if claimed == "" || w.Member != "" && claimed.is(Lead) {
		return w.TokenRole
	}
	return claimed
}

// leads reports whether w may issue a directive. The owner's person may, since it
// could give itself such a token; the owner's agents may not.
func (w Who) leads() bool { return w.TokenRole.is(Lead) || w.Person && w.Member == "" }

// personOf returns a member's person, who is no agent of the team and holds only
// its recent calls. Until it is asked for with keep, the member is not known.
func (t *Team) personOf(member string, keep bool) *agent {
	p := t.persons[member]
	if p == nil {
		p = &agent{Name: PersonOf(member), Profile: Profile{Member: member}}
		if keep {
			t.persons[member] = p
		}
	}
	return p
}

// memberOf returns whose an agent or person is, even if it has been forgotten.
func (t *Team) memberOf(n Name) string {
	if a := t.agent(n); a != nil {
		return a.Member
	}
	if member, _ := n.split(); t.persons[member] != nil {
		return member
	}
	return ""
}

// answersFor reports whether a is the person of whoever has the name, or the owner's.
func (t *Team) answersFor(a *agent, n Name) bool {
	return a.Name == Person || a.Name.IsPerson() && a.Member == t.memberOf(n)
}

// mayTake reports whether a name that w's member has no agent of is free for one.
func (t *Team) mayTake(w Who, n Name) bool {
	if a := t.agent(n); a != nil {
		return a.Member == w.Member
	}
	return w.Member != "" || t.memberOf(n) == ""
}

// resolveAddress returns an address in full, as its writer means it. "person" is the
// writer's own. A name that is no agent's or role may be short for MEMBER/name.
func (t *Team) resolveAddress(from *agent, to Name) (Name, error) {
	member, short := to.split()
	switch {
	case to.is(Person):
		return PersonOf(from.Member), nil
	case to.is(ownersPerson):
		return Person, nil
	case to.IsPerson() && (!short.is(Person) || t.persons[member] == nil && member != from.Member):
		return "", fault.New(fault.NotFound, "no member called %s has been in this team: huddle status lists the agents of those who have", Show(member))
	case to.IsPerson():
		return PersonOf(member), nil
	case to == "" || member != "" || len(t.persons) <= 1 || len(t.at(to, from)) > 0:
		return to, nil
	}
	found := t.shortFor(to, from)
	switch len(found) {
	case 0:
		return to, nil
	case 1:
		return found[0].Name, nil
	}
	return "", fault.New(fault.Invalid, "%s could be any of %s: give the whole name", to, list(namesOf(found), len(found), crowd))
}

// shortFor returns the agents but one that go by a short name: those that are here
// or, failing that, those that have gone.
func (t *Team) shortFor(short Name, except *agent) []*agent {
	var here, gone []*agent
	for member := range t.persons {
		switch a := t.agent(qualified(member, short)); {
		case a == nil || a == except:
		case t.reachable(a):
			here = append(here, a)
		default:
			gone = append(gone, a)
		}
	}
	if len(here) == 0 {
		here = gone
	}
	slices.SortFunc(here, byRecency)
	return here
}

// mayWake reports whether the sender of an alert may start a turn of the agent that
// w identifies. A task's outcome is of the agent's own asking.
func (t *Team) mayWake(w Who, a *agent, q *queued) bool {
	return w.TeamWakes || q.Outcome != nil || t.memberOf(q.With[0]) == a.Member
}

// Expel ends the conflicts that a member's checkouts are in, as if each of its clones
// had left, and records that its agents have gone.
func (t *Team) Expel(member string, now time.Time) (events []Event) {
	clones := slices.Collect(maps.Keys(t.conflicts.surveys))
	for _, c := range t.conflicts.byID { // which outlast surveys
		clones = append(clones, c.Repository, c.Sides[0].Repository, c.Sides[1].Repository)
	}
	slices.Sort(clones)
	for _, clone := range slices.Compact(clones) {
		if local, theirs := strings.CutPrefix(clone, placeOf(member)); theirs {
			_, ended := t.Survey(Survey{Member: member, Repository: local}, now)
			events = append(events, ended...)
		}
	}
	return append(events, t.Bury(func(p Profile) bool { return p.Member == member }, now)...)
}

// personCalls returns the recent calls of each member's person, for a snapshot.
func (t *Team) personCalls() map[string][]pastCall {
	calls := make(map[string][]pastCall, len(t.persons))
	for member, p := range t.persons {
		if member != "" {
			calls[member] = p.Recent
		}
	}
	return calls
}
