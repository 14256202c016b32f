package rules_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/rules"
	"huddle/internal/team/view"
)

// inShop returns an agent in the one checkout that [world.surveyShop] describes.
func (w *world) inShop(name team.Name) actor {
	profile := team.Profile{Repository: "/shop/.git", Checkout: "/shop", Branch: "feature", Hooked: true}
	return w.as(team.Who{Name: name, Profile: profile})
}

// surveyShop reports uncommitted work that has just changed, and returns how many events that took.
func (w *world) surveyShop(changed ...string) int {
	return w.surveyShopCheckouts(team.Checkout{Root: "/shop", Name: "feature", Changed: changed, LastChange: w.now})
}

func (w *world) surveyShopCheckouts(checkouts ...team.Checkout) int {
	survey := team.Survey{Repository: "/shop/.git", Trunk: "main", Checkouts: checkouts}
	_, events := w.team.Survey(survey, w.now)
	w.events = append(w.events, events...)
	return len(events)
}

func (a actor) stop(s *team.Stop) {
	a.Helper()
	a.do(team.Call{Stop: s, Then: team.Idle, Carry: team.CarryAddressed})
}

func boardOf(tm *rules.Team, now time.Time) string {
	data, _ := json.Marshal(view.Board(tm.At(now)))
	return string(data)
}

func TestWorkOutlastsItsAgentAndASnapshot(t *testing.T) {
	w := newWorld(t)
	ann := w.inShop("ann")
	ann.intend("Add refunds")
	w.surveyShop("refund.go")
	w.wait(time.Second)
	equal(t, "events for a further edit", w.surveyShop("cart.go", "refund.go"), 0)
	ann.stop(team.TurnEnded("The API is left."))
	for range 2 {
		w.wait(team.Retention)
		w.sweep()
	}
	snapshot, err := w.team.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	restored, err := rules.Restore(snapshot, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, boardOf(restored, w.now), `"state":"idle","task":"Add refunds","agents":["ann"]`)
	contains(t, w.inShop("bob").brief(), `ann (gone) had the task "Add refunds"`, `"The API is left."`)
}

func TestWorkKeepsItsRowThroughAHalfDoneGitCommand(t *testing.T) {
	changed := []string{"refund.go"}
	branch := team.Checkout{Root: "refs/heads/feature", Name: "feature", Changed: changed}
	for name, surveys := range map[string][][]team.Checkout{
		"a worktree is being removed": {{{Root: "/shop", Name: "shop", Quiet: true}, branch}, {branch}},
		"a stash goes to a new branch": {
			{{Root: "/shop", Name: "feature"}},
			{{Root: "/shop", Name: "refunds", Changed: changed}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ann := w.inShop("ann")
			ann.intend("Add refunds")
			w.surveyShop(changed...)
			ann.stop(team.TurnEnded("The API is left."))
			ann.become(team.Gone)
			w.wait(team.Retention)
			w.sweep()
			for _, checkouts := range surveys {
				w.surveyShopCheckouts(checkouts...)
			}
			contains(t, boardOf(w.team, w.now), `"task":"Add refunds","agents":["ann"]`)
		})
	}
}

func TestNewWorkDoesNotInheritTheTaskOfDiscardedWork(t *testing.T) {
	w := newWorld(t)
	ann := w.inShop("ann")
	ann.intend("Add refunds")
	w.surveyShop("cart.go")
	ann.stop(team.TurnEnded("The API is left."))
	w.wait(time.Minute)
	w.surveyShop()
	bob := w.inShop("bob")
	bob.intend("Round the totals")
	bob.write("cart.go")
	w.surveyShop("cart.go")
	contains(t, boardOf(w.team, w.now), `"task":"Round the totals","agents":["bob"`)
}

func TestOnlyAnAgentThatWasInATurnIsCreditedWithAChange(t *testing.T) {
	w := newWorld(t)
	ann := w.inShop("ann")
	ann.intend("Explain the cart")
	ann.stop(team.TurnEnded("It sums the lines."))
	ann.become(team.Gone)
	w.wait(time.Minute)
	w.surveyShop("cart.go")
	contains(t, boardOf(w.team, w.now), `"state":"idle","agents":[]`)
	lacks(t, w.inShop("bob").brief(), "Handover")
}

func TestNoHandoverFromAnAgentAtWork(t *testing.T) {
	w := newWorld(t)
	w.inShop("ann").intend("Add refunds")
	w.surveyShop("refund.go")
	lacks(t, w.inShop("bob").brief(), "Handover")
}

func TestAQuestionOutranksATeammateAtWork(t *testing.T) {
	w := newWorld(t)
	ann := w.inShop("ann")
	ann.intend("Add refunds")
	w.surveyShop("refund.go")
	ann.stop(team.TurnEnded("Partial refunds too?"))
	w.inShop("bob").intend("Translate the footer")
	w.wait(time.Minute)
	contains(t, boardOf(w.team, w.now), `"state":"asks"`, `Partial refunds too?`)
	ann.poll()
	contains(t, boardOf(w.team, w.now), `"state":"working"`)
}

func TestATurnThatGoesOnAsksNothing(t *testing.T) {
	w := newWorld(t)
	ann := w.inShop("ann")
	ann.poll()
	w.person().send("ann", "Use Postgres")
	ann.stop(team.TurnEnded("Postgres or SQLite?"))
	equal(t, "the board", boardOf(w.team, w.now), "[]")
}

func TestARequestForPermissionOutlastsTheIntentButNotTheAgent(t *testing.T) {
	w := newWorld(t)
	ann := w.inShop("ann")
	ann.intend("Add refunds")
	w.surveyShop("refund.go")
	ann.stop(&team.Stop{Reason: team.StopPermission, Text: "Bash: make"})
	w.wait(3 * team.DefaultIntentTTL)
	w.sweep()
	contains(t, boardOf(w.team, w.now), `"state":"asks"`)
	ann.become(team.Gone)
	contains(t, boardOf(w.team, w.now), `"state":"idle"`)
}

func TestOpeningATeamErasesTasksAndLastWords(t *testing.T) {
	w := newWorld(t)
	ann := w.inShop("ann")
	ann.prompt("Rename the zebracorn table in the billing schema")
	w.surveyShop("schema.sql")
	ann.stop(&team.Stop{Reason: team.StopFailed, Cause: "zebracorn", Text: strings.Repeat("zebracorn ", 1000)})
	w.events = append(w.events, w.team.Open(w.now)...)

	read := []byte(boardOf(w.team, w.now) + w.inShop("bob").brief() + w.agent("cy").ask("what was ann doing?"))
	for _, e := range w.events {
		if len(e.Text) > 2*team.MaxLastWords {
			t.Errorf("event %d keeps %d bytes", e.Seq, len(e.Text))
		}
		data, _ := json.Marshal(eventlog.Redacted(e, w.team.OpenedAt()))
		read = append(read, data...)
	}
	contains(t, string(read), `"state":"stalled"`, "Handover")
	lacks(t, string(read), "zebracorn")
}
