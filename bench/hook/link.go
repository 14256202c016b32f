package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/testbed/cable"
)

// timeLink joins the repository to a second hub through a cable, and times hooks with
// no delay, with rtt for each round trip, and in two kinds of outage.
func timeLink(ctx context.Context, f *fixture, runs int, rtt time.Duration) error {
	remote, err := f.Serve(ctx, "remote")
	if err != nil {
		return err
	}
	defer remote.Kill()
	wire, err := cable.To(ctx, strings.TrimPrefix(remote.URL, "http://"))
	if err != nil {
		return err
	}
	defer wire.Close()
	token, err := f.Command(ctx, "remote", f.Binary, "token", "create", "ana", "--team", "bench").Output()
	if err != nil {
		return err
	}
	join := f.Command(ctx, homeName, f.Binary, "join", "--yes", "http://"+wire.Addr())
	join.Dir, join.Stdin = filepath.Join(f.Dir, "main"), bytes.NewReader(token)
	if err := errors.Join(join.Run(), f.greet(ctx)); err != nil {
		return err
	}
	for _, phase := range []struct {
		name      string
		delay     time.Duration
		condition cable.Condition
	}{
		{"no delay", 0, cable.Sound},
		{fmt.Sprint(rtt, " for a round trip"), rtt / 2, cable.Sound},
		{"a black hole", 0, cable.BlackHole},
		{"refused", 0, cable.Cut},
	} {
		fmt.Println("Joined,", phase.name)
		wire.Delay(phase.delay)
		wire.Set(phase.condition)
		for _, k := range kinds() {
			if err := timeJoined(ctx, f, wire, k, runs); err != nil {
				return err
			}
		}
	}
	return nil
}

func timeJoined(ctx context.Context, f *fixture, wire *cable.Cable, k kind, runs int) error {
	var s sample
	sentBefore, dialledBefore := wire.Sent()
	for n := range runs {
		payload, err := f.agent(n).payload(k, time.Now().Nanosecond())
		if err = errors.Join(err, s.add(f.hook(ctx, f.agent(n), payload))); err != nil {
			return err
		}
	}
	sent, dialled := wire.Sent()
	slices.Sort(s.wall.Calls)
	fmt.Printf(
		"  %-16s median %6.1f ms   worst %6.1f ms   %4.2f requests a hook, waited for or not   %d new connections\n",
		k.name,
		s.wall.Millis(
			0.5,
		),
		s.wall.Millis(1),
		float64(strings.Count(sent[len(sentBefore):], "POST /v1/"))/float64(runs),
		dialled-dialledBefore,
	)
	return nil
}
