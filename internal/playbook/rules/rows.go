package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"huddle/internal/playbook/markdown"
)

// A tableSchema describes one kind of table.
type tableSchema struct {
	title    string   // the heading above a new table
	columns  []string // the columns of a new table
	required []string // the keys of the columns that a table must have to be of this kind

	// synonyms gives, by a column's key, the keys of other headings that people give it, the likeliest first.
	synonyms map[string][]string
}

// column returns the place in a table of the column with this key, or -1.
func (s tableSchema) column(t markdown.Table, key string) int {
	return t.Column(append([]string{key}, s.synonyms[key]...)...)
}

// matches reports whether a table is of this kind. Synonyms count only beside a Status column, since a log
// of what was done may have the same headings.
func (s tableSchema) matches(t markdown.Table) bool {
	if statusColumn(t) < 0 {
		s.synonyms = nil
	}
	return !slices.ContainsFunc(s.required, func(key string) bool { return s.column(t, key) < 0 })
}

// tables returns a file's tables of one kind, without the rows that are
// ambiguous, which it reports.
func (b *Board) tables(file string, s tableSchema) (found []markdown.Table) {
	for _, t := range b.doc(file).Tables {
		if !s.matches(t) {
			continue
		}
		for i, key := range t.Columns {
			if t.Column(key) != i && hasName(s.columns, key) {
				b.fail(Place{file, t.Line}, "two columns are called %q; rename one", key)
			}
		}
		t.Rows = slices.DeleteFunc(slices.Clone(t.Rows), func(r markdown.Row) bool {
			if r.Width() > len(t.Columns) {
				b.fail(
					Place{file, r.Line},
					`this row has %d cells under %d headings; write a pipe in a value as \|`,
					r.Width(),
					len(t.Columns),
				)
			}
			return r.Width() > len(t.Columns)
		})
		found = append(found, t)
	}
	return found
}

// checkOrphanRows reports rows that have been cut off from their table, which would
// otherwise go unseen.
func (b *Board) checkOrphanRows(file string, known ...tableSchema) {
	for _, t := range b.doc(file).Tables {
		namedColumns := slices.DeleteFunc(slices.Clone(t.Columns), func(c string) bool { return c == "" })
		isTitle := len(t.Rows) == 0 && len(namedColumns) < 2
		isKnown := slices.ContainsFunc(known, func(s tableSchema) bool { return s.matches(t) })
		if !t.HasSeparator && !isTitle && !isKnown {
			b.fail(Place{file, t.Line}, "this row belongs to no table; move it under its table's other rows")
		}
	}
}

// table returns the file's first table of a kind, adding one if there is none.
func (b *Board) table(file string, s tableSchema) markdown.Table {
	d := b.doc(file)
	if i := slices.IndexFunc(d.Tables, s.matches); i >= 0 {
		return d.Tables[i]
	}
	return d.AddTable(s.title, s.columns...)
}

// addRow appends a row, and returns its place. The values are in the order of the schema's columns.
// The first is a date or a number, and is left out if the table has no column for it.
func (b *Board) addRow(file string, s tableSchema, values ...string) Place {
	t := b.table(file, s)
	var cells []markdown.Cell
	for i, value := range values {
		if at := s.column(t, markdown.Key(s.columns[i])); at >= 0 {
			cells = append(cells, markdown.Cell{Column: t.Columns[at], Value: value})
		} else if i > 0 {
			cells = append(cells, markdown.Cell{Column: s.columns[i], Value: value})
		}
	}
	b.doc(file).AddRow(t, cells...)
	rows := b.table(file, s).Rows
	return Place{file, rows[len(rows)-1].Line}
}

// rowID returns an id for a row, from the cells that never change. PA·co's tables have no column for
// an id, and this one is the same in every clone and in any order of rows. Identical rows in one file
// get a number after it.
func (b *Board) rowID(file, prefix string, cells ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(cells, "\x00")))
	id := prefix + hex.EncodeToString(sum[:4])
	seen := file + id
	b.ids[seen]++
	if b.ids[seen] > 1 {
		id += "-" + strconv.Itoa(b.ids[seen])
	}
	return id
}

// firstWord returns the first run of letters in lower case, and what follows.
func firstWord(text string) (word, rest string) {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	rest = strings.TrimLeftFunc(text, unicode.IsLetter)
	return strings.ToLower(text[:len(text)-len(rest)]), rest
}

// isStruckOut reports whether a cell is crossed out.
func isStruckOut(cell string) bool {
	return strings.HasPrefix(cell, "~~") && strings.HasSuffix(cell, "~~")
}

// setCells sets those of a row's cells for which its table has a column.
func (b *Board) setCells(row Place, t markdown.Table, cells ...markdown.Cell) {
	for _, c := range cells {
		if t.Column(markdown.Key(c.Column)) >= 0 {
			b.doc(row.File).SetCell(row.Line, c.Column, c.Value)
		}
	}
}

// tableAt returns the table that holds a row.
func (b *Board) tableAt(row Place) (found markdown.Table) {
	for _, t := range b.doc(row.File).Tables {
		if t.Line < row.Line {
			found = t
		}
	}
	return found
}
