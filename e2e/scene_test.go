//go:build e2e

package e2e

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/daemon/instance"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/hook"
	"huddle/internal/team"
	"huddle/internal/team/target"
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
	prices    = "package cart\n\n// Total is what the customer pays, in cents.\nfunc Total(items []Item) int {\n" +
		"\tsum := 0\n" +
		"\tfor _, it := range items {\n\t\tsum += it.Price * it.Count\n\t}\n\treturn sum\n}\n\nfunc Empty(items " +
		"[]Item) bool {\n\treturn len(items) == 0\n}\n"
)

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{Machine: huddletest.New(t), t: t}
	s.Setenv("HUDDLE_TEAM", sceneTeam)
	s.root = s.Repo("shop", map[string]string{"cart/total.go": prices})
	s.client = instance.Client(s.State())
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
	reply, err := rpc.Call.DoFor(s.t.Context(), s.client, sceneTeam, rpc.CallRequest{Call: c})
	if err == nil && !reply.Receipt.IsZero() {
		_, err = rpc.Settle.DoFor(s.t.Context(), s.client, sceneTeam,
			rpc.Settlement{Receipt: reply.Receipt, Carried: true})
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

func (s *scene) urgentTicket(agent team.Name, text string) {
	s.t.Helper()
	request := team.TicketRequest{Action: team.OpenTicket, To: team.Person, Text: text, Urgent: true}
	s.do(agent, team.Call{Ticket: &request})
}

// startTask submits a prompt on a machine, for a caller that takes requests for permission. It follows the
// task as that caller would, or such a request would lapse.
func startTask(t *testing.T, m *huddletest.Machine, teamName string, request bridge.Request, prompt string) {
	t.Helper()
	client := instance.Client(m.State())
	t.Cleanup(client.Close)
	by := bridge.Caller{Team: teamName, Local: true}
	request.Permits = true
	request.Prompt = []bridge.Part{{Text: prompt}}
	task, err := client.Submit(t.Context(), by, request)
	if err != nil {
		t.Fatal(err)
	}
	var follower sync.WaitGroup
	t.Cleanup(follower.Wait)
	follower.Go(func() {
		ignore := func(bridge.Event) error { return nil }
		_ = client.Events(t.Context(), by, task.ID, 0, true, ignore) // the end of the test may cancel it
	})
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
		agent := s.Session([]hook.ClientName{claude.Name, codex.Name}[i], side[0], dir)
		agent.Start()
		agent.Prompt(side[1])
		file := filepath.Join(dir, "cart", "total.go")
		agent.Tool("Bash", huddletest.Fields{"command": "make generate"}, func() {
			s.Write(file, strings.Replace(prices, "sum += it.Price * it.Count", side[2], 1))
		})
		lastWords := []string{"Done.", "Should the tax be rounded for each line, or once for the cart?"}[i]
		agent.Send("Stop", huddletest.Fields{"last_assistant_message": lastWords})
	}
}

// jobs has a branch, an intent and files on each line.
//
//go:embed testdata/crowd.txt
var jobs string

// crowd adds 48 agents at work on a shop, some of whom get in each other's way.
func (s *scene) crowd() {
	s.t.Helper()
	for i, line := range strings.Split(strings.TrimSpace(jobs), "\n") {
		job, client := strings.Split(line, " | "), []string{"claude", "codex", "gemini", "cursor"}[i%4]
		name, branch, intent, files := team.Name(fmt.Sprintf("%s-%d", client, 2+i/4)), job[0], job[1], job[2]
		who := team.Who{Profile: team.Profile{Client: client, Branch: branch, Checkout: "/src/" + branch}}
		s.do(name, team.Call{Who: who, Intent: &team.Intent{Text: intent}})
		for file := range strings.FieldsSeq(files) {
			s.do(name, edits(target.Target(file)))
		}
		if i%5 == 4 {
			s.do(name, team.Call{Then: team.Idle})
		}
	}
	s.do(
		"codex-2",
		team.Call{
			Note: &team.Note{
				Text: "Webhook handlers must be idempotent: the provider redelivers for up to 3 days. Key on " +
					"the event id.",
				About: []target.Target{"payments/"},
			},
		},
	)
	s.do("codex-3", team.Call{})
	s.do("codex-3", team.Call{Intent: &team.Intent{}})
	s.do(
		"gemini-2",
		team.Call{
			Note: &team.Note{
				Text:  "An order's status now goes paid → packed → shipped. \"complete\" is gone.",
				About: []target.Target{"orders/status.go"},
			},
		},
	)
	s.do("claude-3",
		team.Call{Message: &team.Message{To: "gemini-2", Text: "I only read status.go now, so it is yours."}})
	s.ticket("cursor-3", "Should held stock be released when the payment fails, or only when the hold runs out?")
	s.do(
		"cursor-2",
		team.Call{
			Message: &team.Message{
				To:   team.Person,
				Text: "The checkout test was racing the stock worker. It has now passed 500 runs in a row.",
			},
		},
	)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
