package broken

import (
	"context"
	"errors"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/conflict/symbols"
)

// maxMissing is how many contents may be missing before the rest are taken to be. Asking a partial clone
// for one costs two processes.
const maxMissing = 3

// A work is a checkout or the trunk, with its changes since each commit that it is compared from.
type work struct {
	conflict.HeldWork
	sources int // how many of its Files are source
	sides   map[conflict.Commit]*side
}

func newWork() *work {
	return &work{HeldWork: conflict.HeldWork{Work: &conflict.Work{}}, sides: map[conflict.Commit]*side{}}
}

func (w *work) set(h conflict.HeldWork) {
	for _, file := range h.Files.Differing(w.Files) {
		switch {
		case languageOf(file) == nil:
		case !w.Files.Has(file):
			w.sources++
		case !h.Files.Has(file):
			w.sources--
		}
	}
	w.HeldWork = h
}

func (w *work) hasCode() bool { return w.sources > 0 || w.Checkout == conflict.Trunk }

// since returns the work's side from a commit. It has to be loaded before it is used.
func (w *work) since(from conflict.Commit) *side {
	if w.sides[from] == nil {
		w.sides[from] = &side{work: w, from: from}
	}
	return w.sides[from]
}

// languageOf returns the language of a file, or nil if it is not the repository's own source.
func languageOf(file string) *symbols.Language {
	l := symbols.LanguageOf(file)
	if l == nil || isBuilt(file) || isUnder(file, "node_modules", "vendor", "site-packages") {
		return nil
	}
	return l
}

// isBuilt reports whether a file is the output of a build. One that is committed keeps old names until the next.
func isBuilt(file string) bool { return strings.HasSuffix(file, ".min.js") || isUnder(file, "dist") }

// isUnder reports whether a file is in a folder with one of the names, at any depth.
func isUnder(file string, names ...string) bool {
	for folder := range strings.SplitSeq(file, "/") {
		if slices.Contains(names, folder) {
			return true
		}
	}
	return false
}

// A side is the source files that a work has changed since a commit.
type side struct {
	*work
	from    conflict.Commit
	listing *listing // nil until it is loaded

	listed     *conflict.Work // the work that the fields below are of
	files      map[string]*change
	byLanguage map[string][]*change // caches [side.inLanguage]
	losing     []*change            // those of files that have lost or changed a definition, by path
	partial    bool                 // some changed files are left out
	err        error                // why the files could not be listed
	missing    int                  // how many contents the History lacks
}

// A change is a source file that a side has changed. What is worked out from it is kept while its versions last.
type change struct {
	path     string
	language *symbols.Language
	old, new conflict.ID // "" where there is no file

	diff       *symbols.Diff // nil until it is needed
	addedWords wordFilter    // those on lines that are new; likewise
	allWords   wordFilter
	err        error // why one of those could not be had
}

// shouldRetry reports whether a read has failed that may succeed next time. A missing content stays missing.
func (c *change) shouldRetry() bool { return c.err != nil && !errors.Is(c.err, conflict.ErrMissing) }

// load brings a side up to date with its work, and finds the definitions that it has lost.
func (r *reader) load(ctx context.Context, s *side) {
	if s.listed == s.Work {
		return
	}
	s.listed = s.Work
	s.missing = 0
	s.losing = nil
	s.byLanguage = map[string][]*change{}
	if s.err = r.list(ctx, s); s.err != nil {
		return
	}
	for _, c := range s.files {
		if c.old == "" { // a new file can lose nothing
			continue
		}
		if d := r.diffOf(ctx, s, c); len(d.Removed)+len(d.Changed) > 0 && !s.Landed[c.path] {
			s.losing = append(s.losing, c)
		}
	}
	slices.SortFunc(s.losing, byPath)
}

func byPath(a, b *change) int { return strings.Compare(a.path, b.path) }

// list finds a side's changed files, and keeps the entries of those that are as they were.
func (r *reader) list(ctx context.Context, s *side) error {
	versions, err := r.sourceFiles(ctx, s)
	if err != nil {
		return err
	}
	last := s.files
	s.files = make(map[string]*change, len(versions))
	for file, now := range versions {
		c := last[file]
		if c == nil || c.new != now || c.shouldRetry() {
			old, err := r.history.Version(ctx, s.from, file)
			if err != nil {
				return err
			}
			c = &change{path: file, language: languageOf(file), old: contentID(old), new: now}
		}
		if c.old != c.new {
			s.files[file] = c
		}
	}
	return nil
}

// contentID returns the ID of a file that has lines, and "" for anything else.
func contentID(v conflict.Version) conflict.ID {
	if !v.IsRegular() {
		return ""
	}
	return v.ID
}

// inLanguage returns, by path, a side's files that can use a language's definitions.
func (s *side) inLanguage(l *symbols.Language) []*change {
	files, known := s.byLanguage[l.Name()]
	if known {
		return files
	}
	for _, c := range s.files {
		if c.language.Name() == l.Name() {
			files = append(files, c)
		}
	}
	slices.SortFunc(files, byPath)
	s.byLanguage[l.Name()] = files
	return files
}

// cannotRead reports whether it is unknown what a side has done to a file.
func (s *side) cannotRead(file string) bool {
	if s.err != nil {
		return true
	}
	c := s.files[file]
	return c != nil && c.err != nil
}

// describe returns the side's part in a conflict, for one of its files.
func (s *side) describe(c *change) conflict.Side {
	changed := s.Time
	if own, ok := s.Files.Lookup(c.path); ok {
		changed = own.Changed
	}
	return conflict.Side{Checkout: s.Checkout, Name: s.Name, Path: c.path, Deleted: c.new == "", Changed: changed}
}
