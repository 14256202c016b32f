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

// A packer decides what a manifest says of each changed file, and which contents go with
// it. If not all fit, those go first that are most likely to meet another clone's work.
type packer struct {
	*packing
	radar *Radar
	track *track
	room  int // bytes of contents
	full  bool
}

// A candidate is a changed file, with its claim to a place in the manifest.
type candidate struct {
	worksync.File
	bulk      bool // one of very many new files in its top folder, as a build leaves
	contested bool
}

func (p *packer) pack(ctx context.Context) error {
	p.Contents, p.originals, p.prepared = worksync.Contents{}, map[conflict.ID]conflict.ID{}, map[conflict.ID]prepared{}
	candidates, err := p.candidates(ctx)
	if err != nil {
		return err
	}
	slices.SortFunc(candidates, byPriority)
	m := p.Manifest
	listed := min(len(candidates), worksync.MaxFiles)
	for _, c := range candidates[:listed] {
		switch {
		case !nameable(c.Path):
			m.Unnamed = append(m.Unnamed, worksync.NameDigest(c.Path))
		case p.radar.crossing.pathsOnly:
			m.Withheld = append(m.Withheld, c.Path)
		default:
			m.Files = append(m.Files, p.describe(ctx, c))
		}
	}
	slices.Sort(m.Unnamed)
	slices.Sort(m.Withheld)
	slices.SortFunc(m.Files, func(a, b worksync.File) int { return cmp.Compare(a.Path, b.Path) })
	m.Unlisted = foldersOf(candidates[listed:])
	p.short = p.full || len(m.Unlisted) > 0
	return ctx.Err()
}

// nameable reports whether a path may be given to other machines.
func nameable(file string) bool { return worksync.ValidPath(file) && !mask.SecretFile(file) }

func (p *packer) candidates(ctx context.Context) ([]candidate, error) {
	const bulk = worksync.MaxFiles / 10
	all, added := make([]candidate, 0, len(p.changed)), map[string]int{}
	p.deleted, p.contested = map[conflict.ID]bool{}, map[string]bool{}
	for file, now := range p.changed {
		base, err := p.radar.history.Version(ctx, p.Manifest.Fork, file)
		if err != nil {
			return nil, err
		}
		now.Changed = now.Changed.UTC()
		c := candidate{File: worksync.File{Path: file, Base: base.AsFile(), Now: now}}
		// A file stays contested, or two full manifests could go on swapping their files.
		if c.contested = p.track.packed.contested[file] || p.radar.crossing.guestsList(file); c.contested {
			p.contested[file] = true
		}
		if !c.Base.IsFile() {
			added[topFolder(file)]++
		} else if !now.IsFile() {
			p.deleted[c.Base.ID] = true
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

// byPriority puts bulk last. Before that, a file that another clone has changed comes
// first, then one that was there at the fork: two new files are judged by their hashes.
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
			if folder != "." && (tooDeep || !nameable(folder+"/file")) {
				delete(folders, folder)
				folders[path.Dir(folder)], fits = true, false
			}
		}
		if fits {
			return sorted
		}
	}
	return nil
}

// describe returns a file's entry in the manifest, and adds its contents if they may go.
func (p *packer) describe(ctx context.Context, c candidate) worksync.File {
	f := c.File
	_, uncommitted := p.track.seen.Dirty[f.Path]
	switch {
	case uncommitted && f.Now.IsFile() && !p.radar.trackedLocked(ctx, p.track, f.Path):
		f.Omitted = conflict.Untracked
	case f.Now.IsRegular():
		p.addContents(ctx, &f)
	}
	// Git's id of a content that is not sent as it is would let others test guesses at it.
	// That is no matter for a content that has been committed, which is why a plain move
	// keeps its id, and can be followed.
	if !uncommitted || !f.Now.IsFile() || p.deleted[f.Now.ID] || isEmpty(f.Now.ID) {
		return f
	}
	switch {
	case f.Omitted != "":
		f.Now.ID = worksync.Digest(f.Path, c.Now.ID)
		p.originals[f.Now.ID] = c.Now.ID
	case f.NowMasked != "":
		f.Now.ID = f.NowMasked
	}
	return f
}

// isEmpty reports whether id is that of the empty file, which merges with any new file.
func isEmpty(id conflict.ID) bool { return id == worksync.Hash(nil, id) }

// addContents adds both versions of a file to the parcel, or notes in f why it cannot.
func (p *packer) addContents(ctx context.Context, f *worksync.File) {
	now, base := p.read(ctx, f.Now.ID), prepared{}
	if now.omitted == "" && f.Base.IsRegular() {
		base = p.read(ctx, f.Base.ID)
	}
	if now.binary || base.binary {
		f.Now.Driver = conflict.Whole // so the hashes decide
	}
	if f.Omitted = cmp.Or(now.omitted, base.omitted); f.Omitted == "" && len(now.content)+len(base.content) > p.room {
		f.Omitted, p.full = conflict.NoRoom, true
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
		if _, added := p.Contents[version.id]; !added && version.id != "" {
			p.Contents[version.id] = version.content
			p.room -= len(version.content)
		}
	}
}

// read returns a content as it may be sent. Once the parcel is full it reads no more.
func (p *packer) read(ctx context.Context, id conflict.ID) prepared {
	made, known := p.track.packed.prepared[id]
	if p.full && (!known || made.omitted == "") {
		return prepared{omitted: conflict.NoRoom}
	}
	if !known {
		content, mergeable, err := p.radar.working().Content(ctx, id)
		if err != nil {
			return prepared{omitted: reasonOf(err)}
		}
		if made = prepare(id, content); !mergeable {
			made = prepared{omitted: conflict.TooLarge, binary: true}
		}
	}
	p.prepared[id] = made
	return made
}

// reasonOf returns why a content could not be read.
func reasonOf(err error) conflict.Reason {
	if unavailable, ok := errors.AsType[conflict.UnavailableError](err); ok {
		return unavailable.Reason
	}
	return conflict.Failed
}
