// Hub measures the hub through MCP, beside an empty typed tool on the stock SDK.
// Each server is a process of its own, on loopback.
//
//	go run ./bench/hub
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"huddle/bench/rig"
)

const (
	callers = 32
	rounds  = 3
)

func main() {
	log.SetFlags(0)
	span := flag.Duration("time", 4*time.Second, "length of each run")
	empty := flag.Bool("serve-empty", false, "be the server of the empty tool")
	flag.Parse()
	if *empty {
		log.Fatal(serveEmpty())
	}
	if err := run(context.Background(), *span); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, span time.Duration) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	if err := fill(ctx, filepath.Join(r.Dir, "large", "huddle.db")); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	empty, err := rig.Start(r.Command(ctx, "", self, "-serve-empty"))
	if err != nil {
		return err
	}
	defer empty.Kill()
	small, err := r.Serve(ctx, "small")
	if err != nil {
		return err
	}
	defer small.Kill()
	idle, _ := rig.Memory(small.Cmd.Process.Pid)
	began := time.Now()
	large, err := r.Serve(ctx, "large")
	if err != nil {
		return err
	}
	defer large.Kill()
	if err := call(ctx, large, 0, "query", `{"question":"who is here?"}`); err != nil {
		return err
	}
	startUp := time.Since(began)

	stalled, stop, err := startStalled(ctx, r)
	if err != nil {
		return err
	}
	defer stop()

	rates, err := compare(ctx, span, empty, small, large, stalled)
	if err != nil {
		return err
	}
	fmt.Printf("empty tool, stock SDK              %v\n", rates[0])
	fmt.Printf("report_activity, new hub           %v   %.2f x the empty tool\n", rates[1],
		rates[1].Rate()/rates[0].Rate())
	fmt.Printf("report_activity, large team        %v   %.0f%% of the new hub\n", rates[2],
		100*rates[2].Rate()/rates[1].Rate())
	fmt.Printf("report_activity, model stalled     %v   %.0f%% of the new hub\n", rates[3],
		100*rates[3].Rate()/rates[1].Rate())
	chat, err := rig.Drive(callers, span, func(caller, n int) error {
		return call(
			ctx,
			small,
			caller,
			"send_message",
			fmt.Sprintf(`{"to":"caller-%d","text":"I am about to change load/file%d.go. Is that in your way?"}`,
				(caller+1)%callers, n),
		)
	})
	if err != nil {
		return err
	}
	fmt.Printf("send_message, new hub, delivered   %v\n", chat)
	if err := tour(ctx, r, span, large); err != nil {
		return err
	}
	_, peak := rig.Memory(large.Cmd.Process.Pid)
	fmt.Printf("large team: first answer %d ms after start; peak memory %.0f MB\n", startUp.Milliseconds(), peak)
	fmt.Printf("idle and empty: %.0f MB\n", idle)
	return nil
}

func call(ctx context.Context, h *rig.Hub, caller int, tool, args string) error {
	return rig.OK(h.Call(ctx, "", fmt.Sprint("caller-", caller), tool, args))
}

// compare runs report_activity on the servers in turn, so that they share the
// machine's moods. Each caller goes round 200 files of its own.
func compare(ctx context.Context, span time.Duration, servers ...*rig.Hub) ([]rig.Times, error) {
	runs := make([][]rig.Times, len(servers))
	for range rounds {
		for i, s := range servers {
			t, err := rig.Drive(callers, span, func(caller, n int) error {
				return call(ctx, s, caller, "report_activity",
					fmt.Sprintf(`{"action":"edit","target":"load/%d/file%d.go"}`, caller, n%200))
			})
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], t)
		}
	}
	medians := make([]rig.Times, len(servers))
	for i := range runs {
		medians[i] = rig.Median(runs[i])
	}
	return medians, nil
}

// tour times the other tools, and the other transport, on the large team.
func tour(ctx context.Context, r *rig.Rig, span time.Duration, large *rig.Hub) error {
	text := newProse(2)
	for _, step := range []struct {
		tool    string
		callers int
		args    func(n int) string
	}{
		{"query", 1, text.question},
		{"query", callers, text.question},
		{"update_intent", 1, func(int) string { return fmt.Sprintf(`{"intent":%q}`, text.sentence(8)) }},
		{"share_context", 1, func(int) string { return fmt.Sprintf(`{"content":%q}`, text.sentence(30)) }},
		{"send_message", 1, func(n int) string {
			return fmt.Sprintf(`{"to":"worker-%d","text":%q}`, n%agents, text.sentence(20))
		}},
	} {
		t, err := rig.Drive(step.callers, span/2,
			func(caller, n int) error { return call(ctx, large, caller, step.tool, step.args(n)) })
		if err != nil {
			return err
		}
		fmt.Printf("%-34s %v\n", fmt.Sprintf("%s, large team, %d at once", step.tool, step.callers), t)
	}
	stdio, err := rig.Converse(r.Command(ctx, "large", r.Binary, "mcp"))
	if err != nil {
		return err
	}
	defer stdio.Close()
	if err := stdio.Initialize(); err != nil {
		return err
	}
	t, err := rig.Drive(1, span/2, func(_, n int) error {
		return rig.OK(stdio.Call("report_activity", fmt.Sprintf(`{"action":"edit","target":"stdio/file%d.go"}`, n%200)))
	})
	if err == nil {
		fmt.Printf("report_activity over stdio, 1      %v\n", t)
	}
	return err
}
