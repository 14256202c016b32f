package demo

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestWrappingKeepsEveryWordAndFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		words := make([]string, 1+random.IntN(30))
		for i := range words {
			words[i] = strings.Repeat("é", 1+random.IntN(15))
		}
		text := strings.Join(words, " ")
		room := random.IntN(40)
		lines := wrap(text, room)
		if strings.Join(lines, " ") != text || room == 0 && len(lines) != 1 {
			t.Fatalf("wrap(%q, %d) = %q", text, room, lines)
		}
		for _, line := range lines {
			if room > 0 && utf8.RuneCountInString(line) > room && strings.Contains(line, " ") {
				t.Fatalf("%q is wider than %d", line, room)
			}
		}
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	const want = `  bob    edits the file that alice has
         changed
         │ [overlap] alice is editing
         │ src/checkout.py.
`
	for _, colour := range []bool{false, true} {
		var out strings.Builder
		n := narrator{Screen: Screen{Out: &out, Width: 40, Colour: colour}}
		n.row("bob", gutter, "edits the file that alice has changed")
		n.quote("overlap", "[overlap] alice is editing src/checkout.py.")
		bare := regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(out.String(), "")
		if diff := cmp.Diff(want, bare); diff != "" || (bare != out.String()) != colour {
			t.Errorf("with colour %v, got %q (-want +got):\n%s", colour, &out, diff)
		}
	}
}
