package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/repo"
)

// RestoreOptions say what to put back, and where.
type RestoreOptions struct {
	Into   repo.Checkout
	Team   string
	Paths  []string // files or folders, from the checkout's root; none means all
	Staged bool     // write what was staged, in place of what the working tree held

	merger *merger // nil if the files are to be written exactly
}

// Restored says what [Store.Restore] did. Its JSON names are part of the command's output.
type Restored struct {
	From    string         `json:"from"`
	Undo    string         `json:"undo,omitempty"` // the snapshot of what it replaced
	Files   []RestoredFile `json:"files"`
	Skipped []Skip         `json:"skipped,omitempty"` // the files that it could not put back
	Unsaved []Skip         `json:"unsaved,omitempty"` // what the snapshot had left out
	Staged  []string       `json:"staged,omitempty"`  // the files for which the snapshot also has a staged version

	// Unmerged lists the files whose changes since a loss were replaced, because they could not be merged.
	Unmerged []string `json:"unmerged,omitempty"`
}

// A RestoredFile is one file that [Store.Restore] changed.
type RestoredFile struct {
	Path   string `json:"path"`
	Action Action `json:"action"`

	version conflict.Version
}

// An Action is what was done to a file.
type Action string

// The actions.
const (
	Created  Action = "created"
	Replaced Action = "replaced"
	Deleted  Action = "deleted"
	Merged   Action = "merged" // it has both the lost work and what has changed since
)

// Restore makes the snapshot's files in a working tree what they were, and leaves all others alone. What
// it replaces is saved first, as an [Undo]. It never writes through a symbolic link, or in .git.
//
// The files of a [Loss] keep what has changed in them since, where that can be merged.
func (s *Store) Restore(ctx context.Context, from Snapshot, opts RestoreOptions) (Restored, error) {
	unlock, err := s.lockShared(ctx)
	if err != nil {
		return Restored{}, err
	}
	defer unlock()
	t, err := s.readTree(from.Tree)
	if err != nil {
		return Restored{}, err
	}
	files, err := selectFiles(from, t, opts)
	if err != nil {
		return Restored{}, err
	}
	root, err := os.OpenRoot(opts.Into.Root)
	if err != nil {
		return Restored{}, err
	}
	defer root.Close()

	result := Restored{From: from.ID, Files: []RestoredFile{}, Unsaved: from.Skipped}
	if from.Kind == Loss && !opts.Staged {
		opts.merger = newMerger(s, from, opts.Into)
		defer opts.merger.close()
	}
	planned, undo, err := s.plan(ctx, t, files, opts, &result)
	if err != nil || len(planned) == 0 {
		return result, err
	}
	saved, err := s.add(Snapshot{
		Kind: Undo, Team: opts.Team, Changed: sample(undo.paths()),
		Checkout: opts.Into.Root, CheckoutID: opts.Into.ID(), Branch: opts.Into.Branch(),
	}, undo)
	if err != nil {
		return result, err
	}
	result.Undo = saved.ID
	for _, f := range planned {
		if err := s.apply(root, f); err != nil {
			result.Skipped = append(result.Skipped, Skip{Path: f.Path, Reason: err.Error()})
		} else {
			result.Files = append(result.Files, f)
		}
	}
	return result, nil
}

// selectFiles returns the snapshot's files that the options ask for.
func selectFiles(from Snapshot, t *tree, opts RestoreOptions) ([]string, error) {
	files := t.paths()
	what := "change"
	if opts.Staged {
		what = "staged change"
		files = slices.DeleteFunc(files, func(file string) bool { return !t.entries[file].staged.IsFile() })
	}
	for _, dir := range opts.Paths {
		if slices.ContainsFunc(files, func(file string) bool { return within(file, dir) }) {
			continue
		}
		for _, skip := range from.Skipped {
			if within(dir, strings.TrimSuffix(skip.Path, "/")) {
				return nil, fault.New(fault.NotFound, "snapshot %s left out %q (%s)", from.ID, skip.Path, skip.Reason)
			}
		}
		return nil, fault.New(fault.NotFound,
			"snapshot %s holds no %s to %q, so nothing was put back: huddle recover lists the others", from.ID, what,
			dir)
	}
	return slices.DeleteFunc(files, func(file string) bool {
		asked := slices.ContainsFunc(opts.Paths, func(dir string) bool { return within(file, dir) })
		return len(opts.Paths) > 0 && !asked
	}), nil
}

