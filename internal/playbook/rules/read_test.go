package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/playbook/rules"
)

func TestStateAsPeopleTypeIt(t *testing.T) {
	for _, form := range []string{
		"# Shop\n\n## Now\n- phase: DEVELOP\n- last_actor: \"@\"\n- autonomous_build: false\n- bugs_active: 0\n",
		"\ufeff**Phase:** develop\r\n**Last Actor:** @   # took long\r\nBugs active: none",
		"```yaml\n# products/shop/STATE.md\nphase: APPROVED   # where\nlast_actor: \"@\"\n```\n",
		"Phase: Develop\n\n```yaml\nphase: DEVELOP\nlast_actor: @\n```\n",
		"phase: DEVELOP\nlast_actor: @\n\nFor example:\n```yaml\nphase: EVOLVE\nlast_actor: qa\n" +
			"bug_priority: P0\n```\n<!-- last_actor: qa -->\n",
		"---\nphase: DEVELOP\nlast_actor: '@'\nbugs_active: 0\nbug_priority: P0\n---\n",
	} {
		f := newFolder(t, files{shopState: strings.ReplaceAll(form, "@", "Builder")})
		f.expect("builder", "", rules.ReasonNone, "qa's turn")
		f.expect("QA Engineer", "SHOP", rules.ReasonTurn)
		do(f, take("QA", "shop"))
		refused(f, "qa holds", take("qa", "shop"))
		do(f, finish("qa"))
		if diff := cmp.Diff(strings.ReplaceAll(form, "@", "qa"), f.files[shopState]); diff != "" {
			t.Errorf("a turn changed more than the last actor:\n%s", diff)
		}
	}
}

func TestAmbiguityNamesFileAndLine(t *testing.T) {
	const phase = "phase: DEVELOP\n"
	for _, c := range []struct {
		file, text string
		line       int
	}{
		{shopState, phase + "last_actor: qa\n- Last actor: builder", 3},
		{shopState, phase + "last_actor: buidler", 2},
		{shopState, phase + `last_actor: "builder" | "qa"`, 2},
		{shopState, phase + "autonomous_build: maybe", 2},
		{shopState, phase + "bugs_active: several", 2},
		{shopState, phase + "bugs_active: 1\nbug_priority: critical", 3},
		{shopState, phase + "turn_held_by: qa", 2},
		{shopState, phase + "\n```\nlast_actor: qa", 3},
		{shopState, phase + "<<<<<<< HEAD\n", 2},
		{shopState, "\nphase: DEVLOP", 2},
		{shopState, "progress: some", 1},
		{rules.PipelineFile, "| Product | Phase |\n|-|-|\n| Shop | DEPLOY |", 3},
		{rules.PipelineFile, "| Product | Phase |\n|-|-|\n| ../out | DEPLOY |", 3},
		{rules.GeneralFile, handoffs + "| d | qa | builder | run a | b | PENDING | x |", 3},
		{rules.GeneralFile, handoffs + "\nA remark.\n| d | qa | builder | lost | PENDING |", 5},
		{rules.GeneralFile, "| From | To | To | Action |\n|-|-|-|-|", 1},
		{rules.GeneralFile, handoffs + "| d | qa | builder | do it | PENDNG |", 3},
		{rules.PlanFile, "\nturn_tll = '1h'", 2},
		{rules.PlanFile, "\ntimezone = \"Mars/Base\"", 2},
		{rules.PlanFile, "[[phase]]\nname = \"DEVELOP\"\ngates = [{ command = 'x', approval = 'qa' }]", 2},
	} {
		_, err := newFolder(t, files{c.file: c.text}).board().Brief("builder", "")
		if want := fmt.Sprintf("%s:%d: ", c.file, c.line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error at %s", c.text, err, want)
		}
	}
}

