package rules_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
)

func TestWhichNotesBearOnAnIntent(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {
			{
				"We decided to use Stripe PaymentIntents, not Charges, for all new payment code.",
				"Add Apple Pay to the Stripe payment flow",
			},
			{
				"Session tokens must be stored in httpOnly cookies, never localStorage.",
				"Implement session token refresh",
			},
			{
				"The orders table is partitioned by month; migrations on it must run concurrently.",
				"Write a migration adding a column to orders",
			},
			{"Legal says the pricing page may not name competitors.", "Rewrite the pricing page copy"},
			{
				"Acme Corp reports that checkout fails with a 500 on saved cards; they threaten to cancel.",
				"Refactor checkout for saved cards",
			},
			{
				"Rate limits are enforced in the gateway, so services should not add their own.",
				"Add rate limiting to the search service",
			},
			{"Do not upgrade pandas past 2.1, it breaks the forecast job.", "Upgrade pandas"},
			{"parseHttpDate assumes UTC and callers depend on it.", "Fix timezone handling in parse_http_date"},
			{
				"Q3 revenue was restated to 4.2M; use that in anything for the board.",
				"Prepare the revenue slide for the Q3 board deck",
			},
			{"Webhooks can arrive twice, so handlers have to be idempotent.", "Add a webhook handler for refunds"},
			{
				"config/flags.yaml is generated, edit the template instead.",
				"Turn on the beta banner in config/flags.yaml",
			},
			{
				"The mailer silently drops attachments over 10 MB.",
				"Send monthly reports as attachments through the mailer",
			},
			{"We chose Redis for caching because Memcached lacks persistence.", "Add caching to the product list"},
			{
				"Decision: authentication uses JWT with RS256, 15 minute expiry.",
				"Build the authentication middleware for the new API",
			},
			{"All GraphQL resolvers must go through the dataloader.", "add a graphql resolver for comments"},
			{
				"The search index is rebuilt nightly, so new fields appear a day late.",
				"Add a brand field to the search index",
			},
		},
		false: {
			{
				"We decided to use Stripe PaymentIntents, not Charges, for all new payment code.",
				"Write the onboarding blog post",
			},
			{"Session tokens must be stored in httpOnly cookies.", "Schedule a training session for the sales team"},
			{"The orders table is partitioned by month.", "Fix the table of contents in the handbook"},
			{"Legal says the pricing page may not name competitors.", "Speed up the login page"},
			{"Use small commits, e.g. one for each module.", "Support more currencies, e.g. yen"},
			{"Ask before deleting and/or renaming branches.", "Compress and/or resize avatars"},
			{"I fixed the bug and updated the code.", "Fix a bug in the code that updates avatars"},
			{"The staging database is reset every Sunday.", "Implement password reset emails"},
			{"Unit tests for the importer need Docker running.", "Write unit tests for the date picker"},
			{
				"Webhooks can arrive twice, so handlers have to be idempotent.",
				"Add a click handler to the navigation menu",
			},
			{"The user service times out after 30 seconds.", "Write the user guide"},
			{"The mailer silently drops attachments over 10 MB.", "Show the top 10 products"},
			{"We agreed that the API returns dates in UTC.", "Add caching to the API"},
			{"Decision: releases ship on Tuesdays.", "Calculate the cost to ship heavy parcels abroad"},
			{"Error messages from the billing API are in German.", "Improve error handling in the image uploader"},
			{"config/flags.yaml is generated, edit the template instead.", "Design a new email template for receipts"},
			{"Design review moved to Thursday.", "Move the logo to the left"},
			{"The search index is rebuilt nightly.", "Add an index on customers.email"},
		},
	} {
		for _, pair := range pairs {
			for _, start := range []func(*testing.T) *world{newWorld, busyWorld} {
				earlier, later := start(t), start(t)
				earlier.agent("alice").note(pair[0])
				handed := earlier.agent("bob").intend(pair[1])
				later.agent("bob").intend(pair[1])
				later.agent("alice").note(pair[0])
				for when, r := range map[string]reply{"earlier": handed, "later": later.agent("bob").poll()} {
					if got := strings.Contains(fmt.Sprint(r.Alerts), "[context] alice"); got != want {
						t.Errorf("%s note %q, intent %q: handed over = %v", when, pair[0], pair[1], got)
					}
				}
			}
		}
	}
}

