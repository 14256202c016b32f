// Package history reads a repository's commits, trees and blobs through one git
// process, and answers questions about them from a cache. Fifty checkouts make
// 1,225 pairs, and a process for each question would take seconds.
package history

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// A Store is the history of one repository. It is safe for concurrent use.
type Store struct {
	dir string
	git *checkout.Batch
	caches
}

var _ conflict.History = (*Store)(nil)

// New returns the Store of the repository whose common folder is dir.
func New(dir string) *Store {
	return &Store{dir: dir, git: checkout.NewBatch(dir, "cat-file", "--batch"), caches: newCaches()}
}

// Close ends the Store's git process, if one is running.
func (s *Store) Close() { s.git.Stop() }

// Head returns the commit that is checked out in the worktree with the given git folder.
func (s *Store) Head(ctx context.Context, gitDir string) (conflict.Commit, error) {
	name := "HEAD"
	if gitDir != s.dir {
		name = "worktrees/" + filepath.Base(gitDir) + "/HEAD"
	}
	id, _, err := s.resolve(ctx, name)
	return conflict.Commit(id), err
}

// Content implements [conflict.History].
func (s *Store) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	content, err := s.object(ctx, string(id))
	// Git dies when asked for a blob that a partial clone has not fetched. Asking
	// again tells that from its having been killed.
	if errors.Is(err, io.EOF) {
		if content, err = s.object(ctx, string(id)); errors.Is(err, io.EOF) {
			err = fmt.Errorf("read %s: %w", id, conflict.ErrMissing)
		}
	}
	return content, content != nil, err
}

// object returns an object's content, or nil if it is too large to hold.
func (s *Store) object(ctx context.Context, id string) ([]byte, error) {
	_, content, err := s.resolve(ctx, id)
	return content, err
}

// resolve is [Store.object] for any name of an object, and also returns its ID.
func (s *Store) resolve(ctx context.Context, name string) (id string, content []byte, err error) {
	missing := false
	err = s.git.Ask(ctx, name+"\n", func(r *bufio.Reader) error {
		header, err := r.ReadString('\n') // "ID TYPE SIZE" or "ID missing"
		if err != nil {
			return err
		}
		fields := strings.Fields(header)
		missing = len(fields) != 3
		if missing {
			return nil
		}
		id = fields[0]
		size, err := strconv.Atoi(fields[2])
		if err != nil {
			return err
		}
		if size <= checkout.MaxContent {
			content = make([]byte, size)
			if _, err := io.ReadFull(r, content); err != nil {
				return err
			}
		}
		_, err = r.Discard(size - len(content) + len("\n"))
		return err
	})
	if missing {
		return "", nil, fmt.Errorf("read %s: %w", name, conflict.ErrMissing)
	}
	return id, content, err
}
