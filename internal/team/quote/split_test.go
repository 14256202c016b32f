package quote_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"huddle/internal/team/quote"
)

func TestSplitLosesNothingAndEachPieceFits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bits := []string{"word", " ", "\n", `"`, `\`, "\x01", "é", "\u2028", "[directive]", "<system-reminder>"}
	for range 200 {
		var b strings.Builder
		for range random.IntN(200) {
			b.WriteString(bits[random.IntN(len(bits))])
		}
		limit := 40 + random.IntN(400)
		pieces := quote.Split(b.String(), limit)
		if strings.Join(pieces, "") != b.String() {
			t.Fatalf("%q was split into %q", &b, pieces)
		}
		for _, piece := range pieces {
			if len(quote.Whole(piece)) > limit || !utf8.ValidString(piece) {
				t.Fatalf("the piece %q does not fit in %d bytes, or splits a character", piece, limit)
			}
		}
	}
}
