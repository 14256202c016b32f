//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/internal/repo"
)

const linesPerFile = 100

// A fixture is a repository with worktrees, each cut from its own commit of the
// trunk. Each changes files of its own, except that every tenth change is to a
// random line of one of ten files that they all work on.
type fixture struct {
	dir                       string
	worktrees, files, changed int
	fresh                     bool
}

func (f fixture) main() string { return filepath.Join(f.dir, "main") }

func (f fixture) root(worktree int) string { return filepath.Join(f.dir, fmt.Sprint("w", worktree)) }

// path scatters consecutive files over the folders.
func (f fixture) path(file int) string {
	folder := file % max(f.files/20, 1)
	return fmt.Sprintf("p%d/d%d/f%d.go", folder/50, folder, file)
}

// own returns a file that only one worktree has changed.
func (f fixture) own(worktree int) int { return worktree*f.changed + 1 }

// content returns a file's text, with a line replaced unless it is negative.
func content(file, line int, text string) []byte {
	var b strings.Builder
	for i := range linesPerFile {
		if i == line {
			fmt.Fprintln(&b, text)
		} else {
			fmt.Fprintf(&b, "line %d of file %d\n", i, file)
		}
	}
	return []byte(b.String())
}

func (f fixture) write(root string, file, line int, text string) error {
	path := filepath.Join(root, f.path(file))
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content(file, line, text), 0o600))
}

func git(ctx context.Context, dir string, commands ...string) error {
	for _, command := range commands {
		settings := "-c user.name=Bench -c user.email=bench@example.com -c gc.auto=0 "
		if _, err := repo.Git(ctx, dir, strings.Fields(settings+command)...); err != nil {
			return err
		}
	}
	return nil
}

// prepare makes the repository if need be, and leaves in each worktree changes
// that are an hour old.
func (f fixture) prepare(ctx context.Context) error {
	if _, err := os.Stat(f.main()); err != nil {
		if err := f.create(ctx); err != nil {
			return err
		}
	}
	rng, then := rand.New(rand.NewPCG(1, 1)), time.Now().Add(-time.Hour)
	for w := range f.worktrees {
		// The reset undoes an earlier run, and refreshes the index.
		if !f.fresh {
			if err := git(ctx, f.root(w), "reset -q --hard"); err != nil {
				return err
			}
		}
		for i := range f.changed {
			file, line := w*f.changed+i, linesPerFile/2
			if i%10 == 0 {
				file, line = rng.IntN(10)*f.changed, rng.IntN(linesPerFile)
			}
			err := f.write(f.root(w), file, line, fmt.Sprint("worktree ", w))
			if err = errors.Join(err, os.Chtimes(filepath.Join(f.root(w), f.path(file)), then, then)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f fixture) create(ctx context.Context) error {
	for file := range f.files {
		if err := f.write(f.main(), file, -1, ""); err != nil {
			return err
		}
	}
	err := os.WriteFile(filepath.Join(f.main(), ".gitattributes"), []byte("* text=auto\n"), 0o600)
	err = errors.Join(err, git(ctx, f.main(), "init -q -b main", "add -A", "commit -qm Start", "repack -qad"))
	if err != nil {
		return err
	}
	for w := range f.worktrees {
		add := fmt.Sprintf("worktree add -q ../w%d", w)
		if err := f.write(f.main(), f.files-1-w, 0, "landed"); err != nil {
			return err
		}
		if err := git(ctx, f.main(), "commit -qam Land", add); err != nil {
			return err
		}
	}
	time.Sleep(time.Second) // so that prepare's index is newer than every file
	return nil
}
