package ledger

import (
	"archive/zip"
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict/merge"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/playbook/rules"
)

// A view is the playbook's files at one moment.
type view struct {
	files fs.FS
	typed map[string]typedFile // the edits in it from a checkout that is not on its ref
}

// A typedFile is a file with unstaged edits, in a checkout that does not follow the playbook's ref. Once a
// change has committed the edits, it is stored as JSON, so that they are not applied again.
type typedFile struct {
	Staged   string    `json:"staged"` // the blob that the index has, if any
	Text     []byte    `json:"text"`
	Modified time.Time `json:"modified"`
}

// Read returns the playbook's files as they stand. It takes no lock.
func (l *Ledger) Read(ctx context.Context) (fs.FS, error) {
	at, err := l.locate(ctx)
	if err != nil {
		return nil, err
	}
	v, err := l.read(ctx, at)
	return v.files, err
}

// ReadAt returns the playbook's files as a commit has them.
func (l *Ledger) ReadAt(ctx context.Context, commit string) (fs.FS, error) {
	texts, _, err := l.committed(ctx, l.git, commit)
	if err != nil {
		return nil, err
	}
	return memoryFS(texts)
}

// read returns the files of the checkout that has the position's ref. If none has, or its files are in the middle
// of a merge, it returns the committed files with whatever the person has typed in their checkout.
func (l *Ledger) read(ctx context.Context, at position) (view, error) {
	if at.use == checkedOut {
		return view{files: os.DirFS(l.DirIn(at.git.Root))}, nil
	}
	texts, blobs, err := l.committed(ctx, at.git, at.ref)
	if err != nil {
		return view{}, err
	}
	typed, err := l.typedFiles(ctx, at.git)
	if err != nil {
		return view{}, err
	}
	for file, t := range typed {
		switch {
		case !rules.HoldsState(file) && t.Staged != blobs[file]:
			delete(typed, file) // it is an edit to another branch's plan or agent
		case !rules.HoldsState(file):
			texts[file] = t.Text
		default:
			if texts[file], err = l.applyTyped(ctx, file, texts[file], t); err != nil {
				return view{}, err
			}
		}
	}
	files, err := memoryFS(texts)
	return view{files: files, typed: typed}, err
}

// committed returns the texts and the blobs of the playbook's files in a commit.
func (l *Ledger) committed(
	ctx context.Context, git gitcmd.Git, commit string,
) (texts map[string][]byte, blobs map[string]string, err error) {
	entries, err := git.List(ctx, commit, l.ownedRoots()...)
	if err != nil {
		return nil, nil, err
	}
	blobs = map[string]string{}
	names := map[string]string{} // the object to read for each file
	for _, e := range entries {
		if file, _ := l.File(e.Path); l.owns(e.Path) && e.IsFile() {
			blobs[file] = e.ID
			names[file] = e.ID
		}
	}
	texts = map[string][]byte{}
	for _, file := range ownedFiles(os.DirFS(l.DirIn(git.Root))) { // only the checkout knows where links lead
		target, inside := l.target(git, file)
		switch {
		case names[file] != "" || target == l.Path(file) && inside:
		case inside:
			names[file] = commit + ":" + target
		default:
			texts[file], _ = os.ReadFile(filepath.Join(l.DirIn(git.Root), file)) // an empty file is reported
		}
	}
	objects, err := git.Read(ctx, slices.Collect(maps.Values(names)))
	for file, name := range names {
		if text, ok := objects[name]; ok {
			texts[file] = text
		}
	}
	return texts, blobs, err
}

