// Package tomledit changes a TOML file that belongs to somebody else.
//
// It splices text, so comments and layout survive, and it parses the result of
// every edit, so a [Doc] is always valid TOML. New tables go at the end, in a
// block marked by two comments. Keys are found by meaning rather than by the
// marks, because the program that owns the file may write inside the block or
// drop the comments. Undoing the edits gives back the original text exactly.
package tomledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Marks are the comments, each a whole line, that open and close the block.
type Marks struct{ Begin, End string }

// A Doc is a parsed file. The keys given to its methods must be bare keys.
type Doc struct {
	text    string
	newline string
	marks   Marks
	entries []*entry       // in the order of the text
	comment map[string]int // the offset of a comment, by its text
}

// An entry is a table's header, or a key and its value.
type entry struct {
	path       []string // from the top of the file
	parent     *entry   // the table that holds a key; nil for the top level
	header     bool
	start, end int // of a header, only its key
	keyEnd     int
	brace      int // the offset after the "{" of an inline table; otherwise 0
}

func (e *entry) inline() bool { return e != nil && e.brace > 0 }

// Parse reads a file. Its errors, like those of [Doc.Decode], give the line.
func Parse(data []byte, marks Marks) (*Doc, error) {
	d := &Doc{newline: "\n", marks: marks}
	if strings.Contains(string(data), "\r\n") {
		d.newline = "\r\n"
	}
	return d, d.load(string(data))
}

// Bytes returns the text of the file.
func (d *Doc) Bytes() []byte { return []byte(d.text) }

// Decode stores the file's contents in the value that v points to.
func (d *Doc) Decode(v any) error { return decode(d.text, v) }

func decode(text string, v any) error {
	err := toml.Unmarshal([]byte(text), v)
	if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := e.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(e.Error(), "toml: "))
	}
	return err
}

// load makes text the file's text, unless it is not valid.
func (d *Doc) load(text string) error {
	if err := decode(text, new(map[string]any)); err != nil {
		return err
	}
	d.text = text
	d.entries = nil
	d.comment = map[string]int{}
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	var table *entry
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Comment:
			d.comment[strings.TrimSpace(string(node.Data))] = int(node.Raw.Offset)
		case unstable.KeyValue:
			d.index(node, table)
		default:
			table = d.index(node, nil)
		}
	}
	return parser.Error()
}

func (d *Doc) index(node *unstable.Node, parent *entry) *entry {
	e := &entry{parent: parent, header: node.Kind != unstable.KeyValue, start: -1}
	if parent != nil {
		e.path = slices.Clone(parent.path)
	}
	for keys := node.Key(); keys.Next(); {
		key := keys.Node()
		if e.start < 0 {
			e.start = int(key.Raw.Offset)
		}
		e.path = append(e.path, string(key.Data))
		e.keyEnd = int(key.Raw.Offset + key.Raw.Length)
	}
	d.entries = append(d.entries, e)
	e.end = e.keyEnd
	if e.header {
		return e
	}
	e.end = int(node.Raw.Offset + node.Raw.Length)
	if value := node.Value(); value.Kind == unstable.InlineTable {
		e.brace = int(value.Raw.Offset) + 1
		for children := value.Children(); children.Next(); {
			if child := children.Node(); child.Kind == unstable.KeyValue {
				d.index(child, e)
			}
		}
	}
	return e
}

// Has reports whether the file has a value or a table at path.
func (d *Doc) Has(path []string) bool { return d.first(path) != nil }

// first returns the first entry at or below path.
func (d *Doc) first(path []string) *entry {
	for _, e := range d.entries {
		if hasPrefix(e.path, path) {
			return e
		}
	}
	return nil
}

// enclosingTable returns the innermost table above path, or nil for the top level.
func (d *Doc) enclosingTable(path []string) (table *entry) {
	for _, e := range d.entries {
		isTable := e.header || e.inline()
		deeper := table == nil || len(e.path) > len(table.path)
		if isTable && deeper && hasPrefix(path, e.path) {
			table = e
		}
	}
	return table
}

// keysOf returns the keys written directly in a table.
func (d *Doc) keysOf(table *entry) []*entry {
	return slices.DeleteFunc(slices.Clone(d.entries), func(e *entry) bool { return e.header || e.parent != table })
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}
