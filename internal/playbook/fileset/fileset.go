// Package fileset lists and hashes the files that a playbook's gates judge. They are either those of a folder as
// they are now, or those of a git tree. The same files have the same digest in both.
package fileset

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"time"
)

// A Filter reports whether a file is wanted. The file is named from the playbook's folder, with slashes.
type Filter = func(file string) bool

// A Set is some version of the files in a playbook's folder, without those that git ignores.
type Set interface {
	// Names returns the names of the wanted files, in order.
	Names(ctx context.Context, want Filter) ([]string, error)
	// Describe returns the wanted files in the same order, and a text that changes when any of them does.
	Describe(ctx context.Context, want Filter) (files []File, version string, err error)
	// Digest returns a hash of the names and contents of the wanted files.
	Digest(ctx context.Context, want Filter) (string, error)
	// Exists reports whether one of the globs matches a file that has something in it.
	Exists(ctx context.Context, globs []string) bool
}

// A File is one of a [Set].
type File struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// digest returns the hash of some files' names and sums. Stored approvals depend on its format.
func digest(names, sums []string) string {
	all := sha256.New()
	for i, name := range names {
		fmt.Fprintf(all, "%q %s\n", name, sums[i])
	}
	return hex.EncodeToString(all.Sum(nil))
}

func sumOf(contents io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, contents)
	return hex.EncodeToString(sum.Sum(nil)), err
}
