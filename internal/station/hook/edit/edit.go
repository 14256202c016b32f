// Package edit describes a change to a file as a tool call states it, and
// predicts what the file will hold afterwards. It does no I/O.
package edit

import (
	"path/filepath"
	"slices"
	"strings"
)

// An Edit is what a tool call does to one file. At most one of Delete, Content,
// Append, Replace and Hunks is set. With none of them, a file that moves keeps
// its content, and any other changes in a way that cannot be told.
type Edit struct {
	Path    string       `json:"path"`              // a folder, if a shell command deletes a whole one
	MoveTo  string       `json:"move_to,omitempty"` // where the result goes, leaving nothing at Path
	Delete  bool         `json:"delete,omitempty"`
	Content *string      `json:"content,omitempty"` // the whole new content
	Append  *string      `json:"append,omitempty"`  // added at the end; the file is created if need be
	Replace *Replacement `json:"replace,omitempty"`
	Hunks   []Hunk       `json:"hunks,omitempty"`
	Rules   Rules        `json:"text_rules,omitzero"` // for Content and Replace
}

// Apply returns what the file will hold, given what Path holds now (nil if
// there is no such file). The content is nil only if there will be no file.
// Known is false if the result cannot be told, or if the tool will refuse.
func (e Edit) Apply(old []byte) (content []byte, known bool) {
	var text string
	switch {
	case e.Delete:
		return nil, true
	case e.Content != nil:
		text = e.Rules.encode(*e.Content, string(old))
		known = true
	case e.Append != nil:
		text = string(old) + *e.Append
		known = true
	case e.Replace != nil:
		text, known = e.Replace.apply(string(old), e.Rules)
	case old == nil:
	case len(e.Hunks) > 0:
		text, known = applyHunks(string(old), e.Hunks)
	case e.MoveTo != "":
		text = string(old)
		known = true
	}
	if !known {
		return nil, false
	}
	return []byte(text), true
}

// In returns the edit with its paths resolved as by [Resolve].
func (e Edit) In(dir string) (_ Edit, ok bool) {
	e.Path, ok = Resolve(dir, e.Path)
	if ok && e.MoveTo != "" {
		e.MoveTo, ok = Resolve(dir, e.MoveTo)
	}
	if e.MoveTo == e.Path {
		e.MoveTo = ""
	}
	return e, ok
}

// Resolve returns the clean, absolute form of a path that is relative to dir.
// If there is none, as when dir is unknown and so empty, it returns "" and false.
func Resolve(dir, path string) (string, bool) {
	switch {
	case path == "" || strings.ContainsRune(path, 0):
	case filepath.IsAbs(path):
		return filepath.Clean(path), true
	case filepath.IsAbs(dir):
		return filepath.Join(dir, path), true
	}
	return "", false
}

// Combine turns a sequence of edits into ones that name each file once, so that
// each applies to the file as it was before them all.
func Combine(sequence []Edit) []Edit {
	if len(sequence) <= 1 {
		return sequence
	}
	mentions := make(map[string]int)
	for _, e := range sequence {
		mentions[e.Path]++
		mentions[e.MoveTo]++
	}
	var edits []Edit
	position := make(map[string]int)
	add := func(e Edit) {
		if i, ok := position[e.Path]; ok {
			edits[i] = edits[i].then(e)
			return
		}
		position[e.Path] = len(edits)
		edits = append(edits, e)
	}
	for _, e := range sequence {
		if e.MoveTo != "" && mentions[e.Path]+mentions[e.MoveTo] > 2 {
			add(Edit{Path: e.Path, Delete: true})
			e = Edit{Path: e.MoveTo}
		}
		add(e)
	}
	return slices.Clip(edits)
}

// then returns the one edit that stands for e and then next, on the same file.
func (e Edit) then(next Edit) Edit {
	switch {
	case next.Delete || next.Content != nil:
		return next
	case e.Append != nil && next.Append != nil:
		return Edit{Path: e.Path, Append: new(*e.Append + *next.Append)}
	case e.Delete || e.Content != nil:
		between, _ := e.Apply(nil)
		if content, known := next.Apply(between); known {
			return Edit{Path: e.Path, Content: new(string(content))}
		}
	}
	return Edit{Path: e.Path}
}
