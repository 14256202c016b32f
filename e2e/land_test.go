//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/e2e/agent"
	"huddle/e2e/browser"
	"huddle/e2e/model"
	"huddle/internal/sleep"
	"huddle/internal/station/client/claude"
)

// TestAMergeThatDoesNotCompileIsMendedAndLands has one client rename a function while another adds a call of it.
func TestAMergeThatDoesNotCompileIsMendedAndLands(t *testing.T) {
	t.Parallel()
	const (
		definition = "func Total(price, count int) int { return price * count }"
		use        = "func Line(price int) int { return Total(price, 1) }"
	)
	p := newProject(t, agent.Claude, agent.Codex)
	p.Link("go")
	p.Run(p.root, "go", "telemetry", "off") // which would otherwise leave a process writing in HOME
	p.Write(filepath.Join(p.root, "go.mod"), "module shop\n\ngo 1.22\n")
	p.Write(filepath.Join(p.root, "cart.go"), "package shop\n\n"+definition+"\n")
	p.Git(p.root, "add", ".")
	p.Git(p.root, "commit", "-qm", "Add the cart")
	p.Run(p.root, "huddle", "init", "--test", "go build ./...")
	renamerDir, callerDir := p.Worktree(p.root, "rename"), p.Worktree(p.root, "receipt")

	called, awaitCall := model.Signal()
	awaitFailure := model.Do(func(ctx context.Context) {
		for !strings.Contains(p.Huddle(p.root, "status").Stdout, "fails them together") {
			if !sleep.For(ctx, 100*time.Millisecond) {
				return
			}
		}
	})
	renamer := model.New(t, awaitCall, model.Read("cart.go"),
		model.Replace("cart.go", definition, strings.Replace(definition, "Total", "Subtotal", 1)),
		model.Shell("git commit -qam 'Rename Total'"))
	caller := model.New(t, model.Write("receipt.go", "package shop\n\n"+use+"\n"), called,
		awaitFailure, model.Read("README"),
		model.Replace("receipt.go", use, "func Line(price int) int { return price }"),
		model.Shell("git add . && git commit -qm 'Add receipts'"))
	second := p.clients[1].Start(callerDir, caller, "Print a line of a receipt")
	p.clients[0].Run(renamerDir, renamer, "Give the cart's function a better name")
	if out, err := second.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	for _, m := range []*model.Server{renamer, caller} {
		for _, text := range []string{"[broken]", `renamed "Total" to "Subtotal"`, "receipt.go:3"} {
			if !m.Saw(text) {
				t.Errorf("a model never heard %q. It was last sent:\n%s", text, latest(m).Text)
			}
		}
		if m.Saw("undefined: Total") {
			t.Error("a model heard of the rename again when the tests failed over it")
		}
	}
	p.Run(p.root, "huddle", "land")
	if unmerged := p.Git(p.root, "branch", "--no-merged"); unmerged != "" {
		t.Errorf("these did not land:\n%s", unmerged)
	}
	p.Run(p.root, "go", "build", "./...")
}

func TestDashboardLands(t *testing.T) {
	t.Parallel()
	const markup = "<img src=x onerror=alert(1)>"
	s := newScene(t)
	s.Link("sleep")
	hold := filepath.Join(s.Home, "hold")
	s.Write(hold, "")
	s.Run(s.root, "huddle", "init", "--team", sceneTeam, "--client", string(claude.Name), "--test",
		`echo '`+markup+` password=hunter2hunter2'; while test -e "$HOME/hold"; do sleep 0.05; done; test ! -e bad`)
	for _, branch := range []string{"good", "bad"} {
		dir := s.Worktree(s.root, branch)
		s.Write(filepath.Join(dir, branch), "")
		s.Git(dir, "add", ".")
		s.Git(dir, "commit", "-qm", "Add "+branch)
	}
	p := chromium.Open(t, s.link())
	p.Click("button", "Land 2 ready")
	p.See(".output", markup+" password=[masked]")
	photograph(t, p, "landing")
	p.Click("button", "Stop")
	p.See("[aria-label=Landing] .tag", "stopped")
	if landed := s.Git(s.root, "branch", "--format=%(refname:short)", "--merged"); landed != "main" {
		t.Errorf("a landing that was stopped has merged:\n%s", landed)
	}

	if err := os.Remove(hold); err != nil {
		t.Fatal(err)
	}
	p.Click("button", "Land 2 ready")
	p.See("[aria-label=Landing] .tag", "not all landed")
	p.See("button", "Land 1 ready")
	photograph(t, p, "landed")
	if left := s.Git(s.root, "branch", "--format=%(refname:short)", "--no-merged"); left != "bad" {
		t.Errorf("what has not landed is %q", left)
	}
	if browser.Eval[bool](p, "!!document.querySelector('.output img')") {
		t.Error("the tests' output became markup")
	}
}
