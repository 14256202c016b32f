// Command accuracy measures how well Huddle foretells git's merge conflicts.
//
//	go run ./bench/accuracy [-limit N] [-committed] [-v] REPOSITORY...
//
// It replays each repository's merges in a temporary clone: both parents' trees
// are laid out as uncommitted work in two worktrees at their merge base. The
// radar scans them, git merge-tree judges, and the two are compared file by
// file, beside the rule that any file changed on both sides conflicts.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"text/tabwriter"
)

type options struct {
	limit     int
	committed bool
	verbose   bool
}

func main() {
	var opts options
	flag.IntVar(&opts.limit, "limit", 0, "replay at most this many merges of each repository, newest first (0 for all)")
	flag.BoolVar(&opts.committed, "committed", false, "check out the parents themselves, with their history")
	flag.BoolVar(&opts.verbose, "v", false, "list the files on which Huddle and git disagree")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: accuracy [flags] REPOSITORY...")
	}
	if err := run(flag.Args(), opts); err != nil {
		log.Fatal(err)
	}
}

func run(repositories []string, opts options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "repository\tmerges\trule\tright\tfalse\tmissed\tprecision\trecall")
	for _, source := range repositories {
		r, err := measure(ctx, source, opts)
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		fmt.Fprintf(table, "%s\t%d\thuddle\t%s\n\t\tsame file\t%s\n", source, r.merges, r.huddle, r.sameFile)
	}
	return table.Flush()
}

type result struct {
	merges           int
	huddle, sameFile score
}

// A score counts files.
type score struct{ right, wrong, missed int }

func (s *score) add(predicted, actual []string) {
	right := len(intersect(predicted, actual))
	s.right += right
	s.wrong += len(predicted) - right
	s.missed += len(actual) - right
}

func (s score) String() string {
	return fmt.Sprintf("%d\t%d\t%d\t%s\t%s", s.right, s.wrong, s.missed, percent(s.right, s.right+s.wrong),
		percent(s.right, s.right+s.missed))
}

func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(whole))
}

func intersect(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return !slices.Contains(b, s) })
}

func subtract(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(s string) bool { return slices.Contains(b, s) })
}
