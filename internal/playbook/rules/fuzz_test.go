package rules_test

import (
	"testing"

	"huddle/internal/playbook/rules"
)

// FuzzRead puts any text in each kind of a playbook's files. The board must be read
// and checked without a change, and a halt that it accepts must hold when read again.
func FuzzRead(f *testing.F) {
	names := []string{
		shopState, ".claude/agents/qa.md", rules.PlanFile, rules.GeneralFile, rules.HaltFile, rules.DeptHaltFile,
		rules.BlockersFile, rules.PipelineFile, rules.ApprovalsFile, rules.RunsFile,
	}
	for i, text := range []string{
		"- phase: DEVELOP\r\n- last_actor: \"builder\"\r\n\r\n| Bug | Priority | Status |\n|-|-|-|\n" +
			"| B1 | P0 | OPEN |\n",
		"---\nname: QA\ndepartment: quality\nschedule: 0 9 * * 1\ntools: [Read]\n---\n",
		"[[phase]]\nname = 'DEVELOP'\n",
		handoffs + "| 2030-03-01 | qa | Builder + QA | Fix it | PENDING | 2030-03-09 |\n",
		scopes + "| all | audit | 2030-03-01 | |\n",
		depts + "| quality | HALTED | audit | person | 2030-03-01 | 2030-03-09 |\n",
		"| # | Date | Product | Blocker | Requested By | Status |\n|-|-|-|-|-|-|\n" +
			"| 7 | d | | Buy a domain? | qa | PENDING |\n",
		"| Product | Phase |\n|-|-|\n| blog | DEVELOP |\n",
		"| Date | Product | Decision |\n|-|-|-|\n| 2030-03-01 | shop | APPROVED |\n",
		"| Started | Agent | Outcome | Tokens |\n|-|-|-|-|\n| 2030-03-01 09:00 | qa | running | 7 |\n",
	} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		folder := newFolder(t, files{names[int(which)%len(names)]: text})
		b := folder.board()
		b.Check(noEvidence())
		b.ForPerson()
		b.ListEscalations(true)
		b.Spent(b.Runs())
		for _, a := range b.Agents {
			if brief, err := b.Brief(a.Name, ""); err == nil && brief.String() == "" {
				t.Errorf("%s has an empty brief", a.Name)
			}
		}
		if edits := b.Edits(); len(edits) > 0 {
			t.Fatalf("reading changed %s", edits[0].File)
		}
		if _, err := try(folder, halt("shop")); err == nil {
			if _, halted := folder.board().Halted(rules.Agent{}, "shop"); !halted {
				t.Errorf("the halt is not read back from %q", folder.files)
			}
		}
	})
}
