//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
)

// TestHandover has one client leave work half done and exit, and another start in the same worktree.
func TestHandover(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Claude, agent.Codex)
	dir := p.Worktree(p.root, "refunds")
	first := model.New(t, model.Write("refund.txt", "half\n"), model.Say("The form is done. Partial refunds too?"))
	p.clients[0].Run(dir, first, "Add refunds to the checkout page")
	const question = `claude-1 asks a question: "Partial refunds too?"`
	if status := p.Run(dir, "huddle", "status"); !strings.Contains(status, question) {
		t.Errorf("want %s in:\n%s", question, status)
	}

	second := model.New(t, model.Say("Finished."))
	p.clients[1].Run(dir, second, "Carry on")
	for _, want := range []string{
		`claude-1 (gone) had the task "Add refunds to the checkout page"; edited refund.txt`,
		`"The form is done. Partial refunds too?"`,
	} {
		if !second.Saw(want) {
			t.Errorf("want %s in:\n%s", want, latest(second).Text)
		}
	}
	if status := p.Run(dir, "huddle", "status"); strings.Contains(status, question) {
		t.Errorf("the question outlasted the handover:\n%s", status)
	}
}
