package radar

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/mask"
)

// A manifestBuilder builds a checkout's manifest, and chooses the contents that are sent with it. If not all
// fit, it prefers the files that are most likely to conflict with another clone's work.
type manifestBuilder struct {
	*outgoingWork
	radar    *Radar
	worktree *worktree
	room     int // bytes of contents
	full     bool
}

// A candidate is a changed file, with the facts that decide its priority in the manifest.
type candidate struct {
	worksync.File
	bulk      bool // one of very many new files in its top folder, as a build leaves
	contested bool
}

// build fills in the manifest's files and their contents.
func (b *manifestBuilder) build(ctx context.Context) error {
	b.Contents = worksync.Contents{}
	b.originals = map[conflict.ID]conflict.ID{}
	b.prepared = map[conflict.ID]prepared{}
	candidates, err := b.candidates(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(candidates, byPriority)
	m := b.Manifest
	listed := min(len(candidates), worksync.MaxFiles)
	for _, c := range candidates[:listed] {
		switch {
		case !mayName(c.Path):
			m.Unnamed = append(m.Unnamed, worksync.NameDigest(c.Path))
		case b.radar.remoteMerger.pathsOnly:
			m.Withheld = append(m.Withheld, c.Path)
		default:
			m.Files = append(m.Files, b.describe(ctx, c))
		}
	}
	slices.Sort(m.Unnamed)
	slices.Sort(m.Withheld)
	slices.SortFunc(m.Files, func(a, b worksync.File) int { return cmp.Compare(a.Path, b.Path) })
	m.Unlisted = foldersOf(candidates[listed:])
	b.truncated = b.full || len(m.Unlisted) > 0
	return ctx.Err()
}

// mayName reports whether a path may be given to other machines.
func mayName(file string) bool { return worksync.ValidPath(file) && !mask.SecretFile(file) }

// candidates returns every changed file, in no order.
func (b *manifestBuilder) candidates(ctx context.Context) ([]candidate, error) {
	const bulk = worksync.MaxFiles / 10
	all := make([]candidate, 0, b.changed.Len())
	added := map[string]int{}
	b.deleted = map[conflict.ID]bool{}
	b.contested = map[string]bool{}
	for file, now := range b.changed.All() {
		base, err := b.radar.history.Version(ctx, b.Manifest.Fork, file)
		if err != nil {
			return nil, err
		}
		now.Changed = now.Changed.UTC()
		c := candidate{File: worksync.File{Path: file, Base: base.AsFile(), Now: now}}
		// Once contested, a file stays so. Otherwise two full manifests could swap files for ever.
		c.contested = b.worktree.outgoing.contested[file] || b.radar.remoteMerger.remotesChanged(file)
		if c.contested {
			b.contested[file] = true
		}
		if !c.Base.IsFile() {
			added[topFolder(file)]++
		} else if !now.IsFile() {
			b.deleted[c.Base.ID] = true
		}
		all = append(all, c)
	}
	for i, c := range all {
		all[i].bulk = !c.Base.IsFile() && added[topFolder(c.Path)] > bulk
	}
	return all, nil
}

func topFolder(file string) string {
	if folder, _, nested := strings.Cut(file, "/"); nested {
		return folder
	}
	return "."
}

// byPriority orders candidates. Bulk files come last. Of the rest, a file that another clone has also
// changed comes first, then one that existed at the fork, because two new files can be compared by
// their hashes alone.
func byPriority(a, b candidate) int {
	first := func(a, b bool) int {
		switch {
		case a == b:
			return 0
		case a:
			return -1
		}
		return 1
	}
	order := cmp.Or(first(!a.bulk, !b.bulk), first(a.contested, b.contested), first(a.Base.IsFile(), b.Base.IsFile()))
	if order == 0 && !a.contested { // contested files keep an order on which two clones agree
		order = b.Now.Changed.Compare(a.Now.Changed)
	}
	if order == 0 {
		order = cmp.Compare(a.Path, b.Path)
	}
	return order
}

// foldersOf returns at most [worksync.MaxFolders] folders that hold all the files.
func foldersOf(files []candidate) []string {
	folders := map[string]bool{}
	for _, f := range files {
		folders[path.Dir(f.Path)] = true
	}
	depthOf := func(folder string) int { return strings.Count(folder, "/") }
	for len(folders) > 0 {
		sorted := slices.Sorted(maps.Keys(folders))
		deepest := depthOf(slices.MaxFunc(sorted, func(a, b string) int { return depthOf(a) - depthOf(b) }))
		fits := true
		for _, folder := range sorted {
			tooDeep := len(sorted) > worksync.MaxFolders && depthOf(folder) == deepest
			if folder != "." && (tooDeep || !mayName(folder+"/file")) {
				delete(folders, folder)
				folders[path.Dir(folder)] = true
				fits = false
			}
		}
		if fits {
			return sorted
		}
	}
	return nil
}

// describe returns a file's entry in the manifest, and adds its contents if they may go.
func (b *manifestBuilder) describe(ctx context.Context, c candidate) worksync.File {
	f := c.File
	_, uncommitted := b.worktree.seen.Dirty[f.Path]
	switch {
	case uncommitted && f.Now.IsFile() && !b.radar.trackedLocked(ctx, b.worktree, f.Path):
		f.Omitted = conflict.Untracked
	case f.Now.IsRegular():
		b.addContents(ctx, &f)
	}
	// Git's id of a withheld or masked content would let others test guesses at it, so it is
	// replaced. A committed content keeps its id, which lets other clones follow a plain move.
	if !uncommitted || !f.Now.IsFile() || b.deleted[f.Now.ID] || isEmpty(f.Now.ID) {
		return f
	}
	switch {
	case f.Omitted != "":
		f.Now.ID = worksync.Digest(f.Path, c.Now.ID)
		b.originals[f.Now.ID] = c.Now.ID
	case f.NowMasked != "":
		f.Now.ID = f.NowMasked
	}
	return f
}

// isEmpty reports whether id is that of the empty file, which merges with any new file.
func isEmpty(id conflict.ID) bool { return id == worksync.Hash(nil, id) }

// addContents adds both versions of a file to the shared work, or notes in f why it cannot.
func (b *manifestBuilder) addContents(ctx context.Context, f *worksync.File) {
	now := b.read(ctx, f.Now.ID)
	base := prepared{}
	if now.omitted == "" && f.Base.IsRegular() {
		base = b.read(ctx, f.Base.ID)
	}
	if now.binary || base.binary {
		f.Now.Driver = conflict.Whole // so the hashes decide
	}
	f.Omitted = cmp.Or(now.omitted, base.omitted)
	if f.Omitted == "" && len(now.content)+len(base.content) > b.room {
		f.Omitted = conflict.NoRoom
		b.full = true
	}
	if f.Omitted != "" {
		return
	}
	if now.id != f.Now.ID {
		f.NowMasked = now.id
	}
	if f.Base.IsRegular() && base.id != f.Base.ID {
		f.BaseMasked = base.id
	}
	for _, version := range []prepared{now, base} {
		if _, added := b.Contents[version.id]; !added && version.id != "" {
			b.Contents[version.id] = version.content
			b.room -= len(version.content)
		}
	}
}

// read returns a content in the form in which it may be sent. Once the size limit is reached, it reads
// nothing more.
func (b *manifestBuilder) read(ctx context.Context, id conflict.ID) prepared {
	made, known := b.worktree.outgoing.prepared[id]
	if b.full && (!known || made.omitted == "") {
		return prepared{omitted: conflict.NoRoom}
	}
	if !known {
		content, mergeable, err := b.radar.working().Content(ctx, id)
		if err != nil {
			return prepared{omitted: reasonOf(err)}
		}
		made = prepare(id, content)
		if !mergeable {
			made = prepared{omitted: conflict.TooLarge, binary: true}
		}
	}
	b.prepared[id] = made
	return made
}

// reasonOf returns why a content could not be read.
func reasonOf(err error) conflict.Reason {
	if unavailable, ok := errors.AsType[conflict.UnavailableError](err); ok {
		return unavailable.Reason
	}
	return conflict.Failed
}
