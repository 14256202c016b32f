package rules_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/view"
)

func TestOpeningForgetsPromptsAndNothingElse(t *testing.T) {
	const prompt = "Rework the canary pricing plan for the enterprise tier"
	w := newWorld(t)
	alice, bob, carol := w.agent("alice"), w.agent("bob"), w.agent("carol")
	alice.prompt(prompt)
	alice.edit("a.go")
	bob.prompt(prompt).says("[duplicate] alice")
	bob.edit("coupon.go")
	bob.become(team.Gone)
	carol.intend("Write the manual")
	var live eventlog.Timeline
	live.Add(w.events)

	opening := w.team.Open(w.now)
	live.Add(opening)
	w.events = append(w.events, opening...)
	for _, when := range []string{"at once", "after a restart"} {
		ann := w.member("ann", "dev")
		views := []string{
			fmt.Sprint(view.Status(w.team.At(w.now))),
			ann.ask("who changed coupon.go?"),
			ann.ask("what about the pricing plan?"),
		}
		for _, m := range live.Moments() {
			views = append(views, m.Mark().Text)
		}
		for _, e := range w.events {
			data, _ := json.Marshal(eventlog.Redacted(e, w.team.OpenedAt()))
			if views = append(views, string(data)); e.Kind == team.Raised {
				trail := slices.DeleteFunc(
					slices.Clone(w.events[e.Seq:]),
					func(later team.Event) bool { return !later.Concerns(e.Seq) },
				)
				views = append(views, view.Explain(w.team.At(w.now), e, trail).Text)
			}
		}
		seen := strings.Join(views, "\n")
		if strings.Contains(seen, "canary") {
			t.Errorf("%s, a member can read a prompt in %s", when, seen)
		}
		contains(t, seen, "Write the manual", "bob, until…changed coupon.go")
		w.reload()
	}
	w.member("ann", "dev").edit("a.go").says("[overlap] alice")
	equal(t, "events from opening it again", len(w.team.Open(w.now)), 0)
}
