package snapshot

import (
	"bytes"
	"context"
	"unicode"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
)

// maxComparedBytes is the size of the largest file that is compared word by word.
const maxComparedBytes = 1 << 20

// A comparison says how much of some work a file still has. It goes by the words that the work brought
// into the file, since a formatter keeps those. The zero value says that nothing is known.
type comparison struct {
	added, kept int  // distinct words
	newFile     bool // the work made the file
	onlySpacing bool // the work changed nothing but white space
}

// overwritten reports whether next to nothing is left. Changing a word or two again is an ordinary edit.
func (c comparison) overwritten() bool {
	const minWords, share = 3, 5
	enough := c.added >= minWords || c.newFile && c.added > 0
	return enough && c.kept*share <= c.added
}

func (c comparison) mostlyKept() bool { return c.kept*2 > c.added }

// compare compares lost work with what its file holds now.
func (s *Store) compare(ctx context.Context, history conflict.History, d disk, l LostFile) comparison {
	if l.Blob == "" {
		return comparison{}
	}
	work, err := s.get(blobType, l.Blob)
	if err != nil || len(work) > maxComparedBytes || merge.Binary(work) {
		return comparison{}
	}
	var base, now []byte
	if l.Base != "" {
		if base, _, err = history.Content(ctx, l.Base); err != nil {
			return comparison{}
		}
	}
	if info := d.stat(l.Path); info != nil {
		if info.Size() > maxFileBytes {
			return comparison{}
		}
		if now, _, err = d.read(l.Path, info); err != nil {
			return comparison{}
		}
	}
	return compareWords(base, work, now, l.Base == "")
}

func compareWords(base, work, now []byte, newFile bool) comparison {
	c := comparison{newFile: newFile}
	c.onlySpacing = !newFile && bytes.Equal(withoutSpace(base), withoutSpace(work))
	inBase := words(base)
	inNow := words(now)
	for word := range words(work) {
		if inBase[word] {
			continue
		}
		c.added++
		if inNow[word] {
			c.kept++
		}
	}
	return c
}

func withoutSpace(text []byte) []byte { return bytes.Join(bytes.Fields(text), nil) }

func words(text []byte) map[string]bool {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	found := map[string]bool{}
	for word := range bytes.FieldsFuncSeq(bytes.ToLower(text), separates) {
		found[string(word)] = true
	}
	return found
}