func TestHaltFormats(t *testing.T) {
	const everyone, nobody = "builder qa researcher", ""
	for _, c := range []struct{ file, text, stopped string }{
		{
			rules.HaltFile,
			"# HALT Status\n## Current: CLEAR\n## Active Halts:\n" + scopes +
				"## Rules:\n- The boss types \"HALT ALL\" to stop\n",
			nobody,
		},
		{rules.HaltFile, "## Current: ACTIVE\n" + scopes, everyone},
		{rules.HaltFile, "\ufeff**current:** active\r\n", everyone},
		{rules.HaltFile, "## Current: HALT ALL\nReason: holiday", everyone},
		{rules.HaltFile, "## Current: HALT [blog]", "researcher"},
		{rules.HaltFile, "Current: ACTIVE\n" + scopes + "| Blog | x | 2030-01-01 | 2031-01-01 |\n" +
			"| ALL | x | 2029-01-01 | 2029-01-02 |", "researcher"},
		{rules.HaltFile, "Current: CLEAR\n\nHALT ALL - too dear", everyone},
		{rules.HaltFile, "HALT blog\nHALT quality\nRESUME quality", "researcher"},
		{rules.HaltFile, "Current: CLEAR\n```\nCurrent: ACTIVE\nHALT ALL\n```\n<!-- HALT ALL -->", nobody},
		{
			rules.DeptHaltFile,
			"# Halt list\n## If yours is HALTED: stop\n" + depts + "| engineering | ACTIVE | — | — | — | — |",
			nobody,
		},
		{rules.DeptHaltFile, depts + "| Engineering | **halted** | x | | | |\n| quality | ACTIVE |", "builder"},
		// What cannot be read stops everyone.
		{rules.HaltFile, "", everyone},
		{rules.HaltFile, "all is well", everyone},
		{rules.HaltFile, "Current: CLEAR | ACTIVE", everyone},
		{rules.HaltFile, "Current: CLEAR\nCurrent: ACTIVE", everyone},
		{rules.HaltFile, "Current: CLEAR\nHALT blgo", everyone},
		{rules.HaltFile, "Current: CLEAR\n" + scopes + "| blog | x | | |", everyone},
		{rules.HaltFile, "Current: CLEAR\n<!-- never closed\nHALT ALL", everyone},
		{rules.HaltFile, "\xff\xfeC\x00u\x00", everyone},
		{rules.DeptHaltFile, depts + "| quality | HLATED |", everyone},
		{rules.HaltFile + "/inside", "a folder", everyone},
	} {
		b := newFolder(t, files{c.file: c.text, blogState: "phase: RESEARCH"}).board()
		var stopped []string
		for _, ask := range [][2]string{{"builder", "shop"}, {"qa", ""}, {"researcher", "blog"}} {
			if brief, err := b.Brief(ask[0], ask[1]); err != nil {
				t.Errorf("%q: %v", c.text, err)
			} else if brief.Reason == rules.ReasonHalted {
				stopped = append(stopped, ask[0])
			}
		}
		if got := strings.Join(stopped, " "); got != c.stopped {
			t.Errorf("%q stops %q, want %q: %v", c.text, got, c.stopped, b.Halts)
		}
	}
}

func TestToolLists(t *testing.T) {
	for front, want := range map[string][]string{
		"model: x":                              nil,
		"tools: []":                             {},
		`tools: ["Read", 'Bash(a, b:*)'] # all`: {"Read", "Bash(a, b:*)"},
		"model: x\rTools: Read, Grep":           {"Read", "Grep"},
		"tools:\r\n  - Read # x\r\n- \"Grep\"":  {"Read", "Grep"},
		"tools: [\n  \"Read\",\n  Grep\n]":      {"Read", "Grep"},
		"tools: [Read, Bash(x)]\ntools_allowed: []\ntools_denied: [Bash]":    {"Read"},
		"tools: [Bash]\ntools_allowed: [Read, Grep]\ndisallowedTools: Grep":  {"Read"},
		"name: \"a \\q (\"\ndescription: |\n  tools: Bash\ntools: [Read]\n#": {"Read"},
	} {
		b := newFolder(t, files{".claude/agents/qa.md": "\ufeff---\n" + front + "\n---\nBody"}).board()
		a, err := b.Agent("qa")
		if diff := cmp.Diff(want, a.Tools); diff != "" || err != nil || b.Err() != nil || a.Body != "Body" {
			t.Errorf("%q: %v, %v, body %q\n%s", front, err, b.Err(), a.Body, diff)
		}
	}
	withheld := rules.Agent{Tools: []string{"Read", "Write", "Bash(make:*)"}, Denied: []string{"Edit"}}.Withheld()
	if diff := cmp.Diff([]string{"Agent", "Edit", "Task", "WebFetch", "WebSearch"}, withheld); diff != "" {
		t.Error(diff)
	}
}

