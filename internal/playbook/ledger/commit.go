package ledger

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/playbook/gitcmd"
)

// trailer marks the ledger's commits. Its value is random, because if two clones made the very same
// commit, both of their pushes would be accepted.
const trailer = "Playbook-Change"

func newTrailer() string { return trailer + ": " + rand.Text() }

// A journalEntry is a commit, and the files and index entries to write once the branch is on it. It is
// stored as JSON.
type journalEntry struct {
	Commit string
	Dir    string
	Files  []File
	Index  string // the files, as update-index -z --index-info reads them

	paths []string // of the files, from the top of the checkout
}

// target returns the path, from the top of a checkout, of one of the folder's files or of what it links to. It
// reports false if that is outside the checkout.
func (l *Ledger) target(git gitcmd.Git, file string) (string, bool) {
	full := filepath.Join(l.DirIn(git.Root), file)
	if target, err := atomicfile.Target(full); err == nil {
		full = target
	}
	return git.Rel(full)
}

// build creates the commit object for a change. It touches no branch, index or file.
func (l *Ledger) build(ctx context.Context, at position, c Change) (journalEntry, error) {
	e := journalEntry{Dir: l.DirIn(at.git.Root), Files: c.Files}
	var entries []gitcmd.Entry
	for _, f := range c.Files {
		path, inside := l.target(at.git, f.Path)
		if !inside {
			return e, fault.New(fault.Unavailable,
				"%s is a link that leads out of the repository; put the file itself there", f.Path)
		}
		text := gitcmd.Input{Stdin: string(f.After)}
		blob, err := at.git.RunWith(ctx, text, "hash-object", "-w", "--stdin", "--path="+path)
		if err != nil {
			return e, err
		}
		mode := gitcmd.ModeFile
		if info, err := os.Stat(filepath.Join(e.Dir, f.Path)); err == nil && info.Mode()&0o100 != 0 {
			mode = gitcmd.ModeExecutable
		}
		entries = append(entries, gitcmd.Entry{Mode: mode, ID: blob, Path: path})
	}
	e.paths = gitcmd.Paths(entries)
	e.Index = gitcmd.IndexInfo(entries)
	if err := checkStaged(ctx, at, e.paths); err != nil {
		return e, err
	}
	tree, err := l.git.WriteTree(ctx, at.tip, entries)
	if err != nil {
		return e, err
	}
	e.Commit, err = l.commit(ctx, tree, c, at.tip)
	return e, err
}

// checkStaged refuses a file whose staged version is neither the committed one
// nor the one on disk: the commit would lose it.
func checkStaged(ctx context.Context, at position, paths []string) error {
	if at.use != checkedOut {
		return nil
	}
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--"}
	lines, err := at.git.Lines(ctx, append(args, paths...)...)
	for _, line := range lines {
		if line[0] != ' ' && line[1] != ' ' {
			return fault.New(fault.Unavailable, "%s is partly staged; stage all of it or none, then try again",
				line[3:])
		}
	}
	return err
}

// commit makes one of the ledger's commits, whose author is the agent.
func (l *Ledger) commit(ctx context.Context, tree string, c Change, parents ...string) (string, error) {
	return l.git.Commit(ctx,
		gitcmd.Commit{Tree: tree, Parents: parents, Author: c.Author, Subject: c.Subject, Body: newTrailer()})
}
