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
	"strings"

	"huddle/internal/conflict"
)

// store gives f the hash and content under which git would store the first size bytes of
// source. Stopping there gives a file that is growing the hash of a content that it had.
func (r *Reader) store(
	ctx context.Context, f *File, rel string, committed conflict.Version, source io.ReaderAt, size int64,
) error {
	if f.fileRules.filter == lfsFilter {
		return r.storePointer(f, io.NewSectionReader(source, 0, size))
	}
	if size > MaxContent || size > largeFile && f.fileRules.filter == noFilter {
		mayConvert, err := r.storeHash(f, io.NewSectionReader(source, 0, size))
		f.opaque = size > MaxContent
		if f.opaque || !mayConvert || err != nil {
			return err
		}
	}
	raw, err := readAtMost(io.NewSectionReader(source, 0, size), size)
	if err != nil {
		return err
	}
	return r.storeContent(ctx, f, rel, committed, raw)
}

// storePointer gives f the pointer that Git LFS stores for source.
func (r *Reader) storePointer(f *File, source io.Reader) error {
	pointer, err := lfsPointer(source)
	r.keep(f, pointer)
	return err
}

// storeHash gives f the hash of source as it is, without holding it in memory. It reports
// whether git may convert its line endings, and so store it under another hash.
func (r *Reader) storeHash(f *File, source *io.SectionReader) (mayConvert bool, err error) {
	head, err := readAtMost(source, conflict.SummaryHead)
	if err != nil {
		return false, err
	}
	f.config = r.rules.config
	f.Summary = conflict.Summarize(head, int(source.Size()))
	f.summarized = true
	var returns crFinder
	f.ID, err = f.config.blobID(io.TeeReader(io.MultiReader(bytes.NewReader(head), source), &returns), source.Size())
	converts := f.fileRules.endings == convertAlways || f.fileRules.endings == convertText && !f.Summary.Binary
	return converts && returns.found, err
}

// A crFinder notes whether a carriage return is written to it.
type crFinder struct{ found bool }

func (w *crFinder) Write(p []byte) (int, error) {
	w.found = w.found || bytes.IndexByte(p, '\r') >= 0
	return len(p), nil
}

// storeContent gives f the hash and content under which git would store raw.
func (r *Reader) storeContent(ctx context.Context, f *File, rel string, committed conflict.Version, raw []byte) error {
	var err error
	if f.converted, err = r.converts(ctx, f.fileRules.endings, committed, raw); err != nil {
		return err
	}
	if f.converted {
		r.keep(f, toLF(raw))
	} else {
		r.keep(f, raw)
	}
	if f.fileRules.filter != otherFilter {
		return nil
	}
	out, err := gitWithInput(ctx, r.checkout.Root, bytes.NewReader(raw), "hash-object", "--stdin", "--path="+rel)
	if id := conflict.ID(strings.TrimSpace(string(out))); id != f.ID {
		f.ID = id
		f.content = nil
		f.opaque = true
		f.summarized = false
	}
	return err
}

// keep gives f a content that is held in memory, with its hash and summary.
func (r *Reader) keep(f *File, content []byte) {
	f.ID = r.rules.config.idOf(content)
	f.content = content
	f.config = r.rules.config
	f.Summary = conflict.Summarize(content, len(content))
	f.summarized = true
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
	id, _ := cfg.blobID(bytes.NewReader(content), int64(len(content))) // read memory cannot fail
	return id
}
