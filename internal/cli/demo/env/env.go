// Package env makes a temporary environment for the demo: a folder with its own home, a
// repository, a real hub, and agents that reach the hub as real clients do.
//
// It uses Huddle only by running the binary, so all that the demo shows comes from the product.
package env

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/repo"
)

// Timeout limits each step in the environment. It is long enough for a machine under load.
const Timeout = 30 * time.Second

// Options say what an [Env] starts with.
type Options struct {
	Program string // the huddle binary
	Name    string // of the repository
	Team    string
	Files   fs.FS  // its first commit
	Config  string // the hub's config.toml
}

// An Env is a running hub and the repository that it follows.
type Env struct {
	Root string // the folder that holds everything
	Repo string // the main checkout

	program, git string
	environ      []string

	hub    *exec.Cmd
	tree   *proc.Tree
	agents []*Agent
}

// New sets up an environment in the system's temporary folder. The caller closes it.
func New(ctx context.Context, opts Options) (*Env, error) {
	root, err := os.MkdirTemp("", "huddle-demo-")
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"make the demo's folder: %w; set TMPDIR to a folder that you can write", err)
	}
	root = repo.Resolve(root)
	e := &Env{Root: root, Repo: filepath.Join(root, opts.Name), program: opts.Program}
	if err := e.build(ctx, opts); err != nil {
		return nil, errors.Join(err, e.Close(ctx))
	}
	return e, nil
}

func (e *Env) build(ctx context.Context, opts Options) error {
	if err := e.setUpHome(ctx, opts.Config); err != nil {
		return err
	}
	if err := os.CopyFS(e.Repo, opts.Files); err != nil {
		return err
	}
	firstCommit := [][]string{
		{"init", "-q"},
		{"symbolic-ref", "HEAD", "refs/heads/main"},
		{"add", "."},
		{"commit", "-qm", "Start"},
	}
	for _, args := range firstCommit {
		if err := e.Git(ctx, e.Repo, args...); err != nil {
			return err
		}
	}
	if err := e.serve(ctx); err != nil {
		return err
	}
	_, err := e.Huddle(ctx, "init", "--team", opts.Team)
	return err
}

// Huddle runs a huddle command in the main checkout as the person would, and returns what it printed.
func (e *Env) Huddle(ctx context.Context, args ...string) (string, error) {
	out, err := output(e.command(ctx, e.Repo, e.program, args...))
	return string(bytes.TrimSpace(out)), err
}

// serve starts the hub, and waits until it is ready.
func (e *Env) serve(ctx context.Context) error {
	var log bytes.Buffer
	hub := e.command(context.WithoutCancel(ctx), e.Repo, e.program, "serve", "--json")
	hub.Stderr = &log
	out, err := hub.StdoutPipe()
	if err != nil {
		return err
	}
	// A process tree ends even if this process is killed outright. On Unix that needs a shell.
	// Where there is none, the hub is started without this safeguard.
	if e.tree, err = proc.StartTree(hub); errors.Is(err, fs.ErrNotExist) {
		err = hub.Start()
	}
	if err != nil {
		return fmt.Errorf("start the demo's hub: %w", err)
	}
	// Ctrl-C does not end this wait, since only a hub that is ready can be asked to clean up.
	killer := time.AfterFunc(Timeout, func() { _ = hub.Process.Kill() })
	defer killer.Stop()
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		_ = hub.Wait() // its outcome is in ProcessState
		return fault.New(fault.Unavailable, "the demo's hub did not start (%v): %s",
			hub.ProcessState, bytes.TrimSpace(log.Bytes()))
	}
	e.hub = hub
	return nil
}

// Close ends the environment's processes and removes its folder, even if ctx has ended.
// No agent may be in use.
func (e *Env) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
	defer cancel()
	for _, a := range e.agents { // first, or they would start another hub
		a.disconnect()
	}
	if e.hub != nil {
		// This also finds a hub that a hook has started, after a crash of ours.
		_ = e.command(ctx, e.Repo, e.program, "stop").Run() // what it leaves is killed
		_ = e.hub.Process.Kill()
		_ = e.hub.Wait()
	}
	if e.tree != nil {
		e.tree.Kill()
	}
	return os.RemoveAll(e.Root)
}

// Worktree adds a worktree on a new branch, and returns its folder.
func (e *Env) Worktree(ctx context.Context, branch string) (string, error) {
	dir := filepath.Join(e.Root, branch)
	return dir, e.Git(ctx, e.Repo, "worktree", "add", "-q", "-b", branch, dir)
}

// Git runs git in one of the checkouts.
func (e *Env) Git(ctx context.Context, dir string, args ...string) error {
	_, err := output(e.command(ctx, dir, e.git, args...))
	return err
}

// Dashboard returns a new one-time link to the hub's dashboard.
func (e *Env) Dashboard(ctx context.Context) (string, error) {
	out, err := output(e.command(ctx, e.Repo, e.program, "ui", "--json"))
	if err != nil {
		return "", err
	}
	var link struct{ URL string }
	err = json.Unmarshal(out, &link)
	return link.URL, err
}

// command returns a command with the environment's variables. It is out of reach of the
// terminal's Ctrl-C, and has time to finish when ctx ends, so that no child of a
// killed git is still writing while [Env.Close] removes the folder.
func (e *Env) command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	const grace = 5 * time.Second
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = slices.Clone(e.environ)
	cmd.Cancel = nil
	cmd.WaitDelay = grace
	proc.Detach(cmd)
	return cmd
}

// output runs a command, and returns what it printed even if it fails.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf(
			"%s %s: %w: %s",
			filepath.Base(cmd.Path),
			strings.Join(cmd.Args[1:], " "),
			err,
			bytes.TrimSpace(exit.Stderr),
		)
	}
	return out, err
}
