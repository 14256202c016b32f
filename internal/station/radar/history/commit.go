package history

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// A Commit describes a commit. It must not be changed.
type Commit struct {
	ID      conflict.Commit
	Author  string
	Subject string
	Time    time.Time // when it was committed

	tree     conflict.ID
	parents  []conflict.Commit
	squashed conflict.Commit // the commit that it stands for, if its message says so
}

// Parents returns the commit's parents, in order.
func (c *Commit) Parents() []conflict.Commit { return slices.Clone(c.parents) }

// Commit returns the commit with an ID.
func (s *Store) Commit(ctx context.Context, id conflict.Commit) (*Commit, error) {
	if c, ok := s.commits.Get(id); ok {
		return c, nil
	}
	data, err := s.object(ctx, string(id))
	if err != nil {
		return nil, err
	}
	c := parseCommit(id, string(data))
	s.commits.Add(id, c)
	return c, nil
}

// parseCommit clones what it keeps, so that messages and signatures are let go.
func parseCommit(id conflict.Commit, text string) *Commit {
	headers, message, _ := strings.Cut(text, "\n\n")
	subject, _, _ := strings.Cut(message, "\n")
	c := &Commit{ID: id, Subject: strings.Clone(subject), squashed: parseSquashed(message)}
	for header := range strings.SplitSeq(headers, "\n") {
		switch name, value, _ := strings.Cut(header, " "); name {
		case "tree":
			c.tree = conflict.ID(strings.Clone(value))
		case "parent":
			c.parents = append(c.parents, conflict.Commit(strings.Clone(value)))
		case "author": // "NAME <EMAIL> SECONDS ZONE"
			author, _, _ := strings.Cut(value, " <")
			c.Author = strings.Clone(author)
		case "committer":
			_, date, _ := strings.Cut(value, "> ")
			seconds, _, _ := strings.Cut(date, " ")
			unix, _ := strconv.ParseInt(seconds, 10, 64) // git too takes a bad date for 0
			c.Time = time.Unix(unix, 0)
		}
	}
	return c
}

// parents returns those of c's parents that the repository has: a shallow clone
// lacks some.
func (s *Store) parents(ctx context.Context, c *Commit) ([]*Commit, error) {
	var parents []*Commit
	for _, id := range c.parents {
		parent, err := s.Commit(ctx, id)
		switch {
		case err == nil:
			parents = append(parents, parent)
		case !errors.Is(err, conflict.ErrMissing):
			return nil, err
		}
	}
	return parents, nil
}

func parseIDs(out []byte) []conflict.Commit {
	var ids []conflict.Commit
	for id := range strings.FieldsSeq(string(out)) {
		ids = append(ids, conflict.Commit(id))
	}
	return ids
}

// A location is a path in a commit.
type location struct {
	commit conflict.Commit
	path   string
}

// LastChange returns the commit that made path what it is at tip. Like git log,
// it looks through merges to the commit that was merged.
func (s *Store) LastChange(ctx context.Context, tip conflict.Commit, path string) (*Commit, error) {
	if c, ok := s.lastChanges.Get(location{tip, path}); ok {
		return c, nil
	}
	out, err := checkout.Git(ctx, s.dir, "rev-list", "--max-count=1", string(tip), "--", ":(top,literal)"+path)
	if err != nil {
		return nil, err
	}
	c, err := s.Commit(ctx, append(parseIDs(out), tip)[0])
	if err == nil {
		s.lastChanges.Add(location{tip, path}, c)
	}
	return c, err
}

// A commitRange is the arguments of [Store.Since].
type commitRange struct {
	from, tip conflict.Commit
	limit     int
}

// Since returns the commits that tip has and another lacks, each before its parents,
// up to a limit. The result must not be changed.
func (s *Store) Since(ctx context.Context, from, tip conflict.Commit, limit int) ([]conflict.Commit, error) {
	if from == tip {
		return nil, nil
	}
	key := commitRange{from: from, tip: tip, limit: limit}
	if commits, ok := s.ranges.Get(key); ok {
		return commits, nil
	}
	out, err := checkout.Git(
		ctx,
		s.dir,
		"rev-list",
		"--topo-order",
		"--max-count="+strconv.Itoa(limit),
		string(tip),
		"^"+string(from),
		"--",
	)
	if err != nil {
		return nil, err
	}
	commits := slices.Clip(parseIDs(out))
	s.ranges.Add(key, commits)
	return commits, nil
}
