package station_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/internal/config"
	"huddle/internal/hub"
	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/enrol"
	"huddle/internal/station/hook"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
)

const (
	teamName = "shop"
	// prices is the committed content of prices.txt. Its first and last lines are far enough apart to merge.
	prices = "apple 1\nbread 2\ncheese 3\ndates 4\neggs 5\n"
)

// A fixture is a station that follows one real repository, and the hub that it calls.
type fixture struct {
	*testbed.Bed
	t       *testing.T
	root    string // of the main checkout
	list    enrol.List
	hub     *hubtest.Hub
	station *station.Station
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{Bed: testbed.New(t), t: t}
	f.Enter()
	f.root = f.Repo("shop", map[string]string{"prices.txt": prices, ".gitignore": "*.log\n"})
	f.Git(f.root, "config", "huddle.team", teamName)
	f.list = enrol.List{Home: config.Home(filepath.Join(f.Home, "huddle"))}
	c, _ := repo.Find(f.root)
	f.must(f.list.Add(enrol.Repository{CommonDir: c.CommonDir}))
	f.hub = hubtest.New(t, hub.Options{})
	f.start()
	t.Cleanup(func() { f.station.Close() })
	return f
}

func (f *fixture) start() {
	f.t.Helper()
	cfg, err := config.Load(f.list.Home)
	f.must(err)
	noMembers := func(string) []string { return nil }
	f.station = station.New(f.hub, noMembers, f.list.Home, cfg, slog.New(slog.DiscardHandler))
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// An agent sends the hook events of one conversation. Its methods may be called from any goroutine.
type agent struct {
	*fixture
	name     team.Name
	session  string
	subagent string
	checkout repo.Checkout
}

// agentIn starts a conversation in the checkout at root.
func (f *fixture) agentIn(root string, name team.Name) agent {
	f.t.Helper()
	c, _ := repo.Find(root)
	a := agent{fixture: f, name: name, session: "session-" + string(name), checkout: c}
	a.send(hook.Event{Phase: hook.Start, Source: "startup"})
	return a
}

// agent starts a conversation in a new worktree.
func (f *fixture) agent(name team.Name) agent {
	f.t.Helper()
	return f.agentIn(f.Worktree(f.root, string(name)), name)
}

// startSubagent returns a subagent that works in the agent's checkout.
func (a agent) startSubagent(id string) agent {
	a.subagent = id
	a.send(hook.Event{Phase: hook.SubagentStart})
	return a
}

// request completes an event as a hook of Claude Code would.
func (a agent) request(e hook.Event, files ...station.File) station.HookRequest {
	e.Client = claude.Name
	e.Session = a.session
	e.Subagent = a.subagent
	e.Speaks = true
	e.Holds = e.Phase == hook.BeforeTool
	return station.HookRequest{
		Event:      e,
		Who:        team.Who{Suggested: a.name, Keys: []string{"claude:" + a.session}},
		Process:    "process-of-" + string(a.name),
		Checkout:   a.checkout,
		Files:      files,
		GitTimeout: time.Minute, // so that no answer depends on the speed of the machine
		Cold:       true,
	}
}

// send delivers an event, and acknowledges the answer.
func (a agent) send(e hook.Event, files ...station.File) hook.Answer {
	a.t.Helper()
	resp, err := a.station.Hook(a.t.Context(), a.request(e, files...))
	if err == nil {
		err = a.hub.Settle(a.t.Context(), resp.Team, resp.Receipt, true)
	}
	if err != nil {
		a.t.Errorf("%s of %s: %v", e.Phase, a.name, err)
	}
	return resp.Answer
}

func (a agent) read(path string) {
	a.t.Helper()
	a.send(hook.Event{Phase: hook.AfterTool}, station.File{Root: a.checkout.Root, Path: path})
}

// write writes a file between the two events of a tool call, unless the first holds it. It returns
// both answers as one.
func (a agent) write(path, content string) hook.Answer {
	a.t.Helper()
	file := station.File{Root: a.checkout.Root, Path: path, Edit: &hook.Edit{Content: &content}}
	before := a.send(hook.Event{Phase: hook.BeforeTool}, file)
	if before.Hold != "" {
		return before
	}
	a.save(path, content)
	file.Edit = &hook.Edit{}
	after := a.send(hook.Event{Phase: hook.AfterTool}, file)
	return hook.Answer{Context: before.Context + after.Context}
}

// writeInShell writes a file during a shell command, whose events name no file.
func (a agent) writeInShell(path, content string) hook.Answer {
	a.t.Helper()
	a.send(hook.Event{Phase: hook.BeforeTool, Shell: true})
	a.save(path, content)
	return a.send(hook.Event{Phase: hook.AfterTool, Shell: true})
}

// save writes a file with no event.
func (a agent) save(path, content string) {
	a.t.Helper()
	if err := os.WriteFile(filepath.Join(a.checkout.Root, path), []byte(content), 0o600); err != nil {
		a.t.Error(err)
	}
}

// pricesWith returns prices with one line replaced.
func pricesWith(old, line string) string { return strings.Replace(prices, old, line, 1) }

func wantText(t *testing.T, what, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s lacks %q:\n%s", what, part, got)
		}
	}
}

// message sends an agent a message from the person.
func (f *fixture) message(to team.Name, text string) {
	f.t.Helper()
	call := hubtest.Message(to, text)
	call.Who = team.Who{Person: true}
	_, err := f.hub.Call(f.t.Context(), teamName, call)
	f.must(err)
}
