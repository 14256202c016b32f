package ledger

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/shorten"
	"huddle/internal/sleep"
)

const (
	journal       = "journal"
	indexPatience = 10 * time.Second
	// trailer marks the ledger's commits. Its value is random, for two clones
	// that made the very same commit would both find their push accepted.
	trailer = "Playbook-Change"
)

// An entry is a commit and what remains to be done once the branch is on it.
type entry struct {
	Commit string
	Dir    string
	Files  []File
	Index  string // the files, as update-index -z --index-info reads them

	paths []string // of the files, from the top of the checkout
}

// git runs git at the top of the checkout, and returns its trimmed output.
func (l *Ledger) git(ctx context.Context, stdin string, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := repo.Command(ctx, l.checkout.Root, args...)
	cmd.Env = append(append(cmd.Env, "GIT_LITERAL_PATHSPECS=1"), env...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = strings.NewReader(stdin), &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fault.New(fault.Unavailable, "git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimRight(string(out), "\r\n"), err
}

func (l *Ledger) run(ctx context.Context, args ...string) (string, error) {
	return l.git(ctx, "", nil, args...)
}

// resolve returns the commit that a name stands for, or "".
func (l *Ledger) resolve(ctx context.Context, name string) string {
	id, _ := l.run(ctx, "rev-parse", "-q", "--verify", name)
	return id
}

func (l *Ledger) contains(ctx context.Context, tip, commit string) bool {
	_, err := l.run(ctx, "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// ready waits until git is at rest.
func (l *Ledger) ready(ctx context.Context) error {
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(l.checkout.GitDir, name))
		return err == nil
	}
	if slices.ContainsFunc([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}, exists) {
		return fault.New(fault.Unavailable, "a merge or rebase is under way; finish it, then try again")
	}
	for deadline := time.Now().Add(indexPatience); exists("index.lock"); {
		if time.Now().After(deadline) {
			return fault.New(fault.Unavailable, "another git command holds %s; try again when it has ended", filepath.Join(l.checkout.GitDir, "index.lock"))
		}
		if !sleep.For(ctx, lockRetry) {
			return ctx.Err()
		}
	}
	return nil
}

// build makes the commit, and changes nothing that anyone can see.
func (l *Ledger) build(ctx context.Context, parent string, c Change) (entry, error) {
	e := entry{Dir: l.dir, Files: c.Files}
	for _, f := range c.Files {
		full := filepath.Join(l.dir, f.Path)
		path, inside := l.checkout.Rel(full)
		if target, err := atomicfile.Target(full); err == nil {
			path, inside = l.checkout.Rel(target)
		}
		if !inside {
			return e, fault.New(fault.Unavailable, "%s is a link that leads out of the repository; put the file itself there", f.Path)
		}
		blob, err := l.git(ctx, string(f.After), nil, "hash-object", "-w", "--stdin", "--path="+path)
		if err != nil {
			return e, err
		}
		mode := "100644"
		if info, err := os.Stat(full); err == nil && info.Mode()&0o100 != 0 {
			mode = "100755"
		}
		e.paths, e.Index = append(e.paths, path), e.Index+mode+" "+blob+"\t"+path+"\x00"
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
	status, err := l.run(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--"}, paths...)...)
	for line := range strings.SplitSeq(status, "\x00") {
		if len(line) > 3 && line[0] != ' ' && line[1] != ' ' {
			return fault.New(fault.Unavailable, "%s is partly staged; stage all of it or none, then try again", line[3:])
		}
	}
	return err
}

func (l *Ledger) writeTree(ctx context.Context, parent, entries string) (string, error) {
	index := l.own("index")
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
		env = append(env, "GIT_COMMITTER_NAME=Huddle", "GIT_COMMITTER_EMAIL=huddle@localhost", "GIT_AUTHOR_EMAIL=huddle@localhost")
	}
	return l.git(ctx, message, env, args...)
}

func oneLine(text string) string {
	const longest = 160
	return shorten.Chars(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), " "), longest)
}

// land moves the branch from parent to the entry's commit, and brings the files
// and the index into line.
func (l *Ledger) land(ctx context.Context, parent string, e entry) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(l.own(journal), data, 0o600); err != nil {
		return err
	}
	if _, err := l.run(ctx, "update-ref", "-m", "playbook", "HEAD", e.Commit, parent); err != nil {
		_ = os.Remove(l.own(journal)) // recover would drop it too
		switch {
		case l.sync: // it has been pushed, so it must not be decided again
			_, err = l.pull(ctx)
		case l.resolve(ctx, "HEAD") != parent:
			err = errRaced
		}
		return err
	}
	return l.finish(ctx, e)
}

// finish may be repeated. It leaves alone a file that has been edited since.
func (l *Ledger) finish(ctx context.Context, e entry) error {
	for _, f := range e.Files {
		ok, err := unchanged(e.Dir, f)
		if ok {
			err = Write(e.Dir, f)
		}
		if err != nil {
			return fault.New(fault.Unavailable, "the change is committed, and the next command will write it: %w", err)
		}
	}
	for deadline := time.Now().Add(indexPatience); e.Index != ""; time.Sleep(10 * lockRetry) {
		_, err := l.git(ctx, e.Index, nil, "update-index", "-z", "--index-info")
		if err == nil {
			// Without the files' times, git's merges would take them for changed.
			_, _ = l.run(ctx, "update-index", "-q", "--refresh")
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the change is committed, and the next command will update the index: %w", err)
		}
	}
	return os.Remove(l.own(journal))
}

// recover finishes the change in the journal if the branch reached it, and
// otherwise forgets it.
func (l *Ledger) recover(ctx context.Context) error {
	data, err := os.ReadFile(l.own(journal))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var e entry
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return fault.New(fault.Unavailable, "read %s: %w; see that git status is as you expect, then delete it", l.own(journal), err)
	}
	if l.resolve(ctx, "HEAD") == e.Commit {
		return l.finish(ctx, e)
	}
	if l.contains(ctx, "HEAD", e.Commit) { // the user has committed since, so the index is theirs
		e.Index = ""
		return l.finish(ctx, e)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return os.Remove(l.own(journal))
}
