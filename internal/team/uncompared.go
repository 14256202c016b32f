package team

import (
	"cmp"
	"slices"
	"sort"

	"huddle/internal/conflict"
)

// UncomparedStatus is a file, a pair of checkouts or a whole checkout that was not compared.
type UncomparedStatus struct {
	File    string          `json:"file,omitempty"` // absent for every file
	Between []string        `json:"between"`        // two names, or one for a whole checkout
	Reason  conflict.Reason `json:"reason"`

	// Standing are the files that conflicted when they were last compared.
	Standing []string `json:"standing,omitempty"`
}

// coveredBy reports whether u leaves it unknown whether the conflict still stands.
func (c *Conflict) coveredBy(u conflict.Uncompared) bool {
	return u.Covers(c.Sides[0].Checkout, c.Sides[1].Checkout, c.File, c.Sides[0].Path, c.Sides[1].Path)
}

// compared reports whether the survey's station merged the conflict's file and sides.
// Only then does the conflict's absence from the survey mean that it is over.
func (s *survey) compared(c *Conflict) bool {
	covered := func(file string) bool { return slices.ContainsFunc(s.uncomparedOf(file), c.coveredBy) }
	return !s.quiet(c.Sides[0].Checkout, c.Sides[1].Checkout) && !slices.ContainsFunc(c.subjects(), covered)
}

// uncomparedOf returns the entries that have the given File.
func (s *survey) uncomparedOf(file string) []conflict.Uncompared {
	start := sort.Search(len(s.uncompared), func(i int) bool { return s.uncompared[i].File >= file })
	end := sort.Search(len(s.uncompared), func(i int) bool { return s.uncompared[i].File > file })
	return s.uncompared[start:end]
}

// subjects returns each File that a [conflict.Uncompared] which covers c can have.
func (c *Conflict) subjects() []string {
	files := []string{"", c.File, c.Sides[0].Path, c.Sides[1].Path}
	slices.Sort(files)
	return slices.Compact(files)
}

// uncompared returns what the stations could not compare. Two stations' reports of one
// thing are one entry.
func (t *Team) uncompared() []UncomparedStatus {
	var found []conflict.Uncompared
	names := make(map[string]string) // by root
	for _, s := range t.conflicts.surveys {
		names[conflict.Trunk] = max(names[conflict.Trunk], s.trunk)
		for _, u := range s.uncompared {
			if slices.ContainsFunc(u.Checkouts, func(root string) bool { return t.abandoned(s.checkouts[root]) }) {
				continue
			}
			found = append(found, u)
			for _, root := range u.Checkouts {
				names[root] = cmp.Or(names[root], label(root, s.checkouts[root].Name))
			}
		}
	}
	all := []UncomparedStatus{}
	if len(found) == 0 {
		return all
	}
	standing := make(map[string][]*Conflict) // by subject
	for _, c := range t.conflicts.sorted() {
		for _, file := range c.subjects() {
			standing[file] = append(standing[file], c)
		}
	}
	for _, u := range conflict.SortUncompared(found) {
		status := UncomparedStatus{File: u.File, Reason: u.Reason}
		for _, root := range u.Checkouts {
			status.Between = append(status.Between, names[root])
		}
		for _, c := range standing[u.File] {
			if c.coveredBy(u) {
				status.Standing = append(status.Standing, c.File)
			}
		}
		status.Standing = slices.Compact(status.Standing)
		all = append(all, status)
	}
	return all
}
