//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/daemon"
	"huddle/internal/server/api"
	"huddle/internal/station/hook"
	"huddle/internal/target"
	"huddle/internal/team"
	"huddle/internal/testbed/huddletest"
)

// A scene is a team with a real hub and repository, for the dashboard to show.
type scene struct {
	*huddletest.Machine
	t      *testing.T
	root   string
	client *api.Client
}

const (
	sceneTeam = "shop"
	prices    = "package cart\n\n// Total is what the customer pays, in cents.\nfunc Total(items []Item) int {\n\tsum := 0\n" +
		"\tfor _, it := range items {\n\t\tsum += it.Price * it.Count\n\t}\n\treturn sum\n}\n\nfunc Empty(items []Item) bool {\n\treturn len(items) == 0\n}\n"
)

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{Machine: huddletest.New(t), t: t}
	s.Setenv("HUDDLE_TEAM", sceneTeam)
	s.root = s.Repo("shop", map[string]string{"cart/total.go": prices})
	s.client = daemon.Client(s.State())
	t.Cleanup(s.client.Close)
	return s
}

// link returns a new link to the dashboard.
func (s *scene) link() string {
	s.t.Helper()
	return huddletest.JSON[struct{ URL string }](s.Machine, s.root, "ui")[0].URL
}

// do makes a call as an agent, which hears its alerts.
func (s *scene) do(agent team.Name, c team.Call) team.Reply {
	s.t.Helper()
	c.Who.Name = agent
	reply, err := s.client.Call(s.t.Context(), sceneTeam, c)
	if err == nil && !reply.Receipt.IsZero() {
		err = s.client.Settle(s.t.Context(), sceneTeam, reply.Receipt, true)
	}
	if err != nil {
		s.t.Fatalf("%s: %v", agent, err)
	}
	return reply
}

func (s *scene) ticket(agent team.Name, text string) {
	s.t.Helper()
	s.do(agent, team.Call{Ticket: &team.TicketRequest{Action: team.OpenTicket, To: team.Person, Text: text}})
}

// playbook starts one with a product at the person's gate, and a
// question for the person.
func (s *scene) playbook(product, question string) {
	s.t.Helper()
	s.Run(s.root, "huddle", "playbook", "init")
	s.Write(filepath.Join(s.root, "playbook.toml"), `phase = [
		{ name = "PROPOSED", gates = [{ approval = "person" }] },
		{ name = "BUILD", turns = ["builder", "qa"] },
		{ name = "LIVE", agents = ["*"] },
	]`)
	s.Git(s.root, "commit", "-qam", "Shorten the pipeline")
	s.Run(s.root, "huddle", "playbook", "product", "add", product)
	s.Run(s.root, "huddle", "playbook", "escalation", "add", "--from", "builder", "--to", "person", question)
}

func edits(files ...target.Target) (c team.Call) {
	for _, file := range files {
		c.Touches = append(c.Touches, team.Touch{Action: "edit", Target: file})
	}
	return c
}

// collide has two agents with hooks change one line, each in a worktree of its own, and
// then wait for their users.
func (s *scene) collide(first, second string) {
	s.t.Helper()
	s.Run(s.root, "huddle", "init", "--team", sceneTeam, "--client", "claude", "--client", "codex")
	for i, side := range [][3]string{
		{"discounts", "Apply coupon discounts to the cart total", first},
		{"sales-tax", "Add sales tax to each line of the cart", second},
	} {
		dir := s.Worktree(s.root, side[0])
		agent := s.Session([]hook.Client{hook.Claude, hook.Codex}[i], side[0], dir)
		agent.Start()
		agent.Prompt(side[1])
		file := filepath.Join(dir, "cart", "total.go")
		agent.Tool("Bash", huddletest.Fields{"command": "make generate"}, func() {
			s.Write(file, strings.Replace(prices, "sum += it.Price * it.Count", side[2], 1))
		})
		agent.Stop()
	}
}

// crowd adds agents at work on a shop, some of whom get in each other's way.
func (s *scene) crowd(n int) {
	s.t.Helper()
	jobs := []struct{ branch, intent, files string }{
		{"search-facets", "Add brand and size facets to product search", "search/facets.go search/query.go"},
		{"stripe-webhooks", "Retry failed payment webhooks with backoff", "payments/webhook.go payments/retry.go"},
		{"order-emails", "Send a receipt email when an order is paid", "mail/receipt.go orders/status.go"},
		{"flaky-checkout", "Fix the flaky checkout integration test", "checkout/flow_test.go"},
		{"admin-export", "Export orders as CSV from the admin page", "admin/export.go orders/status.go"},
		{"webhook-retry", "Retry payment webhooks that failed, with backoff", "payments/queue.go"},
		{"image-cdn", "Serve resized product images from the CDN", "media/resize.go media/url.go"},
		{"stock-holds", "Hold stock for ten minutes during checkout", "stock/hold.go checkout/flow.go"},
		{"login-limits", "Rate-limit sign-in attempts by account", "auth/login.go auth/limit.go"},
		{"i18n-dates", "Format dates and prices for the visitor's locale", "web/locale.go"},
	}
	for i := range n {
		job, client := jobs[i%len(jobs)], []string{"claude", "codex", "gemini", "cursor"}[i%4]
		name := team.Name(fmt.Sprintf("%s-%d", client, 2+i/4))
		if i >= len(jobs) {
			job.intent, job.files = fmt.Sprintf("Move service%d to the v%d schema", i, i), fmt.Sprintf("services/s%d/store.go services/s%[1]d/schema.sql", i)
			job.branch = fmt.Sprint("schema-", i)
		}
		who := team.Who{Profile: team.Profile{Client: client, Branch: job.branch, Checkout: "/src/" + job.branch}}
		s.do(name, team.Call{Who: who, Intent: &team.Intent{Text: job.intent}})
		for file := range strings.FieldsSeq(job.files) {
			s.do(name, edits(target.Target(file)))
		}
		if i%5 == 4 {
			s.do(name, team.Call{Then: team.Idle})
		}
	}
	s.do("codex-2", team.Call{Note: &team.Note{Text: "Webhook handlers must be idempotent: the provider redelivers for up to 3 days. Key on the event id.", About: []target.Target{"payments/"}}})
	s.do("codex-3", team.Call{})
	s.do("codex-3", team.Call{Intent: &team.Intent{}})
	s.do("gemini-2", team.Call{Note: &team.Note{Text: "An order's status now goes paid → packed → shipped. \"complete\" is gone.", About: []target.Target{"orders/status.go"}}})
	s.do("claude-3", team.Call{Message: &team.Message{To: "gemini-2", Text: "I only read status.go now, so it is yours."}})
	s.ticket("cursor-3", "Should held stock be released when the payment fails, or only when the hold runs out?")
	s.do("cursor-2", team.Call{Message: &team.Message{To: team.Person, Text: "The checkout test was racing the stock worker. It has now passed 500 runs in a row."}})
}
