package team

import (
	"slices"

	"huddle/internal/conflict"
)

// withdrew reports whether the station's own side of a conflict between clones has dropped
// its change, and all that keeps the station from comparing is that the other is offline.
// Whatever that one has done since, it cannot conflict with no change.
func (s *survey) withdrew(c *Conflict) bool {
	otherwise := func(u conflict.Uncompared) bool { return u.Reason != conflict.Offline && c.coveredBy(u) }
	return !s.stillChanges(c) && !slices.ContainsFunc(s.uncompared, otherwise)
}

// unjudged returns the conflicts between clones of which no station says anything, not
// even why. One side has then been offline since the hub lost its work.
func (t *Team) unjudged() (all []UncomparedStatus) {
	b := &t.conflicts
	for _, c := range b.sorted() {
		if !c.crosses() {
			continue
		}
		_, sides := b.shown(c)
		opinions, gone := b.opinions(&crossing{Conflict: *c})
		explained := slices.ContainsFunc(c.Sides[:], func(side Side) bool {
			s := b.surveys[side.Repository]
			return s != nil && slices.ContainsFunc(s.uncompared, c.coveredBy)
		})
		if len(opinions) == 0 && !gone && !explained && !sides[0].Quiet && !sides[1].Quiet {
			between := []string{c.Sides[0].Name, c.Sides[1].Name}
			all = append(all, UncomparedStatus{
				File: c.File, Between: between, Reason: conflict.Offline, Standing: []string{c.File},
			})
		}
	}
	return all
}