func TestNoteOutlivesItsAuthor(t *testing.T) {
	const decision = "Refunds go through the ledger service; never call the bank directly."
	w := newWorld(t)
	w.agent("alice").note(decision)
	w.wait(2 * team.Retention)
	w.sweep()
	bob := w.agent("bob")
	want := `[context] alice noted (n1, 60 days ago): "` + decision + `"`
	bob.intend("Support partial refunds in the ledger").says(want)
	bob.intend("")
	bob.intend("Show ledger refunds").silent()
}

func TestFirstTouchBringsNotes(t *testing.T) {
	for _, tt := range []struct {
		note team.Call
		want bool
	}{
		{note("Amounts are in cents.", "src/pay/checkout.py"), true},
		{note("Amounts are in cents.", "./src/pay/"), true},
		{note("Amounts are in cents.", "src/**/*.py"), true},
		{note("Amounts are in cents.", "checkout.py"), true},
		{note("Amounts in `src/pay/checkout.py` are in cents."), true},
		{note("checkout.py counts in cents."), true},
		{note("Amounts are in cents.", "src/payroll"), false},
		{note("legacy/checkout.py counts in cents."), false},
	} {
		w := newWorld(t)
		alice, bob := w.agent("alice"), w.agent("bob")
		alice.do(tt.note)
		equal(t, fmt.Sprint("handed ", *tt.note.Note), bob.read("src/pay/checkout.py").has(team.Context), tt.want)
		bob.edit("src/pay/checkout.py").silent()
		equal(t, "handed to its author", alice.read("src/pay/checkout.py").has(team.Context), false)
	}
}

func TestNoteAboutATopicReachesThoseWhoNameIt(t *testing.T) {
	w := newWorld(t)
	w.agent("bob").intend("Prorate upgrades", "billing")
	w.agent("alice").note("Amounts are in cents.", "billing")
	w.agent("bob").poll().says("[context] alice noted on billing")
	w.agent("carol").intend("Send billing reminders to customers who are overdue").says("[context] alice")
	w.agent("dave").intend("Resize avatars", "media").silent()
}

func TestNewNoteReachesOnlyThoseItConcerns(t *testing.T) {
	w := newWorld(t)
	w.agent("quiet").edit("db/schema.sql")
	w.wait(team.DefaultIntentTTL)
	w.agent("editor").edit("db/schema.sql")
	w.agent("reader").read("db/schema.sql")
	w.agent("stranger").edit("web/app.ts")
	w.agent("alice").note("Frozen until Friday.", "db").silent()
	w.agent("editor").poll().says("[context] alice…Frozen")
	w.agent("reader").poll().says("[context] alice…Frozen")
	w.agent("stranger").poll().silent()
	w.agent("quiet").poll().silent()
}

func TestManyNotesDoNotFloodANewcomer(t *testing.T) {
	w := newWorld(t)
	for i := range 100 {
		w.agent("alice").note(fmt.Sprint("finding ", i), "a.go")
	}
	r := w.agent("bob").edit("a.go")
	contains(t, r.Alerts[0], "finding 99")
	if n := len(r.Alerts) + r.Waiting; n > 2*team.MaxAlerts {
		t.Errorf("handed %d notes", n)
	}
}

func TestLongNoteSaysHowToGetTheRest(t *testing.T) {
	w := newWorld(t)
	text := strings.Repeat("word ", team.MaxNote/5-1) + "end"
	w.agent("alice").note(text, "a.go")
	w.agent("bob").edit("a.go").says("query n1 for the rest")
	contains(t, w.agent("bob").ask("n1"), text)
}

func TestForgottenNoteIsNeverSaid(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	bob.edit("a.go")
	forget := team.Call{Forget: alice.note("The vault combination is seven.", "a.go").ID}
	alice.refused(forget, fault.Refused, "only the person")
	w.person().do(forget)
	w.person().refused(forget, fault.NotFound, "n1")

	bob.poll().silent()
	w.agent("carol").intend("Change the vault combination", "b/a.go").silent()
	lacks(t, bob.ask("vault combination in a.go, n1"), "seven")
	equal(t, "next id", alice.note("Something else.").ID, "n2")
}

func TestNewConversationUnderAnOldNameIsHandedNotesAfresh(t *testing.T) {
	w := newWorld(t)
	first := w.as(team.Who{Suggested: "builder", Keys: []string{"one"}})
	w.agent("alice").note("Generated.", "a.go")
	first.read("a.go").says("Generated.")
	first.note("Slow to compile.", "a.go")
	first.become(team.Gone)
	w.wait(time.Minute)
	first.read("a.go").silent() // resumed
	first.become(team.Gone)
	w.as(team.Who{Suggested: "builder", Keys: []string{"two"}}).read("a.go").says("Slow to compile.", "Generated.")
}
