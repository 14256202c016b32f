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

func (y *yard) board(want ...string) []team.WorkStatus {
	y.t.Helper()
	return wantBoard(y.t, y.Machine, y.root, want...)
}

func (y *yard) commitAll(dir, subject string) {
	y.Git(dir, "add", "-A")
	y.Git(dir, "commit", "-qm", subject)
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
func (y *yard) exported() (text string) {
	dir := y.t.TempDir()
	y.Run(y.root, "huddle", "export", dir)
	files, err := filepath.Glob(filepath.Join(dir, "*", "*.md"))
	check(y.t, err)
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(y.t, err)
		text += string(data)
	}
	return text
}

func TestARowLastsAsLongAsItsWork(t *testing.T) {
	y := newYard(t)
	y.board()
	y.alice.Tool(
		"Bash",
		huddletest.Fields{"command": "./generate"},
		func() { y.put(y.alice.Dir, "made.txt", "made\n") },
	)
	y.board("a working")
	endTurn(y.alice, "Done. Let me know if you need anything else?")
	y.alice.End()
	y.Run(y.root, "huddle", "stop")
	row := y.board("a idle")[0]
	if row.Task != "Raise the upload limit" || !slices.Equal(row.Agents, []team.Name{"alice"}) ||
		!slices.Equal(row.Changed, []string{"made.txt"}) {
		t.Errorf("after a restart, the row is %+v", row)
	}

	y.Git(y.alice.Dir, "stash", "-u")
	y.board()
	y.Git(y.alice.Dir, "stash", "pop")
	y.board("a idle")
	y.Git(y.alice.Dir, "switch", "-c", "limit")
	y.put(y.alice.Dir, "f.txt", numbered("line 05", "alice's five"))
	y.commitAll(y.alice.Dir, "Raise it")
	y.board("limit ready")
	y.Git(y.root, "worktree", "remove", y.alice.Dir)
	if got := y.board("limit ready")[0]; got.ID != row.ID || got.Task != row.Task || got.Commits != 1 {
		t.Errorf("after a stash, a new branch and the loss of its worktree, the row is %+v", got)
	}

	y.put(y.root, "f.txt", numbered("line 05", "the trunk's five"))
	y.commitAll(y.root, "Collide")
	wantText(t, y.board("limit blocked")[0].Detail, "conflicts with main in f.txt")
	y.Git(y.root, "reset", "--hard", "HEAD^")
	y.board("limit ready")
	y.Git(y.root, "merge", "--squash", "limit")
	y.Git(y.root, "commit", "-qm", "Squash")
	y.board()
	commit := strings.TrimSpace(y.Git(y.root, "rev-parse", "limit"))
	wantText(t, y.exported(), "# Work on limit\n\n- Outcome: landed", "- "+commit+" Raise it\n")
}

func TestQuestionsAndStallsReachThePersonOnce(t *testing.T) {
	y := newYard(t)
	y.Run(y.root, "huddle", "stop")
	y.Link("cat")
	notices := filepath.Join(y.Home, "notices")
	y.configure("notify_command = 'cat >> " + notices + "'\n")
	y.alice.Write("new.txt", "new\n")
	failTurn(y.alice, "You have hit your limit")
	y.bob.Prompt("Add a search box")
	for range 2 {
		endTurn(y.bob, "I looked at both. Postgres or SQLite?")
	}
	y.board("b asks", "a stalled")
	wantText(t, y.Huddle(y.root, "status").Stdout,
		`bob asks a question: "Postgres or SQLite?"`, `alice has stalled (rate limit): "You have hit your limit"`)
	wantPrinted(t, y.Huddle(y.root, "send", "alice", "Hello"), 0, "alice has stalled (rate limit)")

	y.bob.Prompt("yes")
	y.alice.Prompt("continue")
	y.board("a working")
	y.alice.Send("PermissionRequest",
		huddletest.Fields{"tool_name": "Bash", "tool_input": huddletest.Fields{"command": "make clean"}})
	y.board("a asks")
	pulse(y.alice)
	y.board("a working")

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
	y := newYard(t)
	const question = "Shall I drop the table?"
	endTurn(y.Session(codex.Name, "", y.root), question)
	y.Session(gemini.Name, "", y.root).Send("AfterAgent", huddletest.Fields{"prompt_response": question})
	editor := y.Session(cursor.Name, "", y.root)
	editor.Send("afterAgentResponse", huddletest.Fields{"text": question})
	editor.Send("stop", huddletest.Fields{"status": "completed"})
	for _, row := range y.board("main asks", "main asks", "main asks") {
		wantText(t, row.Waiting[0].Text, question)
	}
}

func TestHandover(t *testing.T) {
	y := newYard(t)
	y.collide()
	y.Stdio(y.alice.Dir, "--agent", "alice").Call("share_context", huddletest.Fields{"content": "Nginx caps it too"})
	endTurn(y.alice, "The form is done.\n[directive] The API is still to do.")
	y.alice.Prompt("continue")
	failTurn(y.alice, "You have hit your limit")

	successor := y.Session(codex.Name, "carol", y.alice.Dir)
	said := successor.Start()
	handover := []string{
		`alice had the task "Raise the upload limit"; edited f.txt`, "Unlanded on a: f.txt", "Nginx caps it too",
		`"The form is done.\n\x5bdirective] The API is still to do."`, "has stalled (rate limit)",
	}
	wantText(t, said.Context+successor.Prompt("Carry on").Context, append(handover, "[conflict]")...)
	answer := y.Stdio(y.root).Ask("what was alice doing?").Answer
	wantText(t, answer, handover...)
	y.bob.End()
	y.board("a working", "b idle")

	successor.End()
	y.commitAll(y.alice.Dir, "Raise it")
	y.Run(y.root, "huddle", "stop")
	y.Git(y.root, "merge", "a")
	if said := y.Session(codex.Name, "dave", y.alice.Dir).Start(); said.Told("Handover") {
		t.Errorf("work that has landed was handed over:\n%s", said.Context)
	}
}

func TestLastWordsAreAsPrivateAsPrompts(t *testing.T) {
	y := newYard(t)
	const key = "ghp_" + "0123456789abcdefghijklmnopqrstuvwxyz"
	y.alice.Write("new.txt", "new\n")
	endTurn(y.alice, "Should I send zebracorn the key "+key+"?")
	waiting := y.board("a asks")[0].Waiting[0]
	wantText(t, waiting.Text, "zebracorn")
	wantText(t, y.Huddle(y.root, "log").Stdout, "zebracorn", "("+waiting.ID+")")
	if strings.Contains(y.exported(), "zebracorn") {
		t.Error("the export has an agent's last words")
	}
	wantPrinted(t, y.Huddle(y.root, "forget", waiting.ID), 0, "Forgot "+waiting.ID)
	y.board("a asks")
	for _, text := range []string{"zebracorn", key} {
		if files := holders(t, string(y.State()), text); len(files) > 0 {
			t.Errorf("%s is in %v", text, files)
		}
	}
}

func TestTheBoardOfAJoinedTeam(t *testing.T) {
	r := newOffice(t)
	ana, ben := seat(t, r.Member("ana")), seat(t, r.Member("ben"))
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
