package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const clickTasks = "dataset/pallets_click_task/"

// pytestScript runs pytest on some files, unless the results folder has its status for the index's tree. Its
// arguments are that folder, the Python program and the files.
const pytestScript = `result=$1/$(git write-tree); python=$2; shift 2
if [ ! -e "$result" ]; then
	export PATH="${python%/*}:/usr/bin:/bin" PYTHONPATH=src PYTHONDONTWRITEBYTECODE=1
	"$python" -m pytest -qx -p no:cacheprovider "$@" >"$result.log" 2>&1
	echo $? >"$result"
fi
cat "$result.log"
exit "$(cat "$result")"
`

// A task is a clone of click at one commit, with a branch for each feature and its tests.
type task struct {
	name     string
	root     string // has main checked out
	check    string // another worktree
	base     string
	features []string
	test     string // a line of shell that runs every test file that a feature changes
}

type tally struct{ pairs, byGit, landed, wrong int }

// pairs lands each pair of features of each task.
func (b *bench) pairs(ctx context.Context, opts options, cooperBench, click string) error {
	python, err := exec.LookPath(opts.python)
	if err != nil {
		return err
	}
	results, err := filepath.Abs(cmp.Or(opts.results, filepath.Join(b.Dir, "results")))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(results, 0o700); err != nil {
		return err
	}
	script := filepath.Join(b.Dir, "pytest.sh")
	b.write(script, pytestScript)

	var total tally
	for dir := range strings.FieldsSeq(b.git(ctx, cooperBench, "ls-tree", "--name-only", "HEAD", clickTasks)) {
		t := b.newTask(ctx, cooperBench, click, dir)
		t.test = fmt.Sprintf(
			"sh %q %q %q %s",
			script,
			results,
			python,
			strings.Join(b.testFiles(ctx, t, t.features...), " "),
		)
		for i, first := range t.features {
			for _, second := range t.features[i+1:] {
				b.landPair(ctx, t, first, second, &total)
			}
		}
	}
	fmt.Printf("%d pairs: git merges %d; huddle lands %d, of which %d fail a feature's own tests\n",
		total.pairs, total.byGit, total.landed, total.wrong)
	return b.err
}

// newTask makes the repository for a folder of CooperBench.
func (b *bench) newTask(ctx context.Context, cooperBench, click, dir string) *task {
	t := &task{name: path.Base(dir)}
	t.root = filepath.Join(b.Dir, t.name)
	t.check = t.root + "-check"
	read := func(file string) string { return b.git(ctx, cooperBench, "show", "HEAD:"+file) }
	t.base = regexp.MustCompile(`\b[0-9a-f]{40}\b`).FindString(read(dir + "/Dockerfile"))
	b.git(ctx, b.Dir, "init", "-q", "-b", "main", t.root)
	b.git(ctx, click, "push", "-q", t.root, t.base+":refs/tags/base")
	b.git(ctx, t.root, "reset", "-q", "--hard", t.base)
	b.git(ctx, t.root, "worktree", "add", "-q", "--detach", t.check)
	for folder := range strings.FieldsSeq(b.git(ctx, cooperBench, "ls-tree", "-d", "--name-only", "HEAD", dir+"/")) {
		feature := path.Base(folder)
		t.features = append(t.features, feature)
		b.git(ctx, t.check, "checkout", "-q", "--detach", t.base)
		for _, patch := range []string{"/feature.patch", "/tests.patch"} {
			b.feed(ctx, t.check, read(folder+patch), "apply", "--index", "--ignore-whitespace")
		}
		b.git(ctx, t.check, "commit", "-q", "-m", "Add "+feature, "--date=2025-01-01T00:00:00Z")
		b.git(ctx, t.check, "tag", feature)
	}
	return t
}

// testFiles returns the test files that any of some features changes.
func (b *bench) testFiles(ctx context.Context, t *task, features ...string) []string {
	var files []string
	for _, feature := range features {
		changed := b.git(ctx, t.root, "diff", "--name-only", t.base, feature, "--", "tests")
		files = append(files, strings.Fields(changed)...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// landPair lands two features on the task's base, and counts the outcome.
func (b *bench) landPair(ctx context.Context, t *task, first, second string, total *tally) {
	total.pairs++
	if b.passes(ctx, t.root, "git merge-tree --write-tree "+first+" "+second) {
		total.byGit++
	}
	b.git(ctx, t.root, "reset", "-q", "--hard", t.base)
	report := b.land(ctx, t.root, "--test", t.test, first, second)
	if b.err != nil {
		return
	}
	var remarks []string
	for _, r := range report.Results {
		if !r.Outcome.OK() {
			remarks = append(remarks, r.Name+" "+r.Explain("main"))
		}
	}
	if report.AllLanded() {
		total.landed++
		remarks = append(remarks, "landed")
		if !b.passesOwnTests(ctx, t, first) || !b.passesOwnTests(ctx, t, second) {
			total.wrong++
			remarks = append(remarks, "A FEATURE'S OWN TESTS FAIL")
		}
	}
	fmt.Printf("%s %s %s: %s\n", t.name, first, second, strings.Join(remarks, "; "))
}

// passesOwnTests runs the tests on main, with the test files that a feature changes as they are on its branch.
// That finds a merge that passes only because it has lost or changed a test.
func (b *bench) passesOwnTests(ctx context.Context, t *task, feature string) bool {
	b.git(ctx, t.check, "reset", "-q", "--hard", "main")
	b.git(ctx, t.check, append([]string{"checkout", feature, "--"}, b.testFiles(ctx, t, feature)...)...)
	return b.passes(ctx, t.check, t.test)
}
