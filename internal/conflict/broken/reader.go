package broken

import (
	"context"
	"errors"
	"path"
	"strings"

	"huddle/internal/cache"
	"huddle/internal/conflict"
	"huddle/internal/conflict/symbols"
)

// maxSource is the size of the largest file that is read as source. A larger one is the output of a tool.
const maxSource = 1 << 20

// errNotSource is returned for a content that is too large, or whose brackets, strings or comments are not closed.
var errNotSource = errors.New("it cannot be read as source code")

// A reader reads contents through a [History], and caches what it works out from them. The caches are keyed by
// hashes, so they never go out of date.
type reader struct {
	history     History
	definitions *cache.Cache[content, scanned[[]symbols.Definition]]
	files       *cache.Cache[content, scanned[*symbols.File]]
	diffs       *cache.Cache[[2]content, *symbols.Diff]
	filters     *cache.Cache[[2]conflict.ID, wordFilter]
	projects    *cache.Cache[conflict.ID, string] // the name in each manifest
	searches    *cache.Cache[search, scanned[[]string]]
}

// A content is a version of a file, as one language reads it.
type content struct {
	id       conflict.ID
	language *symbols.Language
}

// scanned is the result of a scan or a search, if that gave one.
type scanned[T any] struct {
	value T
	ok    bool
}

// A search is for the files of a commit and a language that hold a word.
type search struct {
	commit         conflict.Commit
	word, language string
}

func newReader(history History) reader {
	const definitionBytes, pathBytes = 128, 80
	return reader{
		history: history,
		definitions: cache.New(4<<20, func(_ content, s scanned[[]symbols.Definition]) int {
			return definitionBytes * len(s.value)
		}),
		files: cache.New(16<<20, func(_ content, s scanned[*symbols.File]) int { return s.value.Bytes() }),
		diffs: cache.New(4<<20, func(_ [2]content, d *symbols.Diff) int {
			return definitionBytes * (len(d.Removed) + len(d.Added) + 2*len(d.Changed))
		}),
		filters:  cache.New(4<<20, func(_ [2]conflict.ID, f wordFilter) int { return 4 * len(f) }),
		projects: cache.New(1<<18, func(_ conflict.ID, name string) int { return len(name) }),
		searches: cache.New(1<<20, func(_ search, s scanned[[]string]) int { return pathBytes * len(s.value) }),
	}
}

// source returns a content as text. The ID "" has an empty one.
func (r *reader) source(ctx context.Context, id conflict.ID) (string, error) {
	if id == "" {
		return "", nil
	}
	if history, ok := r.history.(conflict.Summarizer); ok {
		if s, known := history.Summary(id); known && (s.Size > maxSource || s.Binary) {
			return "", errNotSource
		}
	}
	data, ok, err := r.history.Content(ctx, id)
	if err == nil && (!ok || len(data) > maxSource) {
		err = errNotSource
	}
	if err != nil {
		return "", err
	}
	return string(data), nil
}

// scanOnce returns the result of scanning a content, from a cache if that has it.
func scanOnce[T any](
	ctx context.Context, r *reader, results *cache.Cache[content, scanned[T]], c content,
	scan func(*symbols.Language, string) (T, bool),
) (T, error) {
	result, cached := results.Get(c)
	if !cached {
		source, err := r.source(ctx, c.id)
		if err == nil {
			result.value, result.ok = scan(c.language, source)
		} else if !errors.Is(err, errNotSource) {
			return result.value, err
		}
		results.Add(c, result)
	}
	if !result.ok {
		return result.value, errNotSource
	}
	return result.value, nil
}

// scan returns what a version of a file defines and uses.
func (r *reader) scan(ctx context.Context, file string, id conflict.ID) (symbols.Source, error) {
	f, err := scanOnce(ctx, r, r.files, content{id, symbols.LanguageOf(file)}, symbols.Scan)
	return symbols.Source{File: f, Path: file}, err
}

