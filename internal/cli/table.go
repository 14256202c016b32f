package cli

import (
	"cmp"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"huddle/internal/shorten"
)

// A table is rows of cells under a row of headings. Cells may hold anyone's text.
type table [][]string

// text lays the table out, leaving out columns that are empty. If width is not 0,
// the widest columns are cut to fit it.
func (t table) text(width int) string {
	const (
		gap       = 2  // between columns
		narrowest = 12 // that a column is cut to
	)
	widths := make([]int, len(t[0]))
	for _, row := range t[1:] {
		for i, cell := range row {
			row[i] = escape(cell)
			if cell != "" {
				widths[i] = max(widths[i], len(t[0][i]), utf8.RuneCountInString(row[i]))
			}
		}
	}
	excess := -width - gap
	for _, w := range widths {
		excess += w + min(w, 1)*gap
	}
	for ; width > 0 && excess > 0 && slices.Max(widths) > narrowest; excess-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, gap, ' ', 0)
	for _, row := range t {
		var cells []string
		for i, cell := range row {
			if widths[i] > 0 {
				cells = append(cells, shorten.Chars(cmp.Or(cell, "-"), widths[i]))
			}
		}
		_, _ = w.Write([]byte(strings.Join(cells, "\t") + "\n")) // a Builder cannot fail
	}
	w.Flush()
	return strings.TrimSuffix(b.String(), "\n")
}