// typedFiles returns the playbook's files that are untracked or have unstaged edits in a checkout. What is staged
// does not count, since that is how git brings in the changes of other branches.
func (l *Ledger) typedFiles(ctx context.Context, git gitcmd.Git) (map[string]typedFile, error) {
	args := []string{"ls-files", "-z", "-t", "--stage", "--cached", "--modified", "--"}
	lines, err := git.Lines(ctx, append(args, l.ownedRoots()...)...)
	if err != nil {
		return nil, err
	}
	staged, modified, unmerged := map[string]string{}, map[string]bool{}, map[string]bool{}
	for _, line := range lines {
		info, path, _ := strings.Cut(line, "\t")
		fields := strings.Fields(info) // the tag, mode, blob and stage
		staged[path] = fields[2]
		modified[path] = modified[path] || fields[0] == "C"
		unmerged[path] = fields[3] != "0"
	}
	typed := map[string]typedFile{}
	dir := os.DirFS(l.DirIn(git.Root))
	for _, file := range ownedFiles(dir) {
		path, inside := l.target(git, file)
		untouched := staged[path] != "" && !modified[path]
		if !inside || path != l.Path(file) || untouched || unmerged[path] {
			continue
		}
		info, statErr := fs.Stat(dir, file)
		if text, err := fs.ReadFile(dir, file); err == nil && statErr == nil { // it may just have been deleted
			typed[file] = typedFile{Staged: staged[path], Text: text, Modified: info.ModTime()}
		}
	}
	return typed, nil
}

// applyTyped returns the playbook's text of a state file with the edits that it does not have yet.
func (l *Ledger) applyTyped(ctx context.Context, file string, current []byte, t typedFile) ([]byte, error) {
	taken, ok := readJSON[typedFile](l.keyedPath("typed", l.Path(file)))
	retyped := bytes.Equal(taken.Text, t.Text) && !taken.Modified.Equal(t.Modified)
	base := taken.Text
	if !ok || taken.Staged != t.Staged || retyped {
		base = nil
		if t.Staged != "" {
			objects, err := l.git.Read(ctx, []string{t.Staged})
			if err != nil {
				return nil, err
			}
			base = objects[t.Staged]
		}
	}
	combined, _ := Combine(base, current, t.Text, true)
	return combined, nil
}

// Combine returns the current text of a state file with the edits that turned base into edited. It reports false
// if both changed the same words. It then keeps the edited lines if editWins, and otherwise the current ones.
func Combine(base, current, edited []byte, editWins bool) ([]byte, bool) {
	texts := [][]byte{base, current, edited}
	for i, text := range texts { // a checkout's line endings may differ from those that git stores
		texts[i] = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	combined, clean := merge.CombineOrKeep(texts[0], texts[1], texts[2], !editWins)
	bothNew := len(base) == 0 && len(current) > 0 && !bytes.Equal(texts[1], texts[2])
	switch {
	case bothNew && editWins: // joining two whole files would repeat their keys
		return edited, false
	case bothNew:
		return current, false
	case bytes.Contains(current, []byte("\r\n")):
		return bytes.ReplaceAll(combined, []byte("\n"), []byte("\r\n")), clean
	}
	return combined, clean
}

// markTaken records which of a view's typed files a change has committed.
func (l *Ledger) markTaken(v view, files []File) error {
	for _, f := range files {
		if t, ok := v.typed[f.Path]; ok {
			if err := writeJSON(l.keyedPath("typed", l.Path(f.Path)), t); err != nil {
				return err
			}
		}
	}
	return nil
}

// With returns a copy of the playbook's files in which some have been replaced.
func With(board fs.FS, files []File) (fs.FS, error) {
	texts := map[string][]byte{}
	for _, file := range ownedFiles(board) {
		texts[file], _ = fs.ReadFile(board, file) // the rules report an empty one
	}
	for _, f := range files {
		texts[f.Path] = f.After
	}
	return memoryFS(texts)
}

// memoryFS returns files as a file system. An archive is the standard library's one way to hold one in memory.
func memoryFS(texts map[string][]byte) (fs.FS, error) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for file, text := range texts {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: file, Method: zip.Store})
		if err == nil {
			_, err = w.Write(text)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
}
