package station

import (
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/land/scratch"
	"huddle/internal/repo"
	"huddle/internal/station/autotest"
	"huddle/internal/station/enrol"
	"huddle/internal/station/hook"
	"huddle/internal/team/alerts"
)

func (r *repository) newTestRunner() *autotest.Runner {
	s := r.station
	return autotest.New(s.ctx, autotest.Options{
		Home:      s.list.Home,
		CommonDir: r.commonDir,
		Slot:      s.testSlot,
		Command:   func() enrol.TestCommand { return s.list.TestCommand(r.commonDir) },
		Radar:     r.radar,
		Paused:    r.paused,
		Changed:   func() { _ = r.report(s.ctx, true) }, // report logs its own errors
		Logger:    s.log,
	})
}

// requestTests has the repository's work tested in the background, if the event ends a turn.
func (h *hookCall) requestTests() {
	if phase := h.Event.Phase; phase == hook.TurnEnd || phase == hook.SubagentEnd {
		h.repository.tests.Request()
	}
}

// FailingTests returns the pairs of a repository's work that the background tests have found to fail together.
func (s *Station) FailingTests(c repo.Checkout) []conflict.Conflict {
	r := s.repository(c.CommonDir)
	if r == nil {
		return nil
	}
	// Paused work is not tested again, so its break could never clear.
	return slices.DeleteFunc(r.tests.Breaks(), func(c conflict.Conflict) bool {
		return slices.ContainsFunc(c.Sides[:], func(side conflict.Side) bool {
			return side.Checkout != conflict.Trunk && r.pausedAt(side.Checkout)
		})
	})
}

// AddTestOutput completes the alerts that tell of failing tests, for an agent in the checkout at root. The hub may
// not have been given the output, so the texts must then stay on this machine.
func (s *Station) AddTestOutput(root string, texts []string) {
	if len(texts) == 0 || root == "" {
		return
	}
	for _, r := range s.following() {
		for _, c := range r.tests.Breaks() {
			side := slices.IndexFunc(c.Sides[:], func(side conflict.Side) bool { return side.Checkout == root })
			if side < 0 {
				continue
			}
			for i := range texts {
				texts[i] = alerts.WithTestOutput(texts[i], c, side)
			}
		}
	}
}

// pruneScratchTrees deletes those that have not been used lately, which may be of repositories that are gone.
func (s *Station) pruneScratchTrees() {
	if err := scratch.Prune(s.list.Home, time.Now().Add(-scratch.MaxAge)); err != nil {
		s.log.Warn("cannot delete an old scratch tree", "error", err)
	}
}
