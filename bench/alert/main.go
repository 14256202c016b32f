// Alert measures, through the real hook process and hub, how soon an agent hears of
// a conflict, and what the hub costs while nothing happens. It works on the
// worktrees that bench/radar leaves in a folder, and puts back what it changes.
//
//	go run ./bench/radar -dir DIR && go run ./bench/alert -dir DIR
//
// With -machines it makes that many clones instead, each with its own station, and
// measures how soon an edit in one is known in another.
//
//	go run ./bench/alert -machines 20
//
// With -traffic it measures the bytes that a joined clone sends while a log grows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/bench/rig"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", "", "the folder that was given to bench/radar")
	idle := flag.Duration("idle", 30*time.Second, "how long to measure idling")
	machines := flag.Int("machines", 0, "measure between this many machines, at least 2, instead")
	rounds := flag.Int("rounds", 40, "how many edits to time between machines")
	traffic := flag.Bool("traffic", false, "measure the bytes that a joined clone sends instead")
	flag.Parse()
	if err := run(*dir, *machines, *rounds, *idle, *traffic); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, machines, rounds int, idle time.Duration, traffic bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	if traffic {
		return runTraffic(ctx, r)
	}
	if machines > 0 {
		return runMachines(ctx, r, max(machines, 2), max(rounds, 1), idle)
	}
	f := &fixture{Rig: r, originals: make(map[string][]byte)}
	defer func() { err = errors.Join(err, f.close(context.WithoutCancel(ctx))) }()
	if err := f.open(ctx, dir); err != nil {
		return err
	}
	measureIdle(f.hub.Process.Pid, idle)

	for _, s := range []step{
		{"hook with nothing to do", f.prompt},
		{"hooks around a shell command", f.shell},
		{"edit, to its hold", f.held},
		{"edit, to its alert", f.hooked},
		{"edit with no hook, to its alert", f.unhooked},
		{"shell command, with a conflict", f.shell},
		{"edit of a file that all conflict in", f.crowded},
	} {
		if err := s.measure(ctx, len(f.roots), len(f.roots)); err != nil {
			return err
		}
	}
	return nil
}

// A step is something that an agent does, and times.
type step struct {
	name string
	play func(ctx context.Context, agent int) (time.Duration, error)
}

// measure has the agents play a step in turn, and prints how long it took.
func (s step) measure(ctx context.Context, rounds, agents int) error {
	var times rig.Times
	for round := range rounds {
		took, err := s.play(ctx, round%agents)
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		times.Calls = append(times.Calls, took)
	}
	slices.Sort(times.Calls)
	fmt.Printf("%-38s median %6.1f ms   worst %6.1f ms of %d\n", s.name, times.Millis(0.5), times.Millis(1),
		len(times.Calls))
	return nil
}

func measureIdle(pid int, period time.Duration) {
	spent := func(d time.Duration) time.Duration {
		before := processorTime(pid)
		time.Sleep(d)
		return processorTime(pid) - before
	}
	for loading := true; loading; {
		loading = spent(2*time.Second) > 50*time.Millisecond
	}
	share := spent(period).Seconds() / period.Seconds()
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)) // only Linux tells
	memory, _ := rig.Memory(pid)
	fmt.Printf("idle hub: %.2f%% of a core, %d descriptors, %.0f MB\n", 100*share, len(descriptors), memory)
}

// processorTime returns what a process and its ended children have used. Only
// Linux tells; elsewhere it is 0.
func processorTime(pid int) (total time.Duration) {
	const tick, userTime = 10 * time.Millisecond, 11
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(stat), ") ")
	if fields := strings.Fields(rest); len(fields) > userTime+4 {
		for _, field := range fields[userTime : userTime+4] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}
