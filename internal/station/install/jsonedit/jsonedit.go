// Package jsonedit changes a JSON file that belongs to somebody else.
//
// Every byte that an edit does not concern survives: comments, trailing commas,
// key order, indentation and line ends. New values are laid out like their
// neighbours, and removing them gives back the original text exactly.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A Kind is a type of container, named by its brackets.
type Kind string

// The kinds of container.
const (
	Object Kind = "{}"
	Array  Kind = "[]"
)

// EmptyContainers records the containers that were empty until an edit filled them: the
// white space that each held, by path. It is all that [Node.Remove] cannot learn
// from the text, so keep it for as long as the edits may have to be undone.
type EmptyContainers map[string]string

// blankFile is the path in [EmptyContainers] of a file that held no value at all.
const blankFile = ""

// A Doc is a parsed file whose top level is an object.
type Doc struct {
	root    *Node
	empties EmptyContainers
	source  []byte

	newline string
	unit    string // one level of indentation
	space   string // what follows a colon, or a comma within a line
}

// A Node is one value in a [Doc]. Methods that only read treat a nil Node as a
// value that is absent.
type Node struct {
	doc    *Doc
	parent *Node
	offset int  // in the source
	made   bool // by this Doc's edits

	key    string // "" unless the parent is an object
	before string // white space and comments ahead of the key or value
	name   string // the key as it is written
	colon  string // with the white space and comments around it
	after  string // white space and comments between the value and its comma

	literal string // the source of a value that is not a container
	kind    Kind
	items   []*Node
	comma   bool   // the last item has one
	closing string // white space and comments ahead of the closing bracket
}

// Parse reads JSON that may have comments and trailing commas. A file with no
// value counts as an empty object. Edits update empties, which must not be nil.
func Parse(data []byte, empties EmptyContainers) (*Doc, error) {
	d := &Doc{empties: empties, source: data, newline: "\n", unit: "  ", space: " "}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	// hujson demands a line end after a last comment, and editors do not.
	padded := append(slices.Clip(data), '\n')
	if hujson.Extra(padded).IsValid() {
		comments, space := splitGap(string(data))
		empties[blankFile] = space
		d.root = &Node{doc: d, kind: Object, made: true, after: d.newline}
		if comments != "" {
			d.root.before = comments + d.newline
		}
		delete(empties, d.root.path())
		return d, nil
	}
	value, err := hujson.Parse(padded)
	if err != nil {
		message := strings.TrimPrefix(err.Error(), "hujson: ")
		if where, _, ok := strings.Cut(message, "invalid literal:"); ok {
			message = where + "invalid value" // The value itself may be a secret.
		}
		return nil, errors.New(message)
	}
	d.root = d.convert(value, nil)
	d.root.after = strings.TrimSuffix(d.root.after, "\n")
	if d.root.kind != Object {
		return nil, d.root.kindError("the top level", Object)
	}
	if len(d.root.items) > 0 {
		first := d.root.items[0]
		if indent, ok := first.ownLine(); ok {
			d.unit = indent
		} else if first.colon == ":" {
			d.space = ""
		}
	}
	return d, nil
}

// convert turns hujson's tree, whose values move when a container grows, into
// one whose nodes stay put and treat objects and arrays alike.
func (d *Doc) convert(v hujson.Value, parent *Node) *Node {
	n := &Node{
		doc:    d,
		parent: parent,
		offset: v.StartOffset,
		before: string(v.BeforeExtra),
		after:  string(v.AfterExtra),
	}
	switch v := v.Value.(type) {
	case hujson.Literal:
		n.literal = string(v)
	case *hujson.Array:
		n.kind = Array
		n.closing = string(v.AfterExtra)
		for _, element := range v.Elements {
			n.items = append(n.items, d.convert(element, n))
			n.comma = element.AfterExtra != nil
		}
	case *hujson.Object:
		n.kind = Object
		n.closing = string(v.AfterExtra)
		for _, member := range v.Members {
			item := d.convert(member.Value, n)
			name := member.Name.Value.(hujson.Literal)
			item.key = name.String()
			item.name = string(name)
			item.colon = string(member.Name.AfterExtra) + ":" + item.before
			item.before = string(member.Name.BeforeExtra)
			n.items = append(n.items, item)
			n.comma = member.Value.AfterExtra != nil
		}
	}
	return n
}

// Root returns the top-level object.
func (d *Doc) Root() *Node { return d.root }

// Extensions reports what the file uses beyond standard JSON.
func (d *Doc) Extensions() (comments, trailingCommas bool) {
	var visit func(*Node)
	visit = func(n *Node) {
		comments = comments || strings.Contains(n.before+n.colon+n.after+n.closing, "/")
		trailingCommas = trailingCommas || n.comma && len(n.items) > 0
		for _, item := range n.items {
			visit(item)
		}
	}
	visit(d.root)
	return comments, trailingCommas
}

// Bytes returns the text of the file.
func (d *Doc) Bytes() []byte {
	if space, ok := d.empties[blankFile]; ok && d.root.removable() {
		comments, _ := splitGap(d.root.before)
		later, _ := splitGap(d.root.after)
		return []byte(comments + later + space)
	}
	var b bytes.Buffer
	b.WriteString(d.root.before)
	d.root.write(&b)
	b.WriteString(d.root.after)
	return b.Bytes()
}

func (n *Node) write(b *bytes.Buffer) {
	if n.kind == "" {
		b.WriteString(n.literal)
		return
	}
	b.WriteByte(n.kind[0])
	for i, item := range n.items {
		b.WriteString(item.before + item.name + item.colon)
		item.write(b)
		b.WriteString(item.after)
		if i < len(n.items)-1 || n.comma {
			b.WriteByte(',')
		}
	}
	b.WriteString(n.closing)
	b.WriteByte(n.kind[1])
}

// Get follows keys down through objects, and returns nil if one is missing. Of
// members with one key the last counts, as it does in JavaScript.
func (n *Node) Get(keys ...string) *Node {
	if n == nil || len(keys) == 0 {
		return n
	}
	for _, item := range slices.Backward(n.Items(Object)) {
		if item.key == keys[0] {
			return item.Get(keys[1:]...)
		}
	}
	return nil
}

// Items returns what n holds, or nil if it is not a container of that kind.
// Later edits do not disturb the slice.
func (n *Node) Items(kind Kind) []*Node {
	if n == nil || n.kind != kind {
		return nil
	}
	return slices.Clone(n.items)
}

// Key returns the name of a member of an object.
func (n *Node) Key() string { return n.key }

// Last reports whether nothing follows n in its container.
func (n *Node) Last() bool { return n.parent.items[len(n.parent.items)-1] == n }

// As decodes n as encoding/json does. It returns the zero value if n is absent
// or is not a T.
func As[T any](n *Node) T {
	var value, zero T
	if n == nil || json.Unmarshal(n.minimal(), &value) != nil {
		return zero
	}
	return value
}

// minimal returns n as standard JSON with no white space.
func (n *Node) minimal() []byte {
	var b bytes.Buffer
	n.write(&b)
	data, _ := hujson.Minimize(b.Bytes()) // A Node is always well formed.
	return data
}

func (n *Node) path() string {
	if n.parent == nil {
		return "/"
	}
	return n.parent.path() + n.key + "/"
}

func (n *Node) kindError(name string, want Kind) error {
	line := 1 + bytes.Count(n.doc.source[:n.offset], []byte("\n"))
	noun := "an object"
	if want == Array {
		noun = "an array"
	}
	return fmt.Errorf("line %d: %s must be %s", line, name, noun)
}
