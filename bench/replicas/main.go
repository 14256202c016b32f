// Replicas measures two replicas of one PostgreSQL database, with 100 teams whose
// calls go to either replica blindly. The server is a real one, with its default
// durability; its programs come from PATH. CPU is measured on Linux only.
//
//	go run ./bench/replicas
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"huddle/bench/rig"
	"huddle/internal/testbed/pgtest"
)

const teams, agentsEach = 100, 10

func main() {
	log.SetFlags(0)
	span := flag.Duration("time", 10*time.Second, "length of the run")
	replicas := flag.Int("replicas", 2, "how many replicas")
	callers := flag.Int("callers", 64, "calls in progress at once")
	flag.Parse()
	if err := run(context.Background(), *span, *replicas, *callers); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, span time.Duration, replicas, callers int) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	db, err := pgtest.New(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	url := db.URL("postgres")
	hubs := make([]*rig.Hub, replicas)
	for i := range hubs {
		if hubs[i], err = r.Serve(ctx, fmt.Sprint("replica-", i), "--db", url); err != nil {
			return err
		}
		defer hubs[i].Kill()
	}
	// Each call is an edit of a file of the agent's own, and so one event.
	call := func(caller, n int) error {
		agent := rand.IntN(teams * agentsEach)
		return rig.OK(
			hubs[rand.IntN(replicas)].Call(ctx, fmt.Sprint("team-", agent%teams), fmt.Sprint("agent-", agent),
				"report_activity",
				fmt.Sprintf(`{"action":"edit","target":"load/%d/file%d.go"}`, agent, (caller+n)%200)),
		)
	}
	if _, err := rig.Drive(callers, span/4, call); err != nil { // teams are taken, and agents join
		return err
	}
	before, err := measure(ctx, db, hubs)
	if err != nil {
		return err
	}
	t, err := rig.Drive(callers, span, call)
	if err != nil {
		return err
	}
	after, err := measure(ctx, db, hubs)
	if err != nil {
		return err
	}
	each := func(from, to float64) float64 { return (to - from) / float64(len(t.Calls)) }
	fmt.Printf("%d replicas, %d teams, %d agents, %d calls at once\n%v\n", replicas, teams, teams*agentsEach, callers,
		t)
	fmt.Printf("each call: %.2f events, %.3f commits and %.0f bytes stored\n", each(before.events, after.events),
		each(before.commits, after.commits), each(before.bytes, after.bytes))
	fmt.Printf("CPU for each call: %.0f µs in the replicas, %.0f µs in the database, %.0f µs in the callers\n",
		1e6*each(before.hubs, after.hubs), 1e6*each(before.db, after.db), 1e6*each(before.callers, after.callers))
	spread, err := db.Value(ctx, url,
		`SELECT string_agg(n::text, ' and ') FROM (SELECT count(*) AS n FROM leads GROUP BY term) AS led`)
	_, peak := rig.Memory(hubs[0].Cmd.Process.Pid)
	fmt.Printf("teams led: %s; a replica's peak memory: %.0f MB\n", spread, peak)
	return err
}

// A reading has counts from the database, and seconds of CPU.
type reading struct{ events, commits, bytes, hubs, db, callers float64 }

func measure(ctx context.Context, db *pgtest.Server, hubs []*rig.Hub) (r reading, err error) {
	r.db, r.callers = rig.CPU(db.PID(), true), rig.CPU(os.Getpid(), false)
	for _, h := range hubs {
		r.hubs += rig.CPU(h.Cmd.Process.Pid, false)
	}
	for query, count := range map[string]*float64{
		`SELECT count(*) FROM events`:             &r.events,
		`SELECT sum(last) FROM commits`:           &r.commits,
		`SELECT pg_total_relation_size('events')`: &r.bytes,
	} {
		text, err := db.Value(ctx, db.URL("postgres"), query)
		if err == nil {
			*count, err = strconv.ParseFloat(text, 64)
		}
		if err != nil {
			return r, err
		}
	}
	return r, nil
}
