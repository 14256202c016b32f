package target

import (
	"iter"
	"slices"
	"strings"
)

// A Tree stores values under targets, and finds those that overlap a target
// without looking at the rest. The zero value is empty.
type Tree[V comparable] struct {
	children map[string]*Tree[V]
	values   []V
	globs    []glob[V] // those whose fixed folders end here
}

type glob[V comparable] struct {
	key   string
	value V
}

// literalPrefix returns the part of a key that is free of wildcards, in whole segments.
func literalPrefix(key string) string {
	if !isGlob(key) {
		return key
	}
	return key[:max(strings.LastIndexByte(key[:strings.IndexAny(key, "*?{")], '/'), 0)]
}

// Add stores v under t.
func (n *Tree[V]) Add(t Target, v V) {
	key := t.Key()
	for rest := literalPrefix(key); rest != ""; {
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		if n.children == nil {
			n.children = make(map[string]*Tree[V])
		}
		if n.children[segment] == nil {
			n.children[segment] = new(Tree[V])
		}
		n = n.children[segment]
	}
	if isGlob(key) {
		n.globs = append(n.globs, glob[V]{key, v})
	} else {
		n.values = append(n.values, v)
	}
}

// Remove undoes [Tree.Add].
func (n *Tree[V]) Remove(t Target, v V) {
	key := t.Key()
	n.remove(literalPrefix(key), glob[V]{key, v})
}

func (n *Tree[V]) remove(rest string, g glob[V]) {
	switch {
	case rest != "":
		segment, rest, _ := strings.Cut(rest, "/")
		child := n.children[segment]
		if child == nil {
			return
		}
		child.remove(rest, g)
		if len(child.children)+len(child.values)+len(child.globs) == 0 {
			delete(n.children, segment)
		}
	case isGlob(g.key):
		n.globs = slices.DeleteFunc(n.globs, func(h glob[V]) bool { return h == g })
	default:
		n.values = slices.DeleteFunc(n.values, func(v V) bool { return v == g.value })
	}
}

// Overlapping yields, in no fixed order, the values whose targets overlap t. The
// tree must not change meanwhile.
func (n *Tree[V]) Overlapping(t Target) iter.Seq[V] {
	return func(yield func(V) bool) {
		key := t.Key()
		at := n
		base := literalPrefix(key)
		for rest := base; rest != ""; {
			if !at.yieldAt(key, true, yield) {
				return
			}
			var segment string
			segment, rest, _ = strings.Cut(rest, "/")
			at = at.children[segment]
			if at == nil {
				return
			}
		}
		at.yieldBelow(key, base, true, isGlob(key), yield)
	}
}

// Named yields, in no fixed order, the values of the files and folders whose last
// segment is name. It walks the whole tree.
func (n *Tree[V]) Named(name Target) iter.Seq[V] {
	return func(yield func(V) bool) { n.yieldNamed(name.Key(), yield) }
}

func (n *Tree[V]) yieldNamed(name string, yield func(V) bool) bool {
	if child := n.children[name]; child != nil {
		for _, v := range child.values {
			if !yield(v) {
				return false
			}
		}
	}
	for _, child := range n.children {
		if len(child.children) > 0 && !child.yieldNamed(name, yield) {
			return false
		}
	}
	return true
}

// yieldAt yields the node's globs that overlap key and, if all is set, its
// other values.
func (n *Tree[V]) yieldAt(key string, all bool, yield func(V) bool) bool {
	for i := 0; all && i < len(n.values); i++ {
		if !yield(n.values[i]) {
			return false
		}
	}
	for _, g := range n.globs {
		if (covers(g.key, key) || covers(key, g.key)) && !yield(g.value) {
			return false
		}
	}
	return true
}

// yieldBelow walks the subtree at path. The paths below it are built only if key is a glob.
func (n *Tree[V]) yieldBelow(key, path string, top, isPattern bool, yield func(V) bool) bool {
	overlaps := top || !isPattern || len(n.values) > 0 && covers(key, path)
	if !n.yieldAt(key, overlaps, yield) {
		return false
	}
	for segment, child := range n.children {
		if isPattern && (path != "" || !top) { // an absolute path starts with an empty segment
			segment = path + "/" + segment
		}
		if !child.yieldBelow(key, segment, false, isPattern, yield) {
			return false
		}
	}
	return true
}
