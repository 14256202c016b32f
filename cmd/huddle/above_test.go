package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/cursor"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// withProjects returns a machine with a folder that holds two enrolled repositories,
// api and web, and one that is not enrolled.
func withProjects(t *testing.T) (m *huddletest.Machine, folder, api, web string) {
	t.Helper()
	m = huddletest.New(t)
	api = m.Repo("code/api", map[string]string{"a.txt": "one\n"})
	web = m.Repo("code/web", map[string]string{"a.txt": "one\n"})
	m.Repo("code/private", nil)
	m.Run(api, "huddle", "init")
	m.Run(web, "huddle", "init")
	return m, filepath.Dir(api), api, web
}

func TestAnAgentAboveItsRepositoryIsSeenHeldAndTold(t *testing.T) {
	t.Parallel()
	eachClient(t, func(t *testing.T, client hook.ClientName) {
		t.Helper()
		m, folder, api, web := withProjects(t)
		above := m.Session(client, "ana", folder)
		wantSilence(t, above.Start(), above.Prompt("Tidy up"), above.Write("private/a.txt", "1\n"),
			above.Write("notes.txt", "1\n"))
		if _, running := m.Info(); running {
			t.Error("a hub was started before any enrolled repository was used")
		}

		m.Session(claude.Name, "bob", m.Worktree(api, "side")).Edit("a.txt", "one\n", "bob\n")
		if held := above.Edit("api/a.txt", "one\n", "ana\n"); !held.Told("bob") || !strings.Contains(held.Hold, api) {
			t.Errorf("the edit met %+v, want a hold that names bob and the checkout", held)
		}
		wantSaid(t, above.Write("web/b.txt", "ana\n"), "You are ana")
		wantSaid(t, m.Session(claude.Name, "cy", web).Write("b.txt", "ana\ncy\n"), "[overlap] ana", "b.txt")

		m.Run(api, "huddle", "send", "ana", "From the api team")
		m.Run(web, "huddle", "send", "ana", "From the web team")
		m.Run(api, "huddle", "stop")
		said := above.Stop()
		wantSaid(t, said, "From the api team")
		wantSaid(t, said, "From the web team")
		above.End()
		wantStates(t, m, api, "bob busy")
		wantStates(t, m, web, "cy busy")
	})
}

func TestAnAgentAboveAllTheWorktrees(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	folder := filepath.Join(m.Home, "trees")
	m.Git(root, "worktree", "add", "-q", filepath.Join(folder, "one"))
	m.Git(root, "worktree", "add", "-q", filepath.Join(folder, "two"))
	ana, bob := m.Session(claude.Name, "ana", folder), m.Session(codex.Name, "bob", folder)
	ana.Edit("one/a.txt", "one\n", "ana\n")
	if said := bob.Edit("two/a.txt", "one\n", "bob\n"); !strings.Contains(said.Hold, "ana") {
		t.Errorf("the second edit met %+v, want a hold", said)
	}
	if tools, err := m.Stdio(folder, "--enrolled").Session.ListTools(t.Context(), nil); err != nil ||
		len(tools.Tools) == 0 {
		t.Errorf("listed %+v, %v; want the tools", tools, err)
	}
}

func TestToolsAndCommandsAboveARepositorySpeakInItsTeam(t *testing.T) {
	t.Parallel()
	m, folder, api, web := withProjects(t)
	ana := m.Session(claude.Name, "ana", folder)
	server := ana.Command("mcp", "--enrolled", "--client", "claude")
	tools := mcptest.Connect(t, &sdk.CommandTransport{Command: server}, mcptest.Options{})
	question := huddletest.Fields{"question": "who is here?"}
	if got := tools.Refused("query", question); !strings.Contains(got.Error, "which repository") {
		t.Errorf("with no repository to go by, a tool answered %+v", got)
	}

	m.Session(claude.Name, "bob", web).Write("new.txt", "bob\n")
	ana.Read("api/a.txt")
	args := huddletest.Fields{"action": "edit", "target": "web/new.txt"}
	ana.Tool("mcp__huddle__report_activity", args, func() {
		if got := tools.Call("report_activity", args); !got.Told("[overlap] bob", "new.txt") {
			t.Errorf("the tool answered %+v", got)
		}
	})
	wantStates(t, m, api, "ana busy")
	wantStates(t, m, web, "ana busy, bob busy")

	send := ana.Command("send", "bob", "From my shell")
	send.Env = append(send.Env, "CLAUDE_CODE_SESSION_ID="+ana.ID)
	wantOutcome(t, m.Feed("", send), 0, "bob")
}

