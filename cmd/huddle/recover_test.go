package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/snapshot"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

const (
	committedCart = "def total(items):\n    return sum(items)\n"
	editedCart    = "def total(items):\n    return apply_loyalty_discount(sum(items))\n"
	newRefund     = "def refund(order):\n    order.cancel()\n"
)

// A recovery is an enrolled repository in which ana has edited one file and made another.
type recovery struct {
	*huddletest.Machine
	t    *testing.T
	root string
	ana  *huddletest.Session
}

func newRecovery(t *testing.T) *recovery {
	t.Helper()
	m := huddletest.New(t)
	m.Link("rm", "cp", "mv", "sed", "sleep")
	root := m.Repo("shop", map[string]string{"cart.py": committedCart, "docs/guide.md": "guide\n"})
	if out := m.Huddle(root, "init", "--client", "claude"); out.Code != 0 {
		t.Fatalf("huddle init: %+v", out)
	}
	r := &recovery{Machine: m, t: t, root: root}
	r.ana = r.work("ana", root)
	return r
}

// work starts an agent in a checkout, has it change two files, and waits until they are saved.
func (r *recovery) work(name, root string) *huddletest.Session {
	s := r.Session(claude.Name, name, root)
	s.Start()
	s.Edit("cart.py", "sum(items)", "apply_loyalty_discount(sum(items))")
	s.Write("refund.py", newRefund)
	s.Stop()
	return s
}

func (r *recovery) list(dir string) []snapshot.Listed {
	type output struct{ Snapshots []snapshot.Listed }
	return huddletest.JSON[output](r.Machine, dir, "recover")[0].Snapshots
}

func (r *recovery) recover(dir string, args ...string) snapshot.Restored {
	return huddletest.JSON[snapshot.Restored](r.Machine, dir, append([]string{"recover"}, args...)...)[0]
}

// wantFile checks a file's content; "" stands for no file.
func (r *recovery) wantFile(path, want string) {
	r.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(r.root, path)); string(got) != want {
		r.t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

// runAnyway runs a command, again if it is held the first time, and returns all that the agent was told.
func runAnyway(s *huddletest.Session, command string) string {
	said := s.Shell(command)
	if said.Hold != "" {
		return said.Context + s.Shell(command).Context
	}
	return said.Context
}

// obey runs the command that a [lost] alert gives.
func (r *recovery) obey(dir string, said huddletest.Said) {
	r.t.Helper()
	command := regexp.MustCompile("\\[lost\\].*`huddle (recover [^`]+)`").FindStringSubmatch(said.Context)
	if command == nil {
		r.t.Fatalf("no command to recover with in %+v", said)
	}
	if out := r.Huddle(dir, strings.Fields(command[1])...); out.Code != 0 {
		r.t.Fatalf("huddle %s: %+v", command[1], out)
	}
}

func TestAnAgentIsToldOnceOfItsVanishedWork(t *testing.T) {
	t.Parallel()
	byPerson := func(command string) func(*recovery) {
		return func(r *recovery) { r.Run(r.root, "sh", "-c", command) }
	}
	byTeammate := func(command string) func(*recovery) {
		return func(r *recovery) { runAnyway(r.Session(claude.Name, "bo", r.root), command) }
	}
	for name, c := range map[string]struct {
		destroy func(*recovery)
		told    string
	}{
		"reset and clean": {byPerson("git reset --hard && git clean -fd"), "cart.py, refund.py were discarded"},
		"checkout":        {byTeammate("git checkout ."), "cart.py were discarded during a tool call of bo"},
		"stash":           {byTeammate("git stash -u"), "were stashed during a tool call of bo"},
		"rm":              {byPerson("rm refund.py"), "refund.py were discarded"},
		"overwrite":       {byPerson("cp docs/guide.md refund.py"), "refund.py were discarded"},
		"while no hub runs": {func(r *recovery) {
			r.Huddle(r.root, "stop")
			r.Git(r.root, "reset", "--hard")
		}, "cart.py were discarded"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRecovery(t)
			c.destroy(r)
			said := r.ana.Stop()
			if !said.Told("[lost]", c.told) {
				t.Fatalf("told %+v, want %q", said, c.told)
			}
			if again := r.ana.Prompt("go on").Context + r.ana.Stop().Context; strings.Contains(again, "[lost]") {
				t.Errorf("told again: %s", again)
			}
			r.Git(r.root, "stash", "clear")
			r.Git(r.root, "gc", "--quiet", "--prune=now")
			r.obey(filepath.Join(r.root, "docs"), said)
			r.wantFile("cart.py", editedCart)
			r.wantFile("refund.py", newRefund)
		})
	}
}

