package playbook

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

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
// words, the playbook's stay, and the run's note says so. Edits that would stop the playbook are refused.
func (w *workspace) applyEdits(ctx context.Context, edits []stateEdit) error {
	if len(edits) == 0 {
		return nil
	}
	r := &w.record.Run
	var clashes []string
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
		return c, w.pb.checkEdited(ctx, w.ledger, board, c)
	})
	if err == nil && len(clashes) > 0 {
		r.Note = fmt.Sprintf("Some of its edits to %q lost to newer ones. %s", clashes, r.Note)
	}
	return err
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
