package land

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/atomicfile"
)

// errNotMoved marks a failure to move the target that another attempt may not have.
var errNotMoved = errors.New("could not be moved")

// journalFile names the commits between which a checkout's files are being moved. It is in the checkout's git
// folder, and is left with content only if git itself fails or is killed.
const journalFile = "HUDDLE_LAND"

// move sets the branch to a commit if it is still where the attempt found it, and has its checkout follow.
// Once it has begun, it cannot be cancelled.
func (t *target) move(ctx context.Context, to, reason string) error {
	if err := t.checkEdits(ctx, to); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	update := refUpdate{ref: t.ref(), to: to}
	if t.exists {
		update.from = t.start.id
	}
	lock, err := t.git.lockRef(ctx, update, reason)
	if err != nil {
		return notMoved(err)
	}
	if now, err := t.findCheckout(ctx); err != nil || now != t.checkout {
		return notMoved(lock.release(errors.Join(errors.New("its checkout has changed"), err)))
	}
	if !t.checkedOut() {
		return notMoved(lock.commit())
	}
	return t.moveWithCheckout(ctx, lock, to)
}

// moveWithCheckout updates the checkout's files and commits the branch's lock, in one step.
func (t *target) moveWithCheckout(ctx context.Context, lock *refLock, to string) error {
	if err := t.prepareIndex(ctx); err != nil {
		return notMoved(lock.release(err))
	}
	if err := atomicfile.Write(t.journal(), []byte(t.start.id+" "+to+"\n"), 0o600); err != nil {
		return lock.release(err)
	}
	// read-tree keeps unrelated edits, and changes nothing if one is in the way. The shell then empties the journal,
	// because this process may have been killed by then.
	script := fmt.Sprintf(`git read-tree -m -u --no-recurse-submodules %s %s && : >"$JOURNAL"`, t.start.id, to)
	if err := lock.commitAfter(ctx, t.git.withEnv("JOURNAL="+t.journal()), script); err != nil {
		return notMoved(errors.Join(err, t.undoMove(ctx, to)))
	}
	_ = os.Remove(t.journal()) // an empty one is ignored
	return nil
}

// prepareIndex refreshes the checkout's index, and fails if that is locked or has a conflict. Either would stop both
// the move and its undoing. The journal would then stay, and a later landing would undo the same changes if the
// person had since made them by hand.
func (t *target) prepareIndex(ctx context.Context) error {
	indexLock := filepath.Join(t.checkout.GitDir, "index.lock")
	if _, err := os.Lstat(indexLock); err == nil {
		return fmt.Errorf("another git command is using its checkout: if none is, delete %s", indexLock)
	}
	_, err := t.git.detached().run(ctx, "update-index", "-q", "--refresh")
	return err
}

// notMoved marks an error, if there is one, as [errNotMoved].
func notMoved(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errNotMoved, err)
}

// checkEdits returns [errNotMoved] if something has got in the way while the tests ran.
func (t *target) checkEdits(ctx context.Context, to string) error {
	if !t.checkedOut() {
		return nil
	}
	changes, err := t.git.diff(ctx, t.start.id, to)
	if err != nil {
		return err
	}
	if t.edited, err = t.editedFiles(ctx, changedPaths(changes)...); err != nil {
		return err
	}
	files, err := t.inTheWay(ctx, changes)
	if len(files) > 0 {
		return notMoved(fmt.Errorf("%s has uncommitted changes", files[0]))
	}
	return err
}

func (t *target) journal() string { return filepath.Join(t.checkout.GitDir, journalFile) }

// undoInterruptedMove puts back the files of a move that did not reach the branch, if there was one.
func (t *target) undoInterruptedMove(ctx context.Context) error {
	record, err := os.ReadFile(t.journal())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	from, to, _ := strings.Cut(strings.TrimSpace(string(record)), " ")
	if from != t.start.id { // the move has finished, or the branch has moved since
		return nil
	}
	return t.undoMove(ctx, to)
}

// undoMove puts back the checkout's files after a move to a commit has failed, and deletes the journal.
func (t *target) undoMove(ctx context.Context, to string) error {
	ctx = context.WithoutCancel(ctx)
	from := t.start.id
	// This update is never committed. Preparing it fails if the move is still under way.
	lock, err := t.git.withConfig(noHooks).lockRef(ctx, refUpdate{ref: t.ref(), from: from, to: to}, "huddle land")
	if err != nil {
		return notMoved(err)
	}
	if err := t.restoreFiles(ctx, from, to); err != nil {
		return notMoved(lock.release(fmt.Errorf("undo an interrupted landing in %s: %w", t.checkout.Root, err)))
	}
	return lock.release(os.Remove(t.journal()))
}

// restoreFiles undoes a move of the checkout's files between two commits, however far it got. It leaves alone
// any file that has other content than the move would have given it.
func (t *target) restoreFiles(ctx context.Context, from, to string) error {
	changes, err := t.git.diff(ctx, from, to)
	if err != nil {
		return err
	}
	untouched, err := t.differing(ctx, changes)
	if err != nil {
		return err
	}
	var moved []entry
	for _, c := range changes {
		if !slices.Contains(untouched, c.path) {
			moved = append(moved, c.entry)
		}
	}
	reached, err := t.git.editTree(ctx, from, moved)
	if err != nil {
		return err
	}
	// Git writes the index last, so it may not know yet that these have moved.
	g := t.git.detached()
	if err := g.setEntries(ctx, moved); err != nil {
		return err
	}
	if _, err := g.run(ctx, "update-index", "-q", "--refresh"); err != nil {
		return err
	}
	_, err = g.run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", reached, from)
	return err
}

// differing returns the changed paths at which the checkout has a file other than the change would give it.
func (t *target) differing(ctx context.Context, changes []change) ([]string, error) {
	var entries []entry
	var undeleted []string
	for _, c := range changes {
		if c.mode != modeAbsent {
			entries = append(entries, c.entry)
		} else if info, err := os.Lstat(t.git.abs(c.path)); err == nil && !info.IsDir() {
			undeleted = append(undeleted, c.path)
		}
	}
	modified, err := t.git.differingFiles(ctx, entries)
	return append(modified, undeleted...), err
}
