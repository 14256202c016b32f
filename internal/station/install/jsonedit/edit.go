package jsonedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// Ensure follows keys down from the object n to a container of the given kind,
// adding whatever is missing. A value in the way is an error that gives its line.
func (n *Node) Ensure(kind Kind, keys ...string) (*Node, error) {
	for i, key := range keys {
		want := Object
		if i == len(keys)-1 {
			want = kind
		}
		item := n.Get(key)
		if item == nil {
			item = n.add(key, json.RawMessage(want))
			delete(n.doc.empties, item.path())
		}
		if item.kind != want {
			return nil, item.kindError(strconv.Quote(key), want)
		}
		n = item
	}
	return n, nil
}

// Append adds value to the end of the array n. Here and in [Node.Set], a value
// that encoding/json cannot marshal is a defect in the caller, and panics.
func (n *Node) Append(value any) { n.add("", value) }

// Set gives the object n a member. One that has the value already is untouched.
func (n *Node) Set(key string, value any) {
	item := n.Get(key)
	if item == nil {
		n.add(key, value)
	} else if !item.equals(value) {
		item.assign(value)
	}
}

// Update sets each member of the object n that the struct fields would have in
// JSON, and leaves the other members alone.
func (n *Node) Update(fields any) {
	for _, field := range n.doc.parse(encode(fields)).items {
		n.Set(field.key, json.RawMessage(field.minimal()))
	}
}

// Remove takes n out of its container, keeping the comments around it. If that
// empties the container it goes too, unless [EmptyContainers] says that it was there
// before the edits.
func (n *Node) Remove() {
	p := n.parent
	i := slices.Index(p.items, n)
	p.items = slices.Delete(p.items, i, i+1)
	if i < len(p.items) {
		p.items[i].before = n.keepComments(p.items[i].before)
		return
	}
	p.closing = n.keepComments(p.closing)
	if len(p.items) > 0 {
		return
	}
	comments, _ := splitGap(p.closing)
	if space, ok := p.doc.empties[p.path()]; ok {
		p.closing = joinGap(comments, space, p.closing)
	} else if comments == "" {
		p.closing = ""
	}
	if p.removable() && p.parent != nil {
		p.Remove()
	}
}

// removable reports whether nothing is left in a container that edits made.
func (n *Node) removable() bool {
	_, original := n.doc.empties[n.path()]
	return !original && len(n.items) == 0 && n.closing == ""
}

// add puts a new item last, after any comments, so that none changes its subject.
func (n *Node) add(key string, value any) *Node {
	d := n.doc
	comments, space := splitGap(n.closing)
	lead := d.space
	n.closing = space
	if len(n.items) > 0 {
		if indent, ok := n.items[len(n.items)-1].ownLine(); ok {
			lead = d.newline + indent
		}
	} else {
		if !n.made {
			d.empties[n.path()] = space
		}
		lead = ""
		n.comma = false
		if indent, ok := n.ownLine(); ok {
			lead = d.newline + indent + d.unit
			n.closing = d.newline + indent
		}
	}
	item := &Node{doc: d, parent: n, made: true, key: key}
	item.before = joinGap(comments, lead, comments+space)
	if n.kind == Object {
		item.name = string(encode(key))
		item.colon = ":" + d.space
	}
	item.assign(value)
	n.items = append(n.items, item)
	return item
}

// assign replaces n's value with one that is spread over lines if n starts a
// line, and otherwise is not.
func (n *Node) assign(value any) {
	data := encode(value)
	if indent, ok := n.ownLine(); ok {
		var b bytes.Buffer
		_ = json.Indent(&b, data, indent, n.doc.unit) // It fails only on malformed JSON.
		data = bytes.ReplaceAll(b.Bytes(), []byte("\n"), []byte(n.doc.newline))
	}
	v := n.doc.parse(data)
	n.literal = v.literal
	n.kind = v.kind
	n.items = v.items
	n.comma = false
	n.closing = v.closing
	for _, item := range n.items {
		item.parent = n
	}
}

// equals compares meanings, since a client that rewrites its config may spell
// the same string with other escapes.
func (n *Node) equals(value any) bool {
	return bytes.Equal(encode(As[any](n)), encode(As[any](n.doc.parse(encode(value)))))
}

// ownLine reports whether n starts a line, and with what indentation.
func (n *Node) ownLine() (indent string, ok bool) {
	_, space := splitGap(n.before)
	i := strings.LastIndexByte(space, '\n')
	if i < 0 {
		return "", n.parent == nil
	}
	return space[i+1:], true
}

// keepComments returns the gap that followed n, with n's comments put in front.
func (n *Node) keepComments(gap string) string {
	for _, own := range []string{n.after, n.before} {
		comments, _ := splitGap(own)
		gap = joinGap(comments, gap, own+gap)
	}
	return gap
}

// splitGap divides what lies between two tokens at the end of its last comment.
func splitGap(gap string) (comments, space string) {
	comments = strings.TrimRight(gap, " \t\r\n")
	return comments, gap[len(comments):]
}

// joinGap returns comments and then rest, or fallback if that would leave a line
// comment open to swallow the next token.
func joinGap(comments, rest, fallback string) string {
	if hujson.Extra(comments + rest).IsValid() {
		return comments + rest
	}
	return fallback
}

func (d *Doc) parse(encoded []byte) *Node {
	value, _ := hujson.Parse(encoded) // It comes from encoding/json.
	return d.convert(value, nil)
}

func encode(value any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Errorf("jsonedit: %w", err))
	}
	return bytes.TrimSpace(b.Bytes())
}
