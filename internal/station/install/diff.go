package install

import (
	"fmt"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// diff returns a unified diff of the changes that can give away no secret.
//
// Leaving out context lines is not enough: a line changes when it gains a comma,
// and a whole file may be one line. So the diff shows only the words that Huddle
// would write into empty files, which the template has, and punctuation. A script is only named.
func diff(changes []Change, template *Draft) (string, error) {
	known := template.safeWords()
	var b strings.Builder
	for _, c := range changes {
		if c.isScript {
			fmt.Fprintf(&b, "--- %s\n+++ %s\n(a script of Huddle's own)\n", c.before.label(), c.after.label())
			continue
		}
		edits := udiff.Lines(c.before.text, c.after.text)
		diff, err := udiff.ToUnifiedDiff(c.before.label(), c.after.label(), c.before.text, edits, 0)
		if err != nil {
			return "", err
		}
		for _, hunk := range diff.Hunks {
			for i, line := range hunk.Lines {
				hunk.Lines[i].Content = known.redact(line.Content)
			}
		}
		b.WriteString(diff.String())
	}
	return b.String(), nil
}

func (s snapshot) label() string {
	if !s.exists {
		return os.DevNull
	}
	return s.path
}

// safeWords is a set of words that are safe to show.
type safeWords map[string]bool

// punctuation is what separates words in JSON and TOML.
const punctuation = " \t\r\n\"'{}[],:="

// safeWords returns the words in the settings of a draft that began with empty files.
func (d *Draft) safeWords() safeWords {
	known := safeWords{}
	isPunctuation := func(r rune) bool { return strings.ContainsRune(punctuation, r) }
	for _, f := range d.files {
		if f.script != nil {
			continue
		}
		for word := range strings.FieldsFuncSeq(f.text(), isPunctuation) {
			known[word] = true
		}
	}
	return known
}

// redact replaces each run of unknown words in a line with one ellipsis.
func (v safeWords) redact(line string) string {
	var b strings.Builder
	for hiding := false; line != ""; {
		rest := strings.TrimLeft(line, punctuation)
		gap := line[:len(line)-len(rest)]
		word := rest
		if i := strings.IndexAny(rest, punctuation); i >= 0 {
			word = rest[:i]
		}
		line = rest[len(word):]
		if word == "" || v[word] {
			b.WriteString(gap + word)
			hiding = false
		} else if !hiding {
			b.WriteString(gap + "…")
			hiding = true
		}
	}
	return b.String()
}
