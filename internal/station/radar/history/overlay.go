package history

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
)

// An Overlay is a repository's history with stand-ins for the commits of other
// clones. No stand-in is ever given to git. It is not safe for concurrent use.
//
// A head that is unknown here stands as the newest of its ancestors that are known,
// joined by a plus: all that it has in common with a head of ours is among those.
// A fork that is unknown here stands as a [sketch].
type Overlay struct {
	*Store
	sketches map[conflict.Commit]*sketch
}

// A sketch is a commit of which only some files are known. For the rest it is taken
// to be like a commit that is here.
type sketch struct {
	like    conflict.Commit
	folders map[string]map[string]conflict.Version // those that differ, each with all its entries
}

// NewOverlay returns an Overlay with no stand-ins.
func NewOverlay(s *Store) *Overlay { return &Overlay{s, map[conflict.Commit]*sketch{}} }

// A Footing is where another clone's checkout stands in this history.
type Footing struct {
	Head    conflict.Commit
	Anchor  conflict.Commit // the commit of the trunk that Head has, or is taken to have
	Fork    conflict.Commit // the manifest's, or "" if that is unknown here
	Guessed bool            // the anchor is not the manifest's
}

// Locate finds a manifest's footing. If its anchor is unknown here, its trunk is
// ahead of ours or this clone is shallow, and ours is the nearest that there is.
func (o *Overlay) Locate(ctx context.Context, m *worksync.Manifest, trunk conflict.Commit) (f Footing, err error) {
	var shared []conflict.Commit
	if o.known(ctx, m.Anchor) != nil {
		if shared, err = o.Store.Bases(ctx, m.Anchor, trunk); err != nil {
			return f, err
		}
	}
	if f.Anchor, f.Guessed = m.Anchor, len(shared) == 0; f.Guessed {
		f.Anchor = trunk
	} else if o.known(ctx, m.Fork) != nil {
		f.Fork = m.Fork
	}
	var tips []string
	covered := map[conflict.Commit]bool{}
	for _, id := range append(slices.Clone(m.Commits), f.Anchor) {
		if c := o.known(ctx, id); c != nil {
			if !covered[id] {
				tips = append(tips, string(id))
			}
			for _, parent := range append(slices.Clone(c.parents), id) {
				covered[parent] = true
			}
		}
	}
	f.Head = conflict.Commit(strings.Join(tips, "+"))
	return f, ctx.Err()
}

// known returns a commit, or nil if it is not to be had. A partial clone's git dies
// when asked for one that it lacks, so no error says more than that.
func (s *Store) known(ctx context.Context, id conflict.Commit) *Commit {
	if c, err := s.Commit(ctx, id); err == nil && c.tree != "" {
		return c
	}
	return nil
}

// Sketch returns a stand-in for a commit that is like another but for the files'
// bases. Equal sketches have equal names, and last until [Overlay.Keep] drops them.
func (o *Overlay) Sketch(ctx context.Context, like conflict.Commit, files []worksync.File) (conflict.Commit, error) {
	s, digest := &sketch{like, map[string]map[string]conflict.Version{}}, sha256.New()
	var differing []worksync.File
	for _, f := range files {
		v, err := o.Store.Version(ctx, like, f.Path)
		if err != nil {
			return "", err
		}
		if v.AsFile() != f.Base {
			differing = append(differing, f)
			fmt.Fprintln(digest, f.Path, f.Base)
		}
	}
	name := fmt.Sprintf("%s~%x", like, digest.Sum(nil))
	for _, f := range differing {
		if err := o.place(ctx, s, f.Path, f.Base, conflict.ID(name)); err != nil {
			return "", err
		}
	}
	o.sketches[conflict.Commit(name)] = s
	return conflict.Commit(name), nil
}

// place puts a file in a sketch, or takes it out, and gives the folders above it an
// id that no real folder has.
func (o *Overlay) place(ctx context.Context, s *sketch, file string, v conflict.Version, id conflict.ID) error {
	for file != "" {
		folder, name := split(file)
		if s.folders[folder] == nil {
			entries, err := o.Store.List(ctx, s.like, folder)
			if err != nil {
				return err
			}
			s.folders[folder] = make(map[string]conflict.Version, len(entries))
			for _, e := range entries {
				s.folders[folder][e.Name] = e.Version
			}
		}
		if s.folders[folder][name] = v; v.Mode == 0 {
			delete(s.folders[folder], name)
		}
		if file, v = folder, (conflict.Version{}); len(s.folders[folder]) > 0 {
			v = conflict.Version{ID: id, Mode: conflict.Folder}
		}
	}
	return nil
}

func split(file string) (folder, name string) {
	folder, name = path.Split(file)
	return strings.TrimSuffix(folder, "/"), name
}

// Keep drops all sketches but the given ones.
func (o *Overlay) Keep(forks []conflict.Commit) {
	maps.DeleteFunc(o.sketches, func(c conflict.Commit, _ *sketch) bool { return !slices.Contains(forks, c) })
}

// Bases implements [conflict.History].
func (o *Overlay) Bases(ctx context.Context, a, b conflict.Commit) ([]conflict.Commit, error) {
	if !strings.Contains(string(a+b), "+") {
		return o.Store.Bases(ctx, a, b)
	}
	var common []conflict.Commit
	for x := range strings.SplitSeq(string(a), "+") {
		for y := range strings.SplitSeq(string(b), "+") {
			bases, err := o.Store.Bases(ctx, conflict.Commit(x), conflict.Commit(y))
			if err != nil {
				return nil, err
			}
			common = append(common, bases...)
		}
	}
	slices.Sort(common)
	return o.newest(ctx, slices.Compact(common))
}

// newest returns the commits that are no ancestor of another.
func (s *Store) newest(ctx context.Context, commits []conflict.Commit) (best []conflict.Commit, err error) {
	for _, c := range commits {
		included := false
		for _, other := range commits {
			bases, err := s.Bases(ctx, c, other)
			if err != nil {
				return nil, err
			}
			included = included || other != c && slices.Contains(bases, c)
		}
		if !included {
			best = append(best, c)
		}
	}
	return best, nil
}

// Version implements [conflict.History].
func (o *Overlay) Version(ctx context.Context, c conflict.Commit, file string) (conflict.Version, error) {
	if s := o.sketches[c]; s != nil {
		if folder, name := split(file); s.folders[folder] != nil && file != "" {
			return s.folders[folder][name], nil
		}
		c = s.like
	}
	return o.Store.Version(ctx, c, file)
}

// List implements [conflict.History].
func (o *Overlay) List(ctx context.Context, c conflict.Commit, folder string) (entries []conflict.Entry, err error) {
	s := o.sketches[c]
	switch {
	case s == nil:
		return o.Store.List(ctx, c, folder)
	case s.folders[folder] == nil:
		return o.Store.List(ctx, s.like, folder)
	}
	for _, name := range slices.Sorted(maps.Keys(s.folders[folder])) {
		entries = append(entries, conflict.Entry{Name: name, Version: s.folders[folder][name]})
	}
	return entries, nil
}

// Revisions implements [conflict.History]. A sketch may be older than the commit that
// it is like, so the last version always counts.
func (o *Overlay) Revisions(ctx context.Context, from, to conflict.Commit, file string) ([]conflict.Version, error) {
	s := o.sketches[from]
	if s == nil {
		return o.Store.Revisions(ctx, from, to, file)
	}
	versions, err := o.Store.Revisions(ctx, s.like, to, file)
	if err != nil {
		return nil, err
	}
	last, err := o.Store.Version(ctx, to, file)
	return append(versions, last), err
}
