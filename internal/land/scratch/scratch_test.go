//go:build unix

package scratch_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/config"
	"huddle/internal/land/scratch"
	"huddle/internal/proc"
	"huddle/internal/repo"
	"huddle/internal/testbed"
)

type fixture struct {
	*testbed.Bed
	t    *testing.T
	root string
	runs int
}

func newFixture(t *testing.T, files map[string]string) *fixture {
	t.Helper()
	bed := testbed.New(t)
	bed.Link("cat", "sleep", "rm", "mkdir", "ln", "chmod", "nice", "sed", "basename", "uname")
	bed.Enter()
	return &fixture{Bed: bed, t: t, root: bed.Repo("app", files)}
}

func optionsFor(home, root string) scratch.Options {
	checkout, _ := repo.Find(root)
	return scratch.Options{Home: config.Home(filepath.Join(home, "state folder")), Checkout: checkout}
}

func (f *fixture) options() scratch.Options { return optionsFor(f.Home, f.root) }

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) test(rev string, c scratch.Command) scratch.Result {
	f.t.Helper()
	tree, err := scratch.Open(f.t.Context(), f.options())
	f.check(err)
	defer tree.Close()
	result, err := tree.Test(f.t.Context(), rev, c)
	f.check(err)
	return result
}

// wantOutput runs a line that has not been run before, and checks that it passes and what it prints.
func (f *fixture) wantOutput(rev, line, want string) {
	f.t.Helper()
	f.runs++
	result := f.test(rev, scratch.Command{Line: line + " # " + strconv.Itoa(f.runs)})
	if !result.Passed || result.Output != want {
		f.t.Errorf("%s: passed %v with %q, want %q", line, result.Passed, result.Output, want)
	}
}

func (f *fixture) write(name, content string) { f.Write(filepath.Join(f.root, name), content) }

func (f *fixture) link(name, target string) {
	f.check(os.MkdirAll(filepath.Dir(filepath.Join(f.root, name)), 0o700))
	f.check(os.Symlink(target, filepath.Join(f.root, name)))
}

// branch commits files on a new branch.
func (f *fixture) branch(name string, files map[string]string) {
	dir := f.Worktree(f.root, name)
	for file, content := range files {
		f.Write(filepath.Join(dir, file), content)
	}
	f.Git(dir, "add", "-Af")
	f.Git(dir, "commit", "-qm", name)
}

func (f *fixture) contents(dir string) map[string]string {
	all := map[string]string{}
	f.check(filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(name) // a folder has none
		all[name] = string(data)
		return err
	}))
	return all
}

