package land_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/land"
)

const noBadFile = `if [ -e bad ]; then echo "bad is there"; exit 1; fi`

func TestGoodWorkLandsInOneRun(t *testing.T) {
	p := newProject(t, files{"readme": "hello\n"})
	p.branch("old", files{"old": "1\n"})
	p.branch("parent", files{"parent": "1\n"})
	p.stack("child", "parent", files{"parent": "2\n"})
	p.branch("new", files{"new": "1\n"})
	branches := p.Git(p.root, "rev-parse", "old", "parent", "child", "new")

	req := p.request(`git rev-parse 'HEAD^{tree}' >>"$HOME/tested"`, "new", "child", "parent", "old")
	report := p.land(req, "old landed", "parent landed", "child landed", "new landed")

	if tested, _ := os.ReadFile(filepath.Join(p.Home, "tested")); string(tested) != report.Tree+"\n" {
		t.Errorf("tested %q, and landed %s", tested, report.Tree)
	}
	p.wantGit("", "branch", "--no-merged", "main")
	p.wantGit(branches, "rev-parse", "old", "parent", "child", "new")
	p.wantGit("Test Merge branch 'new'", "log", "-1", "--format=%cn %s")
	p.wantFiles(files{"old": "1\n", "parent": "2\n", "new": "1\n"})
	p.wantStatus("")
	p.land(p.request("false", "old"), "old already_landed")
}

func TestOneBadBranchIsFoundWhereverItIs(t *testing.T) {
	p := newProject(t, nil)
	const count = 4
	var good []string
	for i := range count - 1 {
		good = append(good, fmt.Sprint("good", i))
		p.branch(good[i], files{good[i]: "1\n"})
	}
	for position := range count {
		p.commits = position - 1 // it ties with the branch before, and is given after it
		p.branch("bad", files{"bad": "1\n"})
		var want []string
		for _, name := range good {
			want = append(want, name+" landed")
		}
		req := p.request(noBadFile+fmt.Sprint(" # ", position), append(good, "bad")...)
		req.Target = fmt.Sprint("try", position)
		req.Start = "main"
		report := p.land(req, slices.Insert(want, position, "bad failed")...)
		if output := report.Results[position].Output; !strings.Contains(output, "bad is there") {
			t.Errorf("output %q", output)
		}
		if report.TestRuns > 5 {
			t.Errorf("at %d it took %d runs", position, report.TestRuns)
		}
		p.wantGit("good0\ngood1\ngood2", "ls-tree", "--name-only", req.Target)
	}
	p.wantGit("", "ls-tree", "main")
}

func TestWorkThatFailsTogetherNamesTheOther(t *testing.T) {
	p := newProject(t, nil)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		p.branch(name, files{name: "1\n"})
	}
	p.land(p.request("! [ -e b -a -e d ]", "a", "b", "c", "d", "e"),
		"a landed", "b landed", "c landed", "d failed with b", "e landed")
}

func TestFlakyRunBlamesNobody(t *testing.T) {
	p := newProject(t, nil)
	p.branch("a", files{"a": "1\n"})
	p.branch("b", files{"b": "1\n"})
	p.land(p.request(p.once("exit 1"), "a", "b"), "a landed", "b landed flaky")
}

func TestFailingTargetBlamesNobody(t *testing.T) {
	p := newProject(t, files{"bad": "1\n"})
	p.branch("a", files{"a": "1\n"})
	p.branch("fix", files{"bad": ""})
	if report := p.land(p.request(noBadFile, "a"), "a target_fails"); report.Commit != report.Before {
		t.Error("main has moved")
	}
	p.branch("b", files{"b": "1\n"})
	p.land(p.request(noBadFile, "a", "b"), "a target_fails", "b target_fails")
	p.land(p.request(noBadFile, "a", "fix"), "a landed", "fix landed")
}

func TestWorkIsNotShownTheTargetsFailure(t *testing.T) {
	p := newProject(t, files{"bad": "1\n"})
	p.branch("a", files{"worse": "1\n"})
	p.branch("fix", files{"bad": ""})
	const test = "for f in bad worse; do ! [ -e $f ] || { echo $f; exit 1; }; done"
	if r := p.land(p.request(test, "a", "fix"), "a failed", "fix landed").Results[0]; r.Output != "worse" {
		t.Errorf("the output is %q", r.Output)
	}
}

