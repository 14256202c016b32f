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

// An office is a hub with a past, and an enrolled repository with work in progress.
type office struct {
	*rig.Rig
	size
	*month
	hub *rig.Hub

	spent   time.Duration // of CPU, in commands that have ended
	servers []*exec.Cmd   // that run on
}

// furnish makes all but the hub.
func furnish(ctx context.Context, r *rig.Rig, s size) (*office, error) {
	o := &office{Rig: &rig.Rig{Dir: filepath.Join(r.Dir, fmt.Sprint(s.agents)), Binary: r.Binary}, size: s}
	err := o.Repository(ctx, homeName, s.worktrees, s.files,
		func(n int) (string, []byte) { return string(fileName(n)), source(-1, "") })
	if err != nil {
		return nil, err
	}
	if err := errors.Join(
		o.huddle(ctx, "init", "--team", teamName, "--client", "claude"),
		o.huddle(ctx, "stop"),
	); err != nil {
		return nil, err
	}
	text := newAuthor(1, s.files)
	for w := range s.worktrees {
		for range 20 {
			if err := os.WriteFile(
				filepath.Join(o.Dir, fmt.Sprint("w", w), string(text.file())),
				source(text.IntN(4)*25, text.intent()),
				0o600,
			); err != nil {
				return nil, err
			}
		}
	}
	db, err := store.Open(ctx, filepath.Join(o.Dir, homeName, "huddle.db"))
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, name := range []string{"docs", "platform"} {
		if _, err := play(ctx, db, name, s.agents/5, text); err != nil {
			return nil, err
		}
	}
	o.month, err = play(ctx, db, teamName, s.agents, text)
	return o, err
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

func (o *office) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := o.Command(ctx, homeName, o.Binary, args...)
	cmd.Dir = filepath.Join(o.Dir, "main")
	return cmd
}

// huddle runs a command. It may answer no, as when there are conflicts.
func (o *office) huddle(ctx context.Context, args ...string) error {
	const exitNo = 3
	cmd := o.command(ctx, args...)
	cmd.Stderr = nil
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() != exitNo {
		return fmt.Errorf("huddle %s: %w: %s", strings.Join(args, " "), err, out)
	}
	o.spent += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return nil
}

// converse starts a command that speaks JSON-RPC.
func (o *office) converse(ctx context.Context, args ...string) (*rig.Session, error) {
	cmd := o.command(ctx, args...)
	s, err := rig.Converse(cmd)
	if err == nil {
		o.servers = append(o.servers, cmd)
	}
	return s, err
}

// start starts the hub, and has it answer for the team.
func (o *office) start(ctx context.Context) (err error) {
	if o.hub, err = o.Serve(ctx, homeName); err != nil {
		return err
	}
	o.servers = append(o.servers, o.hub.Cmd)
	return rig.OK(o.hub.Call(ctx, teamName, o.agent(), "query", `{"question":"who is here?"}`))
}

// agent returns one of today's.
func (o *office) agent() string { return string(seatName(0, o.IntN(o.agents))) }

// cpu returns what all of Huddle's processes have used so far.
func (o *office) cpu() time.Duration {
	total := o.spent
	for _, cmd := range o.servers {
		total += rig.Busy(cmd.Process.Pid)
	}
	return total
}
