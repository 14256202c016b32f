package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/hub/store"
)

const (
	homeName = "state"
	teamName = "shop"
)

// A size says how large the measured team is. Its hub also has two teams of a fifth of that.
type size struct{ agents, worktrees, files, tasks int }

// A fixture is a hub with a past, and an enrolled repository with work in progress.
type fixture struct {
	*rig.Rig
	size
	*month
	hub *rig.Hub

	spent   time.Duration // of CPU, in commands that have ended
	servers []*exec.Cmd   // that run on
}

// newFixture makes all but the hub.
func newFixture(ctx context.Context, r *rig.Rig, s size) (*fixture, error) {
	f := &fixture{Rig: &rig.Rig{Dir: filepath.Join(r.Dir, fmt.Sprint(s.agents)), Binary: r.Binary}, size: s}
	err := f.Repository(ctx, homeName, s.worktrees, s.files,
		func(n int) (string, []byte) { return string(fileName(n)), source(-1, "") })
	if err != nil {
		return nil, err
	}
	err = f.huddle(ctx, "init", "--team", teamName, "--client", "claude")
	if err := errors.Join(err, f.huddle(ctx, "stop")); err != nil {
		return nil, err
	}
	text := newAuthor(1, s.files)
	for w := range s.worktrees {
		for range 20 {
			path := filepath.Join(f.Dir, fmt.Sprint("w", w), string(text.file()))
			if err := os.WriteFile(path, source(text.IntN(4)*25, text.intent()), 0o600); err != nil {
				return nil, err
			}
		}
	}
	db, err := store.Open(ctx, filepath.Join(f.Dir, homeName, "huddle.db"))
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, name := range []string{"docs", "platform"} {
		if _, err := play(ctx, db, name, s.agents/5, text); err != nil {
			return nil, err
		}
	}
	f.month, err = play(ctx, db, teamName, s.agents, text)
	return f, err
}

// source returns the text of a file, with a comment on one line.
func source(line int, comment string) []byte {
	var b bytes.Buffer
	for n := range 100 {
		if n == line {
			b.WriteString("// " + comment + "\n")
		}
		fmt.Fprintf(&b, "func step%d() {}\n", n)
	}
	return b.Bytes()
}

func (f *fixture) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := f.Command(ctx, homeName, f.Binary, args...)
	cmd.Dir = filepath.Join(f.Dir, "main")
	return cmd
}

// huddle runs a command. It may answer no, as when there are conflicts.
func (f *fixture) huddle(ctx context.Context, args ...string) error {
	const exitNo = 3
	cmd := f.command(ctx, args...)
	cmd.Stderr = nil
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != exitNo {
		return fmt.Errorf("huddle %s: %w: %s", strings.Join(args, " "), err, out)
	}
	f.spent += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return nil
}

// converse starts a command that speaks JSON-RPC.
func (f *fixture) converse(ctx context.Context, args ...string) (*rig.Session, error) {
	cmd := f.command(ctx, args...)
	s, err := rig.Converse(cmd)
	if err == nil {
		f.servers = append(f.servers, cmd)
	}
	return s, err
}

// start starts the hub, and has it answer for the team.
func (f *fixture) start(ctx context.Context) (err error) {
	if f.hub, err = f.Serve(ctx, homeName); err != nil {
		return err
	}
	f.servers = append(f.servers, f.hub.Cmd)
	return rig.OK(f.hub.Call(ctx, teamName, f.agent(), "query", `{"question":"who is here?"}`))
}

// agent returns one of today's.
func (f *fixture) agent() string { return string(agentName(0, f.IntN(f.agents))) }

// cpu returns what all of Huddle's processes have used so far.
func (f *fixture) cpu() time.Duration {
	total := f.spent
	for _, cmd := range f.servers {
		total += rig.Busy(cmd.Process.Pid)
	}
	return total
}
