package checkout

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/internal/conflict"
)

// MaxContent is the size of the largest file that is merged by line.
const MaxContent = 128 << 20

// ErrChanged is returned for a content that is no longer in its file.
var ErrChanged = errors.New("the file has changed since it was read")

// A File is a path's state in the working tree, as git would store it. Its
// Version is zero if there is no file. A File never changes.
type File struct {
	conflict.Version
	Changed time.Time

	path      string // absolute
	stamp     Stamp
	config    config
	treatment treatment
	content   []byte // nil if it is not kept in memory
	opaque    bool   // the content is not to be had at all
	converted bool   // from CRLF
}

// Attributes returns those that the path had when the file was read.
func (f File) Attributes() conflict.Attributes { return f.treatment.Attributes }

// Content returns what git would store. It reports false if only the hash is
// known, as for a huge file or one that a filter rewrites.
func (f File) Content() ([]byte, bool, error) {
	if f.content != nil || f.opaque {
		return f.content, !f.opaque, nil
	}
	content, err := os.ReadFile(f.path)
	if f.converted {
		content = toLF(content)
	}
	if err != nil || f.config.idOf(content) != f.ID {
		return nil, false, fmt.Errorf("%s: %w", f.path, ErrChanged)
	}
	return content, true, nil
}

// readFile returns the state of a path at which git sees a file.
func (r *Reader) readFile(ctx context.Context, head conflict.Commit, rel string) (File, error) {
	path := filepath.Join(r.checkout.Root, rel)
	info, err := os.Lstat(path)
	f := File{path: path, stamp: newStamp(info, err), treatment: r.rules.answers[rel]}
	if old, ok := r.state.Dirty[rel]; ok && old.IsFile() && old.stamp.Holds(f.stamp) && old.treatment == f.treatment {
		return old, nil
	}
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return r.absent(rel), nil // it went while git's answer was on its way
	}
	f.Changed = info.ModTime()
	if !info.Mode().IsRegular() {
		target, err := os.Readlink(path)
		f.Mode = conflict.Symlink
		r.keep(&f, []byte(filepath.ToSlash(target)))
		return f, err
	}

	committed, err := r.history.Version(ctx, head, rel)
	if err != nil {
		return File{}, err
	}
	f.Mode = r.rules.config.mode(info.Mode(), committed.Mode)
	source, err := os.Open(path)
	if err != nil {
		// Git cannot store it either, so the committed version stands.
		return File{Version: committed.AsFile(), path: path, stamp: f.stamp, opaque: true}, nil
	}
	defer source.Close()
	return f, r.store(ctx, &f, rel, committed, source, info.Size())
}

// absent returns the state of a path at which git sees no file.
func (r *Reader) absent(rel string) File {
	path := filepath.Join(r.checkout.Root, rel)
	f := File{path: path, stamp: r.stamp(rel)}
	if old, ok := r.state.Dirty[rel]; ok && !old.IsFile() {
		f.Changed = old.Changed
		return f
	}
	// A deletion leaves its time on the nearest folder that remains.
	for dir := filepath.Dir(path); f.Changed.IsZero() && len(dir) > len(filepath.Dir(r.checkout.Root)); dir = filepath.Dir(dir) {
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

// store gives f the hash and content under which git would store source.
func (r *Reader) store(ctx context.Context, f *File, rel string, committed conflict.Version, source io.Reader, size int64) error {
	switch {
	case f.treatment.filter == lfsFilter:
		pointer, err := lfsPointer(source)
		r.keep(f, pointer)
		return err
	case size > MaxContent:
		id, err := r.rules.config.blobID(source, size)
		f.ID, f.opaque = id, true
		return err
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buffer.ReadFrom(source); err != nil {
		return err
	}
	raw := buffer.Bytes()
	var err error
	if f.converted, err = r.converts(ctx, f.treatment.endings, committed, raw); err != nil {
		return err
	}
	if f.converted {
		r.keep(f, toLF(raw))
	} else {
		r.keep(f, raw)
	}
	if f.treatment.filter != otherFilter {
		return nil
	}
	out, err := gitWithInput(ctx, r.checkout.Root, bytes.NewReader(raw), "hash-object", "--stdin", "--path="+rel)
	if id := conflict.ID(strings.TrimSpace(string(out))); id != f.ID {
		f.ID, f.content, f.opaque = id, nil, true
	}
	return err
}

func (r *Reader) keep(f *File, content []byte) {
	f.ID, f.content, f.config = r.rules.config.idOf(content), content, r.rules.config
}

// converts reports whether git would change the line endings of content.
func (r *Reader) converts(ctx context.Context, e endings, committed conflict.Version, content []byte) (bool, error) {
	if e == keepEndings || !bytes.Contains(content, []byte("\r\n")) {
		return false, nil
	}
	if e == convertAlways || !committed.IsRegular() {
		return e == convertAlways || isText(content), nil
	}
	before, _, err := r.history.Content(ctx, committed.ID)
	if errors.Is(err, conflict.ErrMissing) {
		err = nil
	}
	hadCRLF := bytes.Contains(before, []byte("\r\n")) && isText(before)
	return isText(content) && !hadCRLF, err
}

// isText reports whether git's guess for text=auto is text: no NUL, no carriage
// return on its own, and few control characters.
func isText(content []byte) bool {
	control := 0
	for i, c := range content {
		switch {
		case c == 0, c == '\r' && !bytes.HasPrefix(content[i:], []byte("\r\n")):
			return false
		case c == 0x7f, c < ' ' && strings.IndexByte("\b\t\n\f\r\x1b", c) < 0:
			control++
		}
	}
	return control <= len(content)/128
}

func toLF(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) }

// lfsPointer returns what Git LFS stores for a file. Running its filter instead
// would copy the file into the repository.
func lfsPointer(source io.Reader) ([]byte, error) {
	const version = "version https://git-lfs.github.com/spec/v1\n"
	start, err := io.ReadAll(io.LimitReader(source, 1024))
	if err != nil || len(start) == 0 || bytes.HasPrefix(start, []byte(version)) {
		return start, err
	}
	h := sha256.New()
	size, err := io.Copy(h, io.MultiReader(bytes.NewReader(start), source))
	return fmt.Appendf(nil, "%soid sha256:%x\nsize %d\n", version, h.Sum(nil), size), err
}

// newHash returns the repository's hash function.
func (cfg config) newHash() hash.Hash {
	if cfg["extensions.objectformat"] == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

// blobID returns the ID of a content of the given size.
func (cfg config) blobID(content io.Reader, size int64) (conflict.ID, error) {
	h := cfg.newHash()
	fmt.Fprintf(h, "blob %d\x00", size)
	_, err := io.Copy(h, content)
	return conflict.ID(hex.EncodeToString(h.Sum(nil))), err
}

func (cfg config) idOf(content []byte) conflict.ID {
	id, _ := cfg.blobID(bytes.NewReader(content), int64(len(content))) // reading memory cannot fail
	return id
}
