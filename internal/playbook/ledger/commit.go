package ledger

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/shorten"
)

// trailer marks the ledger's commits. Its value is random, because if two clones made the very same
// commit, both of their pushes would be accepted.
const trailer = "Playbook-Change"

// A journalEntry is a commit, and the files and index entries to write once the branch is on it. It is
// stored as JSON.
type journalEntry struct {
	Commit string
	Dir    string
	Files  []File
	Index  string // the files, as update-index -z --index-info reads them

	paths []string // of the files, from the top of the checkout
}

// build creates the commit object for a change. It touches no branch, index or file.
func (l *Ledger) build(ctx context.Context, parent string, c Change) (journalEntry, error) {
	e := journalEntry{Dir: l.dir, Files: c.Files}
	for _, f := range c.Files {
		full := filepath.Join(l.dir, f.Path)
		path, inside := l.checkout.Rel(full)
		if target, err := atomicfile.Target(full); err == nil {
			path, inside = l.checkout.Rel(target)
		}
		if !inside {
			return e, fault.New(fault.Unavailable,
				"%s is a link that leads out of the repository; put the file itself there", f.Path)
		}
		blob, err := l.git(ctx, string(f.After), nil, "hash-object", "-w", "--stdin", "--path="+path)
		if err != nil {
			return e, err
		}
		mode := "100644"
		if info, err := os.Stat(full); err == nil && info.Mode()&0o100 != 0 {
			mode = "100755"
		}
		e.paths = append(e.paths, path)
		e.Index += mode + " " + blob + "\t" + path + "\x00"
	}
	if err := l.checkStaged(ctx, e.paths); err != nil {
		return e, err
	}
	tree, err := l.writeTree(ctx, parent, e.Index)
	if err != nil {
		return e, err
	}
	e.Commit, err = l.commit(ctx, tree, c, parent)
	return e, err
}

// checkStaged refuses a file whose staged version is neither the committed one
// nor the one on disk: the commit would lose it.
func (l *Ledger) checkStaged(ctx context.Context, paths []string) error {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--"}
	status, err := l.run(ctx, append(args, paths...)...)
	for line := range strings.SplitSeq(status, "\x00") {
		if len(line) > 3 && line[0] != ' ' && line[1] != ' ' {
			return fault.New(fault.Unavailable, "%s is partly staged; stage all of it or none, then try again",
				line[3:])
		}
	}
	return err
}

// writeTree returns the tree of parent with the index entries applied. It uses a temporary index.
func (l *Ledger) writeTree(ctx context.Context, parent, entries string) (string, error) {
	index := l.privatePath("index")
	_ = os.Remove(index + ".lock") // only a crash leaves one, as we hold the ledger's lock
	defer os.Remove(index)
	if parent == "" {
		parent = "--empty"
	}
	env := []string{"GIT_INDEX_FILE=" + index}
	if _, err := l.git(ctx, "", env, "read-tree", parent); err != nil {
		return "", err
	}
	if _, err := l.git(ctx, entries, env, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return l.git(ctx, "", env, "write-tree")
}

// commit makes a commit whose author is the agent and whose committer is the
// user or, where git knows none, as in CI, Huddle.
func (l *Ledger) commit(ctx context.Context, tree string, c Change, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	if signs, _ := l.run(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" { // unset is an error
		args = append(args, "-S")
	}
	message := oneLine(c.Subject) + "\n\n" + trailer + ": " + rand.Text() + "\n"
	env := []string{"GIT_AUTHOR_NAME=" + oneLine(c.Author)}
	if _, err := l.run(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil {
		const email = "huddle@localhost"
		env = append(env, "GIT_COMMITTER_NAME=Huddle", "GIT_COMMITTER_EMAIL="+email, "GIT_AUTHOR_EMAIL="+email)
	}
	return l.git(ctx, message, env, args...)
}

func oneLine(text string) string {
	const longest = 160
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' })
	return shorten.Chars(strings.Join(words, " "), longest)
}
