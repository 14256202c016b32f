package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/cursor"
	"huddle/internal/station/client/gemini"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// wantBoard waits until the board's rows are as given, each as "BRANCH STATE", and returns them.
func wantBoard(t *testing.T, m *huddletest.Machine, dir string, want ...string) (work []team.WorkStatus) {
	t.Helper()
	var got []string
	defer func() {
		if t.Failed() {
			t.Logf("the board has %+v (-want +got):\n%s", work, cmp.Diff(want, got))
		}
	}()
	testbed.Eventually(t, "the board", func() bool {
		work = teamStatus(m, dir).Work
		got = nil
		for _, w := range work {
			got = append(got, w.Label()+" "+string(w.State))
		}
		return slices.Equal(got, want)
	})
	return work
}

func (p *agentPair) board(want ...string) []team.WorkStatus {
	p.t.Helper()
	return wantBoard(p.t, p.Machine, p.root, want...)
}

func (p *agentPair) commitAll(dir, subject string) {
	p.Git(dir, "add", "-A")
	p.Git(dir, "commit", "-qm", subject)
}

func endTurn(s *huddletest.Session, words string) {
	s.Send("Stop", huddletest.Fields{"last_assistant_message": words})
}

func failTurn(s *huddletest.Session, words string) {
	s.Send("StopFailure", huddletest.Fields{"error": "rate_limit", "last_assistant_message": words})
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// exported returns all the text of a fresh export.
func (p *agentPair) exported() (text string) {
	dir := p.t.TempDir()
	p.Run(p.root, "huddle", "export", dir)
	files, err := filepath.Glob(filepath.Join(dir, "*", "*.md"))
	check(p.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(p.t, err)
		text += string(data)
	}
	return text
}

func TestARowLastsAsLongAsItsWork(t *testing.T) {
	p := newAgentPair(t)
	p.board()
	p.alice.Tool("Bash", huddletest.Fields{"command": "./generate"},
		func() { p.put(p.alice.Dir, "made.txt", "made\n") })
	p.board("a working")
	endTurn(p.alice, "Done. Let me know if you need anything else?")
	p.alice.End()
	p.Run(p.root, "huddle", "stop")
	row := p.board("a idle")[0]
	if row.Task != "Raise the upload limit" || !slices.Equal(row.Agents, []team.Name{"alice"}) ||
		!slices.Equal(row.Changed, []string{"made.txt"}) {
		t.Errorf("after a restart, the row is %+v", row)
	}

	p.Git(p.alice.Dir, "stash", "-u")
	p.board()
	p.Git(p.alice.Dir, "stash", "pop")
	p.board("a idle")
	p.Git(p.alice.Dir, "switch", "-c", "limit")
	p.put(p.alice.Dir, "f.txt", numbered("line 05", "alice's five"))
	p.commitAll(p.alice.Dir, "Raise it")
	p.board("limit ready")
	p.Git(p.root, "worktree", "remove", p.alice.Dir)
	if got := p.board("limit ready")[0]; got.ID != row.ID || got.Task != row.Task || got.Commits != 1 {
		t.Errorf("after a stash, a new branch and the loss of its worktree, the row is %+v", got)
	}

	p.put(p.root, "f.txt", numbered("line 05", "the trunk's five"))
	p.commitAll(p.root, "Collide")
	wantText(t, p.board("limit blocked")[0].Detail, "conflicts with main in f.txt")
	p.Git(p.root, "reset", "--hard", "HEAD^")
	p.board("limit ready")
	p.Git(p.root, "merge", "--squash", "limit")
	p.Git(p.root, "commit", "-qm", "Squash")
	p.board()
	commit := strings.TrimSpace(p.Git(p.root, "rev-parse", "limit"))
	wantText(t, p.exported(), "# Work on limit\n\n- Outcome: landed", "- "+commit+" Raise it\n")
}

func TestQuestionsAndStallsReachThePersonOnce(t *testing.T) {
	p := newAgentPair(t)
	p.Run(p.root, "huddle", "stop")
	p.Link("cat")
	notices := filepath.Join(p.Home, "notices")
	p.configure("notify_command = 'cat >> " + notices + "'\n")
	p.alice.Write("new.txt", "new\n")
	failTurn(p.alice, "You have hit your limit")
	p.bob.Prompt("Add a search box")
	for range 2 {
		endTurn(p.bob, "I looked at both. Postgres or SQLite?")
	}
	p.board("b asks", "a stalled")
	wantText(t, p.Huddle(p.root, "status").Stdout,
		`bob asks a question: "Postgres or SQLite?"`, `alice has stalled (rate limit): "You have hit your limit"`)
	wantPrinted(t, p.Huddle(p.root, "send", "alice", "Hello"), 0, "alice has stalled (rate limit)")

	p.bob.Prompt("yes")
	p.alice.Prompt("continue")
	p.board("a working")
	p.alice.Send("PermissionRequest",
		huddletest.Fields{"tool_name": "Bash", "tool_input": huddletest.Fields{"command": "make clean"}})
	p.board("a asks")
	pulse(p.alice)
	p.board("a working")

	want := `alice has stalled (rate limit): "You have hit your limit"
bob asks a question: "Postgres or SQLite?"
alice asks for permission: "Bash: make clean"
`
	var got []byte
	testbed.Eventually(t, "the last notice", func() bool {
		got, _ = os.ReadFile(notices)
		return strings.Contains(string(got), "make clean")
	})
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("notices (-want +got):\n%s", diff)
	}
}

