package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
)

// An Action is what a [Change] does to its file.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// A Change is the part of a [Plan] about one file. The contents are not
// exported, since they may hold the user's secrets.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`

	before, after snapshot
	isScript      bool
}

func newChange(before snapshot, text string, keep bool) Change {
	after := snapshot{path: before.path, text: text, exists: keep, executable: keep && before.executable}
	c := Change{Path: before.path, Action: Update, before: before, after: after}
	if !keep {
		c.Action = Delete
	} else if !before.exists {
		c.Action = Create
	}
	return c
}

// Apply carries out a plan, or if it fails undoes what it had done. A file that
// has changed since the plan was made is not overwritten: the error is then of
// kind [fault.Unavailable], and a new plan may succeed.
func (Installer) Apply(plan Plan) error {
	// The receipt comes first and goes last, so a crash leaves no wiring without it.
	changes := slices.Concat([]Change{plan.receipt}, plan.Changes)
	if plan.receipt.Action == Delete {
		changes = slices.Concat(plan.Changes, []Change{plan.receipt})
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.before == c.after })
	for _, c := range changes {
		if err := c.before.verify(); err != nil {
			return err
		}
	}
	defer prune(plan.folders)
	for i, c := range changes {
		if err := replace(c.before, c.after); err != nil {
			for _, done := range slices.Backward(changes[:i]) {
				err = errors.Join(err, replace(done.after, done.before))
			}
			return err
		}
	}
	return nil
}

// prune deletes those of the folders, given parents first, that are empty.
func prune(folders []string) {
	for _, folder := range slices.Backward(folders) {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			os.Remove(folder) // It fails, as it should, if there is anything inside.
		}
	}
}

// A snapshot is a file at one moment.
type snapshot struct {
	path       string
	text       string
	exists     bool
	executable bool
}

func readFile(path string) (snapshot, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot{path: path}, nil
	}
	if err != nil {
		return snapshot{}, err
	}
	const ownerExecute = 0o100
	data, err := os.ReadFile(path)
	return snapshot{path: path, text: string(data), exists: true, executable: info.Mode()&ownerExecute != 0}, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// verify fails unless the file is still as s has it.
func (s snapshot) verify() error {
	now, err := readFile(s.path)
	if err == nil && now != s {
		return fault.New(fault.Unavailable,
			"%s changed while Huddle was editing it, and was left alone: try again", s.path)
	}
	return err
}

// replace takes a file from one state to another. Clients offer no lock on their
// files, so looking at the last moment is the best guard against their writes.
func replace(from, to snapshot) error {
	if err := from.verify(); err != nil {
		return err
	}
	if !to.exists {
		target, err := atomicfile.Target(to.path) // A link is the user's, and stays.
		if err != nil {
			return err
		}
		return os.Remove(target)
	}
	if err := os.MkdirAll(filepath.Dir(to.path), 0o700); err != nil {
		return err
	}
	if err := atomicfile.Write(to.path, []byte(to.text), 0o600); err != nil {
		return err
	}
	if to.executable && !from.executable {
		return os.Chmod(to.path, 0o700)
	}
	return nil
}
