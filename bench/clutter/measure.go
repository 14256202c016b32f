package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"huddle/bench/rig"
)

const (
	home      = "home"
	worktrees = 3
	edits     = 6           // tried as the clutter is made, and as many again afterwards
	appFiles  = 2*edits + 1 // one for each edit, and one for a scenario's own use
)

// A measurement is what one scenario cost at one size.
type measurement struct {
	cpu           float64 // seconds, from before the clutter until the hub is idle again
	heldMeanwhile int     // edits held during that time
	held          int     // edits held afterwards
	cpuPerEdit    float64 // seconds, for each of those
	peak          float64 // megabytes
}

// A fixture is a hub that follows some worktrees, with an agent in each.
type fixture struct {
	rig.Rig
	pid   int
	roots []string
}

func measure(ctx context.Context, r *rig.Rig, s scenario, size int) (measurement, error) {
	at := &fixture{Rig: rig.Rig{Dir: filepath.Join(r.Dir, "site"), Binary: r.Binary}}
	if err := os.Mkdir(at.Dir, 0o700); err != nil {
		return measurement{}, err
	}
	defer os.RemoveAll(at.Dir)
	hub, err := at.Serve(ctx, home)
	if err != nil {
		return measurement{}, err
	}
	defer hub.Kill()
	at.pid = hub.Cmd.Process.Pid

	tracked := 0
	if s.tracked {
		tracked = size
	}
	if err := at.prepare(ctx, tracked); err != nil {
		return measurement{}, err
	}
	return at.run(ctx, func() error { return s.make(at.roots, size) })
}

// prepare makes the repository, and has the second agent change the files that the first
// will try to edit.
func (s *fixture) prepare(ctx context.Context, tracked int) error {
	err := s.Repository(ctx, home, worktrees, appFiles+tracked, func(n int) (string, []byte) {
		if n < appFiles {
			return source("app", n)
		}
		return source("src", n-appFiles)
	})
	if err != nil {
		return err
	}
	for agent := range worktrees {
		s.roots = append(s.roots, filepath.Join(s.Dir, fmt.Sprint("w", agent)))
		if _, err := s.hook(ctx, agent, rig.Event{Name: "SessionStart"}); err != nil {
			return err
		}
	}
	for n := range 2 * edits {
		if err := s.edit(ctx, 1, s.change(1, n)); err != nil {
			return err
		}
	}
	return nil
}

func (s *fixture) run(ctx context.Context, clutter func() error) (m measurement, err error) {
	start := s.idle()
	var g errgroup.Group
	g.Go(clutter)
	for n := 0; n < edits && err == nil; n++ {
		time.Sleep(time.Second / 2)
		err = s.try(ctx, n, &m.heldMeanwhile)
	}
	if err := errors.Join(err, g.Wait()); err != nil {
		return m, err
	}
	// The hook of a shell command has the hub read whatever it has put off, and the
	// next one tells the agent of the conflicts.
	shell := rig.Event{Name: "PostToolUse", Tool: "Bash", Input: rig.ToolInput{Command: "make"}}
	for range 2 {
		for agent := range worktrees {
			if _, err := s.hook(ctx, agent, shell); err != nil {
				return m, err
			}
		}
		m.cpu = s.idle() - start
	}
	for n := range edits {
		if err := errors.Join(s.try(ctx, edits+n, &m.held), s.edit(ctx, 0, s.change(0, edits+n))); err != nil {
			return m, err
		}
	}
	m.cpuPerEdit = (s.idle() - start - m.cpu) / edits
	_, m.peak = rig.Memory(s.pid)
	return m, nil
}

// idle waits until the hub has done next to nothing for over a second, and returns the
// processor time that it has used.
func (s *fixture) idle() float64 {
	const quiet, negligible = 1200 * time.Millisecond, 0.025
	for before := rig.CPU(s.pid, true); ; {
		time.Sleep(quiet)
		now := rig.CPU(s.pid, true)
		if now-before < negligible {
			return now
		}
		before = now
	}
}

func (s *fixture) hook(ctx context.Context, agent int, e rig.Event) ([]byte, error) {
	e.Session = fmt.Sprint("session", agent)
	e.Dir = s.roots[agent]
	return s.Hook(ctx, home, e).Output()
}

// change replaces the nth file's first line with an agent's own, which is a hard conflict with any other's.
func (s *fixture) change(agent, n int) rig.ToolInput {
	path, content := source("app", n)
	_, rest, _ := strings.Cut(string(content), "\n")
	return rig.ToolInput{Path: filepath.Join(s.roots[agent], path), Content: fmt.Sprintf("// agent%d\n%s", agent, rest)}
}

// edit writes a file, and runs the hook that follows.
func (s *fixture) edit(ctx context.Context, agent int, in rig.ToolInput) error {
	if err := os.WriteFile(in.Path, []byte(in.Content), 0o600); err != nil {
		return err
	}
	_, err := s.hook(ctx, agent, rig.Event{Name: "PostToolUse", Tool: "Write", Input: in})
	return err
}

// try has the first agent announce a conflicting edit to the nth file, and counts it if it is held.
func (s *fixture) try(ctx context.Context, n int, held *int) error {
	said, err := s.hook(ctx, 0, rig.Event{Name: "PreToolUse", Tool: "Write", Input: s.change(0, n)})
	if rig.Held(said) {
		*held++
	}
	return err
}
