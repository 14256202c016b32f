package checkout_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// TestLargeFilesHashAsInGit watches the files that are hashed without being held in memory.
func TestLargeFilesHashAsInGit(t *testing.T) {
	bed, c := newCheckout(t, map[string]string{".gitattributes": "auto* text=auto\n"})
	lines := strings.Repeat("a line of a log\n", 100_000)
	files := map[string]string{
		"plain":       lines + "\r\n",
		"auto":        lines,
		"auto-crlf":   lines + "\r\n",
		"auto-binary": "\x00" + lines + "\r\n",
	}
	for path, content := range files {
		bed.Write(filepath.Join(c.Root, path), content)
	}
	store := history.New(c.CommonDir)
	defer store.Close()
	state, err := checkout.NewReader(c, store).Read(t.Context(), checkout.OneCore)
	if err != nil {
		t.Fatal(err)
	}
	for path, written := range files {
		f := state.Dirty[path]
		if want := conflict.ID(bed.Git(c.Root, "-c", "core.safecrlf=false", "hash-object", path)); f.ID != want {
			t.Errorf("%s has the hash %s; git says %s", path, f.ID, want)
		}
		bed.Write(filepath.Join(c.Root, path), written+"more\n")
		if content, _, err := f.Content(); err != nil || len(content) != f.Summary.Size {
			t.Errorf("once %s has grown, %d of its %d bytes are to be had: %v", path, len(content), f.Summary.Size, err)
		}
		bed.Write(filepath.Join(c.Root, path), "rewritten\n")
		if _, _, err := f.Content(); !errors.Is(err, checkout.ErrChanged) {
			t.Errorf("once %s is rewritten, Content fails with %v", path, err)
		}
	}
}
