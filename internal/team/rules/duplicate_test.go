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
	for want, pairs := range map[bool][][2]string{
		true: {
			{"Add rate limiting to the login endpoint", "Implement a rate limiter for login"},
			{"Fix the flaky checkout test", "Investigate why the checkout tests are flaky"},
			{"Migrate the user service to PostgreSQL", "Moving user service over to postgresql"},
			{"Implement password reset via email", "Build the forgot-password email reset flow"},
			{"Add dark mode to the settings page", "Implement a dark mode toggle in settings"},
			{"Fix parseHttpDate timezone handling", "parse_http_date mishandles timezones"},
			{"Upgrade React to 19", "Bump react to v19"},
			{"Write the release notes for 2.4", "Draft 2.4 release notes"},
			{"Export invoices as CSV", "Add CSV export for invoices"},
			{"Research competitor pricing for the Q3 review", "Compile Q3 competitor pricing research"},
			{"Retry failed webhook deliveries with backoff", "Add exponential backoff retries to webhook delivery"},
			{"Fix memory leak in the websocket handler", "Track down the WebSocket memory leak"},
			{"Add GitHub OAuth login", "Let users login with github oauth"},
			{"Write unit tests for the tax calculator", "Add test coverage to TaxCalculator"},
			{"Generate signed URLs for uploads", "Sign the upload URL"},
			{"Paginate the orders API", "I'm going to add pagination to the orders API so that it is faster"},
			{"Fix the broken test for date parsing", "Date parsing test is broken, fixing it"},
			{"Add search to the docs site", "Make the docs site searchable"},
			{"Add tests for login", "Write login tests"},
			{"Fix the login bug", "Investigate the bug in login"},
			{"Set up CI with GitHub Actions", "Add a GitHub Actions workflow for CI"},
			{"Add rate limiting to the public API", "Implement rate limiting middleware"},
			{"Refactor the checkout payment flow", "Clean up the payment flow in checkout"},
			{"Migrate from Jest to Vitest", "Replace jest with vitest"},
			{"Paginate the audit log endpoint", "Add pagination to the audit log API"},
			{"mailer: expose a getter for the reply address", "mailer: create a getter for the reply address"},
			{"修复登录页面的超时问题", "登录页面的超时问题需要解决"},
		},
		false: {
			{"Refactor the payment flow", "Write the onboarding blog post"},
			{"Add rate limiting to the login endpoint", "Add captcha to the login endpoint"},
			{"Export billing invoices as PDF", "Retry failed billing charges"},
			{"Fix bug in the parser", "Fix bug in the scheduler"},
			{"Implement CSV export", "Write tests for CSV export"},
			{"Implement the search API", "Document the search API"},
			{"Add dark mode", "Review the dark mode PR"},
			{"Translate chapter 3 into French", "Translate chapter 4 into French"},
			{"Upgrade React to the latest version", "Upgrade Django to the latest version"},
			{"Write unit tests for the cart", "Write unit tests for the mailer"},
			{"Add a Stripe payment provider", "Add a PayPal payment provider"},
			{"Fix issue 4812", "Fix issue 4821"},
			{"Update the README", "Update the changelog"},
			{"Add an index to the orders table", "Drop the legacy coupons table"},
			{"Fix the bug", "Fix the issue"},
			{"Add tests for login", "Add tests for checkout"},
			{"Add metrics to the mail queue", "Translate the mail queue's errors"},
			{"Speed up the order history page", "Add filters to the order history page"},
			{"Implement shopping cart persistence", "Fix shopping cart badge count"},
			{"Refactor the auth module", "Add passkeys to the auth module"},
			{"Fix the login redirect loop", "Restyle the login form"},
			{"Migrate billing from Jest to Vitest", "Migrate search from Jest to Vitest"},
			{"Write the job ad for a designer", "Write the job ad for a senior data engineer"},
			{"Payment service: add tracing", "Payment service: fix rounding of refunds"},
			{"Audit the payment logs", "Add audit logs to payments"},
			{"mailer: add tests for bounces", "mailer: add tests for digests"},
			{"Add password reset", "Add a password strength meter"},
			{"Implement the shopping cart backend", "Implement the shopping cart UI"},
			{"Implement the create user endpoint", "Implement the delete user endpoint"},
			{"Fix type errors in src/api/users.ts", "Fix type errors in src/api/orders.ts"},
			{"Add error handling and logging to the importer", "Add error handling and logging to the scheduler"},
		},
	} {
		for _, pair := range pairs {
			for _, w := range []*world{newWorld(t), busyWorld(t)} {
				w.agent("alice").intend(pair[0])
				if got := w.agent("bob").intend(pair[1]).has(team.Duplicate); got != want {
					t.Errorf("%q and %q: duplicate = %v", pair[0], pair[1], got)
				}
			}
		}
	}
}

func TestDuplicateNeedsNoTagInCommonAndIsSaidOnce(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.intend("Export invoices as CSV", "billing")
	bob.intend(
		"Add CSV export for invoices",
		"reports",
	).says(
		`[duplicate] alice …"Export invoices as CSV"…send_message`,
	)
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
