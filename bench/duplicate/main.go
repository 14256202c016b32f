// Command duplicate fits and measures the rule that two intents are the same work.
//
//	go run ./bench/duplicate [-v] EPISODES.jsonl
//
// Each line is {"project", "active": [titles], "probe": title, "duplicate_of": an
// index into active, or null}. The active titles become live intents in a team,
// and the probe one more. Recall counts the probes whose first alert names the
// right title; a false alarm is any alert for a probe that has no duplicate.
//
// Each project is measured with weights and a threshold fitted to the others
// alone. Last come the weights fitted to all, which belong in match.Tuned, and
// what match.Tuned itself gives, in teams of several sizes.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"text/tabwriter"

	"huddle/internal/team/match"
)

func main() {
	rate := flag.Float64("rate", 0.015,
		"the `share` of false alarms that a threshold should give on the episodes it is fitted to")
	verbose := flag.Bool("v", false, "list the held-out false alarms")
	flag.Parse()
	if flag.NArg() != 1 || *rate < 0 || *rate >= 1 {
		log.Fatal("usage: duplicate [-v] [-rate 0..1] EPISODES.jsonl")
	}
	if err := run(flag.Arg(0), *rate, *verbose); err != nil {
		log.Fatal(err)
	}
}

func run(path string, rate float64, verbose bool) error {
	episodes, err := read(path)
	if err != nil {
		return err
	}
	var projects []string
	for _, e := range episodes {
		if e.evidence, _, err = e.play(match.Tuned(), len(e.Active)); err != nil {
			return err
		}
		if !slices.Contains(projects, e.Project) {
			projects = append(projects, e.Project)
		}
	}
	if len(projects) < 2 {
		return fmt.Errorf("%s: leaving a project out takes at least two", path)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "episodes\tweights\trecall\tfalse alarms")
	var heldOut tally
	for _, project := range projects {
		inside := func(e *episode) bool { return e.Project == project }
		weights := fit(slices.DeleteFunc(slices.Clone(episodes), inside), rate)
		t, err := measure(slices.DeleteFunc(slices.Clone(episodes), func(e *episode) bool { return !inside(e) }),
			weights, everyone)
		if err != nil {
			return err
		}
		heldOut.add(t)
		fmt.Fprintf(table, "%s\tof the others\t%s\n", project, t)
	}
	fmt.Fprintf(table, "all\theld out\t%s\n", heldOut)
	for _, rivals := range []int{everyone, 9, 2} {
		t, err := measure(episodes, match.Tuned(), rivals)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "all, in a team of %d\tmatch.Tuned, not held out\t%s\n",
			min(rivals, len(episodes[0].Active))+1, t)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Printf("\nFitted to all: %+.2f\nmatch.Tuned:   %+.2f\n", fit(episodes, rate), match.Tuned())
	if verbose {
		for _, alarm := range heldOut.alarms {
			fmt.Println(alarm)
		}
	}
	return nil
}
