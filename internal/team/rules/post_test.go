package rules_test

import (
	"fmt"
	"testing"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/rules"
)

func posted(c team.Call, n int64, waited time.Duration) team.Call {
	c.Post, c.Waited = &team.Post{Stream: "s", N: n}, waited
	return c
}

func (w *world) remote(member string) actor {
	return w.as(team.Who{Name: "coder", Profile: team.Profile{Member: member}})
}

func TestAPostTakesEffectOnceForGood(t *testing.T) {
	w := newWorld(t)
	ana := w.remote("ana")
	for n := range int64(30) {
		ana.do(posted(note(fmt.Sprint("Finding ", n)), n+1, 0))
	}
	ana.refused(posted(message("nobody", "Hello"), 31, 0), fault.NotFound)
	ana.become(team.Gone)
	w.wait(2 * team.Retention)
	w.sweep()

	for _, again := range []*rules.Team{replay(t, w.events), restore(t, snapshot(t, w.team), w.events)} {
		w.team, w.events = again, nil
		ana.do(posted(note("Finding 0"), 1, 0))
		equal(t, "the id of the last", ana.do(posted(note("Finding 29"), 30, 0)).ID, "n30")
		equal(t, "events", len(w.events), 0)
		ana.refused(posted(message("nobody", "Hello"), 31, 0), fault.NotFound)
		equal(t, "another member's note", w.remote("ben").do(posted(note("His own"), 1, 0)).ID, "n31")
	}
}

func TestWhatHasWaitedIsNotFresh(t *testing.T) {
	w := newWorld(t)
	here, ana := w.join("here", ""), w.remote("ana")
	here.edit("a.go")
	ana.do(posted(touch("edit", "a.go"), 1, 3*time.Hour))
	ana.do(posted(intent("Rewrite the parser", "b.go"), 2, 2*time.Hour))
	here.edit("b.go").silent()

	ana.do(posted(touch("edit", "c.go"), 3, 20*time.Minute))
	ana.do(posted(message("here", "Are you on c.go?"), 4, 10*time.Minute))
	here.edit("c.go").says("[overlap] ana/coder…c.go…20 min", "[message]…10 min ago")
}

func TestAnOlderSurveyDoesNotUndoANewerOne(t *testing.T) {
	w := newWorld(t)
	clash := newMonkey(t, 1).clash()
	clash.Inherited = false
	survey := func(stream string, n int64, s team.Survey) int {
		s.Repository, s.Post = "r", &team.Post{Stream: stream, N: n}
		_, events := w.team.Survey(s, w.now)
		return len(events)
	}
	equal(t, "events of the newer", survey("s", 2, team.Survey{Conflicts: []conflict.Conflict{clash}}), 1)
	equal(t, "events of the older", survey("s", 1, team.Survey{}), 0)
	equal(t, "events of the next station's first", survey("next", 1, team.Survey{}), 1)
}
