package playbook

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"huddle/internal/playbook/ledger"
	"huddle/internal/playbook/rules"
)

// A stateEdit is an agent's edit to its worktree's copy of a state file.
type stateEdit struct {
	file          string
	before, after []byte
}

// readEdits returns how some state files differ between two commits. A deletion is left out.
func (w *workspace) readEdits(ctx context.Context, from, to string, paths []string) (edits []stateEdit, _ error) {
	var names []string
	for _, path := range paths {
		names = append(names, from+":"+path, to+":"+path)
	}
	texts, err := w.tree.Read(ctx, names)
	for _, path := range paths {
		if after, exists := texts[to+":"+path]; exists {
			file, _ := w.ledger.File(path) // a state file is inside the folder
			edits = append(edits, stateEdit{file: file, before: texts[from+":"+path], after: after})
		}
	}
	return edits, err
}

// dropProgress leaves out the edits that claim progress, such as a new phase or a cleared bug. They are for
// work that has not landed.
func (work *runWork) dropProgress() {
	work.edits = slices.DeleteFunc(work.edits, func(e stateEdit) bool {
		return e.file == rules.PipelineFile || path.Base(e.file) == "STATE.md"
	})
}

// applyEdits combines a run's edits with the playbook's state as it is now. Where both have changed the same
// words, the playbook's stay. So does a phase whose gate the edit would skip. The run's note says so. Edits that
// would stop the playbook are refused.
func (w *workspace) applyEdits(ctx context.Context, edits []stateEdit) error {
	if len(edits) == 0 {
		return nil
	}
	r := &w.record.Run
	var clashes, skips []string
	err := w.ledger.Update(ctx, func(board fs.FS) (ledger.Change, error) {
		c := ledger.Change{Author: r.Agent, Subject: "playbook: " + r.Agent + " edits the files by hand"}
		clashes = nil
		for _, e := range edits {
			current, _ := fs.ReadFile(board, e.file) // the edit may create it
			combined, clean := ledger.Combine(e.before, current, e.after, false)
			if !clean {
				clashes = append(clashes, e.file)
			}
			if !bytes.Equal(combined, current) {
				c.Files = append(c.Files, ledger.File{Path: e.file, Before: current, After: combined})
			}
		}
		var err error
		if c.Files, skips, err = w.pb.undoSkips(board, c.Files); err != nil {
			return c, err
		}
		return c, w.pb.checkEdited(ctx, w.ledger, board, c)
	})
	if err != nil {
		return err
	}
	if len(clashes) > 0 {
		r.Note = fmt.Sprintf("Some of its edits to %q lost to newer ones. %s", clashes, r.Note)
	}
	if len(skips) > 0 {
		r.Note = fmt.Sprintf("Its edit to the phase of %s was left out: a product moves on when its gates hold. %s",
			strings.Join(skips, " and "), r.Note)
	}
	return nil
}

// undoSkips returns the edited files without the phases that skip a gate, and the products that had one.
func (pb *Playbook) undoSkips(board fs.FS, files []ledger.File) (_ []ledger.File, products []string, _ error) {
	edited, err := ledger.With(board, files)
	if err != nil {
		return nil, nil, err
	}
	after := rules.Read(edited, pb.opts.Now())
	products = after.UndoSkips(rules.Read(board, pb.opts.Now()))
	for _, undo := range editedFiles(after) {
		if i := slices.IndexFunc(files, func(f ledger.File) bool { return f.Path == undo.Path }); i >= 0 {
			files[i].After = undo.After
		}
	}
	return slices.DeleteFunc(files, func(f ledger.File) bool { return bytes.Equal(f.Before, f.After) }), products, nil
}

// checkEdited returns an error if a change would make the state ambiguous, or publish a phase without its work.
func (pb *Playbook) checkEdited(ctx context.Context, l *ledger.Ledger, board fs.FS, c ledger.Change) error {
	edited, err := ledger.With(board, c.Files)
	if err != nil {
		return err
	}
	before, after := rules.Read(board, pb.opts.Now()), rules.Read(edited, pb.opts.Now())
	before.Runs() // this finds any damage
	after.Runs()
	if err := after.Err(); err != nil && before.Err() == nil {
		return err
	}
	return pb.checkEarned(ctx, l, before)
}