func TestCheck(t *testing.T) {
	if problems := newFolder(t, nil).board().Check(rules.Evidence{}); len(problems) > 0 {
		t.Errorf("a sound folder has problems: %v", problems)
	}
	f := newFolder(t, files{
		".claude/agents/builder.md": "---\nexpected_frequency: often\n---\n## JURISDICTION\n**I DO:**\n" +
			"- Deploy the site\n- Write code\n**I DO NOT:**\n- Answer mail\n",
		".claude/agents/devops.md": "---\n---\n## Jurisdiction\n**I DO:** Watch servers, deploy site.\n\n" +
			"**I DO NOT:** Write code\n- Answer mail\n",
		rules.GeneralFile: handoffs + "| d | qa | stranger | a | PENDING |\n" +
			"| d | qa | Builder + QA | b | PENDING |\n| d | qa | qa | c | SOON |",
		rules.PlanFile: "\nfixers = [\"medic\"]",
	})
	var got []string
	for _, p := range f.board().Check(rules.Evidence{}) {
		got = append(got, fmt.Sprint(p.Place, " ", p.Level))
	}
	want := []string{
		".claude/agents/builder.md:2 conflict", ".claude/agents/devops.md:4 conflict",
		"dispatch/GENERAL.md:3 conflict", "dispatch/GENERAL.md:5 conflict", "playbook.toml:2 warning",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// bare returns a folder that has these files and no other.
func bare(t *testing.T, only files) *folder {
	t.Helper()
	f := newFolder(t, nil)
	f.files = only
	return f
}

func TestTurnsAndBugsNeedNoPhase(t *testing.T) {
	f := bare(t, files{shopState: "last_actor: \"builder\"\n"})
	f.expect("builder", "shop", rules.ReasonNone, "qa's turn")
	do(f, take("qa", "shop"))
	do(f, finish("qa"))
	if got := f.files[shopState]; got != "last_actor: \"qa\"\n" {
		t.Errorf("the state is %q", got)
	}
	refused(f, "no phase to leave", func(b *rules.Board) (*rules.Product, error) {
		p, _, err := b.MayAdvance("qa", "shop", rules.Evidence{})
		return p, err
	})
	for _, p := range f.board().Check(rules.Evidence{}) {
		if p.Level != rules.Warning || p.File == rules.PlanFile {
			t.Errorf("check reports %+v", p)
		}
	}
	f.files[blogState] = "bugs_active: 1\nbug_priority: P0\n"
	f.expect("builder", "shop", rules.ReasonPriority, "in blog")
}

func TestAgentsWithoutFiles(t *testing.T) {
	const state = "phase: DEVELOP\nlast_actor: none\n"
	f := bare(
		t,
		files{
			shopState:          state,
			rules.DeptHaltFile: depts + "| engineering | HALTED |\n| quality-security | ACTIVE |\n",
		},
	)
	f.expect("builder", "", rules.ReasonHalted)
	f.expect("qa", "", rules.ReasonTurn)
	f.files[".claude/agents/builder.md"] = "It names no department."
	f.expect("builder", "", rules.ReasonHalted)

	f = bare(t, files{shopState: state})
	if e := do(f, func(b *rules.Board) (rules.Escalation, error) {
		return b.Escalate(rules.NewEscalation{From: "builder", Question: "Which?"})
	}); e.Tier != rules.TierDepartment {
		t.Errorf("the question starts at %+v", e.TierRow)
	}
	do(f, halt("builder"))
	f.expect("builder", "", rules.ReasonHalted)
	f.expect("qa", "", rules.ReasonTurn)

	f = bare(t, files{shopState: "phase: DEVELOP\nlast_actor: builder (since Monday)\n"})
	if _, err := f.board().Brief("builder", ""); err == nil || !strings.Contains(err.Error(), shopState+":2") {
		t.Errorf("got %v, want an error on line 2", err)
	}
}
