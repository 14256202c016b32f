package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/proc"
	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

func withFakePeer(t *testing.T, settings string) *huddletest.Machine {
	t.Helper()
	m := huddletest.New(t)
	m.FakePeer("fake", settings)
	return m
}

func wantReply(t *testing.T, got huddletest.Outcome, reply string) {
	t.Helper()
	if got.Code != 0 || got.Stdout != reply {
		t.Errorf("got %.500v\nwant the reply %.100q alone", got, reply)
	}
}

func listTasks(m *huddletest.Machine, flags ...string) bridge.Page {
	return huddletest.JSON[bridge.Page](m, m.Home, append([]string{"tasks"}, flags...)...)[0]
}

// peerProcess returns the process that serves a context.
func peerProcess(t *testing.T, m *huddletest.Machine, context string) string {
	t.Helper()
	pid, err := strconv.Atoi(m.Run(m.Home, "huddle", "ask", "fake", "--context", context, "pid"))
	check(t, err)
	p, ok := proc.Find(pid)
	if !ok {
		t.Fatalf("the peer's process %d is not kept warm", pid)
	}
	return p.ID()
}

func TestAskPrintsTheReplyAlone(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	feed := func(stdin string, args ...string) huddletest.Outcome {
		return m.Feed(stdin, m.Command(m.Home, "huddle", append([]string{"ask"}, args...)...))
	}
	text := "  <円> & \x1b[1m\r\nghp_abcdefghijklmnopqrstuvwxyz0123456789\n\n"
	wantReply(t, feed("", "echo", "two", "words"), "two words")
	wantReply(t, feed("\ufeff"+text, "echo"), text)
	wantReply(t, feed("a diff", "echo", "Review:", "-"), "Review:\n\na diff")
	wantReply(t, m.Huddle(m.Home, "tasks", "show", listTasks(m).Tasks[1].ID), text)
	long := strings.Repeat("<ten bytes", 1<<20)
	wantReply(t, feed(long, "echo"), long)

	wantOutcome(t, feed("", "echo", "hi", "--json"), 0, `"state":"completed"`, `"reply":"hi"`, `"usage":{}`)
	wantOutcome(t, feed("", "echo", "hi", "--format", "summary"), 0, "hi\n\n", "summary")
	wantOutcome(t, feed("", "echo"), 2, "the prompt is empty")
	wantOutcome(t, feed("caf\xe9", "echo"), 2, "not UTF-8")
	wantOutcome(t, feed(long+long, "echo"), 1, "limit of 16 MiB")
	wantOutcome(t, feed("", "codex", "hi"), 1, `no peer "codex"`)
	wantOutcome(t, feed("x", "", "hi"), 1, "no default peer")
}

func TestAContextOutlastsItsProcessAndTheHub(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "")
	hub := m.Serve()
	process := peerProcess(t, m, "c")
	if again := peerProcess(t, m, "c"); again != process {
		t.Errorf("the second turn ran in %s, not in the warm %s", again, process)
	}
	asker := m.Start(m.Command(m.Home, "huddle", "ask", "fake", "--context", "c", "hang"))
	asker.Await("hanging")
	m.Start(m.Command(m.Home, "huddle", "ask", "fake", "--context", "c", "never"))
	testbed.Eventually(t, "a turn is queued", func() bool { return listTasks(m, "--state", "queued").Total == 1 })
	hub.Kill()
	wantOutcome(t, asker.Wait(), 1, "lost the hub")
	testbed.Eventually(t, "the peer has ended", func() bool { return !proc.Running(process) })

	if failed := listTasks(m, "--state", "failed"); failed.Total != 2 ||
		!strings.Contains(failed.Tasks[0].Cause, "the hub ended") {
		t.Errorf("after kill -9 the failed tasks are %+v", failed)
	}
	wantReply(t, m.Huddle(m.Home, "ask", "fake", "--context", "c", "recall"), "pid;pid;hang;recall;")
	wantReply(t, m.Huddle(m.Home, "ask", "fake", "recall"), "recall;")
}

func TestEndingATaskLeavesNoProcess(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "env = ['STUBBORN']")
	for _, c := range []struct {
		name, says, stubborn string
		end                  func(*huddletest.Process)
	}{
		{"interrupt", "was canceled", "", func(p *huddletest.Process) { check(t, p.Cmd.Process.Signal(os.Interrupt)) }},
		{"cancel", "was canceled", "", func(*huddletest.Process) {
			m.Run(m.Home, "huddle", "tasks", "cancel", listTasks(m).Tasks[0].ID)
		}},
		{"stop", "the hub was stopped", "yes", func(*huddletest.Process) { m.Run(m.Home, "huddle", "stop") }},
	} {
		m.Setenv("STUBBORN", c.stubborn)
		process := peerProcess(t, m, c.name)
		asker := m.Start(m.Command(m.Home, "huddle", "ask", "fake", "--context", c.name, "hang"))
		asker.Await("hanging")
		c.end(asker)
		if wantOutcome(t, asker.Wait(), 1, c.says); proc.Running(process) {
			t.Errorf("%s left the peer running", c.name)
		}
	}
	wantOutcome(t, m.Huddle(m.Home, "tasks", "cancel", listTasks(m).Tasks[0].ID), 3, "already ended")
	wantOutcome(t, m.Huddle(m.Home, "ask", "fake", "crash"), 1, "peer fake failed", "fakeagent: permission denied")
}

