// Command duplicate fits and measures the rules for duplicate and related work.
//
//	go run ./bench/duplicate [-features DIR] [EPISODES.jsonl]
//
// Each line of EPISODES.jsonl is {"project", "active": [titles], "probe": title, "duplicate_of":
// an index into active, or null}. The active titles become live intents in a team, and the probe
// one more. Each project is measured with weights and a threshold fitted to the others alone.
// Last come the weights fitted to all, which belong in match.Tuned, and what match.Tuned itself
// gives in teams of several sizes.
//
// DIR holds PROJECT/TASK/FEATURE/feature.md, as CooperBench's dataset folder does. The features of
// one task are different work on the same code, so any [duplicate] between them is false.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"text/tabwriter"

	"huddle/internal/team/match"
)

func main() {
	rate := flag.Float64("rate", 0.18, "the `share` of episodes with no duplicate in which a fitted threshold speaks")
	dir := flag.String("features", "", "a `folder` of features to measure false alarms on")
	flag.Parse()
	hasInput := flag.NArg() == 1 || flag.NArg() == 0 && *dir != ""
	if !hasInput || *rate <= 0 || *rate >= 1 {
		log.Fatal("usage: duplicate [-rate 0..1] [-features DIR] [EPISODES.jsonl]")
	}
	if err := run(flag.Arg(0), *dir, *rate); err != nil {
		log.Fatal(err)
	}
}

func run(path, dir string, rate float64) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if path != "" {
		episodes, err := readEpisodes(path)
		if err != nil {
			return err
		}
		if err := reportEpisodes(table, episodes, rate); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if dir != "" {
		features, err := readFeatures(dir)
		if err != nil {
			return err
		}
		if err := reportFeatures(table, features); err != nil {
			return err
		}
	}
	return table.Flush()
}

const fullTeam = 50

func reportEpisodes(w io.Writer, episodes []*episode, rate float64) error {
	var projects []string
	for _, e := range episodes {
		o, err := e.play(match.Tuned(), fullTeam)
		if err != nil {
			return err
		}
		e.evidence = o.evidence
		if !slices.Contains(projects, e.Project) {
			projects = append(projects, e.Project)
		}
	}
	fmt.Fprintln(w, "episodes\t"+tallyHeader)
	if len(projects) > 1 {
		if err := reportLeftOut(w, episodes, projects, rate); err != nil {
			return err
		}
	}
	for _, size := range []int{fullTeam, 10, 3} {
		var t tally
		if err := t.measure(episodes, match.Tuned(), size); err != nil {
			return err
		}
		fmt.Fprintf(w, "match.Tuned, in a team of %d\t%s\n", size, &t)
	}
	fmt.Fprintf(w, "\nFitted to all: %+.2f\nmatch.Tuned:   %+.2f\n\n", fit(episodes, rate), match.Tuned())
	return nil
}

// reportLeftOut measures each project with weights that were fitted to the others.
func reportLeftOut(w io.Writer, episodes []*episode, projects []string, rate float64) error {
	var all tally
	for _, project := range projects {
		var inside, outside []*episode
		for _, e := range episodes {
			if e.Project == project {
				inside = append(inside, e)
			} else {
				outside = append(outside, e)
			}
		}
		var t tally
		if err := t.measure(inside, fit(outside, rate), fullTeam); err != nil {
			return err
		}
		all.add(t)
		fmt.Fprintf(w, "%s, left out\t%s\n", project, &t)
	}
	fmt.Fprintf(w, "each left out\t%s\n", &all)
	return nil
}