// project returns the project that a commit's file is in. That is zero if no manifest above it can be read.
func (r *reader) project(ctx context.Context, c conflict.Commit, file *change) symbols.Project {
	l := file.language
	for folder := file.path; folder != "." && l.Manifest() != ""; {
		folder = path.Dir(folder)
		v, _ := r.history.Version(ctx, c, path.Join(folder, l.Manifest())) // a failure leaves the project unknown
		name, known := r.projects.Get(v.ID)
		if !known {
			manifest, err := r.source(ctx, contentID(v))
			if err != nil {
				break
			}
			name = strings.Clone(l.ProjectName(manifest))
			r.projects.Add(v.ID, name)
		}
		if name != "" {
			return symbols.Project{Name: name, Folder: folder}
		}
	}
	return symbols.Project{}
}

// diffOf returns how a change alters its file's definitions. That is empty if it cannot be told.
func (r *reader) diffOf(ctx context.Context, s *side, c *change) *symbols.Diff {
	if c.diff != nil {
		return c.diff
	}
	key := [2]content{{c.old, c.language}, {c.new, c.language}}
	if c.diff, _ = r.diffs.Get(key); c.diff != nil {
		return c.diff
	}
	c.diff = &symbols.Diff{}
	var definitions [2][]symbols.Definition
	for i, version := range key {
		read := s.try(c, func() (err error) {
			definitions[i], err = scanOnce(ctx, r, r.definitions, version, symbols.ScanDefinitions)
			return err
		})
		if !read {
			return c.diff
		}
	}
	*c.diff = symbols.Compare(definitions[0], definitions[1])
	r.diffs.Add(key, c.diff)
	return c.diff
}

// try runs a read of one of a side's files, records its error there, and reports whether it succeeded.
func (s *side) try(c *change, read func() error) bool {
	err := conflict.ErrMissing
	if s.missing < maxMissing {
		err = read()
	}
	if errors.Is(err, conflict.ErrMissing) {
		s.missing++
	}
	if err != nil {
		c.err = err
	}
	return err == nil
}

// addedWords returns the words on the lines that a change adds.
func (r *reader) addedWords(ctx context.Context, s *side, c *change) wordFilter {
	if c.addedWords == nil {
		c.addedWords = r.filter(ctx, s, c, c.old, c.new)
	}
	return c.addedWords
}

// allWords returns the words of a change's new version.
func (r *reader) allWords(ctx context.Context, s *side, c *change) wordFilter {
	if c.allWords == nil {
		c.allWords = r.filter(ctx, s, c, "", c.new)
	}
	return c.allWords
}

// filter returns the words on the lines that one version of a change's file has and another lacks. It is empty, and
// not nil, if there are none or they cannot be read.
func (r *reader) filter(ctx context.Context, s *side, c *change, before, after conflict.ID) wordFilter {
	key := [2]conflict.ID{before, after}
	if f, ok := r.filters.Get(key); ok {
		return f
	}
	var sources [2]string
	for i, id := range key {
		read := after != "" && s.try(c, func() (err error) {
			sources[i], err = r.source(ctx, id)
			return err
		})
		if !read {
			return wordFilter{}
		}
	}
	f := newWordFilter(sources[0], sources[1])
	r.filters.Add(key, f)
	return f
}

// search returns the files of a commit that hold a word. It reports false if there are over maxHits, or if the
// search fails. It remembers a failure too, since in a partial clone that would be repeated after every edit.
func (r *reader) search(ctx context.Context, c conflict.Commit, word string, l *symbols.Language) ([]string, bool) {
	key := search{c, word, l.Name()}
	hits, cached := r.searches.Get(key)
	if !cached {
		if paths, err := r.history.Search(ctx, c, word, l.Extensions()); err == nil && len(paths) <= maxHits {
			hits = scanned[[]string]{value: paths, ok: true}
		}
		r.searches.Add(key, hits)
	}
	return hits.value, hits.ok
}
