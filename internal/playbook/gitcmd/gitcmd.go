// Package gitcmd runs the git commands that the playbook's ledger and worktrees share.
package gitcmd

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/shorten"
)

// Git runs commands at the top of one checkout.
type Git struct{ repo.Checkout }

// PrivateDir returns the folder, among the repository's own, in which playbooks keep what they do not commit.
func (g Git) PrivateDir() string { return filepath.Join(g.CommonDir, "huddle-playbook") }

// Input is what a command gets besides its arguments.
type Input struct {
	Stdin string
	Env   []string
}

func (g Git) command(ctx context.Context, in Input, args ...string) (*exec.Cmd, *bytes.Buffer) {
	var stderr bytes.Buffer
	cmd := repo.Command(ctx, g.Root, args...)
	cmd.Env = slices.Concat(cmd.Env, []string{"GIT_LITERAL_PATHSPECS=1"}, in.Env)
	cmd.Stdin = strings.NewReader(in.Stdin)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	return cmd, &stderr
}

func commandError(args []string, err error, stderr *bytes.Buffer) error {
	for args[0] == "-c" {
		args = args[2:]
	}
	return fault.New(fault.Unavailable, "git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
}

// RunWith runs git with some input, and returns its output without the last line's ending.
func (g Git) RunWith(ctx context.Context, in Input, args ...string) (string, error) {
	cmd, stderr := g.command(ctx, in, args...)
	out, err := cmd.Output()
	if err != nil {
		err = commandError(args, err, stderr)
	}
	return strings.TrimRight(string(out), "\r\n"), err
}

// Run is [Git.RunWith] with no input.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	return g.RunWith(ctx, Input{}, args...)
}

// RunWithoutHooks is [Git.Run] for a command that would start the user's hooks.
func (g Git) RunWithoutHooks(ctx context.Context, args ...string) (string, error) {
	return g.Run(ctx, append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
}

// Lines runs a command whose output is separated by NUL bytes, and returns the parts.
func (g Git) Lines(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Run(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Resolve returns the object that a name stands for, or "" if there is none.
func (g Git) Resolve(ctx context.Context, name string) (string, error) {
	if id, ok := g.LooseRef(name); ok {
		return id, nil
	}
	id, err := g.Run(ctx, "rev-parse", "-q", "--verify", name)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return id, err
}

// LooseRef returns the commit of a reference that has a file of its own, as a recently moved one
// usually does. It starts no process.
func (g Git) LooseRef(name string) (string, bool) {
	const sha1Digits, sha256Digits = 40, 64
	dir := g.CommonDir
	if !strings.HasPrefix(name, "refs/") {
		dir = g.GitDir
	}
	data, _ := os.ReadFile(filepath.Join(dir, name)) // without the file, git is asked
	id := strings.TrimSpace(string(data))
	isID := strings.Trim(id, "0123456789abcdef") == "" && (len(id) == sha1Digits || len(id) == sha256Digits)
	return id, isID
}

// Contains reports whether commit is tip or one of its ancestors.
func (g Git) Contains(ctx context.Context, tip, commit string) bool {
	if tip == commit {
		return true
	}
	_, err := g.Run(ctx, "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// A Commit describes a commit that is to be made.
type Commit struct {
	Tree    string
	Parents []string // an empty one is left out
	Author  string
	Subject string // it is made one short line
	Body    string
}

// Commit makes a commit object. Its committer is the user or, where git knows none, as in CI, Huddle.
func (g Git) Commit(ctx context.Context, c Commit) (string, error) {
	args := []string{"commit-tree", c.Tree}
	for _, parent := range c.Parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	if signs, _ := g.Run(ctx, "config", "--type=bool", "commit.gpgSign"); signs == "true" { // unset is an error
		args = append(args, "-S")
	}
	in := Input{
		Stdin: strings.TrimSpace(oneLine(c.Subject)+"\n\n"+c.Body) + "\n",
		Env:   []string{"GIT_AUTHOR_NAME=" + oneLine(c.Author)},
	}
	id, err := g.RunWith(ctx, in, args...)
	if err == nil {
		return id, nil
	}
	if _, noIdentity := g.Run(ctx, "var", "GIT_COMMITTER_IDENT"); noIdentity == nil {
		return "", err
	}
	in.Env = append(in.Env, FallbackIdentity()...)
	return g.RunWith(ctx, in, args...)
}

// FallbackIdentity returns the variables that let git commit where it knows no user.
func FallbackIdentity() []string {
	const email = "huddle@localhost"
	return []string{"GIT_COMMITTER_NAME=Huddle", "GIT_COMMITTER_EMAIL=" + email, "GIT_AUTHOR_EMAIL=" + email}
}

func oneLine(text string) string {
	const longest = 160
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' })
	return shorten.Chars(strings.Join(words, " "), longest)
}

// Uncommitted returns the paths that are staged, changed or untracked, without those that git ignores.
// With paths, it looks only under those.
func (g Git) Uncommitted(ctx context.Context, paths ...string) ([]string, error) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--"}
	lines, err := g.Lines(ctx, append(args, paths...)...)
	for i, line := range lines {
		lines[i] = line[len("XY "):]
	}
	return lines, err
}
