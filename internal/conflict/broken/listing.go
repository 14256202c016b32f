package broken

import (
	"context"
	"maps"
	"path"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/layered"
)

const (
	// clutterFiles is the number of changed source files beyond which those in new folders are left out, as the
	// likely output of a build.
	clutterFiles = 1000
	// maxFiles is the most source files that are read of one side. Those that come first by path are kept.
	maxFiles = 3000
)

// contents are the present contents of some source files, by path.
type contents map[string]conflict.ID

// A listing is the source files that a work may have changed since a commit. It is revised only where the work
// has changed, so that an edit does not pay for the clutter beside it.
type listing struct {
	history    History
	from, fork conflict.Commit
	atFork     contents                   // the files that differ between those two commits
	own        layered.Map[conflict.File] // the work's files when it was last listed

	inOldFolders, inNewFolders contents // by whether from has the file's folder
}

func newListing(ctx context.Context, history History, from, fork conflict.Commit) (*listing, error) {
	l := &listing{history: history, from: from, fork: fork}
	l.atFork, l.inOldFolders, l.inNewFolders = contents{}, contents{}, contents{}
	if from == fork {
		return l, nil
	}
	changes, err := conflict.Changes(ctx, history, from, fork)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if languageOf(c.Path) != nil {
			l.atFork[c.Path] = contentID(c.New)
		}
	}
	return l, l.relist(ctx, slices.Collect(maps.Keys(l.atFork)))
}

// update brings the listing up to date with a work's files.
func (l *listing) update(ctx context.Context, own layered.Map[conflict.File]) error {
	changed := own.Differing(l.own)
	l.own = own
	return l.relist(ctx, slices.DeleteFunc(changed, func(file string) bool { return languageOf(file) == nil }))
}

func (l *listing) relist(ctx context.Context, files []string) error {
	byFolder := map[string]contents{".": l.inOldFolders}
	for _, file := range files {
		folder := path.Dir(file)
		if byFolder[folder] == nil {
			v, err := l.history.Version(ctx, l.from, folder)
			if err != nil {
				return err
			}
			byFolder[folder] = l.inNewFolders
			if v.Mode == conflict.Folder {
				byFolder[folder] = l.inOldFolders
			}
		}
		if now, ok := l.own.Lookup(file); ok {
			byFolder[folder][file] = contentID(now.Version)
		} else if id, ok := l.atFork[file]; ok {
			byFolder[folder][file] = id
		} else {
			delete(byFolder[folder], file)
		}
	}
	return nil
}

// withinLimits returns the files that are to be read, and reports whether any are left out.
func (l *listing) withinLimits() (kept contents, partial bool) {
	total := len(l.inOldFolders) + len(l.inNewFolders)
	kept = maps.Clone(l.inOldFolders)
	if total <= clutterFiles {
		maps.Copy(kept, l.inNewFolders)
	}
	if len(kept) > maxFiles {
		for _, file := range slices.Sorted(maps.Keys(kept))[maxFiles:] {
			delete(kept, file)
		}
	}
	return kept, len(kept) < total
}

// sourceFiles returns the source files that a side may have changed, within the limits.
func (r *reader) sourceFiles(ctx context.Context, s *side) (files contents, err error) {
	if s.listing == nil || s.listing.fork != s.Fork {
		s.listing, err = newListing(ctx, r.history, s.from, s.Fork)
	}
	if err == nil {
		err = s.listing.update(ctx, s.Files)
	}
	if err != nil {
		s.listing = nil
		return nil, err
	}
	files, s.partial = s.listing.withinLimits()
	return files, nil
}
