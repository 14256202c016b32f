package team

import (
	"strings"

	"huddle/internal/fault"
	"huddle/internal/team/quote"
)

// Default is the name of the team of those who name none and are in no repository.
const Default = "default"

// A Name identifies an agent within its team, such as "alice" or "claude-3".
// Case is ignored.
type Name string

// These names are addresses; no agent can take them.
const (
	Person   Name = "person" // the human who runs the hub or, to a member's agent, that member
	Everyone Name = "all"
)

// Model is the author of what the intermediary's model does. No agent's name has
// a space, so none can pass for it, and it has no authority over any.
const Model Name = "Huddle's model"

// Lead is the role of a token that may issue directives.
const Lead Name = "lead"

// Owner is what members call the owner of their hub, which has no name of its own.
const Owner = "owner"

// OwnersPerson is how a member's agent, for which [Person] is its own, writes to the owner's.
const OwnersPerson Name = Owner + "/" + Person

// MaxMember is the length of the longest name of a member, in bytes.
const MaxMember = 32

// CheckName reports whether s can name a team.
func CheckName(s string) error {
	var k cleaner
	k.name("the team's name", Name(k.required("the team's name", s, MaxName)))
	k.name("the team's name", Name(s))
	return k.err
}

// CheckMember reports whether s can name a member. Only a few characters can, so
// that no name looks like another.
func CheckMember(s string) error {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	wellFormed := s != "" && strings.Contains(letters, s[:1]) && strings.Trim(s, letters+"-_.") == ""
	switch {
	case !wellFormed || len(s) > MaxMember:
		return fault.New(
			fault.Invalid,
			"%s cannot name a member: use up to %d of a-z, 0-9, dots, hyphens and underscores, starting "+
				"with a letter or digit",
			quote.Text(s, MaxName),
			MaxMember,
		)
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
func PersonOf(member string) Name { return Qualified(member, Person) }

// IsPerson reports whether n is the address of anyone's person.
func (n Name) IsPerson() bool {
	return n[strings.LastIndexByte(string(n), '/')+1:].Is(Person)
}

// Is reports whether two names are the same, ignoring case.
func (n Name) Is(other Name) bool { return strings.EqualFold(string(n), string(other)) }

// Fold returns the name in the form that is used as a key.
func (n Name) Fold() string { return strings.ToLower(string(n)) }

// Split returns the member that a name starts with, if any, and the rest.
func (n Name) Split() (member string, short Name) {
	if member, short, ok := strings.Cut(string(n), "/"); ok {
		return strings.ToLower(member), Name(short)
	}
	return "", n
}

// Unqualified returns a name as a member's agent can have it after "MEMBER/". No
// slash is left in it, with which it could pass for another member's.
func Unqualified(member string, n Name) Name {
	if member == "" {
		return n
	}
	if prefix, short := n.Split(); prefix == member {
		n = short
	}
	return Name(strings.ReplaceAll(string(n), "/", "-"))
}

// Qualified returns the name by which the team knows one of a member's agents.
func Qualified(member string, short Name) Name {
	if member == "" || short == "" {
		return short
	}
	return Name(member) + "/" + short
}

// isName reports whether s is safe to print without quotes.
func isName(s string) bool { return len(s) <= MaxName && quote.IsPlain(s, "-_.@/") }

func reserved(n Name) bool {
	return n.IsPerson() || n.Is(Everyone) || n.Is("huddle") || n.Is("hub")
}
