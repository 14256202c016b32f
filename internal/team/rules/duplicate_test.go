package rules_test

import (
	"fmt"
	"testing"

	"huddle/internal/team"
)

// busyWorld returns a team with other work and other notes in it, since words
// are weighed by how rare they are.
func busyWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	for i, text := range []string{
		"profile the thumbnail worker", "replace the homepage hero video", "audit third-party licences",
		"add sorting to the admin user table", "shrink the mobile bundle", "renew the TLS certificates",
	} {
		a := w.agent(team.Name(fmt.Sprint("other", i)))
		a.intend(text)
		a.note("Halfway through: " + text)
	}
	return w
}

func TestWhichIntentsAreTheSameWork(t *testing.T) {
	for want, pairs := range map[team.AlertKind][][2]string{
		team.Duplicate: {
			{"Add rate limiting to the login endpoint", "Implement a rate limiter for login"},
			{"Fix the flaky checkout test", "Investigate why the checkout tests are flaky"},
			{"Migrate the user service to PostgreSQL", "User service migration to postgresql"},
			{"Upgrade React to 19", "Bump react to v19"},
			{"Export invoices as CSV", "Add CSV export for invoices"},
			{"Fix memory leak in the websocket handler", "Track down the WebSocket memory leak"},
			{"Add GitHub OAuth login", "Let users login with github oauth"},
			{"Add tests for login", "Write login tests"},
			{"Refactor the checkout payment flow", "Clean up the payment flow in checkout"},
			{"Fix #2291, the crash on empty carts", "Look into the empty cart crash (issue 2291)"},
		},
		team.Related: {
			// The same work, but words cannot prove it.
			{"Implement password reset via email", "Build the forgot-password email reset flow"},
			{"Fix parseHttpDate timezone handling", "parse_http_date mishandles timezones"},
			{"Write the release notes for 2.4", "Draft 2.4 release notes"},
			{"Migrate from Jest to Vitest", "Replace jest with vitest"},
			{"修复登录页面的超时问题", "登录页面的超时问题需要解决"},
			// Different work, in much the same words.
			{"Add case_sensitive parameter to groupby()", "Add reverse parameter to groupby"},
			{"Add a before_save hook to invoices", "Add an after_save hook to invoices"},
			{"Add a -v flag to the list command", "Add a -q flag to the list command"},
			{"Add password reset", "Add password reset rate limiting"},
			{"Refactor the checkout payment flow", "Add coupons to the checkout payment flow"},
			{"Implement invoice CSV export", "Write tests for invoice CSV export"},
			{"Add invoice CSV export", "Remove invoice CSV export"},
			{"Implement the shopping cart API", "Implement the shopping cart page"},
		},
		"": {
			{"Refactor the payment flow", "Write the onboarding blog post"},
			{"Export billing invoices as PDF", "Retry failed billing charges"},
			{"Fix bug in the parser", "Fix bug in the scheduler"},
			{"Translate chapter 3 into French", "Translate chapter 4 into French"},
			{"Fix issue 4812", "Fix issue 4821"},
			{"Update the README", "Update the changelog"},
			{"Add an index to the orders table", "Drop the legacy coupons table"},
			{"Fix the bug", "Fix the issue"},
			{"Add tests for login", "Add tests for checkout"},
			{"Write unit tests for the cart", "Write unit tests for the mailer"},
			{"Upgrade React to the latest version", "Upgrade Django to the latest version"},
			{"Fix the login redirect loop", "Restyle the login form"},
		},
	} {
		for _, pair := range pairs {
			for _, w := range []*world{newWorld(t), busyWorld(t)} {
				w.agent("alice").intend(pair[0])
				r := w.agent("bob").intend(pair[1])
				if want == "" && len(r.Alerts) > 0 || want != "" && (len(r.Alerts) != 1 || !r.has(want)) {
					t.Errorf("%q and %q: want %q, got %q", pair[0], pair[1], want, r.Alerts)
				}
			}
		}
	}
}

func TestDuplicateNeedsNoTagInCommonAndIsSaidOnce(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.intend("Export invoices as CSV", "billing")
	bob.intend("Add CSV export for invoices", "reports").
		says(`[duplicate] alice …"Export invoices as CSV"…send_message`)
	alice.poll().says(`[duplicate] bob …"Add CSV export for invoices"`)
	bob.intend("Add CSV export for invoices", "reports").silent()
	bob.intend("Still adding the invoice CSV export").silent()
	alice.poll().silent()

	bob.intend("")
	bob.intend("Invoice CSV export").says("[duplicate] alice")
	alice.poll().says("[duplicate] bob")
}

func TestDuplicateIsDroppedWhenTheOtherMovesOn(t *testing.T) {
	for _, next := range []string{"", "Redesign the pricing page"} {
		w := newWorld(t)
		w.agent("alice").intend("Export invoices as CSV")
		w.agent("bob").intend("Export invoices as CSV").says("[duplicate]")
		w.agent("bob").intend(next)
		w.agent("alice").poll().silent()
	}
}

func TestExpiredIntentIsNoDuplicate(t *testing.T) {
	w := newWorld(t)
	w.agent("alice").intend("Export invoices as CSV")
	w.wait(team.DefaultIntentTTL)
	w.agent("bob").intend("Export invoices as CSV").silent()
}

func TestCrowdOnOneTaskHearsOfAFew(t *testing.T) {
	w := newWorld(t)
	heard := make(map[team.Name]int)
	for range 2 {
		for i := range 50 {
			r := w.agent(team.Name(fmt.Sprint("agent", i))).intend("Export invoices as CSV")
			heard[r.Agent] += len(r.Alerts)
		}
	}
	for name, n := range heard {
		if n < 1 || n > 3 {
			t.Errorf("%s heard %d alerts", name, n)
		}
	}
}
