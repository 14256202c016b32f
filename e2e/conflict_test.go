//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
)

// TestConflictsAcrossWorktrees has one client change a line in its worktree, and
// then another change the same file in a second worktree.
func TestConflictsAcrossWorktrees(t *testing.T) {
	t.Parallel()
	const (
		original = "limit = 10\n\n\n\nretries = 1\n"
		moved    = "limit = 10\n\n\n\nretries = 5\n"
	)
	distant := model.Replace("settings.txt", "retries = 1", "retries = 5")
	colliding := model.Replace("settings.txt", "limit = 10", "limit = 77")
	for _, tt := range []struct {
		name  string
		kinds [2]agent.Kind
		steps []model.Step // the second's
		holds int
	}{
		{"codex is held", [2]agent.Kind{agent.Claude, agent.Codex}, []model.Step{colliding, distant}, 1},
		{"claude is held", [2]agent.Kind{agent.Codex, agent.Claude}, []model.Step{colliding, distant}, 1},
		{"distant edits", [2]agent.Kind{agent.Claude, agent.Codex}, []model.Step{distant}, 0},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tt.kinds[:]...)
			p.Write(filepath.Join(p.root, "settings.txt"), original)
			p.Git(p.root, "add", "settings.txt")
			p.Git(p.root, "commit", "-qm", "Add the settings")
			dirs := [2]string{p.Worktree(p.root, "first"), p.Worktree(p.root, "second")}

			var afterwards [2]model.Request
			var models [2]*model.Server
			finish := func(i int) model.Step {
				return model.Do(func(context.Context) {
					afterwards[i] = latest(models[i])
				})
			}
			edited, awaitEdit := model.Signal()
			done, awaitDone := model.Signal()
			models[0] = model.New(t, model.Read("settings.txt"),
				model.Replace("settings.txt", "limit = 10", "limit = 4096"), edited, awaitDone, model.Read("README"),
				finish(0))
			models[1] = model.New(t, awaitEdit, model.Read("settings.txt"))
			models[1].Play(append(tt.steps, model.Read("README"), finish(1), done)...)
			first := p.clients[0].Start(dirs[0], models[0], "Raise the upload limit")
			p.clients[1].Run(dirs[1], models[1], "Tune how often a failed job is tried again")
			if out, err := first.Wait(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}

			for i, want := range [2]int{0, tt.holds} {
				text := afterwards[i].Text
				if strings.Count(text, "Huddle held the edit") != want || strings.Contains(text, "Huddle, to you") ||
					!strings.Contains(text, "Hello") {
					t.Errorf("want %d holds and no alert for %s, whose model was sent:\n%s", want, tt.kinds[i], text)
				}
			}
			theirs := fmt.Sprintf(
				`[conflict] %s-1 (on first; "Raise the upload limit") changed settings.txt, and git cannot merge `+
					`that with this edit at line 1. Theirs: line 1 now "limit = 4096"`,
				tt.kinds[0],
			)
			if models[1].Saw(theirs) != (tt.holds > 0) {
				t.Errorf("want %d of %s in:\n%s", tt.holds, theirs, afterwards[1].Text)
			}
			if got, err := os.ReadFile(filepath.Join(dirs[1], "settings.txt")); string(got) != moved {
				t.Errorf("the second worktree has %q (error %v), want %q", got, err, moved)
			}
			p.Run(p.root, "huddle", "conflicts") // which fails if there are any
		})
	}
}