func TestKeysReachAPeerThroughAHubThatHasNone(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, `env = ["PEER_KEY"]`)
	m.Setenv("OTHER_KEY", "other")
	wantOutcome(t, m.Huddle(m.Home, "ask", "fake", "env PEER_KEY"), 1, "peer fake needs PEER_KEY", "huddle serve")
	m.Setenv("PEER_KEY", "lent-value")
	wantReply(t, m.Huddle(m.Home, "ask", "fake", "env OTHER_KEY"), "")
	wantReply(t, m.Huddle(m.Home, "ask", "fake", `sh echo ${#PEER_KEY}`), "10\n")
	m.Run(m.Home, "huddle", "stop")
	if strings.Contains(m.Read("huddle.db")+m.Read("hub.log"), "lent-value") {
		t.Error("the key was stored")
	}
}

func TestPeersAndTasksAreListed(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	wantOutcome(t, m.Huddle(m.Home, "tasks"), 0, "no tasks")
	m.FakePeer("fake", "") // while the hub runs
	m.FakePeer("wrong", "limit = -1")
	wantOutcome(t, m.Huddle(m.Home, "peers"), 0, "fake   acp   default", "wrong: its limit")

	wantReply(t, m.Huddle(m.Home, "ask", "fake", "permit"), "denied")
	m.Run(m.Home, "huddle", "ask", "fake", "pid", "--team", "old")
	m.Run(m.Home, "huddle", "ask", "echo", "a private \x1b[2Jword")
	wantOutcome(t, m.Huddle(m.Home, "tasks"), 0, `private \x1b[2Jword`,
		"Total of 3 tasks: 200 tokens in, 40 out, cost unknown.", "leaves out the tokens of 1 task")
	wantOutcome(t, m.Huddle(m.Home, "tasks", "--state", "done"), 2, "no state")

	m.Run(m.Home, "huddle", "forget", listTasks(m).Tasks[0].ID)
	m.Run(m.Home, "huddle", "forget", "--team", "old", "--yes")
	left := listTasks(m)
	stored := m.Read("huddle.db") + m.Read("huddle.db-wal")
	if left.Total != 1 || strings.Contains(stored, "a private") {
		t.Errorf("after forgetting, these are left, or the text is still on disk: %+v", left)
	}
}

func TestAPeerCanAskAnotherButNotItsCaller(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "limit = 1")
	m.FakePeer("other", "limit = 1")
	wantOutcome(t, m.Huddle(m.Home, "ask", "fake", "sh huddle ask other env HUDDLE_AGENT"), 0, "other-")
	wantOutcome(t, m.Huddle(m.Home, "ask", "fake", "sh huddle ask other sh huddle ask fake pid"), 0,
		"this call would loop")
}

func TestAPeerJoinsTheTeam(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "")
	root := m.Repo("shop", map[string]string{"src/cart.go": "package cart\n"})
	m.Run(root, "huddle", "init")
	alice := m.Session(claude.Name, "alice", root)
	alice.Start()
	alice.Write("src/cart.go", "package cart // mine\n")

	src := filepath.Join(root, "src")
	name := m.Run(src, "huddle", "ask", "fake", "--context", "c", "env HUDDLE_AGENT")
	m.Session(claude.Name, name, src).Start() // as its own hooks would
	m.Run(src, "huddle", "ask", "fake", "--context", "c", "edit cart.go")
	agents := teamStatus(m, root).Agents
	i := slices.IndexFunc(agents, func(a team.AgentStatus) bool { return string(a.Name) == name })
	if len(agents) != 2 || i < 0 || agents[i].State != team.Idle ||
		!slices.Equal(agents[i].Changed, []target.Target{"src/cart.go"}) {
		t.Errorf("the agents are %+v; want alice, and %s idle with its edit", agents, name)
	}
	if said := alice.Prompt("go on"); !said.Told("[overlap]", name, "src/cart.go") {
		t.Errorf("alice was told %+v", said)
	}
}

func TestAskInTheBackground(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	id := strings.TrimSpace(m.Huddle(root, "ask", "echo", "--background", "for the person").Stdout)
	wantReply(t, m.Huddle(root, "tasks", "show", id, "--follow"), "for the person")

	alice := m.Session(claude.Name, "alice", root)
	alice.Start()
	cmd := alice.Command("ask", "echo", "--background", "for alice")
	cmd.Env = append(cmd.Env, "CLAUDE_CODE_SESSION_ID="+alice.ID)
	wantOutcome(t, m.Feed("", cmd), 0, bridge.TaskPrefix)
	testbed.Eventually(t, "alice is told", func() bool { return alice.Prompt("Go on.").Told(`completed: "for alice"`) })
}

func TestAskingAnAgentSaysHowToOfferIt(t *testing.T) {
	t.Parallel()
	m, alice, _ := sleepingAlice(t)
	asleep(t, m, alice)
	wantOutcome(t, m.Huddle(alice.Dir, "ask", "alice", "Why?"), 1, "huddle offer alice --as NAME")
	m.Run(alice.Dir, "huddle", "offer", "alice", "--as", "architect")
	wantOutcome(t, m.Huddle(alice.Dir, "ask", "alice", "Why?"), 1, "offered as the peer architect")
}
