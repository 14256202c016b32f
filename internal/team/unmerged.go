package team

import (
	"slices"
	"time"
)

// maxUnmerged is how long finished work is told of while its files have not landed.
// By then they more likely hold later work.
const maxUnmerged = 7 * 24 * time.Hour

// redoable reports whether a job is work that an agent could redo for want of seeing
// it: another's, that changed something, and is not known to have landed.
func (t *Team) redoable(j *job, a *agent) bool {
	age := t.now.Sub(j.Ended)
	if j.ID == 0 || j.Total == 0 || age > max(maxUnmerged, t.ttl) || j.Agent == a.Name || j.Checkout != "" && j.Checkout == a.Checkout {
		return false
	}
	if b := t.agent(j.Agent); b != nil && (kin(a, b) || b.Intent.ID == j.ID && t.live(b)) {
		return false
	}
	if unmerged, known := t.unmerged(j); known {
		return unmerged
	}
	return age < t.ttl
}

// unmerged reports whether at least half of a job's files have work that has not
// landed, if a station has surveyed its repository.
func (t *Team) unmerged(j *job) (unmerged, known bool) {
	s := t.conflicts.surveys[j.Repository]
	if s == nil || j.Checkout == "" {
		return false, false
	}
	checkout, waiting := s.checkouts[j.Checkout], 0
	for _, name := range j.Changed {
		if checkout.Has(string(name)) {
			waiting++
		}
	}
	return 2*waiting >= len(j.Changed), true
}

func (t *Team) done(j *job) *Done {
	unmerged, _ := t.unmerged(j)
	return &Done{j.ID, j.Ended, slices.Clone(firstN(j.Changed, crowd)), j.Total, j.Branch, unmerged}
}
