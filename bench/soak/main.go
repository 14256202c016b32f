// Soak runs mixed traffic against a real hub while it is killed and its connections
// are dropped, and then checks what the hub holds against a record of what it
// acknowledged. The kills stop half way, so that the last process lives long enough
// to show a leak.
//
//	go run ./bench/soak
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"huddle/bench/rig"
	"huddle/internal/sleep"
)

// A plan says how hard a soak is.
type plan struct {
	seed      uint64
	span      time.Duration
	agents    int
	think     time.Duration // the mean time between an agent's calls
	killEvery time.Duration // on average
	db        string
	flat      bool // the run is long enough to judge growth
}

func (p plan) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(p.seed, uint64(stream))) }

func main() {
	p := plan{flat: true}
	flag.Uint64Var(&p.seed, "seed", 1, "of every random choice")
	flag.DurationVar(&p.span, "time", 30*time.Minute, "length of the run")
	flag.IntVar(&p.agents, "agents", 200, "how many")
	flag.DurationVar(&p.think, "think", time.Second, "mean time between an agent's calls")
	flag.DurationVar(&p.killEvery, "kill", 15*time.Second, "mean time between kills")
	flag.StringVar(&p.db, "db", "", "`URL` of an empty PostgreSQL database (default SQLite)")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), p, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, p plan, out io.Writer) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	h, err := startHub(ctx, r, p.db)
	if err != nil {
		return err
	}
	defer h.stop()
	rec := newRecord()
	agents, err := hire(ctx, p, h, rec)
	if err != nil {
		return err
	}

	working, stop := context.WithTimeout(ctx, p.span)
	defer stop()
	var wg sync.WaitGroup
	for _, a := range agents {
		wg.Go(func() { a.work(working) })
	}
	wg.Go(func() { h.dropConnections(working, p.random(-1), p.think/4) })
	samples, err := h.endure(ctx, p)
	stop()
	wg.Wait()
	if err != nil {
		return err
	}

	if err := h.restart(ctx); err != nil { // what follows is answered from the store alone
		return err
	}
	fmt.Fprintf(out, "seed %d: %d agents for %s, %d kills, %d connections dropped\n", p.seed, p.agents, p.span, h.kills,
		h.drops)
	err = rec.check(ctx, h, agents, out)
	if growth := checkGrowth(samples, out); p.flat {
		err = errors.Join(err, growth)
	}
	return err
}

// pause waits for a random time with the given mean, and reports whether it ran out
// before ctx ended.
func pause(ctx context.Context, random *rand.Rand, mean time.Duration) bool {
	return sleep.For(ctx, time.Duration(random.Int64N(2*int64(mean))))
}
