package history

import (
	"context"
	"errors"
	"os/exec"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// maxWalk is how many commits it takes for git merge-base, which can use the
// repository's commit graph, to be quicker than reading each.
const maxWalk = 4096

// Bases implements [conflict.History].
func (s *Store) Bases(ctx context.Context, a, b conflict.Commit) ([]conflict.Commit, error) {
	if a == b {
		return []conflict.Commit{a}, nil
	}
	key := [2]conflict.Commit{min(a, b), max(a, b)}
	if bases, ok := s.bases.Get(key); ok {
		return bases, nil
	}
	bases, err := s.walk(ctx, a, b, maxWalk)
	if err == nil && len(bases) != 1 {
		bases, err = s.askBases(ctx, a, b)
	}
	if err == nil {
		s.bases.Add(key, bases)
	}
	return bases, err
}

// Near reports whether the histories of two commits meet within about so many commits. It reads no more than those.
func (s *Store) Near(ctx context.Context, a, b conflict.Commit, commits int) bool {
	bases, _ := s.walk(ctx, a, b, commits) // what cannot be read is not near
	return len(bases) > 0
}

// A reachability says from where a commit can be reached.
type reachability uint8

const (
	fromA reachability = 1 << iota
	fromB
	fromCommon // from a common ancestor, so that it is not a best one
)

// walk follows both histories back, newest commit first, until all that is left
// lies behind a common ancestor. If it returns exactly one commit, that is the
// best; several may include each other, and none means that it gave up at the limit.
func (s *Store) walk(ctx context.Context, a, b conflict.Commit, limit int) ([]conflict.Commit, error) {
	reached := map[conflict.Commit]reachability{}
	var queue []*Commit // sorted, with the newest last
	var common []conflict.Commit
	visit := func(c *Commit, r reachability) {
		if reached[c.ID]&r != r {
			reached[c.ID] |= r
			i, _ := slices.BinarySearchFunc(queue, c, func(x, y *Commit) int { return x.Time.Compare(y.Time) })
			queue = slices.Insert(queue, i, c)
		}
	}
	for i, id := range []conflict.Commit{a, b} {
		c, err := s.Commit(ctx, id)
		if err != nil {
			return nil, err
		}
		visit(c, fromA<<i)
	}
	for slices.ContainsFunc(queue, func(c *Commit) bool { return reached[c.ID]&fromCommon == 0 }) {
		if len(reached) > limit {
			return nil, nil
		}
		c := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		r := reached[c.ID]
		if r == fromA|fromB {
			r |= fromCommon
			if !slices.Contains(common, c.ID) {
				common = append(common, c.ID)
			}
		}
		parents, err := s.parents(ctx, c)
		if err != nil {
			return nil, err
		}
		for _, parent := range parents {
			visit(parent, r)
		}
	}
	return slices.DeleteFunc(common, func(c conflict.Commit) bool { return reached[c]&fromCommon != 0 }), nil
}

func (s *Store) askBases(ctx context.Context, a, b conflict.Commit) ([]conflict.Commit, error) {
	out, err := checkout.Git(ctx, s.dir, "merge-base", "--all", string(a), string(b))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil // they are unrelated
	}
	return parseIDs(out), err
}
