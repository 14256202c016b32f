// UI measures the dashboard in Chromium, on a team of 200 agents with 100,000 events.
//
//	go run ./bench/ui
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"huddle/bench/rig"
	"huddle/e2e/browser"
)

const (
	agents    = 200
	filesEach = 50
	pages     = 10
	home      = "home"
)

type bench struct {
	rig     *rig.Rig
	hub     *rig.Hub
	browser context.Context

	events      int
	span, watch time.Duration
	rounds      int
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.IntVar(&b.events, "events", 100_000, "events to begin with")
	flag.DurationVar(&b.span, "time", 10*time.Second, "length of each run of calls")
	flag.IntVar(&b.rounds, "rounds", 3, "runs of calls of each sort")
	flag.DurationVar(&b.watch, "watch", 2*time.Minute, "length of the watch over which memory is measured")
	flag.Parse()
	if err := b.run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.rig, err = rig.New(ctx); err != nil {
		return err
	}
	defer os.RemoveAll(b.rig.Dir)
	if b.hub, err = b.rig.Serve(ctx, home); err != nil {
		return err
	}
	defer b.hub.Kill()
	var stop func()
	if b.browser, stop, err = browser.Start(ctx, b.rig.Dir); err != nil {
		return err
	}
	defer stop()
	for _, step := range []func(context.Context) error{b.fill, b.watchOnePage, b.callRate} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) call(ctx context.Context, agent int, tool, args string) error {
	return rig.OK(b.hub.Call(ctx, "", fmt.Sprint("worker-", agent%agents), tool, args))
}

// work makes an agent's nth call: mostly edits, and now and then a new intent.
func (b *bench) work(ctx context.Context, agent, n int) error {
	if n%25 == 0 {
		return b.call(ctx, agent, "update_intent", fmt.Sprintf(`{"intent":"Migrate table%dx%d"}`, agent, n%100))
	}
	return b.call(ctx, agent, "report_activity",
		fmt.Sprintf(`{"action":"edit","target":"services/s%d/file%d.go"}`, agent, n%filesEach))
}

func (b *bench) fill(ctx context.Context) error {
	var g errgroup.Group
	for agent := range agents {
		g.Go(func() error {
			for n := range b.events / agents {
				if err := b.work(ctx, agent, n); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	out, err := b.rig.Command(ctx, home, b.rig.Binary, "log", "--json").Output()
	var last struct{ Seq int }
	for dec := json.NewDecoder(bytes.NewReader(out)); err == nil && dec.More(); {
		err = dec.Decode(&last)
	}
	fmt.Printf("%d agents, %d events\n", agents, last.Seq)
	return err
}

// hum has the team make a hundred calls a second, until stop is called.
func (b *bench) hum(ctx context.Context) (stop func() error) {
	var (
		worker sync.WaitGroup
		err    error
		done   = make(chan struct{})
	)
	worker.Go(func() {
		tick := time.NewTicker(10 * time.Millisecond)
		defer tick.Stop()
		for n := 0; err == nil; n++ {
			select {
			case <-done:
				return
			case <-tick.C:
				err = b.work(ctx, n%agents, n/agents+n%agents)
			}
		}
	})
	return func() error {
		close(done)
		worker.Wait()
		return err
	}
}

func (b *bench) link(ctx context.Context) (string, error) {
	out, err := b.rig.Command(ctx, home, b.rig.Binary, "ui", "--json").Output()
	if err != nil {
		return "", err
	}
	var link struct{ URL string }
	err = json.Unmarshal(out, &link)
	return link.URL, err
}
