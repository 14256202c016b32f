// Commands times each command, each tool on each transport, and a turn over ACP and
// A2A, on a usual team with a month behind it and on ten times that. It prints a
// table of the median wall time and the mean CPU time of all Huddle's processes.
//
//	go run ./bench/commands [-only REGEXP]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"time"

	"huddle/bench/rig"
)

func main() {
	log.SetFlags(0)
	span := flag.Duration("time", 300*time.Millisecond, "time after which a step is not repeated")
	only := new(regexp.Regexp)
	flag.TextVar(only, "only", regexp.MustCompile(""), "time only the steps whose names match this `pattern`")
	flag.Parse()
	if err := run(context.Background(), *span, only); err != nil {
		log.Fatal(err)
	}
}

// A result is what one step took, each time.
type result struct {
	name      string
	wall, cpu time.Duration
}

func run(ctx context.Context, span time.Duration, only *regexp.Regexp) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	usual, err := tour(ctx, r, size{agents: 10, worktrees: 4, files: 1_000, tasks: 200}, span, only)
	if err != nil {
		return err
	}
	large, err := tour(ctx, r, size{agents: 100, worktrees: 8, files: 5_000, tasks: 2_000}, span, only)
	if err != nil {
		return err
	}
	fmt.Print("\n| In ms | Usual: wall | CPU | Ten times: wall | CPU |\n|---|--:|--:|--:|--:|\n")
	for i, u := range usual {
		fmt.Printf("| %s | %s | %s | %s | %s |\n", u.name, millis(u.wall), millis(u.cpu), millis(large[i].wall),
			millis(large[i].cpu))
	}
	return nil
}

func millis(d time.Duration) string {
	if d >= 10*time.Millisecond {
		return fmt.Sprint(d.Milliseconds())
	}
	return fmt.Sprintf("%.2f", d.Seconds()*1000)
}

// tour times the steps at one size.
func tour(ctx context.Context, r *rig.Rig, s size, span time.Duration, only *regexp.Regexp) ([]result, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	f, err := newFixture(ctx, r, s)
	if err != nil {
		return nil, err
	}
	first, err := f.measure(step{"`serve`, to its first answer", 1, func(int) error { return f.start(ctx) }}, span)
	if err != nil {
		return nil, err
	}
	defer f.hub.Kill()
	loaded, _ := rig.Memory(f.hub.Cmd.Process.Pid)
	for range s.tasks {
		if err := f.hub.Echo(ctx, "1.0", f.message()); err != nil {
			return nil, err
		}
	}
	calls, err := f.calls(ctx)
	if err != nil {
		return nil, err
	}
	results := []result{first}
	for _, st := range append(calls, f.commands(ctx)...) {
		if only.MatchString(st.name) {
			took, err := f.measure(st, span)
			if err != nil {
				return nil, err
			}
			results = append(results, took)
		}
	}
	_, peak := rig.Memory(f.hub.Cmd.Process.Pid)
	fmt.Printf(
		"%d agents a day: %d events, %d alerts, %d notes, %d tasks, %d worktrees of %d files. The hub starts at "+
			"%.0f MB and peaks at %.0f.\n",
		s.agents,
		f.team.Seq(),
		len(f.alerts),
		len(f.notes),
		s.tasks,
		s.worktrees,
		s.files,
		loaded,
		peak,
	)
	return results, nil
}

func (f *fixture) measure(s step, span time.Duration) (result, error) {
	var walls []time.Duration
	before, start := f.cpu(), time.Now()
	for n := 0; n == 0 || n < s.most && time.Since(start) < span; n++ {
		began := time.Now()
		if err := s.run(n); err != nil {
			return result{}, fmt.Errorf("%s: %w", s.name, err)
		}
		walls = append(walls, time.Since(began))
	}
	slices.Sort(walls)
	return result{s.name, walls[len(walls)/2], (f.cpu() - before) / time.Duration(len(walls))}, nil
}
