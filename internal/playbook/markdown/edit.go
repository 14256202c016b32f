package markdown

import (
	"cmp"
	"slices"
	"strings"
)

// emptyCell is written in a cell that has no value.
const emptyCell = "—"

// fieldMarks are the characters that would end or wrap a field's value.
const fieldMarks = "\"'`*#“"

// replace puts text in place of a range of the source, and parses the file again.
func (d *Doc) replace(start, end int, text string) {
	*d = *Parse(d.src[:start] + text + d.src[end:])
}

// SetField gives a field another value, inside whatever quotes it has.
func (d *Doc) SetField(f Field, value string) {
	l := d.lines[f.Line-1]
	text := encodeField(value)
	if f.start == f.end && !strings.ContainsAny(l.text[f.start-1:f.start], `"'`) {
		text = " " + text
	}
	d.replace(l.start+f.start, l.start+f.end, text)
}

func encodeField(value string) string {
	if strings.HasPrefix(strings.TrimSpace(value), "_") {
		return encode(value, fieldMarks+"_")
	}
	return encode(value, fieldMarks)
}

// AddField puts a new field on the line after another, in the same kind of list.
func (d *Doc) AddField(after Field, key, value string) {
	prefix := d.lines[after.Line-1].text[:after.keyStart]
	if after.Heading > 0 {
		prefix = "- "
	}
	d.insert(after.Line, prefix+key+": "+encodeField(value))
}

// DeleteLine removes a line.
func (d *Doc) DeleteLine(number int) {
	l := d.lines[number-1]
	if number > 1 && l.next == l.start+len(l.text) { // the file keeps its lack of a last line end
		before := d.lines[number-2]
		l.start = before.start + len(before.text)
	}
	d.replace(l.start, l.next, "")
}

// SetCell gives a cell of the row on a line another value. A column that the
// table lacks is added at the right, in the header and this row alone.
func (d *Doc) SetCell(number int, column, value string) {
	i := slices.IndexFunc(d.Tables, func(t Table) bool { return t.Line < number && number <= t.last })
	t := d.Tables[i]
	at := t.Column(Key(column))
	if at < 0 {
		at = len(t.Columns)
		d.setCell(t.Line, at, encode(column, ""))
		if t.HasSeparator {
			d.setCell(d.nextText(t.Line-1)+1, at, "---")
		}
	}
	d.setCell(number, at, cmp.Or(encode(value, ""), emptyCell))
}

// SetCells is [Doc.SetCell] for several cells of one row.
func (d *Doc) SetCells(number int, cells ...Cell) {
	for _, c := range cells {
		d.SetCell(number, c.Column, c.Value)
	}
}

// setCell writes encoded text in a column of a line, adding cells if the row is too short.
func (d *Doc) setCell(number, column int, text string) {
	l := d.lines[number-1]
	list, start, closed := cells(l.text)
	for _, cell := range list[:min(column, len(list))] {
		start += len(cell) + 1
	}
	if column >= len(list) {
		text = strings.Repeat(" |", column-len(list)) + " " + text + " |"
		if !closed {
			start--
			text = " |" + text
		}
		d.replace(l.start+start, l.start+start, text)
		return
	}
	cell := list[column]
	old := strings.TrimSpace(cell)
	start += l.start + strings.Index(cell, old)
	switch {
	case old == "" && len(cell) < 2:
		d.replace(start, start+len(cell), " "+text+" ")
	case old == "":
		d.replace(start, start, " "+text)
	case column == 0 && !startsWithPipe(l.text):
		d.replace(start, start+len(old), "| "+text)
	default:
		d.replace(start, start+len(old), text)
	}
}

// A Cell is a value for the column of that name.
type Cell struct{ Column, Value string }

// AddRow appends a row to a table. A value whose column the table lacks gets a
// new column, unless it is empty.
func (d *Doc) AddRow(t Table, row ...Cell) {
	values := slices.Repeat([]string{emptyCell}, len(t.Columns))
	var extra []Cell
	for _, c := range row {
		if at := t.Column(Key(c.Column)); at >= 0 {
			values[at] = cmp.Or(encode(c.Value, ""), emptyCell)
		} else if c.Value != "" {
			extra = append(extra, c)
		}
	}
	header := d.lines[t.Line-1]
	raw := d.src[header.start:header.next]
	indent := raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))]
	number := d.insert(t.last, indent+"| "+strings.Join(values, " | ")+" |")
	for _, c := range extra {
		d.SetCell(number, c.Column, c.Value)
	}
}

// AddTable appends a section with an empty table to the file, and returns the
// table. The file must have no flaws.
func (d *Doc) AddTable(title string, columns ...string) Table {
	header := "| " + strings.Join(columns, " | ") + " |"
	separator := "|" + strings.Repeat("---|", len(columns))
	d.Append("## "+title, "", header, separator)
	return d.Tables[len(d.Tables)-1]
}

// Append adds lines, as they are, to the end of the file, after a blank line.
func (d *Doc) Append(lines ...string) {
	if n := len(d.lines); n > 0 && strings.TrimSpace(d.lines[n-1].text) != "" {
		lines = append([]string{""}, lines...)
	}
	d.insert(len(d.lines), lines...)
}

// insert adds lines after the numbered one, or after the comment that opens on
// it, with that line's kind of line end. It returns the number of the first.
func (d *Doc) insert(after int, lines ...string) int {
	if after == 0 {
		d.replace(len(d.src), len(d.src), strings.Join(lines, "\n")+"\n")
		return 1
	}
	for open := false; after < len(d.lines) && !d.lines[after-1].fenced; after++ {
		l := d.lines[after-1]
		_, open = uncomment(d.src[l.start:l.next], open)
		if !open {
			break
		}
	}
	l := d.lines[after-1]
	if eol := d.lineEnd(l); eol != "" {
		d.replace(l.next, l.next, strings.Join(lines, eol)+eol)
	} else {
		eol = cmp.Or(d.lineEnd(d.lines[0]), "\n")
		d.replace(l.next, l.next, eol+strings.Join(lines, eol))
	}
	return after + 1
}

func (d *Doc) lineEnd(l line) string { return d.src[l.start+len(l.text) : l.next] }
