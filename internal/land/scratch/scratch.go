// Package scratch keeps a working tree in the state folder, and runs a repository's tests there.
//
// Each repository has one scratch tree, which one process uses at a time. It is a git repository of its
// own that borrows the real one's objects, so tests can run git and nothing is written to the user's .git.
// Every run starts from the same files: a git tree, and a copy of the ignored files of the trunk's checkout.
// Nothing that an earlier run left behind can make a later one pass.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"huddle/internal/config"
	"huddle/internal/repo"
)

const (
	// scratchDir is in the state folder, and has a folder for each repository. It is not the one called
	// "scratch", in which peers work for remote callers, since it holds code and files such as .env.
	scratchDir = "test-trees"

	// The contents of a repository's folder.
	treeDir     = "tree"
	passedDir   = "passed"
	runningFile = "running"

	// The lock files are beside that folder, so that it can be deleted while they are held.
	lockSuffix    = ".lock"
	waitingSuffix = ".waiting"

	pollInterval = 50 * time.Millisecond
)

// ErrWanted is why the context of [OpenBackground] ends when someone calls [Open].
var ErrWanted = errors.New("a landing needs the scratch tree")

// Options say which scratch tree to open.
type Options struct {
	Home config.Home

	// Checkout is the checkout whose ignored files are copied, usually the trunk's. If the repository has
	// none, only CommonDir is set.
	Checkout repo.Checkout

	// Objects lists object folders to read besides the repository's own.
	Objects []string

	// Waiting, if set, is called once if the tree is in use and Open has to wait.
	Waiting func()
}

// A Tree is a repository's scratch tree, locked until it is closed. It is not safe for concurrent use.
type Tree struct {
	dir        string // the repository's folder in the state folder
	lock       *flock.Flock
	root       *worktree
	background bool
	stopWatch  func() // ends the watch for a waiting caller, if there is one
}

// Open locks a repository's scratch tree. It waits for another caller of Open, and makes a caller of
// [OpenBackground] give way.
func Open(ctx context.Context, opts Options) (*Tree, error) {
	t, err := newTree(opts)
	if err != nil {
		return nil, err
	}
	waiting := flock.New(t.dir + waitingSuffix)
	if _, err := waiting.TryRLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	defer waiting.Close()
	locked, err := t.lock.TryLock()
	if err == nil && !locked {
		if opts.Waiting != nil {
			opts.Waiting()
		}
		_, err = t.lock.TryLockContext(ctx, pollInterval)
	}
	if err != nil {
		return nil, err
	}
	if err := t.prepare(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// OpenBackground is like [Open] for work that nobody waits for. Its tests run at low priority. The
// context that it returns ends with the cause [ErrWanted] when someone calls Open, and the caller must
// then close the tree.
func OpenBackground(ctx context.Context, opts Options) (*Tree, context.Context, error) {
	t, err := newTree(opts)
	if err != nil {
		return nil, nil, err
	}
	if _, err := t.lock.TryLockContext(ctx, 10*pollInterval); err != nil {
		return nil, nil, err
	}
	if err := t.prepare(ctx); err != nil {
		t.Close()
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		t.waitUntilWanted(ctx)
		cancel(ErrWanted)
	}()
	t.background = true
	t.stopWatch = func() {
		cancel(nil)
		<-watched
	}
	return t, ctx, nil
}

func newTree(opts Options) (*Tree, error) {
	if err := opts.Home.Create(); err != nil {
		return nil, err
	}
	dir := repo.Resolve(opts.Home.Entry(scratchDir, opts.Checkout.CommonDir))
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	t := &Tree{dir: dir, lock: flock.New(dir + lockSuffix), stopWatch: func() {}}
	t.root = &worktree{
		owner:    t,
		dir:      filepath.Join(dir, treeDir),
		source:   opts.Checkout,
		objects:  opts.Objects,
		stateDir: repo.Resolve(string(opts.Home)),
	}
	return t, nil
}

// prepare readies a tree that has just been locked.
func (t *Tree) prepare(ctx context.Context) error {
	t.awaitOrphans(ctx)
	if err := os.MkdirAll(filepath.Join(t.dir, passedDir), 0o700); err != nil {
		return err
	}
	now := time.Now()
	if err := os.Chtimes(t.dir, now, now); err != nil { // [Prune] reads this as the last use
		return err
	}
	if err := removeAll(t.Objects()); err != nil {
		return err
	}
	if err := t.root.writeGitDir(ctx); err != nil {
		return fmt.Errorf("prepare the scratch tree: %w", err)
	}
	return nil
}

// waitUntilWanted returns when a caller of [Open] is waiting, or ctx ends.
func (t *Tree) waitUntilWanted(ctx context.Context) {
	waiting := flock.New(t.dir + waitingSuffix)
	ticker := time.NewTicker(2 * pollInterval)
	defer ticker.Stop()
	for {
		if free, err := waiting.TryLock(); err == nil && !free {
			return
		}
		_ = waiting.Unlock() // the lock ends with its descriptor in any case
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Close unlocks the tree. Its files stay, so that the next use is quick.
func (t *Tree) Close() {
	t.stopWatch()
	_ = t.lock.Unlock() // the lock ends with its descriptor in any case
}

// Dir returns the top of the working tree. Git commands that run there see the repository's objects, refs
// and settings, and write only to the scratch tree's own repository.
func (t *Tree) Dir() string { return t.root.dir }

// Objects returns the folder of the objects that git has written in [Tree.Dir]. Opening the tree empties it.
func (t *Tree) Objects() string { return t.root.gitPath("objects") }

// Set makes the working tree hold exactly a commit or a git tree, and the checkout's ignored files.
// HEAD is detached at the commit. For a git tree, it is at a new commit with no parent.
func (t *Tree) Set(ctx context.Context, rev string) error {
	if err := t.root.set(ctx, rev); err != nil {
		return fmt.Errorf("update the scratch tree: %w", err)
	}
	return nil
}

// MaxAge is how long a scratch tree is worth keeping after its last use.
const MaxAge = 14 * 24 * time.Hour

// Prune deletes the scratch trees that are not in use, and were last used before a time.
func Prune(home config.Home, before time.Time) error {
	entries, _ := os.ReadDir(home.Path(scratchDir)) // there need be none
	var err error
	for _, e := range entries {
		if info, statErr := e.Info(); statErr == nil && info.IsDir() && info.ModTime().Before(before) {
			err = errors.Join(err, removeUnused(filepath.Join(home.Path(scratchDir), e.Name())))
		}
	}
	return err
}

// Remove deletes the scratch tree of the repository at commonDir, unless it is in use.
func Remove(home config.Home, commonDir string) error {
	dir := home.Entry(scratchDir, commonDir)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return removeUnused(dir)
}

func removeUnused(dir string) error {
	lock := flock.New(dir + lockSuffix)
	if locked, err := lock.TryLock(); !locked {
		return err
	}
	defer lock.Close()
	return removeAll(dir)
}

// removeAll is [os.RemoveAll] that also deletes read-only folders, such as those of Go's module cache.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what is still in its way
		}
		return nil
	})
	return os.RemoveAll(path)
}
