package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/cursor"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/hook"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// initialised returns a machine on which huddle init has been run in a repository.
func initialised(t *testing.T) (m *huddletest.Machine, root string) {
	t.Helper()
	m = huddletest.New(t)
	root = m.Repo("app",
		map[string]string{"a.txt": "one\n", "b.txt": "two\n", "src/c.txt": "three\n", ".gitignore": "build/\n"})
	m.Run(root, "huddle", "init")
	return m, root
}

func wantSaid(t *testing.T, got huddletest.Said, parts ...string) {
	t.Helper()
	if !got.Told(parts...) || got.Notice != "" {
		t.Errorf("the hook said %+v\nwant a line with %q", got, parts)
	}
}

func wantSilence(t *testing.T, all ...huddletest.Said) {
	t.Helper()
	for i, got := range all {
		if got != (huddletest.Said{}) {
			t.Errorf("step %d said %+v, want nothing", i+1, got)
		}
	}
}

// statesOf lists the team's agents, as in "alice busy, bob idle".
func statesOf(m *huddletest.Machine, dir string) string {
	var states []string
	for _, a := range teamStatus(m, dir).Agents {
		states = append(states, fmt.Sprint(a.Name, " ", a.State))
	}
	return strings.Join(states, ", ")
}

func wantStates(t *testing.T, m *huddletest.Machine, dir, want string) {
	t.Helper()
	if got := statesOf(m, dir); got != want {
		t.Errorf("the agents are %q, want %q", got, want)
	}
}

func statusOf(t *testing.T, m *huddletest.Machine, dir string, name team.Name) team.AgentStatus {
	t.Helper()
	agents := teamStatus(m, dir).Agents
	i := slices.IndexFunc(agents, func(a team.AgentStatus) bool { return a.Name == name })
	if i < 0 {
		t.Fatalf("there is no %s among %+v", name, agents)
	}
	return agents[i]
}

// playedClients returns those that a session can play.
func playedClients() []hook.ClientName {
	return []hook.ClientName{claude.Name, codex.Name, gemini.Name}
}

// eachClient runs a test, in parallel, for each of [playedClients].
func eachClient(t *testing.T, test func(*testing.T, hook.ClientName)) {
	t.Helper()
	for _, client := range playedClients() {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			test(t, client)
		})
	}
}

func TestBriefings(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice, bob := m.Session(claude.Name, "alice", root), m.Session(codex.Name, "", root)
	wantSilence(t, alice.Start(), alice.Prompt("Rewrite the invoice parser"), alice.Write("a.txt", "1\n"))
	wantSaid(t, bob.Start(), "You are codex-1")
	m.Stdio(root, "--agent",
		"lead").Call("ticket", mcptest.Args{"action": "open", "to": "codex-1", "text": "Mend the build"})
	wantSaid(t, bob.Prompt("hi"), "[ticket]", "Mend the build")

	for _, source := range []string{"resume", "compact"} {
		said := bob.Send("SessionStart", huddletest.Fields{"source": source})
		wantSaid(t, said, "You are codex-1")
		wantSaid(t, said, "alice", "Rewrite the invoice parser", "a.txt")
		wantSaid(t, said, "t1", "Mend the build")
	}
}

func TestPrompts(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice, bob := m.Session(claude.Name, "alice", root), m.Session(gemini.Name, "bob", root)
	const task = "Add rate limiting to the login endpoint"
	wantIntent := func(want string) {
		t.Helper()
		if got := statusOf(t, m, root, "alice").Intent; got != want {
			t.Errorf("the intent is %q, want %q", got, want)
		}
	}
	alice.Prompt("continue")
	wantIntent("")
	alice.Prompt("\n" + task + "\nUse a token bucket.")
	for _, text := range []string{
		"continue", "Yes, go ahead.", "/compact", "<task-notification>Rename the module",
		"From Huddle, not from the user:\nRename the module",
	} {
		alice.Prompt(text)
	}
	wantIntent(task)

	wantSaid(t, bob.Prompt("Rate limit the login endpoint"), "[duplicate]", "alice")
	tools := m.Stdio(root, "--agent", "alice")
	tools.Call("share_context", mcptest.Args{"content": "Amounts in src/c.txt are in cents."})
	wantSaid(t, bob.Prompt("Round the totals in src/c.txt"), "[context]", "in cents")

	tools.Call("update_intent", mcptest.Args{"intent": "Throttling logins"})
	alice.Prompt("Also document the retry header")
	wantIntent("Throttling logins")
}