// plan returns the changes to make, and a tree of what they will replace. Deletions come first, since
// one may make way for a folder.
func (s *Store) plan(
	ctx context.Context,
	t *tree,
	files []string,
	opts RestoreOptions,
	result *Restored,
) ([]RestoredFile, *tree, error) {
	var deletions, writes []RestoredFile
	undo := newTree()
	d := newDisk(opts.Into.Root)
	for _, file := range files {
		e := t.entries[file]
		f := RestoredFile{Path: file, Action: Replaced, version: e.file}
		if opts.Staged {
			f.version = e.staged
		} else if e.staged.IsFile() {
			result.Staged = append(result.Staged, file)
		}
		current, obstacle, err := s.saveCurrent(d, file)
		if err != nil {
			return nil, nil, err
		}
		if opts.merger != nil && !opts.merger.keepLaterChanges(ctx, &f, current) {
			result.Unmerged = append(result.Unmerged, file)
		}
		switch {
		case obstacle != "":
			result.Skipped = append(result.Skipped, Skip{Path: file, Reason: obstacle})
			continue
		case current == f.version:
			continue
		case !f.version.IsFile():
			f.Action = Deleted
			deletions = append(deletions, f)
		case !current.IsFile():
			f.Action = Created
			writes = append(writes, f)
		default:
			writes = append(writes, f)
		}
		undo.set(file, entry{file: current})
	}
	return append(deletions, writes...), undo, nil
}

// saveCurrent stores what a path holds now. If it must be left alone, it returns the reason instead.
func (s *Store) saveCurrent(d disk, file string) (v conflict.Version, obstacle string, err error) {
	isGit := func(name string) bool { return strings.EqualFold(name, ".git") }
	if !filepath.IsLocal(file) || slices.ContainsFunc(strings.Split(file, "/"), isGit) {
		return v, "it is not a path in the working tree", nil
	}
	info := d.stat(file)
	if info == nil {
		return v, "", nil
	}
	if info.Size() > maxFileBytes {
		return v, "the file there is " + tooLarge + ", too large to save first: move it away", nil
	}
	content, mode, err := d.read(file, info)
	if err != nil {
		return v, "the file there cannot be saved first: " + err.Error(), nil //nolint:nilerr // The others go ahead.
	}
	id, err := s.put(blobType, content)
	return conflict.Version{ID: id, Mode: mode}, "", err
}

// apply makes one change. A file is written beside its path and renamed, which replaces a link instead
// of following it, and leaves no half-written file.
func (s *Store) apply(root *os.Root, f RestoredFile) error {
	if f.Action == Deleted {
		return root.Remove(f.Path)
	}
	content, err := s.get(blobType, f.version.ID)
	if err != nil {
		return err
	}
	if err := makeFolders(root, path.Dir(f.Path)); err != nil {
		return err
	}
	if info, err := root.Lstat(f.Path); err == nil && info.IsDir() && removeEmptyFolders(root, f.Path) != nil {
		return errors.New("a folder with other files is there now: move it away")
	}
	tmp := path.Join(path.Dir(f.Path), ".huddle-"+rand.Text())
	if f.version.Mode == conflict.Symlink {
		err = root.Symlink(string(content), tmp)
	} else if err = root.WriteFile(tmp, content, 0o600); err == nil {
		err = root.Chmod(tmp, fs.FileMode(f.version.Mode).Perm())
	}
	if err == nil {
		err = root.Rename(tmp, f.Path)
	}
	if err != nil {
		_ = root.Remove(tmp) // it may not have been made
	}
	return err
}

// makeFolders makes dir and those above it, and fails if a link or a file is in the way.
func makeFolders(root *os.Root, dir string) error {
	if dir == "." {
		return nil
	}
	if err := makeFolders(root, path.Dir(dir)); err != nil {
		return err
	}
	info, err := root.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return root.Mkdir(dir, 0o777)
	}
	if err == nil && !info.IsDir() {
		return errors.New(dir + " is a link or a file now, not a folder: move it away")
	}
	return err
}

// removeEmptyFolders removes dir, and fails if it holds anything but folders.
func removeEmptyFolders(root *os.Root, dir string) error {
	entries, err := fs.ReadDir(root.FS(), dir)
	for _, e := range entries {
		if e.IsDir() {
			err = errors.Join(err, removeEmptyFolders(root, path.Join(dir, e.Name())))
		}
	}
	return errors.Join(err, root.Remove(dir))
}
