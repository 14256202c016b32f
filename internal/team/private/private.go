// Package private collects the names from the owner's machine that a team holds, and that members may have to
// be shown differently.
package private

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/target"
)

// Names lists each of a team's private names once. The list only grows.
type Names struct {
	list []team.PrivateName

	// saved has every name, and is true for those that a snapshot keeps. They are the ones
	// that may remain only in the words of an old alert.
	saved map[team.PrivateName]bool
}

// Add records a name. With save, a file or label is also kept in snapshots.
func (p *Names) Add(name team.PrivateName, save bool) {
	if name.Name == "" {
		return
	}
	save = save && (name.Kind == team.PrivateFile || name.Kind == team.PrivateLabel)
	saved, known := p.saved[name]
	if p.saved == nil {
		p.saved = make(map[team.PrivateName]bool)
	}
	if !known {
		p.list = append(p.list, name)
	}
	if !known || save && !saved {
		p.saved[name] = save
	}
}

// AddPlaces records checkouts or repositories.
func (p *Names) AddPlaces(places ...string) {
	for _, place := range places {
		p.Add(team.PrivateName{Kind: team.PrivatePlace, Name: place}, false)
	}
}

func (p *Names) addLabel(label string, save bool) {
	p.Add(team.PrivateName{Kind: team.PrivateLabel, Name: label}, save)
}

// AddFile records a file if it looks like a secret.
func (p *Names) AddFile(file string, save bool) {
	if mask.SecretFile(file) {
		p.Add(team.PrivateName{Kind: team.PrivateFile, Name: file}, save)
	}
}

// AddTargets records the paths among the targets that an agent in a checkout has named.
func (p *Names) AddTargets(checkout string, targets ...target.Target) {
	for _, t := range targets {
		if t.IsPath() || mask.SecretFile(string(t)) {
			p.Add(team.PrivateName{Kind: team.PrivateTarget, Name: string(t), Checkout: checkout}, false)
		}
	}
}

// AddProfile records where an agent works.
func (p *Names) AddProfile(profile team.Profile, save bool) {
	p.AddPlaces(profile.Repository, profile.Checkout)
	p.addLabel(profile.Branch, save)
}

// AddConflict records the names on the owner's sides of a conflict.
func (p *Names) AddConflict(c *team.Conflict, save bool) {
	for _, side := range c.Sides {
		if IsOwners(side.Checkout) {
			p.AddPlaces(side.Checkout, cmp.Or(side.Repository, c.Repository))
			p.addLabel(side.Name, save)
			p.AddFile(c.File, save)
			p.AddFile(side.Path, save)
		}
	}
}

// AddWork records where a piece of work is, if it is the owner's. It names no file that looks secret.
func (p *Names) AddWork(w *team.Work, save bool) {
	if IsOwners(w.Checkout) {
		p.AddProfile(team.Profile{Repository: w.Repository, Checkout: w.Checkout, Branch: w.Branch}, save)
	}
}

// AddSurvey adds the names in one of the owner's surveys.
func (p *Names) AddSurvey(s team.Survey) {
	p.AddPlaces(s.Repository)
	for _, c := range s.Checkouts {
		if c.Remote == nil {
			p.AddPlaces(c.Root)
			p.addLabel(c.Name, false)
		}
	}
	for _, c := range s.Conflicts {
		for _, file := range conflicts.Paths(&c) {
			p.AddFile(file, false)
		}
	}
	for _, shared := range s.Shared {
		p.AddFile(shared.File, false)
	}
	for _, u := range s.Uncompared {
		p.AddFile(u.File, false)
	}
}

// Snapshot returns the names that a snapshot keeps, in a fixed order.
func (p *Names) Snapshot() []team.PrivateName {
	names := slices.DeleteFunc(slices.Clone(p.list), func(name team.PrivateName) bool { return !p.saved[name] })
	slices.SortFunc(names, func(a, b team.PrivateName) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return names
}

// IsOwners reports whether a place is one of the owner's checkouts or repositories.
func IsOwners(place string) bool { return place != conflict.Trunk && !strings.HasPrefix(place, "@") }

// AddAlert adds the names in an alert.
func (p *Names) AddAlert(al *team.Alert, save bool) {
	for _, name := range alerts.Of(al.Kind).PrivateNames(al) {
		p.Add(name, save)
	}
}

// All returns the names so far. The caller may keep the list, and a later one starts with it.
func (p *Names) All() []team.PrivateName { return slices.Clip(p.list) }
