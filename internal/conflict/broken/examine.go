package broken

import (
	"context"
	"errors"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/conflict/symbols"
)

const (
	// maxHits is the most files that are read to see what is left of a name. One that is in more is taken to be left.
	maxHits = 100
	// maxSearches is the most names that one comparison searches the repository for.
	maxSearches = 32
)

// An examination asks whether a loss is real, or whether its side still has the definition in some form.
type examination struct {
	*comparison
	loss
	files       []*change      // the definer's, in the loss's language
	before, now symbols.Source // the file that had the definition
	replacement replacement
	left        map[symbols.Likelihood]bool // caches [examination.isLeft]
}

// examine reads the definer's own changes. It reports false if they show that the definition is still there.
func (c *comparison) examine(ctx context.Context, l loss) (e *examination, ok bool) {
	e = &examination{comparison: c, loss: l, files: c.definer.inLanguage(l.file.language)}
	e.left = map[symbols.Likelihood]bool{}
	scan := func() (err error) {
		e.now, err = c.scan(ctx, l.file.path, l.file.new)
		return err
	}
	if e.before, ok = c.home(ctx, l); !ok || !c.definer.try(l.file, scan) {
		return nil, false
	}
	if l.changed != nil {
		return e, true
	}
	_, stillUsed := l.brokenUses(e.now, e.before)
	if stillUsed == symbols.Yes || e.now.MayProvide(&l.old.Definition) {
		return nil, false
	}
	e.replacement = e.findReplacement(ctx)
	return e, !e.hasMoved(ctx)
}

// confirms reports whether the loss breaks a usage.
func (e *examination) confirms(ctx context.Context, u usage) bool {
	switch {
	case e.deletesEdited(u.file.path) && e.movedTo(ctx, e.definer.files[u.file.path]) == nil:
		return false
	case u.likelihood == symbols.Yes && e.isReplaced():
		return true
	case !e.isReplaced() && (e.deletesEdited(e.file.path) || e.becameLocal(u)):
		return false
	case e.definer == e.user: // the side is always left with the new use itself
		return false
	case e.replacement.file == nil && !e.isWhollyKnown():
		return false
	}
	if _, known := e.left[u.likelihood]; !known {
		e.left[u.likelihood] = e.isLeft(ctx, u.likelihood)
	}
	return !e.left[u.likelihood]
}

// isReplaced reports whether the definition is known to have another name or other parameters now.
func (e *examination) isReplaced() bool { return e.replacement.file != nil || e.changed != nil }

// deletesEdited reports whether the definer has deleted a file that the user has edited. Unless the file has only
// moved, that is a conflict already.
func (e *examination) deletesEdited(file string) bool {
	deleted, edited := e.definer.files[file], e.user.files[file]
	return deleted != nil && deleted.new == "" && edited != nil && edited.new != ""
}

// becameLocal reports whether the definition has moved into a function of its file, where a usage may be too.
func (e *examination) becameLocal(u usage) bool {
	name := e.old.Name
	return u.file.path == e.file.path && e.now.HasLocal(name) && !e.before.HasLocal(name)
}

// isWhollyKnown reports whether the definition cannot have moved to a file that is not at hand.
func (e *examination) isWhollyKnown() bool {
	unavailable := func(file *change) bool { return file.err != nil && !errors.Is(file.err, errNotSource) }
	return !e.definer.partial && !slices.ContainsFunc(e.files, unavailable)
}

// isLeft reports whether any of the definer's files may still give the name a meaning, for a use of the given
// likelihood. It reads the changed files first, which may spare the search of the others.
func (e *examination) isLeft(ctx context.Context, use symbols.Likelihood) bool {
	word := wordOf(e.old.Name)
	for _, file := range e.files {
		if e.allWords(ctx, e.definer, file).mayHold(word) && e.isLeftIn(ctx, file.path, file.new, use) {
			return true
		}
	}
	e.searches++
	if e.searches > maxSearches || word == "" {
		return true
	}
	hits, ok := e.search(ctx, e.definer.from, word, e.file.language)
	if !ok {
		return true
	}
	return slices.ContainsFunc(hits, func(file string) bool {
		if e.definer.files[file] != nil || isBuilt(file) {
			return false
		}
		v, err := e.history.Version(ctx, e.definer.from, file)
		return err != nil || e.isLeftIn(ctx, file, contentID(v), use)
	})
}

// isLeftIn is [examination.isLeft] for one file. A file that still uses the name shows that the definition is
// somewhere yet, or that its removal is not finished.
func (e *examination) isLeftIn(ctx context.Context, file string, id conflict.ID, use symbols.Likelihood) bool {
	source, err := e.scan(ctx, file, id)
	if err != nil {
		return true
	}
	_, used := e.brokenUses(source, e.before)
	old := &e.old.Definition
	isSameMember := func(d symbols.Definition) bool { return d.Owner == old.Owner && e.isNamesake(d) }
	switch {
	case use == symbols.Likely && e.isReplaced(): // only another type with the owner's name is any help to it
		return slices.ContainsFunc(source.Definitions, isSameMember)
	case e.changed != nil:
		return used != symbols.No || slices.ContainsFunc(source.Definitions, e.isNamesake)
	case use == symbols.Yes && e.old.Owner == "": // another module's definition is no help to it
		return used == symbols.Yes || (source.SharesScope(e.before) && source.DefinesRival(old))
	}
	return used != symbols.No || source.DefinesRival(old) || source.MayProvide(old)
}

// isNamesake reports whether a definition has the lost one's name, and is not what that has been changed to.
func (e *examination) isNamesake(d symbols.Definition) bool {
	return d.Name == e.old.Name && (e.changed == nil || !slices.Equal(d.Arities, e.changed.Arities))
}