func TestAnAgentAboveItsRepositoriesIsWokenFromAny(t *testing.T) {
	t.Parallel()
	m, folder, api, _ := withProjects(t)
	ana := m.Session(claude.Name, "ana", folder)
	ana.Write("api/b.txt", "1\n")
	ana.Write("web/b.txt", "1\n")
	wait := ana.Command("hook", "claude", "--wait")
	wait.Env = append(wait.Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_CODE_SESSION_ATTENDED=1")
	wait.Stdin = strings.NewReader(ana.Payload("Stop", nil))
	waiter := m.Start(wait)
	testbed.Eventually(t, "ana is idle", func() bool { return statesOf(m, api) == "ana idle" })
	m.Run(api, "huddle", "send", "ana", "Wake up")
	wantOutcome(t, waiter.Wait(), 2, "Wake up", api)
}

// The stand-in behaves as accounts of Cursor say: it starts hooks and servers in the home
// folder, puts two byte order marks before an event, and drops what is said at the start.
func TestCursorWithSeveralRoots(t *testing.T) {
	t.Parallel()
	m, folder, _, web := withProjects(t)
	private := filepath.Join(folder, "private")
	bob := m.Session(claude.Name, "bob", web)
	bob.Write("a.txt", "bob\n")
	m.Run(web, "huddle", "tickets", "open", "Renew the certificate.")
	cursor := m.Session(cursor.Name, "", m.Home)
	send := func(event string) huddletest.Outcome {
		payload := fmt.Sprintf(`{"hook_event_name":%q,"conversation_id":"c","workspace_roots":[%q,%q],`+
			`"tool_name":"Write","tool_input":{"path":%q}}`, event, private, web, filepath.Join(web, "a.txt"))
		return m.Feed("\ufeff\ufeff"+payload, cursor.Command("hook", "cursor"))
	}
	send("sessionStart")
	send("preToolUse")
	wantOutcome(t, send("postToolUse"), 0, "You are cursor-1", "[overlap] bob")
	wantOutcome(t, send("postToolUse"), 0, "{}")
	m.Run(web, "huddle", "send", "cursor-1", "Heard after a failure")
	wantOutcome(t, send("postToolUseFailure"), 0, "additional_context", "Heard after a failure")

	server := cursor.Command("mcp", "--enrolled", "--client", "cursor", "--dir", private)
	server.Env = append(server.Env, "WORKSPACE_FOLDER_PATHS="+private+","+web)
	tools := mcptest.Connect(t, &sdk.CommandTransport{Command: server}, mcptest.Options{})
	tools.Call("send_message", huddletest.Fields{"to": "bob", "text": "From a tool"})
	wantSaid(t, bob.Read("b.txt"), "cursor-1", "From a tool")
}

func TestCursorsServerWithoutItsFolderIsBroughtUpToDate(t *testing.T) {
	t.Parallel()
	m := withClients(t)
	root := m.Repo("app", nil)
	folder, config := filepath.Join(m.Home, ".cursor"), filepath.Join(m.Home, ".cursor", "mcp.json")
	untouched := filesUnder(t, folder)
	m.Run(root, "huddle", "init")
	current := filesUnder(t, folder)
	outdate := func() {
		before, rest, _ := strings.Cut(current[config], `"cursor"`)
		_, after, _ := strings.Cut(rest, `"${workspaceFolder}"`)
		m.Write(config, before+`"cursor"`+after)
	}

	outdate()
	if got := m.Huddle(root, "doctor", "--client", "cursor"); got.Code == 0 ||
		!strings.Contains(got.Stdout, "huddle init") {
		t.Errorf("doctor passed the old command: %+v", got)
	}
	m.Run(root, "huddle", "init")
	wantFiles(t, "init", current, filesUnder(t, folder))
	wantOutcome(t, m.Huddle(root, "doctor", "--client", "cursor"), 0, "its MCP server lists the tools")

	outdate()
	m.Run(root, "huddle", "uninit")
	wantFiles(t, "uninit", untouched, filesUnder(t, folder))
}
