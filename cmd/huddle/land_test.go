package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/land"
	"huddle/internal/land/trunk"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// A landing is a repository with no hub, to which worktrees with commits are added.
type landing struct {
	*huddletest.Machine
	t    *testing.T
	root string
}

func newLanding(t *testing.T) *landing {
	t.Helper()
	t.Parallel()
	l := &landing{Machine: huddletest.New(t), t: t}
	l.root = l.Repo("app", map[string]string{"go.mod": "module app\n", "size": "1\n", "NEWS.md": "# News\n"})
	return l
}

// work makes a worktree on a new branch from the checkout at dir, commits a file there, and returns its root.
func (l *landing) work(dir, branch, file, content string) string {
	dir = l.Worktree(dir, branch)
	l.commit(dir, file, content)
	return dir
}

func (l *landing) commit(dir, file, content string) {
	l.Write(filepath.Join(dir, file), content)
	l.Git(dir, "add", file)
	l.Git(dir, "commit", "-qm", "Change "+file)
}

func (l *landing) land(args ...string) huddletest.Outcome {
	return l.Huddle(l.root, append([]string{"land"}, args...)...)
}

// wantLanding checks a command's exit code, and that its progress or its report has some texts.
func wantLanding(t *testing.T, got huddletest.Outcome, code int, parts ...string) {
	t.Helper()
	wantOutcome(t, got, code)
	wantText(t, got.Stderr+got.Stdout, parts...)
}

func (l *landing) wantUnmerged(want string) {
	l.t.Helper()
	got := l.Git(l.root, "branch", "--no-merged", "main", "--format=%(refname:lstrip=2)")
	if got = strings.Join(strings.Fields(got), " "); got != want {
		l.t.Errorf("main lacks %q, want %q", got, want)
	}
}

func TestLandTakesOnlyWhatIsReady(t *testing.T) {
	l := newLanding(t)
	l.work(l.root, "done", "done", "1\n")
	l.work(l.root, "easy", "NEWS.md", "# News\n- easy\n")
	l.work(l.root, "blocked", "size", "2\n")
	l.Git(l.root, "worktree", "remove", l.work(l.root, "parked", "parked", "1\n"))
	dirty := l.work(l.root, "dirty", "dirty", "1\n")
	l.work(dirty, "stacked", "stacked", "1\n")
	l.Write(filepath.Join(dirty, "bad"), "1\n")
	l.commit(l.root, "size", "3\n")
	l.commit(l.root, "NEWS.md", "# News\n- main\n")
	site := filepath.Join(l.Home, "site")
	l.Git(l.root, "worktree", "add", "-q", "--detach", site)
	l.Git(site, "switch", "-q", "--orphan", "pages")
	l.commit(site, "index.html", "1\n")

	wantLanding(t, l.land("--dry-run", "--test", "! [ -e bad ] || ! echo bad is there"), 3,
		"would land done", "would not  dirty fails the tests on main\n  | bad is there", "A dry run moves nothing")
	l.wantUnmerged("blocked dirty done easy pages parked stacked")

	wantLanding(t, l.land(), 0, "landed     easy had easy conflicts, combined in NEWS.md",
		"not ready  blocked conflicts with main in size", "not ready  dirty has uncommitted changes in bad",
		"not ready  stacked is stacked on dirty, which is not ready", "not ready  pages has no history in common",
		`Nothing was tested. To test each landing, run: huddle init --test "go test ./..."`)
	l.wantUnmerged("blocked dirty pages stacked")

	wantLanding(t, l.land(), 0, "Nothing is ready to land")
	wantLanding(t, l.land("dirty", "blocked"), 3,
		"not landed blocked conflicts with main in size", "dirty also has uncommitted changes")
	l.wantUnmerged("blocked pages stacked")
	if _, running := l.Info(); running {
		t.Error("a hub was started")
	}
}

func TestLandHoldsBackWhatGitWouldMergeWrongly(t *testing.T) {
	l := newLanding(t)
	l.commit(l.root, "migrations/0001_start.sql", "create table a;\n")
	l.commit(l.root, "cart.go", "package app\n\nfunc CartTotal() int { return 1 }\n")
	l.work(l.root, "a", "migrations/0002_users.sql", "create table users;\n")
	l.work(l.root, "b", "migrations/0002_orders.sql", "create table orders;\n")
	l.work(l.root, "c", "cart.go", "package app\n\nfunc CartSum() int { return 1 }\n")
	l.work(l.root, "d", "receipt.go", "package app\n\nfunc Receipt() int { return CartTotal() }\n")

	wantLanding(t, l.land(), 3, "b conflicts with a in migrations/0002", "d conflicts with c in receipt.go")
	wantLanding(t, l.land(), 0, "Nothing is ready")
	l.wantUnmerged("b d")
}

