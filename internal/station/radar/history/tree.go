package history

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/conflict"
)

// Version implements [conflict.History].
func (s *Store) Version(ctx context.Context, c conflict.Commit, path string) (conflict.Version, error) {
	if c == "" {
		return conflict.Version{}, nil
	}
	commit, err := s.Commit(ctx, c)
	if err != nil {
		return conflict.Version{}, err
	}
	v := conflict.Version{ID: commit.tree, Mode: conflict.Folder}
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, "/")
		entries, err := s.entries(ctx, v)
		i, found := slices.BinarySearchFunc(entries, name, func(e conflict.Entry, name string) int {
			return strings.Compare(e.Name, name)
		})
		if !found {
			return conflict.Version{}, err
		}
		v = entries[i].Version
	}
	return v, nil
}

// List implements [conflict.History].
func (s *Store) List(ctx context.Context, c conflict.Commit, folder string) ([]conflict.Entry, error) {
	v, err := s.Version(ctx, c, folder)
	if err != nil {
		return nil, err
	}
	return s.entries(ctx, v)
}

func (s *Store) entries(ctx context.Context, v conflict.Version) ([]conflict.Entry, error) {
	if v.Mode != conflict.Folder {
		return nil, nil
	}
	if entries, ok := s.trees.Get(v.ID); ok {
		return entries, nil
	}
	data, err := s.object(ctx, string(v.ID))
	if err != nil {
		return nil, err
	}
	entries, ok := ParseTree(data, len(v.ID)/2)
	if !ok {
		return nil, fmt.Errorf("tree %s is malformed", v.ID)
	}
	for i, e := range entries {
		if e.Mode&^0o777 == conflict.Regular&^0o777 && e.Mode != conflict.Executable {
			entries[i].Mode = conflict.Regular // early versions of git kept other permissions
		}
	}
	s.trees.Add(v.ID, entries)
	return entries, nil
}

// ParseTree reads a git tree, which is a run of "MODE NAME\0HASH" with the mode in octal and the hash in
// binary. It returns the entries sorted by name, and reports whether the tree is well formed.
func ParseTree(data []byte, hashSize int) ([]conflict.Entry, bool) {
	var entries []conflict.Entry
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		octal, name, _ := strings.Cut(string(head), " ")
		number, err := strconv.ParseUint(octal, 8, 32)
		if err != nil || len(rest) < hashSize {
			return nil, false
		}
		mode := conflict.Mode(number)
		id := conflict.ID(hex.EncodeToString(rest[:hashSize]))
		entries = append(entries, conflict.Entry{Name: name, Version: conflict.Version{ID: id, Mode: mode}})
		data = rest[hashSize:]
	}
	// Git sorts a folder as if its name ended in a slash.
	slices.SortFunc(entries, func(a, b conflict.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, true
}
