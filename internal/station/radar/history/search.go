package history

import (
	"context"
	"errors"
	"os/exec"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// Search returns the paths of a commit's files that have one of the extensions, and hold a word. It reads all
// those files, which takes a second in a very large repository, so its caller should hold no lock.
func (s *Store) Search(ctx context.Context, c conflict.Commit, word string, extensions []string) ([]string, error) {
	args := []string{
		"grep", "--files-with-matches", "--null", "--full-name", "--no-color", "--no-recurse-submodules",
		"--fixed-strings", "--word-regexp", "-e", word, string(c), "--",
	}
	for _, extension := range extensions {
		args = append(args, "*"+extension)
	}
	out, err := checkout.Git(ctx, s.dir, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 { // nothing matches
		return nil, nil
	}
	var paths []string
	for hit := range strings.SplitSeq(string(out), "\x00") {
		if path, ok := strings.CutPrefix(hit, string(c)+":"); ok {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Like returns the commit whose files a stand-in mostly has, or its argument if that is no stand-in.
func (o *Overlay) Like(c conflict.Commit) conflict.Commit {
	if s := o.standIns[c]; s != nil {
		return s.like
	}
	return c
}
