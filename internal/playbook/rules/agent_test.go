package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"huddle/internal/playbook/rules"
)

const qaFile = ".claude/agents/qa.md"

func TestFrontMatterIsReadAsPeopleWriteIt(t *testing.T) {
	const example = "<example>\nContext: A bug\nuser: \"Why?\"\nmodel: \"I will look\"\n</example>\n"
	for front, want := range map[string]string{
		"description: Use it.\nuser: \"One\"\nuser: \"Two\"\ntools: Read": "[Read] [] ",
		"description: Examples:\n" + example + example + "model: opus":    "all [] opus",
		"description: An <example> is not closed\ntools: Read":            "[Read] [] ",
		"description: |\n  One\n  ---\n  tools: Bash\ntools: Read":        "[Read] [] ",
		"hooks:\n  Stop:\n    - model: haiku\nmodel:\n  sonnet":           "all [] sonnet",
		"tools: >-\n  Read,\n  Bash(git log:*)":                           "[Read|Bash(git log:*)] [] ",
		"tools: Read Bash(git log:*)":                                     "[Read|Bash(git log:*)] [] ",
		"tools:\nRead,\nGrep\nmodel: Inherit":                             "[Read|Grep] [] ",
		"tools: Read\nSome words that belong to nothing":                  "[Read] [] ",
		`tools: "*"`:  "all [] ",
		"tools: null": "all [] ",
		"tools: Read, Write\npermissionMode: plan": "[Read] [Write Edit NotebookEdit] ",
	} {
		a, _ := newFolder(t, files{qaFile: "---\n" + front + "\n---\nBody"}).board().Agent("qa")
		tools := "[" + strings.Join(a.Tools, "|") + "]"
		if a.Tools == nil {
			tools = "all"
		}
		if got := fmt.Sprint(tools, " ", a.Denied, " ", a.Model); got != want || a.Problem != "" || a.Body != "Body" {
			t.Errorf("%q gave %q, with the problem %q and the body %q; want %q", front, got, a.Problem, a.Body, want)
		}
	}
}

func TestABadFileConcernsOnlyItsOwnAgent(t *testing.T) {
	for _, bad := range []struct {
		file, text string
		line       int
	}{
		{qaFile, "---\ntools: Read\ntools: Bash\n---", 3},
		{qaFile, "\n---\ntools: Read\n", 2},
		{qaFile, "---\nmaxTurns: many\n---", 2},
		{qaFile, "---\ntools:\n  write: false\n---", 2},
		{qaFile, "\xff\xfe-\x00-\x00-\x00", 1},
		{".claude/agents/qa_.md", "", 1},
	} {
		good := newFolder(t, files{shopState: "- phase: DEVELOP\n"})
		accepted := good.board().Permissions()
		good.files[bad.file] = bad.text
		good.expect("builder", "", rules.ReasonTurn)
		b := good.board()
		qa, _ := b.Agent("qa")
		if at := fmt.Sprint(bad.file, ":", bad.line, ":"); !strings.HasPrefix(qa.Problem, at) {
			t.Errorf("%q gave the problem %q, want one at %s", bad.text, qa.Problem, at)
		}
		if slices.ContainsFunc(b.Permissions(), func(p string) bool { return !slices.Contains(accepted, p) }) {
			t.Errorf("%q makes terms that would have to be accepted: %q", bad.text, b.Permissions())
		}
	}
}

func TestAgentsInSubfoldersGoByTheirFrontMatter(t *testing.T) {
	named := func(name string) string { return "---\nname: " + name + "\n---\n" }
	b := newFolder(t, files{
		".claude/agents/web/reviewer.md":     named("web-reviewer"),
		".claude/agents/api/v2/reviewer.md":  named("api-reviewer"),
		".claude/agents/api/conventions.md":  "Notes for people.",
		".claude/agents/archive/builder.md":  named("builder"),
		".claude/agents/.drafts/designer.md": named("designer"),
	}).board()
	var got []string
	for _, a := range b.Agents {
		got = append(got, a.Name+a.Problem)
	}
	if want := "auditor builder devops qa researcher web-reviewer api-reviewer"; strings.Join(got, " ") != want {
		t.Errorf("got the agents %q, want %s", got, want)
	}
	if len(b.Problems) != 1 || b.Problems[0].Level != rules.Warning {
		t.Errorf("got %v, want a warning of the second builder", b.Problems)
	}
}

func TestHandoffsAreReadAndWrittenUnderOtherHeadings(t *testing.T) {
	for _, headings := range []string{
		"From | To | Task | Status", "From | To | Description | Status", "Sender | Assigned To | Request | State",
		"Source | Agent | Task | Status", "Requested By | Owner | Task | Status",
	} {
		header := "| " + headings + " |\n|---|---|---|---|\n"
		f := newFolder(t, files{rules.GeneralFile: header + "| qa | devops | Old | DONE |\n| qa | devops | Mend | |\n"})
		inbox := f.expect("devops", "", rules.ReasonHandoff, "Mend").Inbox
		do(f, func(b *rules.Board) (rules.Handoff, error) {
			return b.MoveHandoff(inbox[0].ID, rules.Finish, "devops", "")
		})
		do(f, func(b *rules.Board) (rules.Handoff, error) {
			return b.AddHandoff(rules.NewHandoff{From: "qa", To: "builder", Action: "New"})
		})
		want := header + "| qa | devops | Old | DONE |\n| qa | devops | Mend | DONE (devops) |\n" +
			"| qa | builder | New | PENDING |\n"
		if got := f.files[rules.GeneralFile]; got != want || len(inbox) != 1 {
			t.Errorf("%s: the inbox was %v, and the file is now\n%s", headings, inbox, got)
		}
	}
}

func TestATableOfWorkThatIsNotReadIsNamed(t *testing.T) {
	for table, named := range map[string]bool{
		"| De | Para | Tarea | Estado |\n|-|-|-|-|\n| qa | builder | Arregla | PENDING |": true,
		"| From | To | Topic |\n|-|-|-|\n| qa | Engineering | The total |":                true,
		"| From | To | Topic | Status |\n|-|-|-|-|\n| qa | builder | The total | DONE |":  false,
		"| Source | Agent | Action |\n|-|-|-|\n| cron | builder | Deployed |":             false,
		"| From | To | Description | Status |\n|-|-|-|-|\n| REFINE | DEVELOP | Go | OK |": false,
	} {
		b := newFolder(t, files{rules.PipelineFile: table}).board()
		if len(b.Problems) == 1 != named || len(b.Handoffs) > 0 {
			t.Errorf("%q gave %v and the handoffs %v", table, b.Problems, b.Handoffs)
		}
	}
}

func TestALongRuleEndsTheFrontMatter(t *testing.T) {
	a, _ := newFolder(t, files{qaFile: "---\n\ntools: Read\n----------\nBody"}).board().Agent("qa")
	if a.Problem != "" || a.Body != "Body" || len(a.Tools) != 1 {
		t.Errorf("got %+v", a)
	}
}
