package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"huddle/bench/rig"
	"huddle/internal/server/web"
)

// An openPagesFunc opens ten pages, or none, and returns how to close them.
type openPagesFunc func(context.Context) (leave func() error, err error)

// callRate drives the hub flat out with no page open, with the requests of ten pages, which
// is what they cost the hub, and with ten in Chromium, which takes its own share of this
// machine's cores. The runs take turns, so that the machine's moods fall on all alike.
func (b *bench) callRate(ctx context.Context) error {
	const callers = 32
	audiences := []struct {
		name         string
		come         openPagesFunc
		runs         []rig.Times
		hub, browser []float64 // µs of CPU for each call, and percent of a core
	}{
		{name: "no page", come: nobody},
		{name: "ten pages' requests", come: b.requests},
		{name: "ten pages in Chromium", come: b.tabs},
	}
	for range b.rounds {
		for i, a := range audiences {
			leave, err := a.come(ctx)
			if err != nil {
				return err
			}
			var run rig.Times
			c, err := b.costOf(func() (err error) {
				run, err = rig.Drive(callers, b.span,
					func(caller, n int) error { return b.work(ctx, (caller+n*callers)%agents, n) })
				return err
			})
			if err := errors.Join(err, leave()); err != nil {
				return err
			}
			audiences[i].runs = append(audiences[i].runs, run)
			audiences[i].hub = append(audiences[i].hub, c.hub*1e6/float64(len(run.Calls)))
			audiences[i].browser = append(audiences[i].browser, c.share(c.browser))
		}
	}
	alone := rig.Median(audiences[0].runs).Rate()
	for _, a := range audiences {
		run := rig.Median(a.runs)
		fmt.Printf("%-22s %v   %+5.1f%%   CPU: hub %3.0f µs a call, browser %3.0f%% of a core\n",
			a.name, run, (run.Rate()/alone-1)*100, median(a.hub), median(a.browser))
	}
	return nil
}

func nobody(context.Context) (func() error, error) {
	time.Sleep(9 * time.Second) // until the last pages' feed has ended
	return func() error { return nil }, nil
}

func (b *bench) tabs(ctx context.Context) (func() error, error) {
	var open []tab
	for range pages {
		t, err := b.open(ctx, 0)
		if err != nil {
			return nil, err
		}
		open = append(open, t)
	}
	time.Sleep(5 * time.Second) // a new window has chores of its own
	return func() error {
		for _, t := range open {
			t.close()
		}
		return nil
	}, nil
}

// requests makes those of ten overviews, each in a browser of its own, and reads the answers.
func (b *bench) requests(ctx context.Context) (func() error, error) {
	ctx, cancel := context.WithCancel(ctx)
	var g errgroup.Group
	for range pages {
		for route, every := range map[string]time.Duration{
			"live": 0, "tasks": 10 * time.Second, "playbook": 5 * time.Second, "trend": 10 * time.Second,
			"session": 15 * time.Second,
		} {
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
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.hub.URL+web.APIPath+route,
		strings.NewReader(`{"stream":true}`))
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
