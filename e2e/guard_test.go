//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
)

// TestGuardInASharedCheckout has Claude Code reset a checkout in which Codex has uncommitted work.
func TestGuardInASharedCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Codex, agent.Claude)
	var afterHold []byte
	read := model.Do(func(context.Context) { afterHold, _ = os.ReadFile(filepath.Join(p.root, "README")) })
	edited, awaitEdit := model.Signal()
	done, awaitDone := model.Signal()
	reset := model.Shell("git reset --hard")
	owner := model.New(t, model.Replace("README", "Hello", "Welcome"), edited, awaitDone, model.Read("README"))
	other := model.New(t, awaitEdit, reset, read, reset, done)

	first := p.clients[0].Start(p.root, owner, "Reword the greeting")
	p.clients[1].Run(p.root, other, "Start again from the last commit")
	if out, err := first.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !other.Saw("It would discard codex-1's uncommitted changes to README") || string(afterHold) != "Welcome\n" {
		t.Errorf("README held %q after the first reset, and the model was sent:\n%s", afterHold, latest(other).Text)
	}
	if !owner.Saw("[lost] Your uncommitted changes to README were discarded") {
		t.Errorf("the owner's model was sent:\n%s", latest(owner).Text)
	}
}
