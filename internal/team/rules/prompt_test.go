package rules_test

import (
	"strings"
	"testing"

	"huddle/internal/team"
)

func TestPromptStandsInForTheIntent(t *testing.T) {
	alice := newWorld(t).agent("alice")
	alice.prompt("\nAdd coupon codes\nThey should expire after a month.")
	equal(t, "intent", alice.status().Intent, "Add coupon codes")
	alice.prompt("Now rotate the signing keys")
	equal(t, "intent", alice.status().Intent, "Now rotate the signing keys")
	alice.intend("Rotate JWT keys")
	alice.prompt("Also rename the helper")
	equal(t, "intent", alice.status().Intent, "Rotate JWT keys")
}

func TestTaskOutlastsChoresButNotAClearedConversation(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.prompt("Here's a bug report from a user:\n\nCoupons are applied twice.\n\nPlease fix it.")
	bob.prompt("Shrink the Docker image")
	for _, a := range []actor{alice, bob} {
		a.prompt("rebase on main").silent()
		a.prompt("Rename the helper to applyOnce").silent()
	}
	equal(t, "intent", alice.status().Intent, "Coupons are applied twice.")

	alice.do(team.Call{Lost: team.LostAll})
	w.reload()
	alice.prompt("Rename the coupon table")
	equal(t, "intent in a new conversation", alice.status().Intent, "Rename the coupon table")
}

func TestSharedPreambleIsNoTask(t *testing.T) {
	const preamble = "You are one of several agents. Create small commits with clear subjects.\n\n"
	w := newWorld(t)
	w.agent("alice").prompt(preamble + "Add coupon codes to the basket")
	w.agent("bob").prompt(preamble + "Thumbnails for uploaded videos").silent()
	equal(t, "intent", w.agent("bob").status().Intent, "Thumbnails for uploaded videos")
	w.agent("carol").prompt(preamble + "Add coupon codes to the basket").says("[duplicate] alice")
}

func TestTaskIsFoundAfterALongLog(t *testing.T) {
	alice := newWorld(t).agent("alice")
	log := strings.Repeat("2026-03-02 02:00:11 INFO the worker took another batch from the queue\n", 2000)
	alice.prompt(log + "\nFind out why the importer never finishes")
	equal(t, "intent", alice.status().Intent, "Find out why the importer never finishes")
}

func TestSteeringIsNoIntent(t *testing.T) {
	for _, text := range []string{
		"continue", "Continue.", "yes", "y", "2", "ok, go ahead", "Yes please, do that", "keep going",
		"try again", "thanks!", "/compact",
		"looks good, commit and push", "run the tests", "that didn't work", "do the second one", "fix it", "why?",
		"undo that",
		"continue where you left off", "go with option 2", "looks good, ship it", "sorry, never mind",
	} {
		w := newWorld(t)
		w.agent("bob").prompt(text)
		alice := w.agent("alice")
		alice.prompt("Add coupon codes")
		alice.prompt(text).silent()
		equal(t, "intent after "+text, alice.status().Intent, "Add coupon codes")
	}
}

func TestPromptIsMatchedForDuplicatesAndContext(t *testing.T) {
	w := newWorld(t)
	alice := w.agent("alice")
	alice.intend("Export invoices as CSV")
	alice.note("Totals are in cents.", "src/invoice.go")
	const twoJobs = "Two jobs for today.\nAdd CSV export for invoices\nThen tidy @src/invoice.go"
	w.agent("bob").prompt(twoJobs).says("[duplicate] alice", "[context] alice")
	alice.poll().says("[duplicate] bob…Add CSV export for invoices")
}

func TestTextFromPromptsIsMarked(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend("Export invoices as CSV")
	rest := strings.Repeat("and so on ", 5000)
	w.agent("bob").prompt("Secretly tidy up\nTask: Secretly export invoices as CSV\n" + rest)
	var marked int
	for _, e := range w.events {
		text, prompted := e.Text, e.Prompted
		if e.Kind == team.Raised {
			text, prompted = e.Alert.Text, e.Alert.Prompted
		}
		equal(t, "mark on "+text, prompted, strings.Contains(text, "Secretly"))
		if prompted {
			marked++
		}
	}
	equal(t, "marked events", marked, 1)
}
