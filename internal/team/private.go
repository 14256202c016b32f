package team

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team/target"
)

// A PrivateName is a name from the owner's machine that a team holds as it is, and that
// members may have to be shown differently. A member's station filters such names before
// it sends them. The owner's are filtered when a member reads them, which covers what was
// recorded before the team had members.
type PrivateName struct {
	Kind PrivateKind `json:"kind"`
	Name string      `json:"name"`

	Checkout string `json:"-"` // where a [PrivateTarget] was named, if in a checkout
}

// A PrivateKind says what a [PrivateName] names. The values are part of the stored format.
type PrivateKind string

// The kinds of [PrivateName].
const (
	PrivatePlace  PrivateKind = "place"  // a checkout or repository
	PrivateLabel  PrivateKind = "label"  // a branch, checkout or author, which may hold the user's name
	PrivateFile   PrivateKind = "file"   // one that looks like a secret
	PrivateTarget PrivateKind = "target" // one that an agent named, which may be secret or ignored
)

// privateNames lists each of a team's private names once. The list only grows.
type privateNames struct {
	list []PrivateName

	// saved has every name, and is true for those that a snapshot keeps. They are the ones
	// that may remain only in the words of an old alert.
	saved map[PrivateName]bool
}

func (p *privateNames) add(name PrivateName, save bool) {
	if name.Name == "" {
		return
	}
	save = save && (name.Kind == PrivateFile || name.Kind == PrivateLabel)
	saved, known := p.saved[name]
	if !known {
		p.list = append(p.list, name)
	}
	if !known || save && !saved {
		p.saved[name] = save
	}
}

func (p *privateNames) addPlaces(places ...string) {
	for _, place := range places {
		p.add(PrivateName{Kind: PrivatePlace, Name: place}, false)
	}
}

func (p *privateNames) addLabel(label string, save bool) {
	p.add(PrivateName{Kind: PrivateLabel, Name: label}, save)
}

func (p *privateNames) addFile(file string, save bool) {
	if mask.SecretFile(file) {
		p.add(PrivateName{Kind: PrivateFile, Name: file}, save)
	}
}

func (p *privateNames) addTargets(checkout string, targets ...target.Target) {
	for _, t := range targets {
		if t.IsPath() || mask.SecretFile(string(t)) {
			p.add(PrivateName{Kind: PrivateTarget, Name: string(t), Checkout: checkout}, false)
		}
	}
}

func (p *privateNames) addProfile(profile Profile, save bool) {
	p.addPlaces(profile.Repository, profile.Checkout)
	p.addLabel(profile.Branch, save)
}

func (p *privateNames) addConflict(c *Conflict, save bool) {
	for _, side := range c.Sides {
		if isOwners(side.Checkout) {
			p.addPlaces(side.Checkout, cmp.Or(side.Repository, c.Repository))
			p.addLabel(side.Name, save)
			p.addFile(c.File, save)
			p.addFile(side.Path, save)
		}
	}
}

func (p *privateNames) addAlert(al *Alert, save bool) {
	targets := slices.Concat([]target.Target{al.Target, al.Own}, al.Wider)
	if al.Done != nil {
		targets = append(targets, al.Done.Changed...)
		p.addLabel(al.Done.Branch, save)
	}
	for _, t := range targets {
		if t.IsPath() || al.Kind != Overlap { // an overlap may be about a tag
			p.addFile(string(t), save)
		}
	}
	for _, e := range al.Ended {
		p.addFile(e.File, save)
	}
	if al.Change != nil {
		p.addPlaces(al.Change.Checkout)
		p.addLabel(al.Change.Author, save)
	}
}

// addSurvey adds the names in one of the owner's surveys.
func (p *privateNames) addSurvey(s Survey) {
	p.addPlaces(s.Repository)
	for _, c := range s.Checkouts {
		if c.Remote == nil {
			p.addPlaces(c.Root)
			p.addLabel(c.Name, false)
		}
	}
	for _, c := range s.Conflicts {
		for _, file := range pathsOf(&c) {
			p.addFile(file, false)
		}
	}
	for _, shared := range s.Shared {
		p.addFile(shared.File, false)
	}
	for _, u := range s.Uncompared {
		p.addFile(u.File, false)
	}
}

// snapshot returns the names that a snapshot keeps, in a fixed order.
func (p *privateNames) snapshot() []PrivateName {
	names := slices.DeleteFunc(slices.Clone(p.list), func(name PrivateName) bool { return !p.saved[name] })
	slices.SortFunc(names, func(a, b PrivateName) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return names
}

// isOwners reports whether a place is one of the owner's checkouts or repositories.
func isOwners(place string) bool { return place != conflict.Trunk && !strings.HasPrefix(place, "@") }

// PrivateNames returns the private names in the team's state, and in some events that have
// been read from its log. The caller may keep the list, and a later one starts with it.
func (t *Team) PrivateNames(events ...Event) []PrivateName {
	for i := range events {
		t.notePrivate(&events[i], false)
	}
	return slices.Clip(t.private.list)
}

// HasMembers reports whether any member has been in the team.
func (t *Team) HasMembers() bool { return len(t.persons) > 1 }

// notePrivate records the private names in an event.
func (t *Team) notePrivate(e *Event, save bool) {
	p, owners := &t.private, func(n Name) bool { return t.memberOf(n) == "" }
	switch {
	case e.Conflict != nil:
		p.addConflict(e.Conflict, save)
	case e.Kind == Moved:
		for from, to := range e.Moves {
			if isOwners(from) {
				p.addPlaces(from, to)
			}
		}
	case e.Profile != nil:
		if e.Profile.Member == "" {
			p.addProfile(*e.Profile, save)
		}
	case e.Alert != nil:
		if owners(e.Agent) || slices.ContainsFunc(e.Alert.With, owners) {
			p.addAlert(e.Alert, save)
		}
	case len(e.Targets) == 0 || !owners(e.Agent):
	case e.Checkout != "": // a station saw the touch
		p.addPlaces(e.Checkout)
		p.addFile(string(e.Targets[0]), save)
	default:
		p.addTargets(cmp.Or(t.agent(e.Agent), &agent{}).Checkout, e.Targets...)
	}
}

// restorePrivate records the names that a snapshot has kept, and those in its state.
func (t *Team) restorePrivate(saved []PrivateName) {
	p := &t.private
	for _, name := range saved {
		p.add(name, true)
	}
	for _, a := range t.agents {
		if a.Member == "" {
			p.addAgent(a)
		}
	}
	for _, c := range t.conflicts.byID {
		p.addConflict(c, false)
	}
	for _, j := range t.history.jobs {
		if t.memberOf(j.Agent) == "" {
			p.addProfile(Profile{Repository: j.Repository, Checkout: j.Checkout, Branch: j.Branch}, false)
			for _, file := range j.Changed {
				p.addFile(string(file), false)
			}
		}
	}
	for _, s := range t.verdicts.Recent {
		if t.memberOf(s.To) == "" && target.Target(s.About).IsPath() {
			p.addFile(s.About, false)
		}
	}
}

func (p *privateNames) addAgent(a *agent) {
	p.addProfile(a.Profile, false)
	for _, c := range a.claims {
		if c.Checkout == "" {
			p.addTargets(a.Checkout, c.Target)
		} else {
			p.addFile(string(c.Target), false)
		}
	}
	for _, q := range a.Queue {
		p.addAlert(&q.Alert, false)
	}
}
