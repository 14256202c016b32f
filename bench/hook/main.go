// Hook measures the whole hook process beside an empty Go program, and the rate at
// which the local socket takes hook events. Fifty agents are live throughout.
//
//	go run ./bench/hook
//
// With -rtt, it measures hooks in a repository that has joined another hub instead.
//
//	go run ./bench/hook -rtt 50ms -runs 100
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"huddle/bench/rig"
	"huddle/internal/daemon/instance"
	"huddle/internal/server/api"
	"huddle/internal/station"
)

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 500, "hook processes for each kind of event")
	span := flag.Duration("time", 3*time.Second, "length of each run on the socket")
	rtt := flag.Duration("rtt", 0, "round trip to a hub to join")
	flag.Parse()
	if err := run(context.Background(), *runs, *span, *rtt); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, runs int, span, rtt time.Duration) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	f := &fixture{Rig: r}
	defer func() { _, _ = instance.Stop(ctx, f.home()) }() // a hub also stops once its home is deleted
	if err := f.populate(ctx); err != nil {
		return err
	}
	if rtt > 0 {
		return timeLink(ctx, f, runs, rtt)
	}
	if err := timeProcesses(ctx, f, runs); err != nil {
		return err
	}
	return timeSocket(ctx, f, span)
}

// A sample holds the times of one kind of process.
type sample struct{ wall, cpu rig.Times }

func (s *sample) add(cmd *exec.Cmd) error {
	began := time.Now()
	out, err := cmd.Output()
	if err != nil || bytes.Contains(out, []byte("checking is off")) {
		return fmt.Errorf("%s: %s: %w", cmd, out, err)
	}
	s.wall.Calls = append(s.wall.Calls, time.Since(began))
	s.cpu.Calls = append(s.cpu.Calls, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return nil
}

func (s *sample) print(name string, empty *sample) {
	slices.Sort(s.wall.Calls)
	slices.Sort(s.cpu.Calls)
	fmt.Printf("%-16s median %5.2f ms (%4.1f x)   p99 %5.2f ms   its own CPU %5.2f ms\n",
		name, s.wall.Millis(0.5), s.wall.Millis(0.5)/empty.wall.Millis(0.5), s.wall.Millis(0.99), s.cpu.Millis(0.5))
}

// timeProcesses takes turns between the kinds, so that other load falls on all alike.
func timeProcesses(ctx context.Context, f *fixture, runs int) error {
	source, program := filepath.Join(f.Dir, "empty.go"), filepath.Join(f.Dir, "empty")
	if err := os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600); err != nil {
		return err
	}
	if err := rig.Build(ctx, program, source); err != nil {
		return err
	}
	var empty sample
	samples := make([]sample, len(kinds()))
	for n := range runs {
		for i, k := range kinds() {
			a := f.agent(n)
			payload, err := a.payload(k, n)
			if err != nil {
				return err
			}
			if err := empty.add(f.command(ctx, a, payload, program)); err != nil {
				return err
			}
			if err := samples[i].add(f.hook(ctx, a, payload)); err != nil {
				return err
			}
		}
	}
	empty.print("empty program", &empty)
	for i, k := range kinds() {
		samples[i].print(k.name, &empty)
	}
	return nil
}

// timeSocket leaves out the events after an edit or a build, which go at the
// speed of git and the disk.
func timeSocket(ctx context.Context, f *fixture, span time.Duration) error {
	dial := func(ctx context.Context) (net.Conn, error) { return instance.Dial(ctx, f.home()) }
	for _, k := range kinds() {
		if k.slow {
			continue
		}
		requests, clients := make([]station.HookRequest, agents), make([]*api.Client, agents)
		for i := range agents {
			var err error
			if requests[i], err = f.request(f.agent(i), k); err != nil {
				return err
			}
			clients[i] = api.NewClient(dial)
		}
		kept, err := rig.Drive(agents, span,
			func(i, _ int) error { _, err := api.Hook.Do(ctx, clients[i], requests[i]); return err })
		if err != nil {
			return err
		}
		brief := api.NewBriefClient(dial)
		fresh, err := rig.Drive(agents, span,
			func(i, _ int) error { _, err := api.Hook.Do(ctx, brief, requests[i]); return err })
		if err != nil {
			return err
		}
		fmt.Printf("%-16s %6.0f events/s on kept connections, %6.0f with a new one for each\n", k.name, kept.Rate(),
			fresh.Rate())
	}
	return nil
}
