// Package layered has a map that never changes, and from which a slightly different one is cheap to make and to
// tell apart. A checkout can have tens of thousands of changed files, and an edit must not pay for them all.
package layered

import (
	"iter"
	"maps"
)

// maxEdits is how many keys a [Map] may hold over its base before the two are merged.
const maxEdits = 256

// A Map is a base that it shares with the maps made from it, and a few edits of its own. The zero Map is empty.
type Map[V comparable] struct {
	base  *base[V]
	edits map[string]entry[V]
}

// A base has an address of its own, by which two maps can tell that they share it.
type base[V comparable] struct{ values map[string]V }

// An entry is a key's value, if the key is present.
type entry[V comparable] struct {
	value   V
	present bool
}

// Of returns a Map of values, which must not be changed afterwards.
func Of[V comparable](values map[string]V) Map[V] { return Map[V]{base: &base[V]{values}} }

func (m Map[V]) baseValues() map[string]V {
	if m.base == nil {
		return nil
	}
	return m.base.values
}

func (m Map[V]) entry(key string) entry[V] {
	e, edited := m.edits[key]
	if !edited {
		e.value, e.present = m.baseValues()[key]
	}
	return e
}

// Get returns a key's value, or the zero value if it has none.
func (m Map[V]) Get(key string) V { return m.entry(key).value }

// Has reports whether a key has a value.
func (m Map[V]) Has(key string) bool { return m.entry(key).present }

// Lookup returns a key's value, and whether it has one.
func (m Map[V]) Lookup(key string) (V, bool) {
	e := m.entry(key)
	return e.value, e.present
}

// Len returns the number of keys.
func (m Map[V]) Len() int {
	n := len(m.baseValues())
	for key, e := range m.edits {
		if _, inBase := m.baseValues()[key]; inBase {
			n--
		}
		if e.present {
			n++
		}
	}
	return n
}

// All yields the keys and their values, in no order.
func (m Map[V]) All() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for key, e := range m.edits {
			if e.present && !yield(key, e.value) {
				return
			}
		}
		for key, value := range m.baseValues() {
			if _, edited := m.edits[key]; !edited && !yield(key, value) {
				return
			}
		}
	}
}

// Replace returns a Map in which each of the keys has its value from values, or none if it is not there.
func (m Map[V]) Replace(keys []string, values map[string]V) Map[V] {
	next := Map[V]{base: m.base, edits: make(map[string]entry[V], len(m.edits)+len(keys))}
	maps.Copy(next.edits, m.edits)
	for _, key := range keys {
		value, present := values[key]
		next.edits[key] = entry[V]{value, present}
	}
	if len(next.edits) > maxEdits {
		return Of(maps.Collect(next.All()))
	}
	return next
}

// Differing returns the keys at which two maps differ, in no order. It is quick if they share a base.
func (m Map[V]) Differing(other Map[V]) (keys []string) {
	if m.base == other.base {
		return m.differingEdits(other)
	}
	for key, value := range m.All() {
		if other.entry(key) != (entry[V]{value, true}) {
			keys = append(keys, key)
		}
	}
	for key := range other.All() {
		if !m.Has(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (m Map[V]) differingEdits(other Map[V]) (keys []string) {
	for key, e := range m.edits {
		if other.entry(key) != e {
			keys = append(keys, key)
		}
	}
	for key, e := range other.edits {
		if _, seen := m.edits[key]; !seen && m.entry(key) != e {
			keys = append(keys, key)
		}
	}
	return keys
}
