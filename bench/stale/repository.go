package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"huddle/bench/rig"
)

const (
	liveWorktrees  = 2
	filesPerCommit = 3
	filesPerBranch = 10
	functions      = 20 // in a file
)

// A size says how large the repository is.
type size struct{ worktrees, files, commits int }

// A repository has a long trunk in Dir/main, stale worktrees that left it all along its first half, and
// live ones at its tip.
type repository struct {
	rig.Rig
	size
}

func (r *repository) root(name string) string { return filepath.Join(r.Dir, name) }

func fileName(n int) string { return fmt.Sprintf("pkg%d/sub%d/file%d.go", n/500, n/25, n) }

// source returns the text of the nth file. A version differs from any other in two functions.
func source(n, version int) []byte {
	text := fmt.Appendf(nil, "package sub%d\n", n/25)
	for f := range functions {
		value := 0
		if f == version%functions {
			value = version
		}
		text = fmt.Appendf(text, "\nfunc Step%d_%d(x int) int {\n\treturn x + %d\n}\n", n, f, value)
	}
	return text
}

func (r *repository) git(ctx context.Context, dir string, input []byte, args ...string) error {
	identity := []string{"-c", "user.name=Bench", "-c", "user.email=bench@example.com"}
	cmd := r.Command(ctx, home, "git", append(identity, args...)...)
	cmd.Dir = r.root(dir)
	cmd.Stdin = bytes.NewReader(input)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	return nil
}

// create makes the repository and its worktrees.
func (r *repository) create(ctx context.Context) error {
	err := errors.Join(
		r.git(ctx, ".", nil, "init", "-qb", "main", "main"),
		r.git(ctx, "main", r.history(), "fast-import", "--quiet"),
		r.git(ctx, "main", nil, "reset", "-q", "--hard"),
	)
	for n := 0; n < r.worktrees && err == nil; n++ {
		name := fmt.Sprint("stale", n)
		err = errors.Join(r.git(ctx, "main", nil, "worktree", "add", "-q", r.root(name), name), r.age(name, n))
	}
	for n := 0; n < liveWorktrees && err == nil; n++ {
		err = r.git(ctx, "main", nil, "worktree", "add", "-q", r.root(fmt.Sprint("live", n)))
	}
	return err
}

// commitTime returns when the nth commit of the trunk was made, at one an hour until now.
func (r *repository) commitTime(n int) time.Time {
	return time.Now().Add(-time.Duration(r.commits-n) * time.Hour)
}

// fork returns the commit of the trunk from which the nth stale worktree starts.
func (r *repository) fork(n int) int { return 1 + n*r.commits/2/r.worktrees }

// history returns the trunk and the stale branches, as input for git fast-import.
func (r *repository) history() []byte {
	var out bytes.Buffer
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // every run is to have the same repository
	commit := func(branch string, mark int, at time.Time) {
		fmt.Fprintf(&out, "commit refs/heads/%s\nmark :%d\n", branch, mark)
		fmt.Fprintf(&out, "committer Bench <bench@example.com> %d +0000\ndata 6\nChange\n", at.Unix())
	}
	file := func(n, version int) {
		text := source(n, version)
		fmt.Fprintf(&out, "M 100644 inline %s\ndata %d\n%s\n", fileName(n), len(text), text)
	}
	commit("main", 1, r.commitTime(1))
	for n := range r.files {
		file(n, 0)
	}
	for mark := 2; mark <= r.commits; mark++ {
		commit("main", mark, r.commitTime(mark))
		for range filesPerCommit {
			file(random.IntN(r.files), mark)
		}
	}
	for n := range r.worktrees {
		mark := r.commits + 1 + n
		commit(fmt.Sprint("stale", n), mark, r.commitTime(r.fork(n)+1))
		fmt.Fprintf(&out, "from :%d\n", r.fork(n))
		for range filesPerBranch {
			file(random.IntN(r.files), mark)
		}
	}
	return out.Bytes()
}

// age leaves every other stale worktree with an uncommitted change, and gives all files an old time. The index
// then matches none of them, as after a restore from a backup, so that git status has to read each.
func (r *repository) age(name string, n int) error {
	if n%2 == 0 {
		if err := os.WriteFile(filepath.Join(r.root(name), fileName(n)), source(n, n+1), 0o600); err != nil {
			return err
		}
	}
	then := r.commitTime(r.fork(n) + 2)
	setTime := func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, then, then))
	}
	gitDir := filepath.Join(r.root("main"), ".git", "worktrees", name)
	return errors.Join(filepath.WalkDir(r.root(name), setTime), filepath.WalkDir(gitDir, setTime))
}
