// Package markdown reads the fields and tables of a markdown file as people type
// them, and edits them without moving any other byte. What stands in a code
// fence or an HTML comment is not read, except for the fields of a YAML fence,
// which are marked as such.
package markdown

import "strings"

const bom = "\ufeff"

// A Doc is one file. Lines are numbered from 1. Each edit reads the file anew,
// so fields, tables and later line numbers taken before an edit are then stale.
type Doc struct {
	Fields []Field
	Tables []Table
	Prose  []Line // the lines that are neither blank, hidden nor in a table
	Flaws  []Flaw // what may have kept part of the file from being read

	src   string
	lines []line
}

// A Line is the visible text of a line, trimmed.
type Line struct {
	Number int
	Text   string
}

// A Flaw is a mistake, such as an unclosed code fence, that makes a file ambiguous.
type Flaw struct {
	Line int
	Text string
}

type line struct {
	start, next int    // offsets of this line and the following one
	text        string // without its line end, and with a space for each byte of a comment
	fenced      bool
	yaml        bool // in a YAML fence
}

// Parse reads a file. It takes time in proportion to the file's size.
func Parse(src string) *Doc {
	d := &Doc{src: src}
	if strings.Contains(src, "\x00") {
		d.Flaws = []Flaw{{1, "this is not UTF-8 text; save it as UTF-8"}}
		return d
	}
	d.splitLines()
	d.hideFencesAndComments()
	for i := 0; i < len(d.lines); i++ {
		l := d.lines[i]
		text := strings.TrimSpace(l.text)
		switch {
		case text == "" || l.fenced && !l.yaml:
			continue
		case d.startsTable(i):
			i = d.readTable(i)
			continue
		case !l.fenced:
			d.Prose = append(d.Prose, Line{i + 1, text})
		}
		if f, ok := readField(l, i+1); ok {
			d.Fields = append(d.Fields, f)
		}
	}
	return d
}

// String returns the file's contents.
func (d *Doc) String() string { return d.src }

// splitLines divides the source into lines, with any kind of line end.
func (d *Doc) splitLines() {
	d.lines = make([]line, 0, strings.Count(d.src, "\n")+1)
	for start := len(d.src) - len(strings.TrimPrefix(d.src, bom)); start < len(d.src); {
		end, next := len(d.src), len(d.src)
		if n := strings.IndexAny(d.src[start:], "\r\n"); n >= 0 {
			end = start + n
			next = start + n + 1
			if strings.HasPrefix(d.src[end:], "\r\n") {
				next++
			}
		}
		d.lines = append(d.lines, line{start: start, next: next, text: d.src[start:end]})
		start = next
	}
}

// hideFencesAndComments marks the lines of code fences and blanks out comments.
func (d *Doc) hideFencesAndComments() {
	var (
		fence     string // the run of ` or ~ that opened the fence
		yaml      bool
		commented bool
		opened    int
	)
	for i := range d.lines {
		l := &d.lines[i]
		mark, info := fenceMark(l.text)
		switch {
		case fence != "":
			if strings.HasPrefix(mark, fence) && info == "" {
				fence = ""
				yaml = false
			}
			l.fenced = true
			l.yaml = yaml
		case mark != "" && !commented:
			language, _, _ := strings.Cut(strings.ToLower(info), " ")
			fence = mark
			yaml = language == "yaml" || language == "yml"
			opened = i + 1
			l.fenced = true
		default:
			if !commented {
				opened = i + 1
			}
			l.text, commented = uncomment(l.text, commented)
		}
	}
	if fence != "" {
		d.Flaws = append(d.Flaws, Flaw{opened, "this code fence hides the rest of the file; close it with " + fence})
	}
	if commented {
		d.Flaws = append(d.Flaws, Flaw{opened, "this comment hides the rest of the file; close it with -->"})
	}
}

// fenceMark returns the run of ` or ~ with which a line opens or closes a fence, and the text after
// it.
func fenceMark(text string) (mark, info string) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(text, text[:1])
	if text[0] == '`' && strings.Contains(info, "`") {
		return "", "" // a code span
	}
	return text[:len(text)-len(info)], strings.TrimSpace(info)
}

// uncomment blanks out the comments in a line, given whether one is open at its
// start, and reports whether one is open at its end.
func uncomment(text string, open bool) (string, bool) {
	if !open && !strings.Contains(text, "<!--") {
		return text, false
	}
	out := []byte(text)
	for i := 0; i < len(text); i++ {
		switch {
		case open && strings.HasPrefix(text[i:], "-->"):
			copy(out[i:], "   ")
			i += 2
			open = false
		case open || strings.HasPrefix(text[i:], "<!--"):
			out[i] = ' '
			open = true
		case text[i] == '`': // skip a code span, where "<!--" is plain text; a span ends within its cell
			if n := strings.IndexAny(text[i+1:], "`|"); n >= 0 && text[i+1+n] == '`' {
				i += n + 1
			}
		}
	}
	return string(out), open
}