func TestStackedWorkFollowsItsParent(t *testing.T) {
	p := newProject(t, nil)
	p.branch("parent", files{"bad": "1\n"})
	p.stack("child", "parent", files{"child": "1\n"})
	p.land(p.request(noBadFile, "child", "parent"), "parent failed", "child parent_refused with parent")

	p.stack("fix", "parent", files{"bad": "", "fix": "1\n"})
	p.branch("other", files{"worse": "1\n"})
	p.land(
		p.request("! [ -e bad -o -e worse ]", "parent", "fix", "other"),
		"parent landed",
		"fix landed",
		"other failed",
	)
}

func TestDryRunTriesUncommittedWorkAndWritesNothing(t *testing.T) {
	p := newProject(t, files{"kept": "1\n", "gone": "1\n", ".gitignore": "ignored\n"})
	p.branch("a", files{"a": "1\n"})
	dirty := p.Worktree(p.root, "dirty")
	p.Write(filepath.Join(dirty, "new"), "1\n")
	p.Write(filepath.Join(dirty, "kept"), "2\n")
	p.Write(filepath.Join(dirty, "ignored"), "1\n")
	p.Git(dirty, "rm", "-q", "gone")
	p.Git(dirty, "init", "-q", "nested")
	before := listFiles(t, filepath.Join(p.root, ".git"))

	for _, test := range []string{"[ -e a -a -e new ] && ! [ -e gone -o -e ignored ] && grep -q 2 kept", ""} {
		req := p.request(test, "a")
		req.DryRun = true
		req.Work = append(req.Work, land.Work{Name: "dirty", Checkout: dirty})
		p.land(req, "a landed", "dirty landed")
	}
	if after := listFiles(t, filepath.Join(p.root, ".git")); !slices.Equal(before, after) {
		t.Errorf(".git had %q, and has %q", before, after)
	}
	p.wantFiles(files{"a": ""})

	req := p.request("")
	req.Work = []land.Work{{Name: "dirty", Checkout: dirty}}
	if _, err := p.try(req); fault.KindOf(err) != fault.Invalid {
		t.Errorf("landing uncommitted work gave %v", err)
	}
}