func TestWorkThatVanishedDuringAnAgentsOwnTestsIsTold(t *testing.T) {
	t.Parallel()
	r := newRecovery(t)
	said := r.ana.Tool("Bash", huddletest.Fields{"command": "go test ./..."}, func() { r.Git(r.root, "restore", ".") })
	said.Context += "\n" + r.ana.Stop().Context
	r.obey(r.root, said)
	r.wantFile("cart.py", editedCart)
}

func TestWorkThatATeammateDiscardedDuringAnAgentsOwnScriptIsTold(t *testing.T) {
	t.Parallel()
	r := newRecovery(t)
	said := r.ana.Tool("Bash", huddletest.Fields{"command": "./train.sh"}, func() {
		runAnyway(r.Session(claude.Name, "bo", r.root), "git checkout .")
	})
	said.Context += "\n" + r.ana.Stop().Context
	r.obey(r.root, said)
	r.wantFile("cart.py", editedCart)
}

func TestASuccessorIsNotToldToLeaveOutTheWorkThatItWasHanded(t *testing.T) {
	t.Parallel()
	r := newRecovery(t)
	r.ana.Stop()
	bo := r.Session(claude.Name, "bo", r.root)
	bo.Start()
	bo.Prompt("Carry on")
	told := bo.Edit("refund.py", newRefund, newRefund+"# partial refunds\n").Context + bo.Stop().Context
	wantText(t, told, "[overlap]", "if your user wants that work continued, build on it")
	if told := runAnyway(bo, "git add -A && git commit -m refunds"); strings.Contains(told, "[guard]") {
		t.Errorf("told %s", told)
	}
}

func TestTheAgentThatRemovedAWorktreeIsNamed(t *testing.T) {
	t.Parallel()
	r := newRecovery(t)
	side := filepath.Join(filepath.Dir(r.root), "side")
	r.Git(r.root, "worktree", "add", side)
	cy := r.work("cy", side)
	runAnyway(r.ana, "git worktree remove --force ../side")
	cy.Dir = r.root
	var told string
	testbed.Eventually(t, "cy is told of the loss", func() bool {
		told += cy.Prompt("go on").Context
		return strings.Contains(told, "[lost]")
	})
	wantText(t, told, "deleted with their worktree during a tool call of ana")
}

func TestWorkThatIsNotLostRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ own, person string }{
		"its own reset":     {own: "git reset --hard && git clean -fd"},
		"its own restore":   {own: "git restore cart.py; rm refund.py"},
		"its own stash":     {own: "git stash -u"},
		"commit and switch": {person: "git switch -c side && git add -A && git commit -m work && git switch -"},
		"format and commit": {person: "sed -i 's/    /  /' *.py && git add -A && git commit -m work"},
		"amend":             {person: "git add -A && git commit --amend -m all"},
		"rebase": {person: "git switch -c side && git rm -q docs/guide.md && git commit -m rm && git switch - && " +
			"git rebase --autostash side"},
		"stash and pop": {person: "git stash -u && sleep 0.4 && git stash pop"},
		"formatter":     {person: "sed -i 's/    /\t/; s/(/( /g' cart.py refund.py"},
		"rename":        {person: "mv refund.py refunds.py"},
		"ignore":        {person: "echo refund.py > .gitignore"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRecovery(t)
			var told string
			if c.own != "" {
				told = runAnyway(r.ana, c.own)
			} else {
				r.Run(r.root, "sh", "-c", c.person)
			}
			if told += r.ana.Stop().Context; strings.Contains(told, "[lost]") {
				t.Errorf("told %s", told)
			}
		})
	}
	t.Run("further edits", func(t *testing.T) {
		t.Parallel()
		r := newRecovery(t)
		r.ana.Edit("cart.py", "apply_loyalty_discount(sum(items))", "sum(items)")
		bo := r.Session(claude.Name, "bo", r.root)
		bo.Edit("refund.py", newRefund, "pass\n")
		r.wantFile("refund.py", "pass\n")
		if said := r.ana.Stop(); said.Told("[lost]") {
			t.Errorf("told %+v", said)
		}
	})
}

func TestRecoverLastLeavesLaterWorkAndCanBeUndone(t *testing.T) {
	t.Parallel()
	r := newRecovery(t)
	r.Huddle(r.root, "stop")
	r.Run(r.root, "sh", "-c", "git reset --hard && git clean -fd && echo later > docs/guide.md")

	r.Setenv("CLAUDECODE", "1")
	restored := r.recover(r.root, "last")
	r.wantFile("cart.py", editedCart)
	r.wantFile("refund.py", newRefund)
	r.wantFile("docs/guide.md", "later\n")

	r.recover(r.root, restored.Undo)
	r.wantFile("cart.py", committedCart)
	r.wantFile("refund.py", "")
	r.recover(filepath.Join(r.root, "docs"), restored.From, "../refund.py")
	r.wantFile("cart.py", committedCart)
	r.wantFile("refund.py", newRefund)

	for _, args := range [][]string{{"nonesuch"}, {restored.From, "docs"}, {restored.From, "../outside"}} {
		if out := r.Huddle(r.root, append([]string{"recover"}, args...)...); out.Code == 0 || out.Stderr == "" {
			t.Errorf("huddle recover %v: %+v", args, out)
		}
	}
	if _, running := r.Info(); running {
		t.Error("huddle recover started a hub")
	}
}

