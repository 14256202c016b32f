// Command broken measures how well Huddle finds the work that merges and then breaks.
//
//	go run ./bench/broken [-merges N] [-commits N] [-v] REPOSITORY...
//
// False alarms are counted over each repository's real merges, whose two parents are compared as two pieces of
// work. An alarm is taken to be true only if history bears it out: the merge commit, or a commit of the following
// week, changed the line with the new use. All others count as false.
//
// Recall is measured on real renames. They are found in diffs by patterns that share no code with Huddle's
// scanner: a definition's line and another line both change only in one word, the same one. The commit is then one
// piece of work, and the other piece adds that other line's old use to a base that lacks it. Local functions and
// the lines of strings are left out, as far as those patterns can tell.
//
// With -cost, it instead measures what the radar spends on ordinary edits in worktrees of each repository.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"text/tabwriter"

	"huddle/internal/repo"
	"huddle/internal/station/radar/history"
)

type options struct {
	merges, commits int
	verbose, cost   bool
}

// A score is the result for one repository, or for all.
type score struct {
	merges, alarmed, falselyAlarmed int // counted in merges
	renames, found, named           int // named ones are found with their new name
}

func (s *score) add(other score) {
	s.merges += other.merges
	s.alarmed += other.alarmed
	s.falselyAlarmed += other.falselyAlarmed
	s.renames += other.renames
	s.found += other.found
	s.named += other.named
}

func (s score) String() string {
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%d\t%.1f%%\t%d", s.merges, s.alarmed-s.falselyAlarmed, s.falselyAlarmed,
		s.renames, s.found, 100*float64(s.found)/float64(max(s.renames, 1)), s.named)
}

func main() {
	var opts options
	flag.IntVar(&opts.merges, "merges", 500, "replay at most this many merges of each repository, newest first")
	flag.IntVar(&opts.commits, "commits", 3000, "look for renames in this many commits of each, newest first")
	flag.BoolVar(&opts.verbose, "v", false, "list each alarm, and each rename that is missed")
	flag.BoolVar(&opts.cost, "cost", false, "measure the cost of edits instead")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() == 0 {
		log.Fatal("usage: broken [flags] REPOSITORY...")
	}
	if err := run(flag.Args(), opts); err != nil {
		log.Fatal(err)
	}
}

func run(repositories []string, opts options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if opts.cost {
		var err error
		for _, dir := range repositories {
			err = errors.Join(err, measureCost(ctx, dir))
		}
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(
		table,
		"repository\tcommit\tmerges\ttrue alarms\tfalse alarms\trenames\tfound\trecall\twith the new name",
	)
	var total score
	for _, dir := range repositories {
		s, err := measure(ctx, dir, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		head, err := repo.Git(ctx, dir, "rev-parse", "HEAD")
		if err != nil {
			return err
		}
		total.add(s)
		fmt.Fprintf(table, "%s\t%.10s\t%s\n", dir, head, s)
	}
	fmt.Fprintf(table, "all\t\t%s\n", total)
	return table.Flush()
}

func measure(ctx context.Context, dir string, opts options) (score, error) {
	r := &replay{options: opts, dir: dir, store: history.New(dir)}
	defer r.store.Close()
	if err := r.replayMerges(ctx); err != nil {
		return score{}, err
	}
	err := r.replayRenames(ctx)
	return r.score, err
}
