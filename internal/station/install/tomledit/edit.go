package tomledit

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Value is the text of a TOML value.
type Value string

// String returns s as a value.
func String(s string) Value {
	var b strings.Builder
	encoder := json.NewEncoder(&b) // Every escape that it writes is also TOML's.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // A string always encodes.
	return Value(strings.TrimSpace(b.String()))
}

// Strings returns list as a value.
func Strings(list []string) Value {
	items := make([]string, len(list))
	for i, s := range list {
		items[i] = string(String(s))
	}
	return Value("[" + strings.Join(items, ", ") + "]")
}

// AddTable adds an empty table: in the block, or within the inline table that
// must hold it, since TOML lets no header extend one.
func (d *Doc) AddTable(path []string) error {
	if d.enclosingTable(path).inline() {
		return d.Set(path, "{}")
	}
	if err := d.Unmark(); err != nil {
		return err
	}
	return d.appendBlock([]string{"[" + strings.Join(path, ".") + "]"})
}

// Set replaces the value at path, or adds it as the last key of the innermost
// table above it.
func (d *Doc) Set(path []string, value Value) error {
	assignment := " = " + string(value)
	if e := d.first(path); e != nil && !e.header && len(e.path) == len(path) {
		return d.splice(e.keyEnd, e.end, assignment)
	}
	table := d.enclosingTable(path)
	last := table
	if keys := d.keysOf(table); len(keys) > 0 {
		last = keys[len(keys)-1]
	}
	if table != nil {
		path = path[len(table.path):]
	}
	assignment = strings.Join(path, ".") + assignment
	switch {
	case last == nil:
		return d.splice(0, 0, assignment+d.newline)
	case !table.inline():
		end := d.lineEnd(last.end)
		return d.splice(end, end, d.newline+d.indent(last.start)+assignment)
	case last == table:
		return d.splice(table.brace, table.brace, assignment)
	default:
		return d.splice(last.end, last.end, ", "+assignment)
	}
}

// Delete removes everything at or below path, wherever it is written.
func (d *Doc) Delete(path []string) error {
	for {
		// Backwards, so that no key outlives its header and joins another table.
		var last *entry
		for _, e := range d.entries {
			if hasPrefix(e.path, path) {
				last = e
			}
		}
		if last == nil {
			return nil
		}
		start, end := d.extent(last)
		if err := d.splice(start, end, ""); err != nil {
			return err
		}
	}
}

// extent returns the text that goes with an entry: its lines, or in an inline
// table itself and one comma.
func (d *Doc) extent(e *entry) (start, end int) {
	if e.header {
		return d.paragraph(e.start)
	}
	if !e.parent.inline() {
		return d.lines(e.start, e.end)
	}
	keys := d.keysOf(e.parent)
	if i := slices.Index(keys, e); i > 0 && strings.TrimSpace(d.text[keys[i-1].end:e.start]) == "," {
		return keys[i-1].end, e.end
	}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(d.text[e.end:], " \t"), ","); ok {
		return e.start, len(d.text) - len(rest)
	}
	return e.start, e.end
}

// SetBlock makes lines the whole of the block, for a file that no other program
// writes. No lines means no block.
func (d *Doc) SetBlock(lines []string) error {
	begin, opened := d.comment[d.marks.Begin]
	end, closed := d.comment[d.marks.End]
	if opened && closed && begin < end {
		body := strings.Join(slices.Concat([]string{""}, lines, []string{""}), d.newline)
		if err := d.splice(d.lineEnd(begin), end, body); err != nil || len(lines) > 0 {
			return err
		}
	}
	if err := d.Unmark(); err != nil || len(lines) == 0 {
		return err
	}
	return d.appendBlock(lines)
}

// Unmark removes the marks, and the blank line before the block, but not what
// lies between them.
func (d *Doc) Unmark() error {
	for _, mark := range []string{d.marks.End, d.marks.Begin} {
		at, ok := d.comment[mark]
		if !ok {
			continue
		}
		start, end := d.lines(at, at)
		if mark == d.marks.Begin {
			start, end = d.paragraph(at)
		}
		if err := d.splice(start, end, ""); err != nil {
			return err
		}
	}
	return nil
}

// appendBlock writes ahead of the file's last line end, so that the file ends
// with one afterwards only if it did before.
func (d *Doc) appendBlock(lines []string) error {
	block := strings.Join(slices.Concat([]string{d.marks.Begin}, lines, []string{d.marks.End}), d.newline)
	if d.text == "" {
		return d.load(block + d.newline)
	}
	end := len(trimLineEnd(d.text))
	return d.splice(end, end, d.newline+d.newline+block)
}

func (d *Doc) splice(start, end int, text string) error {
	return d.load(d.text[:start] + text + d.text[end:])
}

// lines widens a span to whole lines and one line end: the one before, or at
// the top of the file the one after.
func (d *Doc) lines(start, end int) (int, int) {
	start = d.lineStart(start)
	if start > 0 {
		return len(trimLineEnd(d.text[:start])), d.lineEnd(end)
	}
	_, rest, _ := strings.Cut(d.text[end:], "\n")
	return 0, len(d.text) - len(rest)
}

// paragraph is [Doc.lines] for one line, with the blank line before it if any.
func (d *Doc) paragraph(at int) (start, end int) {
	start, end = d.lines(at, at)
	return len(trimLineEnd(d.text[:start])), end
}

func (d *Doc) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

func (d *Doc) lineEnd(at int) int {
	if n := strings.IndexAny(d.text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(d.text)
}

func (d *Doc) indent(at int) string {
	line := d.text[d.lineStart(at):at]
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

func trimLineEnd(s string) string { return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r") }
