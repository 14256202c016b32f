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
// An unknown head is represented by the newest of its ancestors that are known, joined by
// "+": everything that it has in common with a local head is among those. An unknown fork is
// represented by a [standIn].
type Overlay struct {
	*Store
	standIns map[conflict.Commit]*standIn
}

// A standIn stands in for a commit of which only some files are known. Its other files are taken from a
// local commit.
type standIn struct {
	like    conflict.Commit
	folders map[string]map[string]conflict.Version // those that differ, each with all its entries
}

// NewOverlay returns an Overlay with no stand-ins.
func NewOverlay(s *Store) *Overlay { return &Overlay{s, map[conflict.Commit]*standIn{}} }

// A Position is where another clone's checkout branches off the local history.
type Position struct {
	Head    conflict.Commit
	Anchor  conflict.Commit // the commit of the trunk that Head has, or is taken to have
	Fork    conflict.Commit // the manifest's, or "" if that is unknown here
	Guessed bool            // the anchor is not the manifest's
}

// Locate finds a manifest's position in the local history. If its anchor is unknown here, either its
// trunk is ahead of the local one or this clone is shallow, and the local trunk is the best guess.
func (o *Overlay) Locate(ctx context.Context, m *worksync.Manifest, trunk conflict.Commit) (f Position, err error) {
	var shared []conflict.Commit
	if o.commitOrNil(ctx, m.Anchor) != nil {
		if shared, err = o.Store.Bases(ctx, m.Anchor, trunk); err != nil {
			return f, err
		}
	}
	f.Anchor = m.Anchor
	f.Guessed = len(shared) == 0
	if f.Guessed {
		f.Anchor = trunk
	} else if o.commitOrNil(ctx, m.Fork) != nil {
		f.Fork = m.Fork
	}
	var tips []string
	covered := map[conflict.Commit]bool{}
	for _, id := range append(slices.Clone(m.Commits), f.Anchor) {
		if c := o.commitOrNil(ctx, id); c != nil {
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

// commitOrNil returns a commit, or nil if it is unavailable. It returns no error, because in a partial clone
// git simply exits when asked for a commit that it lacks.
func (s *Store) commitOrNil(ctx context.Context, id conflict.Commit) *Commit {
	if c, err := s.Commit(ctx, id); err == nil && c.tree != "" {
		return c
	}
	return nil
}

// StandIn returns a stand-in for a commit that equals like, except that each of the files has its base
// version. Equal stand-ins have equal names, and last until [Overlay.Keep] drops them.
func (o *Overlay) StandIn(ctx context.Context, like conflict.Commit, files []worksync.File) (conflict.Commit, error) {
	s := &standIn{like, map[string]map[string]conflict.Version{}}
	digest := sha256.New()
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
	o.standIns[conflict.Commit(name)] = s
	return conflict.Commit(name), nil
}

// place puts a file in a stand-in, or takes it out, and gives the folders above it an
// id that no real folder has.
func (o *Overlay) place(ctx context.Context, s *standIn, file string, v conflict.Version, id conflict.ID) error {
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
		s.folders[folder][name] = v
		if v.Mode == 0 {
			delete(s.folders[folder], name)
		}
		file = folder
		v = conflict.Version{}
		if len(s.folders[folder]) > 0 {
			v = conflict.Version{ID: id, Mode: conflict.Folder}
		}
	}
	return nil
}

func split(file string) (folder, name string) {
	folder, name = path.Split(file)
	return strings.TrimSuffix(folder, "/"), name
}

// Keep drops all stand-ins but the given ones.
func (o *Overlay) Keep(forks []conflict.Commit) {
	maps.DeleteFunc(o.standIns, func(c conflict.Commit, _ *standIn) bool { return !slices.Contains(forks, c) })
}

// Bases implements [conflict.History].
func (o *Overlay) Bases(ctx context.Context, a, b conflict.Commit) ([]conflict.Commit, error) {
	if o.standIns[a] != nil || o.standIns[b] != nil { // nothing is known of its ancestors
		return nil, nil
	}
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
	if s := o.standIns[c]; s != nil {
		if folder, name := split(file); s.folders[folder] != nil && file != "" {
			return s.folders[folder][name], nil
		}
		c = s.like
	}
	return o.Store.Version(ctx, c, file)
}

// List implements [conflict.History].
func (o *Overlay) List(ctx context.Context, c conflict.Commit, folder string) (entries []conflict.Entry, err error) {
	s := o.standIns[c]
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

// Revisions implements [conflict.History]. A stand-in may be older than the commit that
// it is like, so the last version always counts.
func (o *Overlay) Revisions(ctx context.Context, from, to conflict.Commit, file string) ([]conflict.Version, error) {
	s := o.standIns[from]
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
