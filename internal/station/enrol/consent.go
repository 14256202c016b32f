package enrol

import (
	"context"
	"errors"
	"slices"
)

// A Consent is the person's agreement that a repository's code goes to some members of
// a team on this machine's hub. For a team on another hub, the [Binding] is the consent.
// The zero value agrees to nothing.
type Consent struct {
	Team    string   `json:"team,omitempty"`
	Members []string `json:"members,omitempty"`
}

// Covers reports whether the repository may share code in a team with these members.
// The hub gives every member the same, so all of them must have been agreed to. In a
// team with no members nothing leaves the machine, and no consent is needed.
func (c *Consent) Covers(teamName string, members []string) bool {
	if len(members) == 0 {
		return true
	}
	if c == nil || c.Team != teamName {
		return false
	}
	return !slices.ContainsFunc(members, func(name string) bool { return !slices.Contains(c.Members, name) })
}

// Consent returns a repository's consent, or nil if it has none.
func (l List) Consent(commonDir string) *Consent {
	r, _ := l.Lookup(commonDir)
	return r.Consent
}

// SetConsent replaces the consent of a repository, if it is enrolled.
func (l List) SetConsent(commonDir string, c Consent) error {
	r, enrolled := l.Lookup(commonDir)
	if !enrolled {
		return nil
	}
	r.Consent = &c
	return l.Add(r)
}

// RevokeConsent takes a member out of every consent, so that it does not pass to another of that name.
func (l List) RevokeConsent(teamName, member string) error {
	enrolled, err := l.Repositories()
	for _, r := range enrolled {
		if c := r.Consent; c != nil && c.Team == teamName && slices.Contains(c.Members, member) {
			c.Members = slices.DeleteFunc(c.Members, func(name string) bool { return name == member })
			err = errors.Join(err, l.Add(r))
		}
	}
	return err
}

// AssumeConsent gives each repository that was enrolled before consent was recorded the
// consent to share with the members that its team has now, since it already does.
func (l List) AssumeConsent(ctx context.Context, members func(teamName string) []string) error {
	enrolled, err := l.Repositories()
	for _, r := range enrolled {
		if r.Consent != nil {
			continue
		}
		var c Consent
		if name, teamErr := l.Team(ctx, checkoutAt(r.CommonDir)); teamErr == nil {
			c = Consent{Team: name, Members: members(name)}
		}
		err = errors.Join(err, l.SetConsent(r.CommonDir, c))
	}
	return err
}
