package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/hook"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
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
	eachClient(t, func(t *testing.T, client hook.Client) {
		m, folder, api, web := withProjects(t)
		above := m.Session(client, "ana", folder)
		wantSilence(t, above.Start(), above.Prompt("Tidy up"), above.Write("private/a.txt", "1\n"), above.Write("notes.txt", "1\n"))
		if _, running := m.Info(); running {
			t.Error("a hub was started before any enrolled repository was used")
		}

		m.Session(hook.Claude, "bob", m.Worktree(api, "side")).Edit("a.txt", "one\n", "bob\n")
		if held := above.Edit("api/a.txt", "one\n", "ana\n"); !held.Told("bob") || !strings.Contains(held.Hold, api) {
			t.Errorf("the edit met %+v, want a hold that names bob and the checkout", held)
		}
		wantSaid(t, above.Write("web/b.txt", "ana\n"), "You are ana")
		wantSaid(t, m.Session(hook.Claude, "cy", web).Write("b.txt", "cy\n"), "[overlap] ana", "b.txt")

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
	ana, bob := m.Session(hook.Claude, "ana", folder), m.Session(hook.Codex, "bob", folder)
	ana.Edit("one/a.txt", "one\n", "ana\n")
	if said := bob.Edit("two/a.txt", "one\n", "bob\n"); !strings.Contains(said.Hold, "ana") {
		t.Errorf("the second edit met %+v, want a hold", said)
	}
}

func TestAnAgentAboveItsRepositoriesIsWokenFromAny(t *testing.T) {
	t.Parallel()
	m, folder, api, _ := withProjects(t)
	ana := m.Session(hook.Claude, "ana", folder)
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
	bob := m.Session(hook.Claude, "bob", web)
	bob.Write("a.txt", "bob\n")
	m.Run(web, "huddle", "tickets", "open", "Renew the certificate.")
	cursor := m.Session(hook.Cursor, "", m.Home)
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
}
