//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/station/radar"
	"huddle/internal/station/radar/oracle"
)

// measureScan times a cold scan against git's own way, and checks that they agree.
func measureScan(ctx context.Context, f fixture) error {
	start, used := time.Now(), processorTime()
	report, err := radar.Scan(ctx, f.main(), radar.Options{})
	if err != nil {
		return err
	}
	scan, scanUsed := time.Since(start), processorTime()-used

	start, used = time.Now(), processorTime()
	snapshots := make([]string, f.worktrees)
	for j := range snapshots {
		if snapshots[j], err = oracle.Snapshot(ctx, f.root(j)); err != nil {
			return err
		}
		for i := range j {
			files, err := oracle.Merge(ctx, f.root(j), snapshots[i], snapshots[j])
			if err != nil {
				return err
			}
			if got := oracle.Files(report.Conflicts, f.root(i), f.root(j)); !slices.Equal(got, files) {
				return fmt.Errorf("worktrees %d and %d conflict in %q, but git says %q", i, j, got, files)
			}
		}
	}
	byGit, gitUsed := time.Since(start), processorTime()-used
	fmt.Printf("cold scan: %.2f s (%.2f s of processor), %d conflicts\n", scan.Seconds(), scanUsed.Seconds(),
		len(report.Conflicts))
	fmt.Printf("snapshots and merge-tree: %.2f s (%.2f s of processor), %.1f times as long\n", byGit.Seconds(),
		gitUsed.Seconds(), byGit.Seconds()/scan.Seconds())
	return nil
}

func processorTime() time.Duration {
	used, _ := radar.ProcessorTime() // known on every system that this builds for
	return used
}

// A session is a radar following a fixture.
type session struct {
	fixture
	*radar.Radar
	news chan struct{}
}

func measureFollow(ctx context.Context, f fixture, opts radar.Options, idle time.Duration) (err error) {
	s := session{fixture: f, news: make(chan struct{}, 1)}
	s.Radar, err = radar.Follow(ctx, filepath.Join(f.main(), ".git"), opts, func() {
		select {
		case s.news <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return err
	}
	defer s.Close()
	s.measureIdle(idle)

	// The first edits find every worktree idle; the later ones find it active.
	const samples = 5
	steps := []struct {
		name  string
		count int
		edit  func(w int) error
	}{
		{"unhooked edit, idle worktree", samples, func(w int) error { return s.unhooked(ctx, w, 1) }},
		{"unhooked edit, active worktree", samples, func(w int) error { return s.unhooked(ctx, w, 2) }},
		{"Try", f.worktrees, func(w int) error { return s.try(ctx, w, 3) }},
		{"hooked edit, clean file", f.worktrees, func(w int) error { return s.hooked(ctx, w, 3, "first") }},
		{"hooked edit, changed file", f.worktrees, func(w int) error { return s.hooked(ctx, w, 3, "second") }},
		{"hooked shell command", f.worktrees, func(w int) error { return s.CatchUp(ctx, f.root(w)) }},
		{"Trunk", f.worktrees, func(w int) error {
			_, _, err := s.Trunk(ctx, f.root(w), f.path(f.own(w)))
			return err
		}},
	}
	for _, step := range steps {
		times := make([]time.Duration, min(step.count, f.worktrees))
		for i := range times {
			start := time.Now()
			if err := step.edit(i * f.worktrees / len(times)); err != nil {
				return fmt.Errorf("%s: %w", step.name, err)
			}
			times[i] = time.Since(start).Round(10 * time.Microsecond)
		}
		slices.Sort(times)
		fmt.Printf("%s: median %v, worst %v of %d\n", step.name, times[len(times)/2], times[len(times)-1], len(times))
	}
	return nil
}

func (s session) measureIdle(period time.Duration) {
	for used := time.Second; used > time.Second/20; { // until it has loaded
		used = processorTime()
		time.Sleep(time.Second)
		used = processorTime() - used
	}
	runtime.GC()
	used := processorTime()
	time.Sleep(period)
	used = processorTime() - used
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/dev/fd") // counted as none where they are not listed
	fmt.Printf("idle: %.2f%% of a core, %d descriptors, %d MB of heap\n", 100*used.Seconds()/period.Seconds(),
		len(descriptors), memory.HeapAlloc>>20)
}

// rival returns the file that only the nth worktree after w has changed, and a
// test for a conflict of w's in it.
func (s session) rival(w, n int) (file int, matches func(conflict.Conflict) bool) {
	file = s.own((w + n) % s.worktrees)
	return file, func(c conflict.Conflict) bool {
		return c.File == s.path(file) && (c.Sides[0].Checkout == s.root(w) || c.Sides[1].Checkout == s.root(w))
	}
}

var errMissed = errors.New("the conflict was not reported")

func (s session) unhooked(ctx context.Context, w, n int) error {
	file, matches := s.rival(w, n)
	if err := s.write(s.root(w), file, linesPerFile/2, "unhooked"); err != nil {
		return err
	}
	for !slices.ContainsFunc(s.Report().Conflicts, matches) {
		select {
		case <-s.news:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s session) hooked(ctx context.Context, w, n int, text string) error {
	file, matches := s.rival(w, n)
	err := errors.Join(s.write(s.root(w), file, linesPerFile/2, text), s.Look(ctx, s.root(w), s.path(file)))
	if err == nil && !slices.ContainsFunc(s.Report().Conflicts, matches) {
		return errMissed
	}
	return err
}

func (s session) try(ctx context.Context, w, n int) error {
	file, matches := s.rival(w, n)
	conflicts, err := s.Try(ctx, s.root(w), s.path(file), content(file, linesPerFile/2, "tried"), false)
	if err == nil && !slices.ContainsFunc(conflicts, matches) {
		return errMissed
	}
	return err
}
