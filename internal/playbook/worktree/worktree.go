// Package worktree keeps the git worktrees in which a playbook's agents and gates run.
//
// A worktree has one user at a time, who holds its lock. It is kept for the next, so there are only as many as
// have been needed at once, and ignored files such as node_modules need not be copied again.
package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gofrs/flock"

	"huddle/internal/config"
	"huddle/internal/land/scratch"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/repo"
)

// A Pool is the worktrees of one playbook.
type Pool struct {
	Dir    string // holds a numbered folder for each
	Home   config.Home
	Source gitcmd.Git // the person's checkout, whose ignored files they get
	// Mutex is shared by this process's pools. Without it, a worktree that is only being looked at would count as
	// in use, and another would be made.
	Mutex *sync.Mutex
}

// A Tree is one worktree, locked until it is closed.
type Tree struct {
	gitcmd.Git

	pool Pool
	lock *flock.Flock
}

// open locks the worktree with a number, which need not exist yet. It returns nil if that is in use.
func (p Pool) open(number int) (*Tree, error) {
	dir := filepath.Join(repo.Resolve(p.Dir), strconv.Itoa(number))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	t := &Tree{pool: p, lock: flock.New(filepath.Join(dir, "huddle.lock"))}
	if ok, err := t.lock.TryLock(); !ok {
		return nil, err
	}
	t.Root = filepath.Join(dir, filepath.Base(p.Source.Root)) // some tools name a project after its folder
	t.find()
	return t, nil
}

// find fills in the worktree's git folders, if it exists and belongs to the repository.
func (t *Tree) find() {
	t.Checkout = repo.Checkout{Root: t.Root}
	if c, ok := repo.Find(t.Root); ok && c.Root == t.Root && c.CommonDir == t.pool.Source.CommonDir {
		t.Checkout = c
	}
}

// Take returns a worktree that nobody is using, and that holds no unsaved work. It has to be [Tree.Reset].
func (p Pool) Take() (*Tree, error) {
	p.Mutex.Lock()
	defer p.Mutex.Unlock()
	for number := 1; ; number++ {
		t, err := p.open(number)
		if err != nil {
			return nil, err
		}
		if t == nil {
			continue
		}
		if r, ok := t.Record(); !ok || r.Saved {
			return t, nil
		}
		t.Close()
	}
}

// EachIdle calls f for each worktree that nobody is using, and holds its lock meanwhile.
func (p Pool) EachIdle(f func(*Tree) error) error {
	entries, err := os.ReadDir(p.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	p.Mutex.Lock()
	defer p.Mutex.Unlock()
	for _, e := range entries {
		number, notNumbered := strconv.Atoi(e.Name())
		if notNumbered != nil {
			continue
		}
		t, openErr := p.open(number)
		if err = errors.Join(err, openErr); t != nil {
			err = errors.Join(err, f(t))
			t.Close()
		}
	}
	return err
}

// Close unlocks the worktree.
func (t *Tree) Close() {
	_ = t.lock.Close() // the lock ends with the process in any case
}

// Exists reports whether git knows the worktree.
func (t *Tree) Exists() bool { return t.GitDir != "" }

// Reset makes the worktree hold exactly a commit, and a copy of the ignored files of the person's checkout.
func (t *Tree) Reset(ctx context.Context, commit string) error {
	if t.find(); !t.Exists() || t.Detach(ctx, commit) != nil {
		if err := t.create(ctx, commit); err != nil {
			return err
		}
	}
	t.updateSubmodules(ctx)
	return scratch.CopyIgnored(ctx, t.pool.Home, t.pool.Source.Checkout, t.Root)
}

// Detach discards the changes to the worktree's tracked files, and puts it at a commit, on no branch.
func (t *Tree) Detach(ctx context.Context, commit string) error {
	if _, err := t.RunWithoutHooks(ctx, "checkout", "-q", "--force", "--detach", commit); err != nil {
		return err
	}
	if t.Underway() != "" {
		return errors.New("a rebase is under way")
	}
	return nil
}

// create makes the worktree anew.
func (t *Tree) create(ctx context.Context, commit string) error {
	if err := os.RemoveAll(t.Root); err != nil {
		return err
	}
	// The second --force is for a path that git still lists, although its folder is gone.
	args := []string{"worktree", "add", "-q", "--force", "--force", "--detach", t.Root, commit}
	_, err := t.pool.Source.RunWithoutHooks(ctx, args...)
	t.find()
	return err
}

// updateSubmodules checks out the submodules that the person has. They are cloned from the person's own, so no
// network is needed. One that fails is left empty, as it is in any new worktree.
func (t *Tree) updateSubmodules(ctx context.Context) {
	if _, err := os.Stat(filepath.Join(t.Root, ".gitmodules")); err != nil {
		return
	}
	entries, _ := t.List(ctx, "HEAD")
	for _, e := range entries {
		source := filepath.Join(t.pool.Source.Root, e.Path)
		if e.Mode != gitcmd.ModeSubmodule || !isRepository(source) {
			continue
		}
		sub := gitcmd.Git{Checkout: repo.Checkout{Root: filepath.Join(t.Root, e.Path)}}
		if !isRepository(sub.Root) {
			if _, err := t.Run(ctx, "clone", "-q", "--shared", "--no-checkout", "--", source, sub.Root); err != nil {
				continue
			}
		}
		_, _ = sub.RunWithoutHooks(ctx, "checkout", "-q", "--force", "--detach", e.ID)
	}
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
