package web

import (
	"testing"
	"time"
)

func TestOnlyRoutineWorkWaitsLongForAFrame(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		name             string
		lasts            time.Duration
		all, notable     int // in each tenth of a second
		soonest, routine time.Duration
	}{
		{"a quiet team", time.Minute, 0, 0, 40 * ms, 40 * ms},
		{"a burst of edits", 100 * ms, 30, 0, 40 * ms, 40 * ms},
		{"a hundred calls a second", time.Minute, 10, 1, 40 * ms, 1000 * ms},
		{"a flood of edits", time.Minute, 500, 1, 40 * ms, 5000 * ms},
		{"a flood of messages", time.Minute, 500, 500, 1000 * ms, 5000 * ms},
	} {
		var p throttle
		for range c.lasts / (100 * ms) {
			p.note(p.at.Add(100*ms), c.all, c.notable)
		}
		if soonest, routine := p.delays(); soonest != c.soonest || (routine-c.routine).Abs() > 5*ms {
			t.Errorf("after %s, the rests are %v and %v, want %v and %v", c.name, soonest, routine, c.soonest,
				c.routine)
		}
	}
}
