package land

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/repo"
)

// The modes of a tree's entries, as git prints them.
const (
	modeAbsent     = "000000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeLink       = "120000"
	modeSubmodule  = "160000"
)

// A commit is the id of a commit, and that of its tree.
type commit struct{ id, tree string }

// An entry is a file in a tree or an index.
type entry struct{ path, mode, id string }

// A change is a path that differs between two trees. Its entry is the later one.
type change struct {
	entry
	added bool
}

func changedPaths(changes []change) []string {
	var all []string
	for _, c := range changes {
		all = append(all, c.path)
	}
	return all
}

// A git runs git commands in one repository.
type git struct {
	dir       string // the top of a checkout, whose attributes apply, or a bare repository
	commonDir string
	tempDir   string
	version   string // as in "v2.39"

	env    []string
	flags  []string
	detach bool // see [git.detached]
}

// openGit opens the repository that dir is in.
func openGit(ctx context.Context, dir string) (*git, error) {
	g := &git{dir: repo.Resolve(dir), env: []string{"GIT_LITERAL_PATHSPECS=1"}}
	if c, ok := repo.Find(dir); ok {
		g.dir = c.Root
	}
	commonDir, err := g.run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	g.commonDir = repo.Resolve(commonDir)
	banner, err := g.run(ctx, "version")
	if err != nil {
		return nil, err
	}
	var major, minor int
	if _, err := fmt.Sscanf(banner, "git version %d.%d", &major, &minor); err != nil {
		return nil, fmt.Errorf("read git's version from %q: %w", banner, err)
	}
	g.version = fmt.Sprintf("v%d.%d", major, minor)
	g.tempDir, err = os.MkdirTemp("", "huddle-land-")
	return g, err
}

// writeObjectsTo sends new objects to a folder that has the repository's as an alternate.
func (g *git) writeObjectsTo(dir string) { g.env = append(g.env, "GIT_OBJECT_DIRECTORY="+dir) }

// useTemporaryObjects sends new objects to a folder that lasts until g is closed.
func (g *git) useTemporaryObjects() error {
	dir := filepath.Join(g.tempDir, "objects")
	g.writeObjectsTo(dir)
	if err := os.MkdirAll(filepath.Join(dir, "info"), 0o700); err != nil {
		return err
	}
	borrowed := filepath.Join(g.commonDir, "objects") + "\n"
	return os.WriteFile(filepath.Join(dir, "info", "alternates"), []byte(borrowed), 0o600)
}

func (g *git) close() { _ = os.RemoveAll(g.tempDir) } // the system clears what is left

func (g *git) atLeast(version string) bool { return semver.Compare(g.version, version) >= 0 }

// in returns a git that runs in another checkout of the repository.
func (g *git) in(root string) *git {
	other := *g
	other.dir = root
	return &other
}

// withEnv returns a git with more environment variables.
func (g *git) withEnv(env ...string) *git {
	other := *g
	other.env = slices.Concat(g.env, env)
	return &other
}

// detached returns a git whose commands outlive this process and its group. Those that take a lock in the person's
// repository need that, since a git that is killed leaves its lock behind.
func (g *git) detached() *git {
	other := *g
	other.detach = true
	return &other
}

// noHooks is the setting that turns git's hooks off.
const noHooks = "core.hooksPath=" + os.DevNull

// withConfig returns a git with more settings, each as "NAME=VALUE".
func (g *git) withConfig(settings ...string) *git {
	other := *g
	for _, setting := range settings {
		other.flags = slices.Concat(other.flags, []string{"-c", setting})
	}
	return &other
}

