// Package stage makes a throw-away machine for the demo: a folder with a home of its
// own, a repository, a real hub, and agents that reach it as real clients do.
//
// It knows Huddle only as a program to run, so nothing that is shown on it can come
// from anywhere but the product.
package stage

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

// Patience is how long anything on the stage may take. It is for a machine under load.
const Patience = 30 * time.Second

// Options say what a [Stage] starts with.
type Options struct {
	Program string // the huddle binary
	Name    string // of the repository
	Team    string
	Files   fs.FS  // its first commit
	Config  string // the hub's config.toml
}

// A Stage is a running hub and the repository that it follows.
type Stage struct {
	Root string // the folder that holds everything
	Repo string // the main checkout

	program, git string
	env          []string

	hub    *exec.Cmd
	tree   *proc.Tree
	agents []*Agent
}

// New sets a stage up in the system's temporary folder. The caller closes it.
func New(ctx context.Context, opts Options) (*Stage, error) {
	root, err := os.MkdirTemp("", "huddle-demo-")
	if err != nil {
		return nil, fault.New(fault.Unavailable, "make the demo's folder: %w; set TMPDIR to a folder that you can write", err)
	}
	root = repo.Resolve(root)
	s := &Stage{Root: root, Repo: filepath.Join(root, opts.Name), program: opts.Program}
	if err := s.build(ctx, opts); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

func (s *Stage) build(ctx context.Context, opts Options) error {
	if err := s.furnish(ctx, opts.Config); err != nil {
		return err
	}
	if err := os.CopyFS(s.Repo, opts.Files); err != nil {
		return err
	}
	for _, args := range [][]string{{"init", "-q"}, {"symbolic-ref", "HEAD", "refs/heads/main"}, {"add", "."}, {"commit", "-qm", "Start"}} {
		if err := s.Git(ctx, s.Repo, args...); err != nil {
			return err
		}
	}
	if err := s.serve(ctx); err != nil {
		return err
	}
	_, err := output(s.command(ctx, s.Repo, s.program, "init", "--team", opts.Team))
	return err
}

// serve starts the hub, and waits until it is ready.
func (s *Stage) serve(ctx context.Context) error {
	var log bytes.Buffer
	hub := s.command(context.WithoutCancel(ctx), s.Repo, s.program, "serve", "--json")
	hub.Stderr = &log
	out, err := hub.StdoutPipe()
	if err != nil {
		return err
	}
	// A tree ends even if this process is killed outright. That takes a shell on Unix,
	// and is all that the demo goes without where there is none.
	if s.tree, err = proc.StartTree(hub); errors.Is(err, fs.ErrNotExist) {
		err = hub.Start()
	}
	if err != nil {
		return fmt.Errorf("start the demo's hub: %w", err)
	}
	// Ctrl-C waits for this, since only a hub that is ready can be asked to clear up.
	defer time.AfterFunc(Patience, func() { _ = hub.Process.Kill() }).Stop()
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		_ = hub.Wait() // its outcome is in ProcessState
		return fault.New(fault.Unavailable, "the demo's hub did not start (%v): %s", hub.ProcessState, bytes.TrimSpace(log.Bytes()))
	}
	s.hub = hub
	return nil
}

// Close ends the stage's processes and removes its folder, even if ctx has ended.
// No agent may be in use.
func (s *Stage) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Patience)
	defer cancel()
	for _, a := range s.agents { // first, or they would start another hub
		a.disconnect()
	}
	if s.hub != nil {
		// This also finds a hub that a hook has started, after a crash of ours.
		_ = s.command(ctx, s.Repo, s.program, "stop").Run() // what it leaves is killed
		_ = s.hub.Process.Kill()
		_ = s.hub.Wait()
	}
	if s.tree != nil {
		s.tree.Kill()
	}
	return os.RemoveAll(s.Root)
}

// Worktree adds a worktree on a new branch, and returns its folder.
func (s *Stage) Worktree(ctx context.Context, branch string) (string, error) {
	dir := filepath.Join(s.Root, branch)
	return dir, s.Git(ctx, s.Repo, "worktree", "add", "-q", "-b", branch, dir)
}

// Git runs git in one of the checkouts.
func (s *Stage) Git(ctx context.Context, dir string, args ...string) error {
	_, err := output(s.command(ctx, dir, s.git, args...))
	return err
}

// Dashboard returns a new one-time link to the hub's dashboard.
func (s *Stage) Dashboard(ctx context.Context) (string, error) {
	out, err := output(s.command(ctx, s.Repo, s.program, "ui", "--json"))
	if err != nil {
		return "", err
	}
	var link struct{ URL string }
	err = json.Unmarshal(out, &link)
	return link.URL, err
}

// command returns a command with the stage's environment. It is out of reach of the
// terminal's Ctrl-C, and has time to finish when ctx ends, so that no child of a
// killed git is still writing while [Stage.Close] removes the folder.
func (s *Stage) command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	const grace = 5 * time.Second
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Cancel, cmd.WaitDelay = dir, slices.Clone(s.env), nil, grace
	proc.Detach(cmd)
	return cmd
}

// output runs a command, and returns what it printed even if it fails.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}
