// Command day plays a working day of eight scripted agents in worktrees of a real Go project, through
// the hooks of the real binary. It prints every alert, what each kind cost, and which of the day's real
// collisions were told.
//
//	go run ./bench/day [-binary FILE] [-repo DIR [-commit REV]] [-seed N]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"huddle/bench/rig"
)

// releasedCommit is the commit of this repository that is the default project.
const releasedCommit = "bee748b5e9f7d23c2e4d3a7f7a12aea62e305deb"

type options struct {
	binary, repo, commit string
	seed                 uint64
}

func main() {
	var opts options
	flag.StringVar(&opts.binary, "binary", "", "run this huddle in place of a fresh build")
	flag.StringVar(&opts.repo, "repo", "", "work on a clone of this Go repository (default: this one, as released)")
	flag.StringVar(&opts.commit, "commit", "HEAD", "with -repo, the commit to start from")
	flag.Uint64Var(&opts.seed, "seed", 1, "chooses the functions that the tasks are about")
	flag.Parse()
	if opts.repo == "" {
		opts.repo = "."
		opts.commit = releasedCommit
	}
	if err := run(opts); err != nil {
		log.Fatal(err)
	}
}

func run(opts options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r, err := rig.NewWith(ctx, opts.binary)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	hub, err := r.Serve(ctx, homeName)
	if err != nil {
		return err
	}
	defer hub.Kill()

	d := &day{ctx: ctx, rig: r}
	if err := d.clone(opts.repo, opts.commit); err != nil {
		return err
	}
	subjects, err := chooseSubjects(d.trunk(), opts.seed, subjectCount)
	if err != nil {
		return err
	}
	fmt.Printf("A day on commit %.7s, with seed %d.\n", opts.commit, opts.seed)
	newStory(d, subjects).play()
	if d.err != nil {
		return d.err
	}
	d.report()
	return nil
}
