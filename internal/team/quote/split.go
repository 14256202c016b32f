package quote

import (
	"sort"
	"strings"

	"huddle/internal/shorten"
)

// Whole is [Text] with no limit.
func Whole(s string) string { return Text(s, len(s)) }

// Split cuts a text into pieces, each of which [Whole] quotes in at most limit bytes. The limit must have
// room for a few escaped characters. Where it can, it cuts after white space, so that a word or a path
// stays in one piece.
func Split(s string, limit int) (pieces []string) {
	const longestWord = 256
	for len(Whole(s)) > limit {
		tooLong := sort.Search(len(s), func(n int) bool { return len(Whole(shorten.Bytes(s, n))) > limit })
		piece := shorten.Bytes(s, tooLong-1)
		if i := strings.LastIndexAny(piece, " \t\n"); i >= 0 && len(piece)-i <= longestWord {
			piece = piece[:i+1]
		}
		pieces = append(pieces, piece)
		s = s[len(piece):]
	}
	return append(pieces, s)
}
