// Command schedule plays the playbook's simulation: three products for 30 days, on many seeds. It prints the
// runs per product under the scheduler, beside plain cron on the same stories. It exits 1 if a product is
// left with nobody told, an approved tree differs from the one that landed, or over 5% of runs do nothing.
//
//	go run ./bench/schedule [-seeds 100] [-git 1] [-first 1] [-days 30] [-paco] [-v]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"huddle/internal/playbook/rules"
	"huddle/internal/testbed/simulation"
)

func main() {
	var (
		seeds   = flag.Int("seeds", 100, "how many stories to play with the files in memory")
		cron    = flag.Int("cron", 10, "how many of them to play with plain cron")
		git     = flag.Int("git", 1, "how many of them to play on a real repository")
		first   = flag.Uint64("first", 1, "the first seed")
		days    = flag.Int("days", 30, "how long each story lasts")
		paco    = flag.Bool("paco", false, "use PA·co's plan in place of the starter's, in memory")
		verbose = flag.Bool("v", false, "print all that happens")
	)
	flag.Parse()
	opts := simulation.Options{Seed: *first, Days: *days, Products: []string{"blog", "shop", "wiki"}}
	if *paco {
		opts.Plan = rules.DefaultPlan
	}
	if *verbose {
		opts.Log = os.Stdout
	}
	ctx := context.Background()
	err := errors.Join(
		measure(ctx, opts, simulation.Memory, *seeds),
		measure(ctx, opts, simulation.Cron, *cron),
		measure(ctx, opts, simulation.Git, *git),
	)
	if err != nil {
		log.Fatal(err)
	}
}

// measure plays some stories in one mode, and prints their figures.
func measure(ctx context.Context, opts simulation.Options, mode simulation.Mode, stories int) error {
	var (
		total  simulation.Result
		broken []error
	)
	opts.Mode = mode
	for range stories {
		result, err := play(ctx, opts)
		if err != nil {
			return fmt.Errorf("%s, seed %d: %w", mode, opts.Seed, err)
		}
		for _, violation := range result.Violations {
			broken = append(broken, fmt.Errorf("%s, seed %d: %s", mode, opts.Seed, violation))
		}
		total.Add(result)
		opts.Seed++
	}
	if stories == 0 {
		return nil
	}
	report(mode, stories, total)
	if total.IdleShare() > simulation.MaxIdleShare {
		broken = append(broken, fmt.Errorf("%s: too many runs did nothing", mode))
	}
	if mode == simulation.Cron { // it is there for comparison, and promises nothing
		return nil
	}
	return errors.Join(broken...)
}

// play plays one story in a folder of its own, which is also git's home.
func play(ctx context.Context, opts simulation.Options) (_ simulation.Result, err error) {
	if opts.Dir, err = os.MkdirTemp("", "huddle-schedule-"); err != nil {
		return simulation.Result{}, err
	}
	defer os.RemoveAll(opts.Dir)
	if err := errors.Join(os.Setenv("HOME", opts.Dir), os.Setenv("XDG_CONFIG_HOME", opts.Dir)); err != nil {
		return simulation.Result{}, err
	}
	return simulation.Play(ctx, opts)
}

func report(mode simulation.Mode, stories int, total simulation.Result) {
	var took []time.Duration
	for _, p := range total.Products {
		if p.Took > 0 {
			took = append(took, p.Took)
		}
	}
	percent := func(n int) float64 { return 100 * float64(n) / float64(total.Runs) }
	fmt.Printf("%-6s %3d stories: %5.1f runs per product, %4.1f%% did nothing, %4.1f%% failed; %d kills; "+
		"%d approvals compared; %d of %d products reached EVOLVE",
		mode, stories, float64(total.Runs)/float64(len(total.Products)), percent(total.Idle), percent(total.Failed),
		total.Kills, total.Approvals, len(took), len(total.Products))
	if slices.Sort(took); len(took) > 0 {
		fmt.Printf(
			", in a median of %.1f days and at most %.1f",
			took[len(took)/2].Hours()/24,
			slices.Max(took).Hours()/24,
		)
	}
	fmt.Println()
}
