package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar"
	"huddle/internal/station/radar/history"
)

// The work on which costs are measured.
const (
	worktrees     = 4
	commitsApart  = 50 // how much further behind the trunk each worktree is than the last
	changedFiles  = 20 // in each worktree
	editsPerFile  = 5
	fileMode      = 0o600
	renamedSuffix = "Renamed"
)

// A worktree is a checkout with its changed files.
type worktree struct {
	root  string
	files []string
}

// measureCost prints what the radar spends on edits to a repository's own source files, in a temporary clone. Each
// worktree has renamed a definition, so that every other edit has to be checked for uses of that.
func measureCost(ctx context.Context, source string) error {
	dir, err := os.MkdirTemp("", "broken")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	bare := filepath.Join(repo.Resolve(dir), "bare")
	_, err = repo.Git(ctx, ".", "clone", "--quiet", "--bare", "--shared", "--single-branch", source, bare)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 0))
	all := make([]worktree, worktrees)
	for i := range all {
		if all[i], err = addWorktree(ctx, bare, i, random); err != nil {
			return err
		}
	}

	loaded := processorTime()
	r, err := radar.Follow(ctx, bare, radar.Options{Watches: checkout.NewBudget(0)}, func() {})
	if err != nil {
		return err
	}
	defer r.Close()
	if err := r.Look(ctx, all[0].root); err != nil {
		return err
	}
	fmt.Printf("%s: first report, %v of processor\n", source, processorTime()-loaded)
	if err := measureEdits(ctx, r, all); err != nil {
		return err
	}
	return measureSearch(ctx, bare, r.Report().Trunk.Commit)
}

// processorTime returns that of this process and its children.
func processorTime() time.Duration {
	return time.Duration(rig.CPU(os.Getpid(), true) * float64(time.Second)).Round(time.Millisecond)
}

// addWorktree makes the nth worktree, and changes some of its source files.
func addWorktree(ctx context.Context, bare string, n int, random *rand.Rand) (worktree, error) {
	w := worktree{root: filepath.Join(filepath.Dir(bare), fmt.Sprint("w", n))}
	commit := fmt.Sprint("HEAD~", n*commitsApart)
	if _, err := repo.Git(ctx, bare, "worktree", "add", "--quiet", "--detach", w.root, commit); err != nil {
		return w, err
	}
	out, err := repo.Git(ctx, w.root, "ls-files", "-z")
	files := slices.DeleteFunc(strings.Split(string(out), "\x00"), func(file string) bool {
		return definitions[path.Ext(file)] == nil || strings.Contains(file, "test")
	})
	random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	w.files = files[:min(len(files), changedFiles)]
	for i, file := range w.files {
		change := addLine
		if i%10 == 0 {
			change = renameFirst
		}
		err = errors.Join(err, w.edit(file, change))
	}
	return w, err
}

func (w worktree) edit(file string, change func(file, content string) string) error {
	content, err := os.ReadFile(filepath.Join(w.root, file))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.root, file), []byte(change(file, string(content))), fileMode)
}

func addLine(_, content string) string { return content + "\n" }

// renameFirst renames a file's first definition throughout that file.
func renameFirst(file, content string) string {
	for line := range strings.Lines(content) {
		if name := definedName(file, strings.TrimSuffix(line, "\n")); name != "" {
			return strings.ReplaceAll(content, name, name+renamedSuffix)
		}
	}
	return addLine(file, content)
}

// measureEdits prints what a hook waits for after an ordinary edit.
func measureEdits(ctx context.Context, r *radar.Radar, all []worktree) error {
	var times []time.Duration
	used := processorTime()
	for range editsPerFile {
		for _, w := range all {
			for _, file := range w.files {
				start := time.Now()
				if err := errors.Join(w.edit(file, addLine), r.Look(ctx, w.root, file)); err != nil {
					return err
				}
				times = append(times, time.Since(start).Round(10*time.Microsecond))
			}
		}
	}
	used = (processorTime() - used) / time.Duration(len(times))
	slices.Sort(times)
	median, slow := times[len(times)/2], times[len(times)*95/100]
	fmt.Printf("edit: median %v, 95th percentile %v, %v of processor\n", median, slow, used)
	return nil
}

// measureSearch prints the cost of the search that is needed to confirm some breaks.
func measureSearch(ctx context.Context, bare string, commit conflict.Commit) error {
	store := history.New(bare)
	defer store.Close()
	start, used := time.Now(), processorTime()
	_, err := store.Search(ctx, commit, renamedSuffix, slices.Collect(maps.Keys(definitions)))
	fmt.Printf("search: %v, %v of processor\n", time.Since(start).Round(time.Millisecond), processorTime()-used)
	return err
}
