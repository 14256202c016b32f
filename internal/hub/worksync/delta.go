package worksync

import (
	"cmp"
	"maps"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/fault"
)

// A Delta shortens the manifest and contents that it comes with, so that the bytes sent
// follow the size of a change and not the size of the checkout's work.
type Delta struct {
	// Since is the revision that the receiver is taken to have, or 0. The manifest then
	// lists only the paths whose entries are new or different.
	Since       int64    `json:"since,omitempty"`
	Dropped     []string `json:"dropped,omitempty"`      // the paths whose earlier entries no longer hold
	SameCommits bool     `json:"same_commits,omitempty"` // the manifest's commits are left out

	Patches map[conflict.ID]Patch `json:"patches,omitempty"` // contents that are sent as edits to another content
}

// A Patch makes a content from another, which the receiver has or is sent with it.
type Patch struct {
	From  conflict.ID `json:"from"`
	Edits merge.Patch `json:"edits"`
}

// errUnknownBase is returned for a delta against something that the receiver lacks.
var errUnknownBase = fault.New(fault.NotFound, "the change is to work that the receiver does not have")

// encodeDelta encodes next as a delta against last, which the receiver has and which may be zero. It
// returns the manifest and the contents that must still be sent.
func encodeDelta(last, next SharedWork) (SharedWork, *Delta) {
	short := SharedWork{Manifest: next.Manifest, Contents: maps.Clone(next.Contents)}
	delta := &Delta{}
	if last.Manifest != nil {
		short.Manifest, delta = diffManifests(last.Manifest, next.Manifest)
	}
	delta.Patches = map[conflict.ID]Patch{}
	sources := map[conflict.ID]bool{} // what a patch starts from must not itself be a patch
	for _, f := range short.Manifest.Files {
		id := f.NowContent()
		content, unsent := short.Contents[id]
		if !unsent || sources[id] {
			continue
		}
		earlier, _ := last.Manifest.File(f.Path)
		from := earlier.NowContent()
		source, ok := last.Contents[from]
		if !ok {
			from = f.BaseContent()
			source, ok = short.Contents[from]
		}
		if !ok || from == id {
			continue
		}
		if edits := merge.NewPatch(source, content); edits.Size() < len(content) {
			delta.Patches[id] = Patch{from, edits}
			sources[from] = true
			delete(short.Contents, id)
		}
	}
	return short, delta
}

func diffManifests(last, next *Manifest) (*Manifest, *Delta) {
	short := *next
	delta := &Delta{Since: last.Revision, SameCommits: slices.Equal(last.Commits, next.Commits)}
	if delta.SameCommits {
		short.Commits = nil
	}
	short.Files = slices.DeleteFunc(slices.Clone(next.Files), last.hasEntry)
	short.Withheld = slices.DeleteFunc(slices.Clone(next.Withheld), last.Withholds)
	for _, f := range last.Files {
		if !next.hasEntry(f) {
			delta.Dropped = append(delta.Dropped, f.Path)
		}
	}
	delta.Dropped = append(delta.Dropped, slices.DeleteFunc(slices.Clone(last.Withheld), next.Withholds)...)
	return &short, delta
}

func (m *Manifest) hasEntry(f File) bool {
	own, ok := m.File(f.Path)
	return ok && own == f
}

// expand undoes [encodeDelta], given the receiver's last work for the checkout. The result
// has yet to be checked. A nil Delta changes nothing.
func (d *Delta) expand(last, short SharedWork) (SharedWork, error) {
	if d == nil || short.Manifest == nil {
		return short, nil
	}
	whole := SharedWork{Manifest: short.Manifest, Contents: Contents{}}
	if d.Since != 0 {
		if last.Manifest == nil || last.Manifest.Revision != d.Since {
			return SharedWork{}, errUnknownBase
		}
		whole.Manifest = d.patchManifest(last.Manifest, short.Manifest)
	}
	maps.Copy(whole.Contents, short.Contents)
	remaining := MaxBytes // many small patches could otherwise make any amount of memory
	for id, patch := range d.Patches {
		source, ok := short.Contents[patch.From]
		if !ok {
			source, ok = last.Contents[patch.From]
		}
		if !ok {
			return SharedWork{}, errUnknownBase
		}
		content, err := patch.Edits.Apply(source)
		if err != nil {
			return SharedWork{}, fault.New(fault.Invalid, "make the content %.64q: %w", id, err)
		}
		remaining -= len(content)
		if remaining < 0 {
			return SharedWork{}, fault.New(fault.Limit, "a checkout's files may take at most %d bytes", MaxBytes)
		}
		whole.Contents[id] = content
	}
	return whole, nil
}

func (d *Delta) patchManifest(last, short *Manifest) *Manifest {
	dropped := make(map[string]bool, len(d.Dropped))
	for _, path := range d.Dropped {
		dropped[path] = true
	}
	whole := *short
	if d.SameCommits {
		whole.Commits = last.Commits
	}
	whole.Files = slices.DeleteFunc(slices.Clone(last.Files), func(f File) bool { return dropped[f.Path] })
	whole.Files = append(whole.Files, short.Files...)
	slices.SortFunc(whole.Files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	whole.Withheld = slices.DeleteFunc(slices.Clone(last.Withheld), func(path string) bool { return dropped[path] })
	whole.Withheld = append(whole.Withheld, short.Withheld...)
	slices.Sort(whole.Withheld)
	return &whole
}
