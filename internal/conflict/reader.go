package conflict

import (
	"context"
	"errors"
	"slices"

	"huddle/internal/conflict/generated"
	"huddle/internal/conflict/merge"
	"huddle/internal/conflict/outline"
)

// maxQuoted is the size of the largest new file that is read only so as to quote it.
const maxQuoted = 256 << 10

// A reader queries a [History] for one operation. It keeps the first error and returns zero values
// from then on, so that the merge rules need no error checks. Its owner must check err before it
// trusts a result.
type reader struct {
	caches
	ctx      context.Context
	history  History
	contents map[ID][]byte // those that the History does not have
	misses   int           // how often a content was unavailable
	missed   Reason        // why the latest of those was unavailable
	err      error

	quotesWhole bool // as for [newQuoter]

	folderCache map[workFolder]bool // caches the results of hasFolder
}

// A workFolder is a folder in one work.
type workFolder struct {
	work *work
	path string
}

func (e *Engine) reader(ctx context.Context) *reader {
	return &reader{
		caches:      e.caches,
		ctx:         ctx,
		history:     e.history,
		contents:    map[ID][]byte{},
		folderCache: map[workFolder]bool{},
	}
}

func (r *reader) version(c Commit, path string) (v Version) {
	if r.err == nil && c != "" {
		v, r.err = r.history.Version(r.ctx, c, path)
	}
	return v
}

func (r *reader) list(c Commit, folder string) (entries []Entry) {
	if r.err == nil && c != "" {
		entries, r.err = r.history.List(r.ctx, c, folder)
	}
	return entries
}

func (r *reader) content(id ID) (content []byte, ok bool) {
	if content, ok = r.contents[id]; ok || id == "" {
		return content, true
	}
	if r.err == nil {
		content, ok, r.err = r.history.Content(r.ctx, id)
	}
	if unavailable, is := errors.AsType[UnavailableError](r.err); is {
		r.misses++
		r.missed = unavailable.Reason
		r.err = nil
	}
	return content, ok
}

// summary returns what is known of a content without its being read.
func (r *reader) summary(id ID) (Summary, bool) {
	if content, ok := r.contents[id]; ok {
		return Summarize(content, len(content)), true
	}
	if history, ok := r.history.(Summarizer); ok {
		return history.Summary(id)
	}
	return Summary{}, false
}

func (r *reader) digest(id ID) (merge.Digest, bool) {
	s, known := r.summary(id)
	return s.Digest, known
}

// file returns the file that w has at path, if any.
func (r *reader) file(w *work, path string) Version {
	if file, ok := w.Files.Lookup(path); ok {
		return file.Version
	}
	return r.version(w.Fork, path).AsFile()
}

// changed reports whether w's file at path differs from base's.
func (r *reader) changed(base *ancestor, w *work, path string) bool {
	if base == nil || !w.Files.Has(path) && base.is(w.Fork) {
		return false
	}
	return r.file(w, path) != r.baseVersion(base, path)
}

// hasFolder reports whether w has any file under folder.
func (r *reader) hasFolder(w *work, folder string) bool {
	if in := w.folders[folder]; in != nil && in.holdsFile {
		return true
	}
	held, known := r.folderCache[workFolder{w, folder}]
	if !known {
		held = slices.ContainsFunc(r.list(w.Fork, folder), func(entry Entry) bool {
			path := join(folder, entry.Name)
			return r.file(w, path).IsFile() || entry.Mode == Folder && r.hasFolder(w, path)
		})
		r.folderCache[workFolder{w, folder}] = held
	}
	return held
}

// A diff is how one content differs from another.
type diff struct {
	hunks     []merge.Hunk
	places    []outline.Place // of each hunk
	reformats bool            // as in [merge.Reformats]
	renests   bool            // it reformats, but as in [merge.Renests]
	opaque    bool            // one of them has no lines to compare
	missing   bool            // and that is because it is missing, for now
	generated bool            // the new one says that a tool wrote it
}

// skipDiff reports whether to is a large new file, such as a log, and if so returns its diff
// without hunks. The result for a new file does not depend on its lines.
func (r *reader) skipDiff(from, to Version) (d diff, skipped bool) {
	if from.IsFile() || !to.IsRegular() {
		return diff{}, false
	}
	s, known := r.summary(to.ID)
	return diff{opaque: s.Binary, generated: s.Generated}, known && s.Size > maxQuoted
}

func (r *reader) diff(from, to Version) diff {
	if !to.IsRegular() {
		return diff{opaque: true}
	}
	if !from.IsRegular() {
		from = Version{}
	}
	key := [2]ID{from.ID, to.ID}
	d, ok := r.diffs.Get(key)
	if ok {
		return d
	}
	if s, known := r.summary(to.ID); known && s.Binary {
		return diff{opaque: true}
	}
	misses := r.misses
	before, haveBefore := r.content(from.ID)
	after, haveAfter := r.content(to.ID)
	d.opaque = !haveBefore || !haveAfter || merge.Binary(before) || merge.Binary(after)
	if !d.opaque {
		d.hunks = merge.Diff(before, after)
		d.generated = generated.Content(after)
		d.places = outline.Places(before, d.hunks)
		d.reformats = merge.Reformats(before, after)
		d.renests = d.reformats && merge.Renests(before, after)
	}
	d.missing = r.misses > misses
	if r.err == nil && !d.missing {
		r.diffs.Add(key, d)
	}
	return d
}

func (r *reader) fingerprint(id ID) merge.Fingerprint {
	f, ok := r.fingerprints.Get(id)
	if !ok {
		misses := r.misses
		content, _ := r.content(id) // an unavailable content resembles nothing
		f = merge.NewFingerprint(content)
		if r.err == nil && r.misses == misses {
			r.fingerprints.Add(id, f)
		}
	}
	return f
}
