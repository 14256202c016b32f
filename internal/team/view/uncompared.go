package view

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
)

// uncompared returns what the stations could not compare. Two stations' reports of one
// thing are one entry.
func uncompared(st *state.State, reader string) []team.UncomparedStatus {
	var found []conflict.Uncompared
	names := make(map[string]string) // by root
	for _, s := range st.Conflicts.Surveys {
		names[conflict.Trunk] = max(names[conflict.Trunk], s.Trunk)
		for _, u := range s.Uncompared {
			if slices.ContainsFunc(u.Checkouts, func(root string) bool { return st.Abandoned(s.Checkouts[root]) }) {
				continue
			}
			found = append(found, u)
			for _, root := range u.Checkouts {
				names[root] = cmp.Or(names[root], team.LabelFor(reader, root, s.Checkouts[root].Name))
			}
		}
	}
	all := []team.UncomparedStatus{}
	if len(found) == 0 {
		return all
	}
	standing := make(map[string][]*team.Conflict) // by subject
	for _, c := range st.Conflicts.Sorted() {
		for _, file := range c.Subjects() {
			standing[file] = append(standing[file], c)
		}
	}
	for _, u := range conflict.SortUncompared(found) {
		status := team.UncomparedStatus{File: u.File, Reason: u.Reason}
		for _, root := range u.Checkouts {
			status.Between = append(status.Between, names[root])
		}
		for _, c := range standing[u.File] {
			if c.CoveredBy(u) {
				status.Standing = append(status.Standing, c.File)
			}
		}
		status.Standing = slices.Compact(status.Standing)
		all = append(all, status)
	}
	return all
}

// offlineWork returns the members' work that is on the board but in no survey. Its station has been
// offline since the hub restarted, and no station that is online saw it before then.
func offlineWork(st *state.State) (all []team.UncomparedStatus) {
	for _, r := range st.Board.Open() {
		if st.Conflicts.Surveys[r.Repository] == nil && !surveyed(st, r.Checkout) && activeLately(st, r.Repository) {
			name := team.CheckoutLabel(r.Checkout, r.Branch)
			all = append(all, team.UncomparedStatus{Between: []string{name}, Reason: conflict.Offline})
		}
	}
	return all
}

// surveyed reports whether any station has reported the checkout at a place.
func surveyed(st *state.State, checkout string) bool {
	for _, s := range st.Conflicts.Surveys {
		if _, ok := s.Checkouts[checkout]; ok {
			return true
		}
	}
	return false
}

// activeLately reports whether a repository is a member's, one of whose agents has been heard from within
// the time for which an offline station's work counts.
func activeLately(st *state.State, repository string) bool {
	for _, a := range st.Agents {
		theirs := a.Member != "" && strings.HasPrefix(repository, team.PlacePrefix(a.Member))
		if theirs && st.Now.Sub(a.Seen) <= conflicts.ForgetAfter {
			return true
		}
	}
	return false
}

// offlineConflicts returns the conflicts between clones of which no station says anything, not
// even why. One side has then been offline since the hub lost its work.
func offlineConflicts(st *state.State, reader string) (all []team.UncomparedStatus) {
	b := &st.Conflicts
	for _, c := range b.Sorted() {
		if !c.CrossClone() {
			continue
		}
		_, sides := b.Shown(c)
		opinions, gone := b.Opinions(&conflicts.CrossClone{Conflict: *c})
		explained := slices.ContainsFunc(c.Sides[:], func(side team.Side) bool {
			s := b.Surveys[side.Repository]
			return s != nil && slices.ContainsFunc(s.Uncompared, c.CoveredBy)
		})
		if len(opinions) == 0 && !gone && !explained && !sides[0].Quiet && !sides[1].Quiet {
			between := []string{
				team.LabelFor(reader, c.Sides[0].Checkout, c.Sides[0].Name),
				team.LabelFor(reader, c.Sides[1].Checkout, c.Sides[1].Name),
			}
			all = append(all, team.UncomparedStatus{
				File: c.File, Between: between, Reason: conflict.Offline, Standing: []string{c.File},
			})
		}
	}
	return all
}

// unfetched returns the files in which a checkout conflicts with commits of the trunk that only another
// clone has, so that its own station cannot see the conflict.
func unfetched(st *state.State, reader string) (all []team.UncomparedStatus) {
	b := &st.Conflicts
	for _, s := range b.Surveys {
		for root, c := range s.Checkouts {
			home := b.Surveys[s.RepositoryOf(root)]
			if c.Remote == nil || home == nil || st.Abandoned(c) {
				continue
			}
			own := home.Checkouts[root]
			for _, file := range c.Remote.Behind {
				seenThere := b.WithTrunk(root, file) || len(b.Breaks(root, file)) > 0
				if own.Has(file) && !own.Quiet && !seenThere {
					between := []string{team.LabelFor(reader, root, own.Name), home.Trunk}
					all = append(all, team.UncomparedStatus{File: file, Between: between, Reason: conflict.Unfetched})
				}
			}
		}
	}
	compare := func(a, b team.UncomparedStatus) int {
		return cmp.Or(cmp.Compare(a.File, b.File), slices.Compare(a.Between, b.Between))
	}
	slices.SortFunc(all, compare)
	return slices.CompactFunc(all, func(a, b team.UncomparedStatus) bool { return compare(a, b) == 0 })
}