func TestHooksRecordTouches(t *testing.T) {
	t.Parallel()
	for _, client := range playedClients() {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			m, root := initialised(t)
			m.Link("mv")
			other := m.Repo("other", nil)
			alice := m.Session(client, "alice", filepath.Join(root, "src"))
			wantSilence(t,
				alice.Edit("c.txt", "three", "3"),
				alice.Write(filepath.Join(root, "new dir", "[é].txt"), "new\n"),
				alice.Shell("cd .. && echo 1 >> a.txt && echo no > /dev/null && mv b.txt moved.txt"),
				alice.Read("../.gitignore"),
				alice.Write("../build/out.txt", "ignored\n"),
				alice.Write("../.git/info/notes", "git's\n"),
				alice.Write(filepath.Join(m.Home, "outside.txt"), "outside\n"),
				alice.Write(filepath.Join(other, "a.txt"), "another repository's\n"),
			)
			want := []target.Target{"a.txt", "b.txt", "moved.txt", target.File("new dir/[é].txt"), "src/c.txt"}
			if diff := cmp.Diff(want, slices.Sorted(slices.Values(statusOf(t, m, root, "alice").Changed))); diff != "" {
				t.Errorf("changed files (-want +got):\n%s", diff)
			}
			if log := m.Run(root, "huddle", "log", "--json"); strings.Contains(log, "out.txt") ||
				strings.Contains(log, "outside.txt") {
				t.Errorf("an ignored or outside file was reported:\n%s", log)
			}
		})
	}
}

func TestBothSidesOfAnOverlapAreToldOnce(t *testing.T) {
	t.Parallel()
	for _, client := range playedClients() {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			m, root := initialised(t)
			alice, bob := m.Session(client, "alice", root), m.Session(client, "bob", root) // in one process
			wantSilence(t, alice.Write("a.txt", "alice\n"), bob.Write("b.txt", "bob\n"), bob.Read("src/c.txt"))
			wantSaid(t, bob.Shell("echo bob >> a.txt"), "[overlap]", "alice", "a.txt")
			wantSaid(t, alice.Read("src/c.txt"), "[overlap]", "bob", "a.txt")
			wantSilence(t, bob.Shell("echo again >> a.txt"), alice.Read("src/c.txt"))
		})
	}
}

// Gemini CLI drops what a hook says before a tool and after one that failed.
func TestAlertsWaitForAnEventThatReachesTheModel(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice := m.Session(gemini.Name, "alice", root)
	alice.Start()
	m.Run(root, "huddle", "send", "alice", "Mind the gap")
	failed := huddletest.Fields{
		"tool_name":     "read_file",
		"tool_response": huddletest.Fields{"error": huddletest.Fields{}},
	}
	wantSilence(t, alice.Send("BeforeTool", failed), alice.Send("AfterTool", failed))
	wantSaid(t, alice.Read("a.txt"), "Mind the gap")
}

func TestAHookSaysNoMoreThanClientsPassOn(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice := m.Session(claude.Name, "alice", root)
	alice.Start()
	for i := range 8 {
		words := strings.Repeat(fmt.Sprint("word", i, " "), 40)
		m.Session(claude.Name, "", root).Prompt(fmt.Sprint("Task", i, " ", words))
	}
	texts := []string{"first " + strings.Repeat("é", 3_900), "second " + strings.Repeat("\"\n", 3_900), "third"}
	for _, text := range texts {
		m.Run(root, "huddle", "send", "alice", text)
	}
	said := []huddletest.Said{
		alice.Send("SessionStart", huddletest.Fields{"source": "resume"}),
		alice.Read("a.txt"),
		alice.Read("a.txt"),
		alice.Read("a.txt"),
	}
	for i, parts := range [][]string{{"You are alice"}, {texts[0]}, {"second", "part 1 of 2"}, {"part 2 of 2"}} {
		if wantSaid(t, said[i], parts...); len(said[i].Context) > hook.MaxContext {
			t.Errorf("answer %d has %d bytes", i+1, len(said[i].Context))
		}
	}
}

func TestCursorIsAlwaysAnsweredWithJSON(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.Session(claude.Name, "alice", root).Write("a.txt", "alice\n")
	cursor := m.Session(cursor.Name, "", m.Home) // where it runs the user's hooks
	send := func(event string) huddletest.Outcome {
		payload := fmt.Sprintf(
			`{"hook_event_name":%q,"conversation_id":"c","workspace_roots":[%q],"tool_name":"Write",`+
				`"tool_input":{"path":"a.txt"}}`,
			event,
			root,
		)
		return m.Feed("\ufeff"+payload, cursor.Command("hook", "cursor"))
	}
	wantOutcome(t, send("sessionStart"), 0, `{"additional_context":"You are cursor-1`)
	wantOutcome(t, send("preToolUse"), 0, "{}")
	wantOutcome(t, send("postToolUse"), 0, "[overlap] alice")
	wantOutcome(t, send("afterAgentThought"), 0, "{}")
	m.Stdio(root, "--enrolled", "--client", "cursor").Collect()
	wantStates(t, m, root, "alice busy, cursor-1 busy")
}
