// Command stale measures the hooks of a live agent while the hub reads many worktrees that left the trunk long
// ago. It does so from the first hook, which starts the hub, and again after a commit on the trunk.
//
//	go run ./bench/stale [-worktrees 40] [-files 5000] [-commits 3000] [-binary FILE] [-dir DIR]
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"huddle/bench/rig"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
)

const home = "home"

func main() {
	var s size
	flag.IntVar(&s.worktrees, "worktrees", 40, "stale worktrees")
	flag.IntVar(&s.files, "files", 5_000, "files in each")
	flag.IntVar(&s.commits, "commits", 3_000, "commits on the trunk")
	binary := flag.String("binary", "", "measure this huddle in place of a fresh build")
	dir := flag.String("dir", "", "keep the repository in this folder, and use it again if it is there")
	flag.Parse()
	if err := run(s, *binary, *dir); err != nil {
		log.Fatal(err)
	}
}

func run(s size, binary, dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	built, err := rig.NewWith(ctx, binary)
	if err != nil {
		return err
	}
	defer os.RemoveAll(built.Dir)
	r := &repository{Rig: *built, size: s}
	if dir != "" {
		r.Dir = dir
	}
	if _, err := os.Stat(r.root("main")); err != nil {
		if err := errors.Join(os.MkdirAll(r.Dir, 0o700), r.create(ctx)); err != nil {
			return err
		}
	}
	defer os.RemoveAll(r.root(home))
	defer func() { _ = r.huddle(context.WithoutCancel(ctx), "stop") }() // a hub also stops once its home is deleted
	if err := errors.Join(r.huddle(ctx, "init"), r.huddle(ctx, "stop")); err != nil {
		return err
	}

	a := &agent{repository: r}
	fmt.Printf("%-14s %6s %6s %11s %10s %10s %11s %8s %7s\n",
		"From", "Hooks", "Failed", "Edits held", "First, ms", "Median, ms", "Slowest, ms", "Busy, s", "CPU, s")
	if err := a.measure(ctx, "the hub's start"); err != nil {
		return err
	}
	if err := r.git(ctx, "main", nil, "commit", "-q", "--allow-empty", "-m", "Land"); err != nil {
		return err
	}
	return a.measure(ctx, "a landing")
}

func (r *repository) huddle(ctx context.Context, args ...string) error {
	cmd := r.Command(ctx, home, r.Binary, args...)
	cmd.Dir = r.root("main")
	return cmd.Run()
}

// An agent works in the first live worktree.
type agent struct {
	*repository
	hub    int     // its process id; 0 until it has started
	hubCPU float64 // in seconds, at the end of the last measurement
	rounds int
	tally
}

// A tally counts the hooks of one measurement.
type tally struct {
	times       []time.Duration
	failed      int // they gave up, which the first of them says to the user
	tried, held int // conflicting edits
}

// measure has the agent work until the hub has nothing else to do, and prints a row.
func (a *agent) measure(ctx context.Context, name string) error {
	const pause, idleShare = time.Second, 0.1
	a.tally = tally{}
	start := time.Now()
	before := a.hubCPU
	for busy := true; busy; {
		if err := a.round(ctx); err != nil {
			return err
		}
		last := rig.CPU(a.hub, true)
		time.Sleep(pause)
		a.hubCPU = rig.CPU(a.hub, true)
		busy = a.hubCPU-last > idleShare*pause.Seconds() || time.Since(start) < 3*pause
	}
	first := a.times[0]
	slices.Sort(a.times)
	fmt.Printf("%-15s %5d %6d %5d of %2d %10d %10d %11d %8.0f %7.1f\n", name, len(a.times), a.failed, a.held, a.tried,
		first.Milliseconds(), a.times[len(a.times)/2].Milliseconds(), a.times[len(a.times)-1].Milliseconds(),
		time.Since(start).Seconds(), a.hubCPU-before)
	return nil
}

// round reads a file, tries an edit that conflicts with the other live worktree, makes one that does not, and
// runs a command. The first round starts the session.
func (a *agent) round(ctx context.Context) error {
	a.rounds++
	own := a.root("live0")
	contested := rig.ToolInput{Path: filepath.Join(own, fileName(a.files-1)), Content: "package mine\n"}
	edit := rig.ToolInput{Path: filepath.Join(own, fileName(a.files-2)), Content: string(source(a.files-2, a.rounds))}
	build := rig.ToolInput{Command: "make"}
	if a.hub == 0 {
		if err := a.begin(ctx); err != nil {
			return err
		}
	}
	events := []rig.Event{
		{Name: "PostToolUse", Tool: "Read", Input: rig.ToolInput{Path: contested.Path}},
		{Name: "PreToolUse", Tool: "Write", Input: contested},
		{Name: "PreToolUse", Tool: "Write", Input: edit},
		{Name: "PostToolUse", Tool: "Write", Input: edit},
		{Name: "PreToolUse", Tool: "Bash", Input: build},
		{Name: "PostToolUse", Tool: "Bash", Input: build},
	}
	a.tried++
	for _, e := range events {
		if e.Name == "PostToolUse" && e.Input == edit {
			if err := os.WriteFile(edit.Path, []byte(edit.Content), 0o600); err != nil {
				return err
			}
		}
		e.Session = "first"
		if e.Input == contested {
			e.Session = fmt.Sprint("session", a.rounds) // one agent is held only once
		}
		if err := a.hook(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// begin has the other live worktree change a file, starts the hub with a hook, and starts an agent there.
func (a *agent) begin(ctx context.Context) error {
	theirs := filepath.Join(a.root("live1"), fileName(a.files-1))
	if err := os.WriteFile(theirs, []byte("package theirs\n"), 0o600); err != nil {
		return err
	}
	if err := a.hook(ctx, rig.Event{Name: "SessionStart", Session: "first"}); err != nil {
		return err
	}
	other := rig.Event{Name: "SessionStart", Session: "other", Dir: a.root("live1")}
	if err := a.Hook(ctx, home, other).Run(); err != nil {
		return err
	}
	client := instance.PlainClient(config.Home(a.root(home)))
	defer client.Close()
	info, err := api.GetInfo.Do(ctx, client, rpc.None{})
	a.hub = info.PID
	return err
}

// hook runs and counts a hook.
func (a *agent) hook(ctx context.Context, e rig.Event) error {
	e.Dir = a.root("live0")
	began := time.Now()
	answer, err := a.Hook(ctx, home, e).Output()
	a.times = append(a.times, time.Since(began))
	if rig.Held(answer) && e.Input.Content == "package mine\n" {
		a.held++
	}
	if bytes.Contains(answer, []byte("checking is off")) {
		a.failed++
		err = errors.Join(err, os.RemoveAll(filepath.Join(a.root(home), "warned"))) // so that the next says so too
	}
	return err
}