// listFiles returns the name and size of each file under a folder.
func listFiles(t *testing.T, dir string) (all []string) {
	t.Helper()
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			all = append(all, fmt.Sprint(path, " ", info.Size()))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestDryRunSparesTheRealRun(t *testing.T) {
	p := newProject(t, nil)
	p.branch("a", files{"a": "1\n"})
	p.branch("b", files{"b": "1\n"})
	req := p.request("true", "a", "b")
	req.DryRun = true
	tried := p.land(req, "a landed", "b landed")
	req.DryRun = false
	if landed := p.land(req, "a landed", "b landed"); landed.TestRuns != 0 || landed.Tree != tried.Tree {
		t.Errorf("the dry run gave %+v, and the landing %+v", tried, landed)
	}
}

func TestSquashMakesOneCommitOfEach(t *testing.T) {
	p := newProject(t, files{"list": "0\n"})
	p.branch("parent", files{"list": "1\n"})
	p.Git(p.side, "commit", "-q", "--allow-empty", "-m", "Polish", "--author=Ann <ann@example.com>")
	p.stack("child", "parent", files{"list": "2\n"})
	p.branch("other", files{"other": "1\n"})
	req := p.request("", "parent", "child", "other")
	req.Squash = true
	p.land(req, "parent landed", "child landed", "other landed")

	p.wantGit("Add other\nAdd child\nAdd parent\nStart app", "log", "--format=%s")
	p.wantGit("Co-authored-by: Ann <ann@example.com>\nSquashed-from: "+p.Git(p.root, "rev-parse", "parent"),
		"log", "-1", "--format=%(trailers)", "main~2")
	p.wantFiles(files{"list": "2\n"})
	p.land(req, "parent already_landed", "child already_landed", "other already_landed")
}

func TestWorkGoesOnAfterItsSquash(t *testing.T) {
	p := newProject(t, files{"NEWS.md": "# News\n"})
	p.branch("a", files{"NEWS.md": "# News\n- draft\n", "temporary": "1\n"})
	req := p.request("", "a")
	req.Squash = true
	p.land(req, "a landed")

	p.commit(p.side, "Reword", files{"NEWS.md": "# News\n- final\n", "temporary": ""})
	p.land(req, "a landed")
	p.wantFiles(files{"NEWS.md": "# News\n- final\n", "temporary": ""})
	p.wantGit("Reword\nAdd a\nStart app", "log", "--format=%s")
}

func TestCommitsAreMadeWithNoTargetOrIdentity(t *testing.T) {
	p := newProject(t, nil)
	p.branch("a", files{"a": "1\n"})
	p.branch("b", files{"b": "1\n"})
	p.Write(filepath.Join(p.Home, ".gitconfig"), "[user]\nuseConfigOnly = true\n")
	req := p.request("", "a", "b")
	req.Target = ""
	req.Start = "main"
	req.Work[1].Message = "Finish b"
	report := p.land(req, "a landed", "b landed")
	p.wantGit("Huddle Finish b", "log", "-1", "--format=%an %s", report.Commit)
	p.wantGit(report.Before, "rev-parse", "main")
}

func TestOnlyCommitsThatLandAreSigned(t *testing.T) {
	p := newProject(t, nil)
	for _, name := range []string{"a", "b", "bad"} {
		p.branch(name, files{name: "1\n"})
	}
	gpg := filepath.Join(p.Bin, "gpg")
	p.Script(gpg, `grep "^Merge" >>"$HOME/signed"; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo signature`)
	p.Git(p.root, "config", "commit.gpgSign", "true")
	p.land(p.request(noBadFile, "a", "b", "bad"), "a landed", "b landed", "bad failed")
	if signed, _ := os.ReadFile(filepath.Join(p.Home, "signed")); string(signed) != "Merge branch 'b'\n" {
		t.Errorf("signed %q", signed)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	p := newProject(t, nil)
	p.branch("a", files{"a": "1\n"})
	if _, err := p.try(p.request("", "a", "--all")); fault.KindOf(err) != fault.NotFound {
		t.Errorf("an unknown branch gave %v", err)
	}
	for _, name := range []string{"two words", "-x", "HEAD", "@{-1}", "a\ndelete refs/heads/main"} {
		req := p.request("", "a")
		req.Target = name
		req.Start = "main"
		if _, err := p.try(req); fault.KindOf(err) != fault.Invalid {
			t.Errorf("the target %q gave %v", name, err)
		}
	}
	p.Git(p.side, "checkout", "-q", "--orphan", "pages")
	p.commit(p.side, "Pages", files{"index": "1\n"})
	p.land(p.request("", "pages", "a"), "a landed", "pages unrelated")
}

func TestResolverMendsUnderTheSameTests(t *testing.T) {
	p := newProject(t, files{"size": "size = 1\n", ".gitignore": "secret\n"})
	p.Write(filepath.Join(p.root, "secret"), "1\n")
	p.branch("a", files{"size": "size = 2\n"})
	p.branch("b", files{"size": "size = 3\n"})
	p.stack("child", "b", files{"child": "1\n"})
	p.branch("lazy", files{"size": "size = 4\n"})
	p.branch("wrong", files{"size": "size = 6\n"})
	p.branch("failing", files{"bad": "1\n", "feature": "1\n"})

	req := p.request(noBadFile, "a", "b", "child", "lazy", "wrong", "failing")
	req.Resolver = func(_ context.Context, problem land.Problem) error {
		write := func(file, content string) { p.Write(filepath.Join(problem.Dir, file), content) }
		switch problem.Name {
		case "b":
			write("size", "size = 5\n")
			write(".gitignore", "\n")
			p.Git(problem.Dir, "commit", "-qam", "Resolve")
		case "lazy":
			write("notes", "the markers are still there\n")
		case "wrong":
			write("size", "size = 11\n")
			write("bad", "1\n")
		case "failing":
			if strings.Contains(problem.Output, "bad is there") {
				return os.Remove(filepath.Join(problem.Dir, "bad"))
			}
		}
		return nil
	}
	p.land(req, "a landed", "lazy conflict with a in size", "wrong conflict with a in size",
		"b landed mending .gitignore,size", "child landed", "failing landed mending bad")
	p.wantGit(".gitignore\nchild\nfeature\nsize", "ls-tree", "--name-only", "main")
	p.wantGit("lazy\nwrong", "branch", "--no-merged", "main", "--format=%(refname:short)")
	p.Git(p.root, "fsck")
}
