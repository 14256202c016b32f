package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/conflict/broken"
	"huddle/internal/layered"
	"huddle/internal/repo"
	"huddle/internal/station/radar/history"
)

// A replay measures one repository, which it only reads.
type replay struct {
	options
	dir   string
	store *history.Store
	score score
}

func twoCheckouts(a, b string) bool { return a != b }

// workBetween returns the changes from one commit to another, as uncommitted work.
func (r *replay) workBetween(ctx context.Context, name string, from, to conflict.Commit) (conflict.HeldWork, error) {
	changes, err := conflict.Changes(ctx, r.store, from, to)
	files := map[string]conflict.File{}
	for _, c := range changes {
		files[c.Path] = conflict.File{Version: c.New}
	}
	w := &conflict.Work{Checkout: name, Head: from, Fork: from, Files: layered.Of(files)}
	return conflict.HeldWork{Work: w}, err
}

// replayMerges counts the alarms in the merges in which both sides have changes.
func (r *replay) replayMerges(ctx context.Context) error {
	out, err := repo.Git(ctx, r.dir, "rev-list", "--parents", "--min-parents=2", "--max-parents=2", "HEAD")
	if err != nil {
		return err
	}
	finder := broken.NewFinder(r.store)
	for line := range strings.Lines(string(out)) {
		if r.score.merges == r.merges {
			break
		}
		var merge, first, second conflict.Commit
		if _, err := fmt.Sscan(line, &merge, &first, &second); err != nil {
			return err
		}
		works, err := r.sidesOf(ctx, first, second)
		if err != nil {
			return err
		}
		if works != nil {
			finder.Find(ctx, nil, twoCheckouts) // or it would keep the last merge's breaks in files that it cannot read
			r.judge(ctx, merge, finder.Find(ctx, works, twoCheckouts))
		}
	}
	return ctx.Err()
}

// sidesOf returns the work of each of a merge's parents, or nil if they are unrelated or one includes the other.
func (r *replay) sidesOf(ctx context.Context, parents ...conflict.Commit) (works []conflict.HeldWork, err error) {
	bases, err := r.store.Bases(ctx, parents[0], parents[1])
	if err != nil || len(bases) == 0 || bases[0] == parents[0] || bases[0] == parents[1] {
		return nil, err
	}
	for _, parent := range parents {
		w, err := r.workBetween(ctx, string(parent), bases[0], parent)
		if err != nil {
			return nil, err
		}
		works = append(works, w)
	}
	return works, nil
}

// judge adds a merge to the score. It is falsely alarmed if history fails to bear out any one of its breaks.
func (r *replay) judge(ctx context.Context, merge conflict.Commit, breaks []conflict.Conflict) {
	r.score.merges++
	allTrue := true
	for _, c := range breaks {
		use := c.Sides[1-c.Definer()].Hunks[0]
		mended := r.wasMended(ctx, merge, c.File, strings.TrimSpace(use.Lines[0]))
		allTrue = allTrue && mended
		if r.verbose {
			log.Printf("alarm %.10s mended=%v: %s of %s, at %s:%d %q", merge, mended, c.Definition.Name,
				c.Sides[c.Definer()].Path, c.File, use.Start, strings.TrimSpace(use.Lines[0]))
		}
	}
	if len(breaks) > 0 {
		r.score.alarmed++
	}
	if !allTrue {
		r.score.falselyAlarmed++
	}
}

// wasMended reports whether a line is gone from a file in a merge, or within a week of it.
func (r *replay) wasMended(ctx context.Context, merge conflict.Commit, file, line string) bool {
	const week = 7 * 24 * time.Hour
	line = strings.TrimSuffix(line, "…")
	merged, _ := repo.Git(ctx, r.dir, "show", string(merge)+":"+file) // it fails if the file is gone
	commit, err := r.store.Commit(ctx, merge)
	if err != nil || !strings.Contains(string(merged), line) {
		return err == nil
	}
	later, err := repo.Git(ctx, r.dir, "log", "--format=%h", "--ancestry-path", "-S"+line,
		"--until="+commit.Time.Add(week).Format(time.RFC3339), string(merge)+"..HEAD", "--", file)
	return err == nil && len(later) > 0
}
