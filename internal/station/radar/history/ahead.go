package history

import (
	"context"

	"huddle/internal/conflict"
)

// Ahead is [Store.Since] for a branch and the commit at which it left the trunk. It starts no process for a
// branch without merges, whose commits were read when its fork was found.
func (s *Store) Ahead(ctx context.Context, fork, head conflict.Commit) ([]conflict.Commit, error) {
	const limit = 1_000
	var line []conflict.Commit
	for id := head; id != fork && len(line) < limit; {
		c, err := s.Commit(ctx, id)
		if err != nil {
			return nil, err
		}
		line = append(line, id)
		switch len(c.parents) {
		case 0:
			return line, nil
		case 1:
			id = c.parents[0]
		default:
			return s.Since(ctx, fork, head, limit)
		}
	}
	return line, nil
}
