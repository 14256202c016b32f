package autotest

import (
	"testing"
	"time"

	"huddle/internal/station/enrol"
)

func TestARequestStopsOnlyARoundThatIsOverdue(t *testing.T) {
	for _, tt := range []struct {
		last, elapsed time.Duration
		stopped       bool
	}{
		{0, time.Hour, false},
		{time.Second, time.Minute, false},
		{time.Second, 6 * time.Minute, true},
		{6 * time.Minute, 20 * time.Minute, false},
		{6 * time.Minute, 25 * time.Minute, true},
	} {
		stopped := false
		r := &Runner{
			ctx: t.Context(), command: enrol.TestCommand{Line: "make"}, active: true,
			testing: &plan{cancel: func() { stopped = true }}, began: time.Now().Add(-tt.elapsed), took: tt.last,
		}
		r.Request()
		if stopped != tt.stopped || !r.pending {
			t.Errorf("%+v: stopped: %t; another round is due: %t", tt, stopped, r.pending)
		}
	}
}