// withTempIndex returns a git that has an empty index of its own, and the path of that index. Each call
// discards the previous one.
func (g *git) withTempIndex() (*git, string, error) {
	index := filepath.Join(g.tempDir, "index")
	if err := os.Remove(index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	other := g.withEnv("GIT_INDEX_FILE="+index).withConfig(noHooks, "core.splitIndex=false", "core.fsmonitor=")
	return other, index, nil
}

// inPlainFolder returns a git whose working tree is a folder that is no checkout of the repository, with a
// temporary index that holds a tree.
func (g *git) inPlainFolder(ctx context.Context, dir, tree string) (*git, error) {
	other, _, err := g.in(dir).withEnv("GIT_DIR="+g.commonDir, "GIT_WORK_TREE="+dir).withTempIndex()
	if err != nil {
		return nil, err
	}
	other = other.withConfig("core.sparseCheckout=false", "core.ignoreStat=false")
	_, err = other.run(ctx, "read-tree", tree)
	return other, err
}

func (g *git) command(ctx context.Context, args ...string) *exec.Cmd {
	if g.detach {
		ctx = context.WithoutCancel(ctx)
	}
	cmd := repo.Command(ctx, g.dir, slices.Concat(g.flags, args)...)
	cmd.Env = append(cmd.Env, g.env...)
	if g.detach {
		proc.Detach(cmd)
	}
	return cmd
}

// output runs a command and returns all that it printed, even if it failed. input may be nil.
func (g *git) output(ctx context.Context, input io.Reader, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stdin = input
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return out, fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

// run runs a command and returns what it printed, without the last newline.
func (g *git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", args...)
}

// feed is like [git.run], for a command that reads its input.
func (g *git) feed(ctx context.Context, input string, args ...string) (string, error) {
	out, err := g.output(ctx, strings.NewReader(input), args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// list runs a command that was given -z, and returns the items that it printed.
func (g *git) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.output(ctx, nil, args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// exitedWithOne reports whether git exited with 1, by which many commands answer a question.
func exitedWithOne(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// resolve returns the commit that a revision names. The error is [fault.NotFound] if there is none.
func (g *git) resolve(ctx context.Context, revision string) (commit, error) {
	out, err := g.run(ctx, "rev-list", "-1", "--ignore-missing", "--format=%T",
		"--end-of-options", revision+"^{commit}", "--")
	if err != nil {
		return commit{}, err
	}
	f := strings.Fields(out) // "commit ID", and the tree on the next line
	if len(f) != 3 {
		return commit{}, fault.New(fault.NotFound, "there is no branch or commit %q", revision)
	}
	return commit{id: f[1], tree: f[2]}, nil
}

// diff returns the paths that differ between two trees or commits. A rename is a deletion and an addition.
func (g *git) diff(ctx context.Context, from, to string) ([]change, error) {
	items, err := g.list(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	var changes []change
	for pair := range slices.Chunk(items, 2) {
		f := strings.Fields(pair[0]) // ":OLDMODE NEWMODE OLDID NEWID STATUS"
		changes = append(changes, change{entry{path: pair[1], mode: f[1], id: f[3]}, f[4] == "A"})
	}
	return changes, nil
}

// setEntries puts entries in the index. One with [modeAbsent] removes its path.
func (g *git) setEntries(ctx context.Context, entries []entry) error {
	var input strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&input, "%s %s\t%s\x00", e.mode, e.id, e.path)
	}
	_, err := g.feed(ctx, input.String(), "update-index", "-z", "--index-info")
	return err
}

// editTree returns a tree with some entries replaced.
func (g *git) editTree(ctx context.Context, tree string, entries []entry) (string, error) {
	temp, _, err := g.withTempIndex()
	if err != nil {
		return "", err
	}
	if _, err := temp.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := temp.setEntries(ctx, entries); err != nil {
		return "", err
	}
	return temp.run(ctx, "write-tree")
}

// trialCommit writes a commit that no branch will point to. It needs no identity and is not signed.
func (g *git) trialCommit(ctx context.Context, tree string, parents ...string) (commit, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Trial merge", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	id, err := g.withEnv(huddleIdentity()...).run(ctx, args...)
	return commit{id: id, tree: tree}, err
}

// huddleIdentity returns the variables that make Huddle the author and committer.
func huddleIdentity() []string {
	return []string{
		"GIT_AUTHOR_NAME=Huddle", "GIT_AUTHOR_EMAIL=huddle@localhost",
		"GIT_COMMITTER_NAME=Huddle", "GIT_COMMITTER_EMAIL=huddle@localhost",
	}
}
