package rules_test

import (
	"strings"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/playbook/rules"
)

func addBug(priority, text string) func(*rules.Board) (rules.Bug, error) {
	return func(b *rules.Board) (rules.Bug, error) {
		return b.AddBug("qa", rules.NewBug{Product: "shop", Priority: priority, Text: text})
	}
}

func clearBug(id string) func(*rules.Board) (rules.Bug, error) {
	return func(b *rules.Board) (rules.Bug, error) { return b.ClearBug(id, "builder", "Fixed") }
}

func TestABugIsFiledOnceAndCleared(t *testing.T) {
	const text = "The total | is\nwrong"
	for _, state := range []string{
		"- phase: EVOLVE\n",
		"- phase: EVOLVE\n\n| Priority | Type | Task |\n|---|---|---|\n| P3 | feature | Dark mode |\n",
	} {
		f := newFolder(t, files{shopState: state})
		lesser := do(f, addBug("p2", "A typo"))
		f.expect("builder", "", rules.ReasonPhase)
		bug := do(f, addBug("P0", text))
		if again := do(f, addBug("", text)); again != bug || bug.Text != text {
			t.Errorf("filed %+v, and then %+v", bug, again)
		}
		f.expect("builder", "", rules.ReasonPriority, "bug clear "+bug.ID+" --as builder")
		do(f, clearBug(bug.ID))
		if open := f.board().OpenBugs(); len(open) != 1 || open[0] != lesser {
			t.Errorf("got the open bugs %+v, want only %+v", open, lesser)
		}
		if returned := do(f, addBug("P0", text)); returned.ID == bug.ID {
			t.Errorf("a bug that came back has its old id, %s", bug.ID)
		}
		if _, err := try(f, clearBug(bug.ID)); fault.KindOf(err) != fault.NotFound {
			t.Errorf("clearing a bug twice gave %v", err)
		}
		for priority, text := range map[string]string{"high": "It is slow", "P0": " ", "P1": "~~Gone~~"} {
			if _, err := try(f, addBug(priority, text)); fault.KindOf(err) != fault.Invalid {
				t.Errorf("%s %q gave %v", priority, text, err)
			}
		}
	}
}

func TestABugThatOnlyTheCountersGiveCanBeCleared(t *testing.T) {
	f := newFolder(t, files{shopState: "phase: EVOLVE\nbugs_active: 1\nbug_priority: P0\n"})
	do(f, clearBug(f.board().OpenBugs()[0].ID))
	if got := f.files[shopState]; got != "phase: EVOLVE\nbugs_active: 0\nbug_priority: none\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnUrgentBugGoesToThoseWhoCanFixIt(t *testing.T) {
	const readOnly = "---\ndepartment: engineering\ntools: Read, Bash(huddle playbook:*)\n---\n"
	for want, overrides := range map[string]files{
		"builder devops":               {},
		"builder":                      {".claude/agents/devops.md": readOnly},
		"researcher":                   {rules.PlanFile: `fixers = ["intelligence"]`},
		"auditor devops qa researcher": {".claude/agents/builder.md": readOnly},
	} {
		f := newFolder(t, overrides)
		do(f, addBug("P0", "It is down"))
		var got []string
		for _, a := range f.board().Agents {
			if brief, _ := f.board().Brief(a.Name, ""); brief.Reason == rules.ReasonPriority {
				got = append(got, a.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with %v it went to %q, want %s", overrides, got, want)
		}
	}
}