func (f *fixture) awaitPID(file string) string {
	f.t.Helper()
	for {
		data, _ := os.ReadFile(file)
		pid, _ := strconv.Atoi(strings.TrimSpace(string(data)))
		if p, ok := proc.Find(pid); ok {
			return p.ID()
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestEachRunStartsFromTheSameFiles(t *testing.T) {
	f := newFixture(t, map[string]string{".gitignore": "deps/\n*.log\n", "a": "one", "lib/b": "b"})
	f.write("deps/x/index.js", "dep")
	f.write("untracked", "the person's")
	f.branch("two", map[string]string{"a": "two", "deps/x/index.js": "tracked"})
	f.Git(f.root, "tag", "v1")
	before := f.contents(f.root)

	const show = "echo * lib/* deps/*/*; cat a deps/x/index.js"
	const clean = "a deps lib lib/b deps/x/index.js\nonedep"
	f.wantOutput("main", show, clean)
	f.wantOutput("main", "git describe --tags; git status --short", "v1")
	f.wantOutput("two^{tree}", show, "a deps lib lib/b deps/x/index.js\ntwotracked")
	for _, damage := range []string{
		"echo x >a; echo x >lib/new; echo x >lib/run.log; echo new >deps/x/index.js; echo x >deps/x/more",
		"mkdir -p cache/ro; : >cache/ro/f; chmod 500 cache/ro",
		"echo x >a; git commit -qam x; git branch -f two; git config core.bare true; : >.git/index.lock",
		"rm -rf lib deps; ln -s " + f.root + "/lib " + f.root + "/deps .",
		"echo junk >.git/index",
		"rm -rf .git",
	} {
		f.wantOutput("main", damage, "")
		f.wantOutput("main", show, clean)
	}
	if diff := cmp.Diff(before, f.contents(f.root)); diff != "" {
		t.Errorf("the checkout or its .git has changed:\n%s", diff)
	}

	f.write("deps/x/index.js", "new")
	f.wantOutput("main", "cat deps/x/index.js", "new")
	f.check(os.RemoveAll(filepath.Join(f.root, "deps")))
	f.wantOutput("main", "echo *", "a lib")
}

func TestNothingPointsBackAtTheCheckout(t *testing.T) {
	f := newFixture(t, map[string]string{
		".gitignore": "node_modules\n.venv\nbuild\n.worktrees\n__pycache__\nout\n", "pkg/code": "trunk", "setup.py": "",
	})
	f.branch("work", map[string]string{"pkg/code": "work"})
	f.Write(filepath.Join(f.Home, "outside"), "outside")
	f.Write(filepath.Join(f.Home, "shared", "dep"), "shared")
	f.link("node_modules/absolute", filepath.Join(f.root, "pkg"))
	f.link("node_modules/relative", "../pkg")
	f.link("node_modules/around", "../../app/pkg")
	f.link("node_modules/outside", "../../outside")
	f.link("pkg/node_modules", filepath.Join(f.Home, "shared"))
	f.write(".venv/lib/site-packages/app.pth", f.root+"/pkg\n"+f.root+"-work/pkg\n")
	f.Script(filepath.Join(f.root, ".venv", "python"), `cat "${0%/*}/../pkg/code"`)
	f.write(".venv/bin/pytest", "#!"+f.root+"/.venv/python\n")
	f.check(os.Chmod(filepath.Join(f.root, ".venv/bin/pytest"), 0o700))
	f.write("build/CMakeCache.txt", f.root)
	f.write("pkg/__pycache__/code.pyc", "")
	f.Git(f.root, "worktree", "add", "-q", ".worktrees/other")
	t.Setenv("PATH", filepath.Join(f.root, ".venv/bin")+":"+f.Bin)

	f.wantOutput("work", "cd node_modules; cat absolute/code relative/code around/code outside", "workworkworkoutside")
	f.wantOutput("work", `{ read a; read b; } <.venv/lib/site-packages/app.pth; cat "$a/code"; echo " $b"`,
		"work "+f.root+"-work/pkg")
	f.wantOutput("work", `pytest; cat "$PYTHONPATH/pkg/code"`, "workwork")
	f.wantOutput("work", "test ! -e build -a ! -e .worktrees -a ! -e pkg/__pycache__", "")
	f.wantOutput("work", "cat pkg/node_modules/dep; echo changed >pkg/node_modules/dep", "shared")
	f.wantOutput("work", "cat "+f.Home+"/shared/dep", "shared")

	f.write("out", "built from the checkout's sources")
	f.wantOutput("work", "test pkg/code -nt out", "")
}

func TestATrackedLinkToTheCheckoutsDependenciesIsNotFollowed(t *testing.T) {
	f := newFixture(t, map[string]string{".gitignore": "node_modules/\n"})
	f.write("node_modules/dep", "original")
	work := f.Worktree(f.root, "work")
	f.check(os.Symlink(filepath.Join(f.root, "node_modules"), filepath.Join(work, "node_modules")))
	f.Git(work, "add", ".")
	f.Git(work, "commit", "-qm", "Add everything")

	for _, rev := range []string{"work", "work", "main", "work"} {
		f.wantOutput(rev, "cat node_modules/dep; echo changed >node_modules/dep", "original")
	}
}

func TestSubmodulesAreAtTheCommitUnderTest(t *testing.T) {
	f := newFixture(t, nil)
	lib := f.Repo("lib", map[string]string{"code": "old"})
	f.Git(f.root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", lib, "lib")
	f.Git(f.root, "commit", "-qm", "Add lib")
	work := f.Worktree(f.root, "work")
	f.Git(work, "-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init")
	f.Write(filepath.Join(work, "lib/code"), "new")
	f.Git(filepath.Join(work, "lib"), "commit", "-qam", "Change")
	f.Git(work, "commit", "-qam", "Update lib")

	f.wantOutput("main", "cat lib/code", "old")
	f.wantOutput("work", "cat lib/code", "new")
}

func TestOnlyAPassIsRemembered(t *testing.T) {
	f := newFixture(t, map[string]string{"a": "one"})
	f.branch("two", map[string]string{"a": "two"})
	c := scratch.Command{Line: `test "$CI" = 1 -a "$PORT" -gt 0 -a "$(cat a)" = one || exit 7`}
	for i, step := range []struct {
		rev            string
		passed, cached bool
	}{{"main", true, false}, {"main^{tree}", true, true}, {"two", false, false}, {"two", false, false}} {
		got := f.test(step.rev, c)
		if got.Passed != step.passed || got.Cached != step.cached || !got.Passed && got.ExitCode != 7 {
			t.Errorf("run %d: got %+v, want %+v", i, got, step)
		}
	}
	if f.test("main", scratch.Command{Line: "false"}).Passed {
		t.Error("the pass of one command counted for another")
	}
}

func TestTheEndOfTheOutputIsKeptAsMaskedText(t *testing.T) {
	f := newFixture(t, nil)
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	var streamed strings.Builder
	result := f.test("main", scratch.Command{Output: &streamed, Line: `
		i=0; while [ $i -lt 9000 ]; do echo line $i; i=$((i+1)); done
		printf '1%%\r\033[31m%s/a.go:3\033[0m\a\n' "$PWD" >&2; echo ` + secret + `
		while [ $i -lt 9300 ]; do echo "ok  	shop/package$i	0.1s"; i=$((i+1)); done; echo FAIL`})
	if want := "line 8999\na.go:3\n[masked]\nFAIL"; !strings.HasSuffix(result.Output, want) {
		t.Errorf("the output ends %q, want %q", result.Output[len(result.Output)-40:], want)
	}
	if !strings.HasPrefix(result.Output, "line ") || len(result.Output) > 8<<10 {
		t.Errorf("the output has %d bytes, and starts %q", len(result.Output), result.Output[:20])
	}
	if !strings.HasPrefix(streamed.String(), "line 0\n") {
		t.Error("the start of the output was not streamed")
	}
}

func TestNoProcessOutlivesARun(t *testing.T) {
	f := newFixture(t, nil)
	for _, c := range []scratch.Command{
		{Line: "sleep 600 & echo $!"},
		{Line: "sleep 600 & echo $!; wait", Timeout: 500 * time.Millisecond},
	} {
		result := f.test("main", c)
		first, _, _ := strings.Cut(result.Output, "\n")
		pid, _ := strconv.Atoi(first)
		if _, running := proc.Find(pid); running || result.TimedOut != (c.Timeout > 0) {
			t.Errorf("%s: the child is running: %v; result: %+v", c.Line, running, result)
		}
	}
}

func TestNoProcessOutlivesAKilledCaller(t *testing.T) {
	const variable = "SCRATCH_TEST_HOME"
	if home := os.Getenv(variable); home != "" { // this is the caller
		tree, err := scratch.Open(t.Context(), optionsFor(home, filepath.Join(home, "app")))
		if err == nil {
			_, err = tree.Test(t.Context(), "main", scratch.Command{Line: `sleep 600 & echo $! >"$HOME/pid"; wait`})
		}
		t.Fatal(err)
	}
	f := newFixture(t, nil)
	caller := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	caller.Env = append(os.Environ(), variable+"="+f.Home)
	f.check(caller.Start())
	child := f.awaitPID(filepath.Join(f.Home, "pid"))
	f.check(caller.Process.Kill())
	_ = caller.Wait()

	f.wantOutput("main", "true", "")
	if proc.Running(child) {
		t.Error("the next run began while the killed caller's tests were running")
	}
}

func TestBackgroundRunGivesWay(t *testing.T) {
	f := newFixture(t, nil)
	tree, ctx, err := scratch.OpenBackground(t.Context(), f.options())
	f.check(err)
	ended := make(chan error)
	go func() {
		const line = `until [ "$(nice)" = 19 ]; do sleep 0.01; done; echo $$ >"$HOME/pid"; sleep 600`
		_, err := tree.Test(ctx, "main", scratch.Command{Line: line})
		tree.Close()
		ended <- err
	}()
	f.awaitPID(filepath.Join(f.Home, "pid"))

	f.wantOutput("main", "echo landed", "landed")
	if err := <-ended; !errors.Is(err, scratch.ErrWanted) {
		t.Errorf("the background run ended with %v", err)
	}
}

func TestATreeInUseIsNeitherSharedNorPruned(t *testing.T) {
	f := newFixture(t, nil)
	opts := f.options()
	tree, err := scratch.Open(t.Context(), opts)
	f.check(err)
	ctx, cancel := context.WithCancel(t.Context())
	opts.Waiting = cancel
	if _, err := scratch.Open(ctx, opts); !errors.Is(err, context.Canceled) {
		t.Errorf("a second Open returned %v", err)
	}
	kept := func(before time.Time) bool {
		f.check(scratch.Prune(opts.Home, before))
		_, err := os.Stat(tree.Dir())
		return err == nil
	}
	if !kept(time.Now().Add(time.Hour)) {
		t.Error("a tree in use was pruned")
	}
	tree.Close()
	if !kept(time.Now().Add(-time.Hour)) || kept(time.Now().Add(time.Hour)) {
		t.Error("pruning does not go by the last use")
	}
}

func TestCopyIgnoredFillsAnotherCheckout(t *testing.T) {
	f := newFixture(t, map[string]string{".gitignore": "deps\n", "a": "one"})
	f.write("deps/x", "dep")
	other := f.Worktree(f.root, "other")
	f.Write(filepath.Join(other, "deps/stale"), "")
	f.check(scratch.CopyIgnored(t.Context(), f.options().Home, f.options().Checkout, other))
	if got := f.Run(other, "sh", "-c", "git status --short; cat a deps/*; echo deps/*"); got != "onedepdeps/x" {
		t.Errorf("the other checkout has %q", got)
	}
}
