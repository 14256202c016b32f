package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"huddle/bench/rig"
	"huddle/internal/server/web"
)

// An audience opens ten pages, or none, and returns how to close them.
type audience func(context.Context) (leave func() error, err error)

// callRate drives the hub flat out with no page open, with the requests of ten pages, which
// is what they cost the hub, and with ten in Chromium, which takes its own share of this
// machine's cores. The runs take turns, so that the machine's moods fall on all alike.
func (b *bench) callRate(ctx context.Context) error {
	const callers = 32
	audiences := []struct {
		name string
		come audience
		runs []rig.Times
		cpu  []time.Duration // the hub's, for each call
	}{{name: "no page", come: nobody}, {name: "ten pages' requests", come: b.requests}, {name: "ten pages in Chromium", come: b.tabs}}
	for range b.rounds {
		for i, a := range audiences {
			leave, err := a.come(ctx)
			if err != nil {
				return err
			}
			before := b.hubCPU()
			run, err := rig.Drive(callers, b.span, func(caller, n int) error { return b.work(ctx, (caller+n*callers)%agents, n) })
			audiences[i].cpu = append(audiences[i].cpu, (b.hubCPU()-before)/time.Duration(max(len(run.Calls), 1)))
			if err := errors.Join(err, leave()); err != nil {
				return err
			}
			audiences[i].runs = append(audiences[i].runs, run)
		}
	}
	alone := rig.Median(audiences[0].runs).Rate()
	for _, a := range audiences {
		run := rig.Median(a.runs)
		fmt.Printf("%-22s %v   %+5.1f%%   hub's CPU %3d µs a call\n", a.name, run, (run.Rate()/alone-1)*100, slices.Min(a.cpu).Microseconds())
	}
	return nil
}

// hubCPU returns the time that the hub's threads have run. Only Linux tells; elsewhere it is 0.
func (b *bench) hubCPU() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", b.hub.Cmd.Process.Pid)) // the pattern is sound
	for _, thread := range threads {
		var ran time.Duration
		stat, _ := os.ReadFile(thread) // it may have ended
		_, _ = fmt.Sscan(string(stat), &ran)
		total += ran
	}
	return total
}

func nobody(context.Context) (func() error, error) {
	time.Sleep(9 * time.Second) // until the last pages' feed has ended
	return func() error { return nil }, nil
}

func (b *bench) tabs(ctx context.Context) (func() error, error) {
	var open []tab
	for range pages {
		t, err := b.open(ctx)
		if err != nil {
			return nil, err
		}
		open = append(open, t)
	}
	return func() error {
		for _, t := range open {
			t.close()
		}
		return nil
	}, nil
}

// requests makes those of ten overviews, as often as the page does, and reads the answers.
func (b *bench) requests(ctx context.Context) (func() error, error) {
	ctx, cancel := context.WithCancel(ctx)
	var g errgroup.Group
	for range pages {
		for route, every := range map[string]time.Duration{"live": 0, "tasks": time.Second, "playbook": 2 * time.Second, "trend": 4 * time.Second, "session": 5 * time.Second} {
			g.Go(func() error {
				for {
					if err := b.read(ctx, route); ctx.Err() == nil && err != nil {
						return err
					}
					select {
					case <-ctx.Done():
						return nil
					case <-time.After(every):
					}
				}
			})
		}
	}
	time.Sleep(time.Second)
	return func() error { cancel(); return g.Wait() }, nil
}

func (b *bench) read(ctx context.Context, route string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.hub.URL+web.APIPath+route, strings.NewReader(`{"stream":true}`))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+b.hub.Token)
	resp, err := b.hub.HTTP.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", route, resp.Status)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}
