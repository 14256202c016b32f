package ledger

import (
	"context"
	"io/fs"
	"maps"
	"slices"

	"huddle/internal/playbook/rules"
)

// CommitTyped commits what the person has typed into those of the state files that are wanted.
func (l *Ledger) CommitTyped(ctx context.Context, want func(file string) bool) error {
	at, err := l.locate(ctx)
	if err != nil {
		return err
	}
	files, err := l.typedState(ctx, at)
	files = slices.DeleteFunc(files, func(file string) bool { return !want(file) })
	if err != nil || len(files) == 0 {
		return err
	}
	return l.Update(ctx, func(board fs.FS) (Change, error) { return typedChange(board, files), nil })
}

// typedState returns the state files that have edits which no commit of the playbook has.
func (l *Ledger) typedState(ctx context.Context, at position) (files []string, err error) {
	if at.use != checkedOut {
		typed, err := l.typedFiles(ctx, at.git)
		maps.DeleteFunc(typed, func(file string, t typedFile) bool {
			taken, _ := readJSON[typedFile](l.keyedPath("typed", l.Path(file)))
			return !rules.HoldsState(file) || taken.Modified.Equal(t.Modified)
		})
		return slices.Sorted(maps.Keys(typed)), err
	}
	paths, err := at.git.Uncommitted(ctx, l.ownedRoots()...)
	for _, path := range paths {
		if file, _ := l.File(path); l.HoldsState(path) {
			files = append(files, file)
		}
	}
	return files, err
}

// typedChange returns a change that commits some files as the playbook shows them. A deleted one is left out.
func typedChange(board fs.FS, files []string) Change {
	c := Change{Author: rules.Person, Subject: "playbook: keeps the edits that were made by hand"}
	for _, file := range files {
		if text, err := fs.ReadFile(board, file); err == nil {
			c.Files = append(c.Files, File{Path: file, Before: text, After: text})
		}
	}
	return c
}