func TestAnUncommittedUndoKeepsWorkFromLanding(t *testing.T) {
	l := newLanding(t)
	a := l.work(l.root, "a", "debug", "1\n")
	l.commit(a, "size", "2\n")
	check(t, os.Remove(filepath.Join(a, "debug")))

	wantLanding(t, l.land(), 0, "not ready  a has uncommitted changes in debug")
	wantLanding(t, l.land("--dry-run", "--test", "! [ -e debug ]"), 0, "would land a")
	l.wantUnmerged("a")
}

func TestLandRunsOthersCommitsOnlyByName(t *testing.T) {
	l := newLanding(t)
	fork := filepath.Join(l.Home, "fork")
	l.Git(l.Home, "clone", "-q", l.root, fork)
	l.Git(fork, "commit", "-q", "--allow-empty", "--author=Eve <eve@example.com>", "-m", "Start")
	l.commit(fork, "theirs", "1\n")
	l.Git(l.root, "fetch", "-q", fork, "main:request")
	review := filepath.Join(l.Home, "review")
	l.Git(l.root, "worktree", "add", "-q", review, "request")
	l.work(l.root, "mine", "mine", "1\n")

	for _, mode := range []string{"--dry-run", "--verbose"} {
		wantLanding(t, l.land(mode, "--test", "! [ -e theirs ]"), 0, "request has commits that were made elsewhere")
	}
	l.wantUnmerged("request")
	wantLanding(t, l.Huddle(review, "land", "HEAD"), 0, "landed     request")
}

func TestLandBuildsABranch(t *testing.T) {
	l := newLanding(t)
	a := l.work(l.root, "a", "a", "1\n")
	l.work(l.root, "b", "b", "1\n")
	l.Git(l.root, "tag", "a", "main")
	l.Run(l.root, "huddle", "init", "--test", "test -e a")

	reports := huddletest.JSON[trunk.Report](l.Machine, a, "land", "--onto", "review", "--squash", "a", "b", "a")
	if r := reports[0]; r.TestRuns != 1 || len(r.Results) != 2 || r.Commit != l.Git(a, "rev-parse", "review") {
		t.Errorf("got %+v", r)
	}
	if got := l.Git(l.root, "log", "--format=%s", "main..review"); got != "Change b\nChange a" {
		t.Errorf("review has:\n%s", got)
	}
	l.wantUnmerged("a b review")
}

func TestWorkThatWasCombinedAndSquashedHasLanded(t *testing.T) {
	l := newLanding(t)
	l.work(l.root, "a", "NEWS.md", "# News\n- a\n")
	l.work(l.root, "b", "NEWS.md", "# News\n- b\n")
	wantLanding(t, l.land("--squash"), 0, "combined in NEWS.md")
	wantLanding(t, l.Huddle(l.root, "conflicts"), 0)
	wantLanding(t, l.land("--squash"), 0, "There is nothing to land")
}

func TestLandRefusesBadInput(t *testing.T) {
	l := newLanding(t)
	l.work(l.root, "a", "a", "1\n")
	wantLanding(t, l.land("a", "missing"), 1, `there is no branch "missing"`)
	wantLanding(t, l.land("--test", " "), 2, "--test is empty")
	wantLanding(t, l.land("--onto", "a..b"), 2, "not a valid name")
	wantLanding(t, l.land("--resolver", "fake"), 2, "must be tested")
	wantLanding(t, l.Huddle(l.Home, "land"), 2, "not in a git repository")

	check(t, os.Symlink(l.root, filepath.Join(l.Home, "link")))
	for _, test := range []string{"cd " + l.root + " && true", `"$HOME"/app-a/test.sh`, "make -C ~/link"} {
		wantLanding(t, l.land("--test", test), 2, "would test that checkout instead of the merge")
		wantLanding(t, l.Huddle(l.root, "init", "--test", test), 2, "use relative paths")
	}
	wantLanding(t, l.land("--dry-run", "--test", "true ~/app-tools/check ./app"), 0)

	l.Git(l.root, "update-ref", "refs/remotes/origin/main", "a")
	wantLanding(t, l.land("--onto", "origin/main"), 2, "is a remote branch")
	l.work(l.root+"-a", "b", "b", "1\n")
	wantLanding(t, l.land("--squash"), 1, "main lacks commits of origin/main")
	l.wantUnmerged("a b")
}