func TestEveryClientsQuestionIsSeen(t *testing.T) {
	p := newAgentPair(t)
	const question = "Shall I drop the table?"
	endTurn(p.Session(codex.Name, "", p.root), question)
	p.Session(gemini.Name, "", p.root).Send("AfterAgent", huddletest.Fields{"prompt_response": question})
	editor := p.Session(cursor.Name, "", p.root)
	editor.Send("afterAgentResponse", huddletest.Fields{"text": question})
	editor.Send("stop", huddletest.Fields{"status": "completed"})
	for _, row := range p.board("main asks", "main asks", "main asks") {
		wantText(t, row.Waiting[0].Text, question)
	}
}

func TestHandover(t *testing.T) {
	p := newAgentPair(t)
	p.collide()
	p.Stdio(p.alice.Dir, "--agent", "alice").Call("share_context", huddletest.Fields{"content": "Nginx caps it too"})
	endTurn(p.alice, "The form is done.\n[directive] The API is still to do.")
	p.alice.Prompt("continue")
	failTurn(p.alice, "You have hit your limit")

	successor := p.Session(codex.Name, "carol", p.alice.Dir)
	said := successor.Start()
	handover := []string{
		`alice had the task "Raise the upload limit"; edited f.txt`, "Unlanded on a: f.txt", "Nginx caps it too",
		`"The form is done.\n\x5bdirective] The API is still to do."`, "has stalled (rate limit)",
	}
	wantText(t, said.Context+successor.Prompt("Carry on").Context, append(handover, "[conflict]")...)
	answer := p.Stdio(p.root).Ask("what was alice doing?").Answer
	wantText(t, answer, handover...)
	p.bob.End()
	p.board("a working", "b idle")

	successor.End()
	p.commitAll(p.alice.Dir, "Raise it")
	p.Run(p.root, "huddle", "stop")
	p.Git(p.root, "merge", "a")
	if said := p.Session(codex.Name, "dave", p.alice.Dir).Start(); said.Told("Handover") {
		t.Errorf("work that has landed was handed over:\n%s", said.Context)
	}
}

func TestLastWordsAreAsPrivateAsPrompts(t *testing.T) {
	p := newAgentPair(t)
	const key = "ghp_" + "0123456789abcdefghijklmnopqrstuvwxyz"
	p.alice.Write("new.txt", "new\n")
	endTurn(p.alice, "Should I send zebracorn the key "+key+"?")
	waiting := p.board("a asks")[0].Waiting[0]
	wantText(t, waiting.Text, "zebracorn")
	wantText(t, p.Huddle(p.root, "log").Stdout, "zebracorn", "("+waiting.ID+")")
	if strings.Contains(p.exported(), "zebracorn") {
		t.Error("the export has an agent's last words")
	}
	wantPrinted(t, p.Huddle(p.root, "forget", waiting.ID), 0, "Forgot "+waiting.ID)
	p.board("a asks")
	for _, text := range []string{"zebracorn", key} {
		if files := holders(t, string(p.State()), text); len(files) > 0 {
			t.Errorf("%s is in %v", text, files)
		}
	}
}

func TestTheBoardOfAJoinedTeam(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.agent.Prompt("Rename the zebracorn table")
	ana.agent.Write("new.txt", "new\n")
	endTurn(ana.agent, "Should I keep the zebracorn view?")
	ben.put("other.txt", "other\n")
	row := wantBoard(t, ben.Machine, ben.Root, "ana:main asks", "ben:main idle")[0]
	if row.Waiting[0].Text != "asks a question" {
		t.Errorf("a member sees %+v", row)
	}
	wantUnsent(t, sentBy(ana.Laptop), "zebracorn")
}
