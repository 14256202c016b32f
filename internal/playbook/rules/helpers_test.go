package rules_test

import (
	"maps"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
)

const (
	shopState = "products/shop/STATE.md"
	blogState = "products/blog/STATE.md"
	handoffs  = "| Date | From | To | Action | Status | Verify By |\n|---|---|---|---|---|---|\n"
	scopes    = "| Scope | Reason | Date | Resumed |\n|---|---|---|---|\n"
	depts     = "| Department | Status | Reason | Halted by | Date | Resume Date |\n|---|---|---|---|---|---|\n"
)

type files map[string]string

// A folder is a playbook in memory, with a clock.
type folder struct {
	*testing.T
	files files
	now   time.Time
}

func agentFile(department string) string { return "---\ndepartment: " + department + "\n---\n" }

// newFolder has a shop in DEVELOP, where it is QA's turn, and then the overrides.
func newFolder(t *testing.T, overrides files) *folder {
	t.Helper()
	f := &folder{T: t, files: files{
		".claude/agents/builder.md":    agentFile("engineering"),
		".claude/agents/devops.md":     agentFile("engineering"),
		".claude/agents/qa.md":         "---\nname: \"QA Engineer\"\ndepartment: quality\n---\n",
		".claude/agents/auditor.md":    agentFile("governance"),
		".claude/agents/researcher.md": agentFile("intelligence"),
		shopState:                      "- phase: DEVELOP\n- last_actor: \"builder\"\n",
	}, now: time.Date(2030, 3, 4, 10, 0, 0, 0, time.UTC)}
	maps.Copy(f.files, overrides)
	return f
}

func (f *folder) board() *rules.Board {
	fsys := fstest.MapFS{}
	for name, text := range f.files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return rules.Read(fsys, f.now)
}

func try[T any](f *folder, action func(*rules.Board) (T, error)) (T, error) {
	b := f.board()
	result, err := action(b)
	if err == nil {
		for _, e := range b.Edits() {
			f.files[e.File] = e.After
		}
	}
	return result, err
}

func do[T any](f *folder, action func(*rules.Board) (T, error)) T {
	f.Helper()
	result, err := try(f, action)
	if err != nil {
		f.Fatal(err)
	}
	return result
}

func refused[T any](f *folder, why string, action func(*rules.Board) (T, error)) {
	f.Helper()
	if _, err := try(f, action); fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), why) {
		f.Fatalf("got %v, want a refusal with %q", err, why)
	}
}

// expect checks an agent's brief, and returns it.
func (f *folder) expect(agent, product string, want rules.Reason, says ...string) rules.Brief {
	f.Helper()
	brief, err := f.board().Brief(agent, product)
	if err != nil || brief.Reason != want || brief.Act != (want != rules.ReasonNone && want != rules.ReasonHalted) {
		f.Fatalf("%s's brief is %+v, %v; want %s", agent, brief, err, want)
	}
	for _, text := range says {
		if !strings.Contains(brief.String(), text) {
			f.Fatalf("%s's brief lacks %q:\n%s", agent, text, brief)
		}
	}
	return brief
}

func take(agent, product string) func(*rules.Board) (rules.Turn, error) {
	return func(b *rules.Board) (rules.Turn, error) { return b.TakeTurn(agent, product, 0) }
}

func finish(agent string) func(*rules.Board) (rules.Turn, error) {
	return func(b *rules.Board) (rules.Turn, error) { return b.FinishTurn(agent, "shop") }
}

func halt(scope string) func(*rules.Board) (rules.Halt, error) {
	return func(b *rules.Board) (rules.Halt, error) { return b.Halt(scope, rules.Person, "a | reason") }
}

func resume(scope string) func(*rules.Board) ([]rules.Halt, error) {
	return func(b *rules.Board) ([]rules.Halt, error) { return b.Resume(scope) }
}

// noEvidence is the evidence of a folder that has no other files, and whose person has accepted nothing.
func noEvidence() rules.Evidence {
	return rules.Evidence{
		Digest:   func(func(string) bool) (string, error) { return "", nil },
		Signed:   func(_, _ string) bool { return false },
		Exists:   func([]string) bool { return false },
		Accepted: func(string) bool { return false },
	}
}
