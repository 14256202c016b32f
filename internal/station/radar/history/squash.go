package history

import (
	"context"
	"encoding/hex"
	"errors"
	"strings"

	"huddle/internal/conflict"
)

// SquashTrailer is the key of the trailer by which a squash commit of huddle land names the commit that it
// stands for.
const SquashTrailer = "Squashed-from"

// parseSquashed returns the commit that a message names with [SquashTrailer], or "".
func parseSquashed(message string) conflict.Commit {
	const key = "\n" + SquashTrailer + ": "
	i := strings.LastIndex(message, key)
	if i < 0 {
		return ""
	}
	id, _, _ := strings.Cut(message[i+len(key):], "\n")
	if _, err := hex.DecodeString(id); err != nil || len(id) != 40 && len(id) != 64 {
		return ""
	}
	return conflict.Commit(strings.Clone(id))
}

// squashedVersion returns a path's version in the commit that a squash commit stands for. Where conflicts were
// combined or mended, the squash commit's own version does not show that this one has landed. It reports false
// for any other commit, if the squash did not change the path, or if this clone lacks what was squashed.
func (s *Store) squashedVersion(ctx context.Context, id conflict.Commit, path string) (conflict.Version, bool, error) {
	c, err := s.Commit(ctx, id)
	if err != nil || c.squashed == "" || len(c.parents) == 0 {
		return conflict.Version{}, false, err
	}
	var versions [3]conflict.Version
	for i, at := range []conflict.Commit{c.parents[0], id, c.squashed} {
		versions[i], err = s.Version(ctx, at, path)
		if errors.Is(err, conflict.ErrMissing) {
			return conflict.Version{}, false, nil
		}
		if err != nil {
			return conflict.Version{}, false, err
		}
	}
	before, after, squashed := versions[0], versions[1], versions[2]
	return squashed, before != after, nil
}
