package config

import (
	"fmt"
	"strings"
)

// Share says how much of a joined repository's work leaves the machine.
type Share string

// The values of [Share]. The zero value leaves the choice to another setting.
const (
	ShareCode  Share = "code"  // changed files too, which conflict checks need
	SharePaths Share = "paths" // only their names
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Share) UnmarshalText(text []byte) error {
	value := Share(strings.ToLower(strings.TrimSpace(string(text))))
	if value != ShareCode && value != SharePaths {
		return fmt.Errorf(`share must be "code" or "paths", not %q`, text)
	}
	*s = value
	return nil
}

// Least returns the level that shares less.
func (s Share) Least(other Share) Share {
	if s == SharePaths || other == SharePaths {
		return SharePaths
	}
	return ShareCode
}
