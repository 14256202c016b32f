package checkout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/conflict"
)

const (
	// MaxContent is the size of the largest file that is merged by line.
	MaxContent = 128 << 20
	// largeFile is the size above which a file is hashed without being held in memory,
	// and is not read again at every change.
	largeFile = 1 << 20
)

// ErrChanged is returned for a content that is no longer in its file.
var ErrChanged error = conflict.UnavailableError{Reason: conflict.Changing}

// A File is a path's state in the working tree, as git would store it. Its
// Version is zero if there is no file. A File never changes.
type File struct {
	conflict.Version
	Changed time.Time
	Summary conflict.Summary // of a regular file's content; zero unless [File.HasSummary]

	path       string // absolute
	stat       FileStat
	config     config
	fileRules  fileRules
	content    []byte // nil if it is not kept in memory
	opaque     bool   // only its hash is known
	converted  bool   // from CRLF
	summarized bool

	unavailable conflict.Reason // why its content cannot be had, if it cannot; ID is then made up
}

// Attributes returns those that the path had when the file was read.
func (f *File) Attributes() conflict.Attributes { return f.fileRules.Attributes }

// HasSummary reports whether Summary describes the content that git would store.
func (f *File) HasSummary() bool { return f.IsRegular() && f.summarized }

// withoutContent returns a File that reads its content from the disk when asked, if
// that is where the content came from.
func (f *File) withoutContent() *File {
	if f.content == nil || !f.IsRegular() || f.fileRules.filter == lfsFilter {
		return f
	}
	stripped := *f
	stripped.content = nil
	return &stripped
}

// Content returns what git would store. It reports false if only the hash is
// known, as for a huge file or one that a filter rewrites.
func (f *File) Content() ([]byte, bool, error) {
	if f.unavailable != "" {
		return nil, false, conflict.UnavailableError{Reason: f.unavailable}
	}
	if f.content != nil || f.opaque {
		return f.content, !f.opaque, nil
	}
	content, err := f.reread()
	if f.converted {
		content = toLF(content)
	}
	if err != nil || f.config.idOf(content) != f.ID {
		return nil, false, fmt.Errorf("%s: %w", f.path, ErrChanged)
	}
	return content, true, nil
}

// reread reads as many bytes as the file had when it was hashed, so that the hashed content of a log
// is still available after the log has grown.
func (f *File) reread() ([]byte, error) {
	source, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	return readAtMost(source, f.stat.info.Size())
}

// readAtMost returns the first size bytes of source, or all of it if it is shorter.
func readAtMost(source io.Reader, size int64) ([]byte, error) {
	content := make([]byte, size)
	n, err := io.ReadFull(source, content)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return content[:n], err
}

// readFile returns the state of a path at which git sees a file.
func (r *Reader) readFile(ctx context.Context, head conflict.Commit, rel string) (*File, error) {
	path := filepath.Join(r.checkout.Root, rel)
	info, err := os.Lstat(path)
	f := &File{path: path, stat: newFileStat(info, err), fileRules: r.rules.answers[rel]}
	if old, ok := r.state.Dirty[rel]; ok && old.IsFile() && old.fileRules == f.fileRules {
		revealed := old.unavailable == conflict.Hidden && !r.hidden.paths[rel]
		if !revealed && (old.stat.Matches(f.stat) || r.throttled(rel)) {
			return old, nil
		}
	}
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return r.absent(rel), nil // it was deleted after git listed it
	}
	f.Changed = info.ModTime()
	if !info.Mode().IsRegular() {
		target, err := os.Readlink(path)
		f.Mode = conflict.Symlink
		r.keep(f, []byte(filepath.ToSlash(target)))
		return f, err
	}

	committed, err := r.history.Version(ctx, head, rel)
	if err != nil {
		return nil, err
	}
	f.Mode = r.rules.config.mode(info.Mode(), committed.Mode)
	source, err := os.Open(path)
	if err != nil {
		return r.unreadable(rel, f, committed), nil
	}
	defer source.Close()
	r.throttle.noteRead(rel, info.Size())
	return f, r.store(ctx, f, rel, committed, source, info.Size())
}

// unreadable completes f for a file that cannot be opened. It is not treated as unchanged, because
// that would clear its conflicts.
func (r *Reader) unreadable(rel string, f *File, committed conflict.Version) *File {
	if committed.IsFile() {
		return r.withoutVersion(f, conflict.Unreadable)
	}
	// New files conflict if their hashes differ, so one cannot be given a made-up hash.
	if old := r.state.Dirty[rel]; old != nil {
		return old
	}
	return &File{path: f.path, stat: f.stat}
}

// withoutVersion returns a file that counts as changed, and that cannot be compared with any other.
func (r *Reader) withoutVersion(f *File, why conflict.Reason) *File {
	unique := r.rules.config.idOf([]byte("unavailable\x00" + f.path))
	return &File{
		Version:     conflict.Version{ID: unique, Mode: f.Mode},
		Changed:     f.Changed,
		path:        f.path,
		stat:        f.stat,
		fileRules:   f.fileRules,
		unavailable: why,
	}
}

// absent returns the state of a path at which git sees no file.
func (r *Reader) absent(rel string) *File {
	path := filepath.Join(r.checkout.Root, rel)
	f := &File{path: path, stat: r.stat(rel)}
	if old, ok := r.state.Dirty[rel]; ok && !old.IsFile() {
		f.Changed = old.Changed
		return f
	}
	// A deletion leaves its time on the nearest folder that remains.
	outside := filepath.Dir(r.checkout.Root)
	for dir := filepath.Dir(path); f.Changed.IsZero() && len(dir) > len(outside); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil {
			f.Changed = info.ModTime()
		}
	}
	return f
}

// mode returns the mode that git gives to a regular file.
func (cfg config) mode(disk fs.FileMode, committed conflict.Mode) conflict.Mode {
	trusted := cfg.enabled("core.filemode", true)
	switch {
	case committed == conflict.Symlink && !cfg.enabled("core.symlinks", true):
		return conflict.Symlink
	case trusted && disk&0o100 != 0, !trusted && committed == conflict.Executable:
		return conflict.Executable
	}
	return conflict.Regular
}
