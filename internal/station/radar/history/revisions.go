package history

import (
	"context"
	"slices"
	"strconv"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// maxRevisions is how many commits back the past of a file is searched.
const maxRevisions = 2000

// A fileRange is the arguments of [Store.Revisions].
type fileRange struct {
	from, to conflict.Commit
	path     string
}

// Revisions implements [conflict.History]. It follows first parents, along which work lands however it is merged.
// It includes the versions that huddle land has squashed. The result must not be changed.
func (s *Store) Revisions(ctx context.Context, from, to conflict.Commit, path string) ([]conflict.Version, error) {
	key := fileRange{from: from, to: to, path: path}
	if versions, ok := s.revisions.Get(key); ok {
		return versions, nil
	}
	line, older, ok := s.sinceCached(ctx, key)
	if !ok {
		var err error
		if line, err = s.firstParentsSince(ctx, from, to); err != nil || len(line) == 0 {
			return nil, err
		}
	}
	versions, err := s.versionsAlong(ctx, line, path)
	if err != nil {
		return nil, err
	}
	versions = slices.Clone(slices.Compact(append(versions, older...)))
	s.revisions.Add(key, versions)
	return versions, nil
}

// sinceCached returns the first parents from the end of a range back to a commit up to which its revisions are
// cached, and those revisions. It reports false if there is no such commit nearby. When the trunk moves, only its
// new commits then have to be read, and not the thousands that an old branch lacks.
func (s *Store) sinceCached(ctx context.Context, key fileRange) ([]conflict.Commit, []conflict.Version, bool) {
	const nearby = 100
	var line []conflict.Commit
	for len(line) < nearby && key.to != key.from {
		c := s.commitOrNil(ctx, key.to)
		if c == nil || len(c.parents) == 0 {
			break
		}
		line = append(line, key.to)
		key.to = c.parents[0]
		if older, ok := s.revisions.Get(key); ok {
			return line, older, true
		}
	}
	return nil, nil, false
}

// firstParentsSince returns the commits along the first parents of to that from lacks, newest first.
func (s *Store) firstParentsSince(ctx context.Context, from, to conflict.Commit) ([]conflict.Commit, error) {
	key := [2]conflict.Commit{from, to}
	if line, ok := s.firstParents.Get(key); ok {
		return line, nil
	}
	args := []string{"rev-list", "--first-parent", "--max-count=" + strconv.Itoa(maxRevisions), string(to)}
	if from != "" {
		args = append(args, "^"+string(from))
	}
	out, err := checkout.Git(ctx, s.dir, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	line := parseIDs(out)
	s.firstParents.Add(key, line)
	return line, nil
}

// versionsAlong returns a path's version in each of some commits, and in those that they have squashed.
func (s *Store) versionsAlong(ctx context.Context, line []conflict.Commit, path string) ([]conflict.Version, error) {
	versions := make([]conflict.Version, 0, len(line))
	for _, c := range line {
		version, err := s.Version(ctx, c, path)
		if err != nil {
			return nil, err
		}
		versions = append(versions, version)
		squashed, ok, err := s.squashedVersion(ctx, c, path)
		if err != nil {
			return nil, err
		}
		if ok {
			versions = append(versions, squashed)
		}
	}
	return versions, nil
}
