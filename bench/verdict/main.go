// Verdict times huddle why and huddle stats, as commands, on a long log in which
// agents keep running into each other.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/store"
	"huddle/internal/target"
	"huddle/internal/team"
)

func main() {
	events := flag.Int("events", 100_000, "length of the log")
	flag.Parse()
	if err := run(context.Background(), team.Seq(*events)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, events team.Seq) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	if err := os.Mkdir(filepath.Join(r.Dir, "home"), 0o700); err != nil {
		return err
	}
	alerts, err := fill(ctx, filepath.Join(r.Dir, "home", "huddle.db"), events)
	if err != nil {
		return err
	}
	fmt.Printf("%d events, %d alerts delivered\n", events, len(alerts))
	huddle := func(args string) error { return r.Command(ctx, "home", r.Binary, strings.Fields(args)...).Run() }
	err = huddle("stats") // which starts the hub
	for _, args := range []string{"version", "stats", "stats --by hour", "why", fmt.Sprint("why ", alerts[len(alerts)-1]), fmt.Sprint("why ", alerts[0])} {
		var times rig.Times
		if err == nil {
			times, err = rig.Drive(1, time.Second/2, func(int, int) error { return huddle(args) })
		}
		if err == nil {
			fmt.Printf("huddle %-16s median %6.1f ms\n", args, times.Millis(0.5))
		}
	}
	return errors.Join(err, huddle("stop"))
}

// fill stores a month's events, and returns the alerts that were delivered.
func fill(ctx context.Context, path string, events team.Seq) (alerts []team.Seq, err error) {
	const agents, editsAFile = 20, 5
	t, change := team.New(team.Options{}), store.Change{Team: team.Default}
	start, pace := time.Now().Add(-team.Retention+time.Hour), (team.Retention-2*time.Hour)/time.Duration(events)
	for n := 0; t.Seq() < events; n++ {
		now := start.Add(time.Duration(t.Seq()) * pace)
		touch := team.Touch{Action: "edit", Target: target.Target(fmt.Sprintf("src/file%d.go", n/editsAFile))}
		reply, made, err := t.Do(team.Call{Who: team.Who{Name: team.Name(fmt.Sprint("agent-", n/3%agents))}, Touches: []team.Touch{touch}}, now)
		if err != nil {
			return nil, err
		}
		change.Events = append(append(change.Events, made...), t.Settle(reply.Receipt, true, now)...)
		alerts = append(alerts, reply.Receipt.Alerts...)
	}
	if change.Snapshot, err = t.Snapshot(); err != nil {
		return nil, err
	}
	change.SnapshotSeq = t.Seq()
	db, err := store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	return alerts, errors.Join(db.Commit(ctx, &change), db.Close())
}
