package station

import (
	"time"

	"huddle/internal/land/scratch"
	"huddle/internal/station/autotest"
	"huddle/internal/station/enrol"
	"huddle/internal/station/hook"
	"huddle/internal/team/alerts"
)

// scratchMaxAge is how long a scratch tree is kept after its last use.
const scratchMaxAge = 14 * 24 * time.Hour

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

// addTestOutput completes the alerts that tell of failing tests, whose output the hub may not have been given.
func (h *hookCall) addTestOutput(texts []string) {
	if len(texts) == 0 {
		return
	}
	for _, c := range h.repository.tests.Breaks() {
		for side := range c.Sides {
			if c.Sides[side].Checkout != h.Checkout.Root {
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
	if err := scratch.Prune(s.list.Home, time.Now().Add(-scratchMaxAge)); err != nil {
		s.log.Warn("cannot delete an old scratch tree", "error", err)
	}
}