func TestLandSendsWorkBackAndWaitsForAgents(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Write("limit", "1\n")
	p.commitAll(p.alice.Dir, "Add a limit")
	p.bob.Prompt("Add a quota")
	p.bob.Write("quota", "1\n")
	p.commitAll(p.bob.Dir, "Add a quota")
	endTurn(p.bob, "Done.")
	p.board("a working", "b ready")
	const test = "! [ -e limit -a -e quota ] || ! echo limit meets quota"

	wantLanding(t, p.Huddle(p.root, "land", "--test", test), 0,
		"landed     b", "not ready  a has an agent in the middle of a turn")
	wantLanding(t, p.Huddle(p.root, "land", "--test", test, "a"), 3, "a went back to alice")
	wantText(t, pulse(p.alice).Context, "[unlanded]", "limit meets quota")
}

func TestLandHasAPeerResolve(t *testing.T) {
	l := newLanding(t)
	l.work(l.root, "a", "size", "2\n")
	l.commit(l.root, "size", "3\n")
	l.FakePeer("idle", "")
	l.FakePeer("mender", "env = ['PLAY=sh echo 5 >size']")
	const test = `read size <size; [ $size = 5 ]`

	wantLanding(t, l.land("--test", test, "--resolver", "nobody"), 1, `there is no peer "nobody"`)
	wantLanding(t, l.land("--test", test, "--resolver", "idle"), 3, "it changed nothing")
	prompt, err := os.ReadFile(filepath.Join(l.Home, "prompt"))
	check(t, err)
	wantText(t, string(prompt), "These files conflict: size.", test)

	out := l.land("--test", test, "--resolver", "mender", "--json")
	var r trunk.Report
	check(t, json.Unmarshal([]byte(out.Stdout), &r))
	if r.Results[0].Outcome != land.Landed || l.Git(l.root, "show", "main:size") != "5" {
		t.Errorf("got %+v", out)
	}
	l.wantUnmerged("")

	l.Setenv("CODEX_THREAD_ID", "1")
	wantLanding(t, l.land("--test", test, "--resolver", "mender"), 3, "only the person")
}

func TestLandIsWholeWheneverItIsStopped(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		point, signal string
		unmerged      string
	}{
		{point: "test", signal: "INT", unmerged: "a b"},
		{point: "test", signal: "KILL", unmerged: "a b"},
		{point: "prepared", signal: "KILL", unmerged: "a b"},
		{point: "prepared", signal: "INT"},
		{point: "checkout", signal: "KILL"},
		{point: "committed", signal: "KILL"},
	} {
		t.Run(c.signal+" at "+c.point, func(t *testing.T) {
			l := newLanding(t)
			l.Link("cat", "sleep")
			l.work(l.root, "a", "a", "1\n")
			l.work(l.root, "b", "b", "1\n")
			l.Write(filepath.Join(l.root, "size"), "mine\n")
			// Git's hook, a filter and the tests each say where the landing has got to.
			l.Script(filepath.Join(l.Bin, "reached"), `[ "$1" = `+c.point+` ] && [ -s "$HOME/pid" ] || exit 0
				pid=$(cat "$HOME/pid"); : >"$HOME/pid"; kill -`+c.signal+` $pid
				[ "$1" != test ] || sleep 60`)
			l.Script(filepath.Join(l.root, ".git", "hooks", "reference-transaction"), `reached "$1"`)
			l.Write(filepath.Join(l.root, ".git", "info", "attributes"), "b filter=watch\n")
			l.Git(l.root, "config", "filter.watch.smudge", `[ "$PWD" != "$HOME/app" ] || reached checkout; cat`)

			l.Feed("", l.Command(l.root, "sh", "-c", `echo $$ >"$HOME/pid"; exec huddle land --test "reached test"`))
			testbed.Eventually(t, "git to unlock the branch", func() bool {
				locks, _ := filepath.Glob(filepath.Join(l.root, ".git", "*.lock"))
				return len(locks) == 0
			})
			l.wantUnmerged(c.unmerged)
			if status := l.Git(l.root, "status", "--porcelain"); status != "M size" {
				t.Errorf("the checkout has:\n%s", status)
			}
			if journal, _ := os.ReadFile(filepath.Join(l.root, ".git", "HUDDLE_LAND")); len(journal) > 0 {
				t.Error("the journal is left, and would undo the landing's files after a git reset")
			}
			wantLanding(t, l.land("--test", "reached test"), 0)
			l.wantUnmerged("")
		})
	}
}
