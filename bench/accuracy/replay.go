package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/repo"
	"huddle/internal/station/radar"
	"huddle/internal/station/radar/oracle"
)

// trunk is the branch that is set to each merge's base.
const trunk = "replay-base"

// A stage is a bare clone with a worktree for each side of a merge. Its git
// method keeps the first error, and does nothing from then on.
type stage struct {
	options
	bare  string
	sides [2]string
	err   error
}

func (s *stage) git(ctx context.Context, dir string, args ...string) string {
	var out []byte
	if s.err == nil {
		out, s.err = repo.Git(ctx, dir, args...)
	}
	return strings.TrimSpace(string(out))
}

func measure(ctx context.Context, source string, opts options) (result, error) {
	dir, err := os.MkdirTemp("", "accuracy")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(dir)
	dir = repo.Resolve(dir)
	s := stage{
		options: opts,
		bare:    filepath.Join(dir, "bare"),
		sides:   [2]string{filepath.Join(dir, "a"), filepath.Join(dir, "b")},
	}
	s.git(ctx, ".", "clone", "--quiet", "--bare", "--shared", "--config=gc.auto=0", source, s.bare)
	for _, side := range s.sides {
		s.git(ctx, s.bare, "worktree", "add", "--detach", side)
	}

	var r result
	for line := range strings.Lines(s.git(ctx, s.bare, "rev-list", "--all", "--parents", "--min-parents=2",
		"--max-parents=2")) {
		if s.err != nil || opts.limit > 0 && r.merges == opts.limit {
			break
		}
		commits := strings.Fields(line)
		out, err := repo.Git(ctx, s.bare, "merge-base", commits[1], commits[2])
		base := strings.TrimSpace(string(out))
		if err != nil || slices.Contains(commits, base) {
			continue // the parents are unrelated, or one includes the other
		}
		if err := s.replay(ctx, commits[0], base, [2]string(commits[1:]), &r); err != nil {
			return r, err
		}
	}
	return r, s.err
}

func (s *stage) replay(ctx context.Context, merge, base string, parents [2]string, r *result) error {
	s.git(ctx, s.bare, "update-ref", "refs/heads/"+trunk, base)
	var snapshots [2]string
	var changed [2][]string
	for i, root := range s.sides {
		s.git(ctx, root, "clean", "-qffdx")
		s.git(ctx, root, "reset", "--quiet", "--hard", parents[i])
		if !s.committed {
			s.git(ctx, root, "reset", "--quiet", "--mixed", base)
		}
		if s.err == nil {
			snapshots[i], s.err = oracle.Snapshot(ctx, root)
		}
		names := s.git(ctx, root, "diff-tree", "-r", "-z", "--name-only", base, snapshots[i])
		changed[i] = strings.FieldsFunc(names, func(c rune) bool { return c == 0 })
	}
	if s.err != nil {
		return s.err
	}
	actual, err := oracle.Merge(ctx, s.sides[0], snapshots[0], snapshots[1])
	if err != nil {
		return err
	}
	report, err := radar.Scan(ctx, s.bare, radar.Options{Trunk: trunk})
	if err != nil {
		return err
	}
	predicted := oracle.Files(report.Conflicts, s.sides[0], s.sides[1])
	r.merges++
	r.huddle.add(predicted, actual)
	r.sameFile.add(intersect(changed[0], changed[1]), actual)
	if s.verbose && !slices.Equal(predicted, actual) {
		log.Printf("%s: false %q, missed %q", merge, subtract(predicted, actual), subtract(actual, predicted))
	}
	return nil
}