func TestRecoverARemovedWorktree(t *testing.T) {
	t.Parallel()
	r := newRecovery(t)
	r.Run(r.root, "sh", "-c", "git checkout . && git clean -fd")
	r.ana.Stop()
	side := r.Worktree(r.root, "side")
	bo := r.work("bo", side)
	r.Run(r.root, "sh", "-c", "git worktree remove --force "+side+" && git branch -D side && git gc -q --prune=now")

	testbed.Eventually(t, "the loss is listed", func() bool {
		return slices.ContainsFunc(r.list(r.root), func(s snapshot.Listed) bool {
			return s.Removed && s.Kind == snapshot.Loss && s.Branch == "side"
		})
	})
	bo.Dir = r.root
	var said huddletest.Said
	testbed.Eventually(t, "its agent is told", func() bool {
		said = bo.Stop()
		return said.Told("[lost]", "deleted with their worktree")
	})
	r.obey(r.root, said)
	r.wantFile("cart.py", editedCart)
	r.wantFile("refund.py", newRefund)
}

func TestForgettingATeamDeletesItsSnapshots(t *testing.T) {
	t.Parallel()
	r := newRecovery(t)
	teamName := r.list(r.root)[0].Team
	if out := r.Huddle(r.root, "forget", "--team", teamName, "--yes"); out.Code != 0 {
		t.Fatalf("huddle forget: %+v", out)
	}
	if left := snapshot.All(r.State()); len(left) > 0 {
		t.Errorf("%s is left", left[0].Dir())
	}
	r.work("bo", r.Worktree(r.root, "side"))
	r.ana.Write("later.py", "pass\n")
	r.ana.Stop()
	r.Run(r.root, "sh", "-c", "git checkout . && git clean -fd")
	r.recover(r.root, "last")
	r.wantFile("refund.py", newRefund)
}

// The files change while the hub is killed at random. Each snapshot must then hold, for each file, one of
// the contents that the file has had.
func TestEveryListedSnapshotSurvivesAKilledHub(t *testing.T) {
	t.Parallel()
	const rounds, files = 6, 40
	rng := rand.New(rand.NewPCG(16, 4))
	r := newRecovery(t)
	r.Huddle(r.root, "stop")
	written := map[string][]string{"cart.py": {editedCart}, "refund.py": {newRefund}}
	for round := range rounds {
		hub := r.Serve()
		r.ana.Stop()
		for range files {
			path := fmt.Sprintf("d%d/f%d", rng.IntN(3), rng.IntN(files))
			content := make([]byte, 1+rng.IntN(20_000))
			for i := range content {
				content[i] = byte(rng.Uint32())
			}
			written[path] = append(written[path], string(content))
			r.Write(filepath.Join(r.Home, "next"), string(content))
			_ = os.Mkdir(filepath.Dir(filepath.Join(r.root, path)), 0o700) // it may exist
			if err := os.Rename(filepath.Join(r.Home, "next"), filepath.Join(r.root, path)); err != nil {
				t.Fatal(err)
			}
		}
		if round%2 == 1 {
			r.ana.Stop()
			r.Git(r.root, "clean", "-fd")
		}
		time.Sleep(time.Duration(rng.IntN(300)) * time.Millisecond)
		hub.Kill()
	}

	listed := r.list(r.root)
	if len(listed) < rounds {
		t.Fatalf("only %d snapshots are listed", len(listed))
	}
	for _, s := range listed {
		r.Run(r.root, "sh", "-c", "git checkout -q . && git clean -qfd")
		restored := r.recover(r.root, s.ID)
		if len(restored.Files) != s.Files {
			t.Errorf("%s lists %d files, and put back %+v", s.ID, s.Files, restored)
		}
		for _, f := range restored.Files {
			if got, _ := os.ReadFile(filepath.Join(r.root, f.Path)); !slices.Contains(written[f.Path], string(got)) {
				t.Errorf("%s put back %d bytes that %s never held", s.ID, len(got), f.Path)
			}
		}
	}
}

func TestAMembersAgentIsToldOfVanishedWork(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, map[string]string{"cart.py": committedCart})
	laptop := remote.Member("ana")
	r := &recovery{Machine: laptop.Machine, t: t, root: laptop.Root}
	ana := r.work("", r.root)
	r.Run(r.root, "sh", "-c", "git reset --hard && git clean -fd")
	r.obey(r.root, ana.Stop())
	r.wantFile("cart.py", editedCart)
	r.wantFile("refund.py", newRefund)
}
