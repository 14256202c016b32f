package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const noBadBranch = -1

// speed compares huddle land with merging and testing each branch in turn.
func (b *bench) speed(ctx context.Context, suite time.Duration) error {
	test := fmt.Sprintf("sleep %.2f; test ! -e bad", suite.Seconds())
	b.compare(ctx, "8 good branches", test, 8, noBadBranch)

	// How many runs a search takes depends on where the bad branch is, so the worst place is the one timed.
	const count = 16
	var runs []int
	for bad := range count {
		root := b.newProject(ctx, fmt.Sprint("count", bad), 10)
		b.addBranches(ctx, root, count, bad)
		runs = append(runs, b.land(ctx, root, "--test", "test ! -e bad").TestRuns)
	}
	fmt.Println("test runs, by the place of one bad branch among 16:", runs)
	b.compare(ctx, "16 branches, one bad", test, count, slices.Index(runs, slices.Max(runs)))
	return b.err
}

// compare lands the same branches both ways, and checks that both give the same tree.
func (b *bench) compare(ctx context.Context, title, test string, count, bad int) {
	root := b.newProject(ctx, fmt.Sprint("compare", count), 100)
	branches := b.addBranches(ctx, root, count, bad)
	base := strings.TrimSpace(b.git(ctx, root, "rev-parse", "main"))

	start := time.Now()
	for _, branch := range branches {
		b.git(ctx, root, "merge", "-q", "--no-edit", branch)
		if !b.passes(ctx, root, test) {
			b.git(ctx, root, "reset", "-q", "--hard", "ORIG_HEAD")
		}
	}
	inTurn := time.Since(start)
	tree := strings.TrimSpace(b.git(ctx, root, "rev-parse", "main^{tree}"))
	b.git(ctx, root, "reset", "-q", "--hard", base)

	start = time.Now()
	report := b.land(ctx, root, "--test", test)
	took := time.Since(start)
	if b.err == nil && report.Tree != tree {
		b.err = fmt.Errorf("%s: huddle landed tree %s, and git %s", title, report.Tree, tree)
	}
	fmt.Printf("%s: %.1f s in turn, %.1f s with huddle land (test runs: %d), %.2f times as fast\n",
		title, inTurn.Seconds(), took.Seconds(), report.TestRuns, inTurn.Seconds()/took.Seconds())
}

// overhead times landings of 8 worktrees' work in a large repository, with tests that take no time.
func (b *bench) overhead(ctx context.Context, files int) error {
	const worktrees, rounds = 8, 6
	root := b.newProject(ctx, "large", files)
	var dirs []string
	for i := range worktrees {
		dirs = append(dirs, fmt.Sprint(root, "-", i))
		b.git(ctx, root, "worktree", "add", "-q", "-b", fmt.Sprint("work", i), dirs[i])
	}
	for round := range rounds {
		for i, dir := range dirs {
			b.git(ctx, dir, "merge", "-q", "main")
			b.write(filepath.Join(dir, fileName(i*files/worktrees+round)), "changed\n")
			b.git(ctx, dir, "commit", "-qam", "Change a file")
		}
		start := time.Now()
		report := b.land(ctx, root, "--test", "true")
		took := time.Since(start)
		if b.err == nil && (len(report.Results) != worktrees || !report.AllLanded() || report.TestRuns != 1) {
			return fmt.Errorf("unexpected report: %+v", report)
		}
		state := "warm"
		if round == 0 {
			state = "cold"
		}
		fmt.Printf("%d files, %d worktrees, %s: %.2f s (%.2f s of processor)\n",
			files, worktrees, state, took.Seconds(), b.landCPU.Seconds())
	}
	return b.err
}

func fileName(n int) string { return fmt.Sprintf("src/part%d/file%d.txt", n/50, n) }

// newProject makes a repository with so many files, and returns its root.
func (b *bench) newProject(ctx context.Context, name string, files int) string {
	root := filepath.Join(b.Dir, name)
	b.git(ctx, b.Dir, "init", "-q", "-b", "main", root)
	b.git(ctx, root, "config", "gc.auto", "0") // it would run beside the measurement
	for n := range files {
		b.write(filepath.Join(root, fileName(n)), strings.Repeat(fmt.Sprintf("line of file %d\n", n), 20))
	}
	b.git(ctx, root, "add", "-A")
	b.git(ctx, root, "commit", "-qm", "Start")
	b.git(ctx, root, "repack", "-qad")
	return root
}

// addBranches makes branches that each add a file, oldest first. The one at index bad fails the tests.
func (b *bench) addBranches(ctx context.Context, root string, count, bad int) []string {
	var names []string
	for i := range count {
		name := fmt.Sprintf("work%02d", i)
		file := name
		if i == bad {
			file = "bad"
		}
		names = append(names, name)
		b.git(ctx, root, "checkout", "-q", "-b", name, "main")
		b.write(filepath.Join(root, file), name+"\n")
		b.git(ctx, root, "add", file)
		b.git(ctx, root, "commit", "-qm", "Add "+name)
	}
	b.git(ctx, root, "checkout", "-q", "main")
	return names
}
