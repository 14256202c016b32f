package markdown

import (
	"slices"
	"strings"
)

// A Table is a header and the rows under it. Blank lines and comments between
// rows do not end it.
type Table struct {
	Line         int      // of the header
	Columns      []string // as [Key] gives them
	Rows         []Row    // those that hold something
	HasSeparator bool     // a row of dashes follows the header, as markdown requires

	last int // the line after which a new row goes
}

// A Row is one line of a table.
type Row struct {
	Line  int
	cells []string
}

// Column returns the place of the first of the keys that names a column, or -1.
func (t Table) Column(keys ...string) int {
	for _, key := range keys {
		if i := slices.Index(t.Columns, key); i >= 0 {
			return i
		}
	}
	return -1
}

// Text returns the text in a column, or "" if the row has no such cell.
func (r Row) Text(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return decode(strings.TrimSpace(r.cells[column]))
}

// Word returns the text in a column as [Word] gives it.
func (r Row) Word(column int) string { return Word(r.Text(column)) }

// Width returns the number of cells, up to the last one that holds something.
func (r Row) Width() int {
	n := len(r.cells)
	for n > 0 && strings.TrimSpace(r.cells[n-1]) == "" {
		n--
	}
	return n
}

// cells splits a line at its pipes. It also returns the offset of the first cell
// and whether a pipe closes the last.
func cells(text string) (list []string, start int, closed bool) {
	if startsWithPipe(text) {
		start = strings.IndexByte(text, '|') + 1
	}
	list = make([]string, 0, strings.Count(text, "|")+1)
	from := start
	for i := start; i < len(text); i++ {
		if text[i] == '|' && text[i-1] != '\\' {
			list = append(list, text[from:i])
			from = i + 1
		}
	}
	closed = strings.TrimSpace(text[from:]) == ""
	if !closed {
		list = append(list, text[from:])
	}
	return list, start, closed
}

// startsWithPipe reports whether a line begins with a pipe, after any indent.
func startsWithPipe(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "|") }

// isSeparator reports whether the line at index i is a row of dashes.
func (d *Doc) isSeparator(i int) bool {
	if i >= len(d.lines) || d.lines[i].fenced {
		return false
	}
	text := d.lines[i].text
	return strings.Trim(text, "|-: \t") == "" && strings.Contains(text, "|") && strings.Contains(text, "-")
}

// nextText returns the index of the first line after i that is not blank.
func (d *Doc) nextText(i int) int {
	i++
	for i < len(d.lines) && strings.TrimSpace(d.lines[i].text) == "" {
		i++
	}
	return i
}

func (d *Doc) startsTable(i int) bool {
	l := d.lines[i]
	return !l.fenced && (startsWithPipe(l.text) || strings.Contains(l.text, "|") && d.isSeparator(d.nextText(i)))
}

// readTable reads the table whose header is at index i, and returns the index of
// its last line.
func (d *Doc) readTable(i int) int {
	t := Table{Line: i + 1, HasSeparator: d.isSeparator(d.nextText(i))}
	header, _, _ := cells(d.lines[i].text)
	for _, name := range header {
		t.Columns = append(t.Columns, Key(name))
	}
	if t.HasSeparator {
		i = d.nextText(i)
	}
	outerPipes := startsWithPipe(d.lines[t.Line-1].text)
	for next := d.nextText(i); next < len(d.lines); i, next = next, d.nextText(next) {
		l := d.lines[next]
		gap := next > i+1
		row := Row{Line: next + 1}
		row.cells, _, _ = cells(l.text)
		// A line without a first pipe is a row only where it can hardly be prose.
		fitsHeader := len(row.cells) == len(header)
		continuesTable := !outerPipes && !gap
		isRow := startsWithPipe(l.text) || len(row.cells) > 1 && (fitsHeader || continuesTable)
		empty := !slices.ContainsFunc(row.cells, func(c string) bool { return strings.Trim(c, " \t-–—:") != "" })
		isHeader := !empty && (gap && d.isSeparator(next+1) || !t.HasSeparator && d.isSeparator(d.nextText(next)))
		if l.fenced || !isRow || isHeader {
			break
		}
		if !empty {
			t.Rows = append(t.Rows, row)
		}
	}
	t.last = i + 1
	d.Tables = append(d.Tables, t)
	return i
}
