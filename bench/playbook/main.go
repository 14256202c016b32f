// Command playbook measures the real binary's "playbook brief", from start to exit,
// on a usual folder and on larger ones, and one change on each.
//
//	go run ./bench/playbook [-for 2s]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
)

func main() {
	d := flag.Duration("for", 2*time.Second, "how long to run each measurement")
	flag.Parse()
	if err := run(context.Background(), *d); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, d time.Duration) error {
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	measure := func(label, dir string, args ...string) error {
		times, err := rig.Drive(1, d, func(_, _ int) error { return command(ctx, r, dir, r.Binary, args...) })
		if err == nil {
			fmt.Printf("%-42s %v   least %5.2f ms\n", label, times, times.Millis(0))
		}
		return err
	}
	if err := measure("version (start-up alone)", r.Dir, "version"); err != nil {
		return err
	}
	for _, size := range []struct{ products, rows int }{{3, 30}, {10, 1000}, {50, 5000}, {100, 10_000}} {
		dir, err := generate(ctx, r, size.products, size.rows)
		if err != nil {
			return err
		}
		label := fmt.Sprintf(", %d products, %d rows", size.products, size.rows)
		if err := measure("brief"+label, dir, "playbook", "brief", "qa", "--json"); err != nil {
			return err
		}
		add := []string{"playbook", "handoff", "add", "--to", "qa", "One more"}
		if err := measure("handoff add"+label, dir, add...); err != nil {
			return err
		}
	}
	return nil
}

func command(ctx context.Context, r *rig.Rig, dir, program string, args ...string) error {
	cmd := r.Command(ctx, "home", program, args...)
	cmd.Dir = dir
	return cmd.Run()
}

// generate makes a starter playbook and fills it. Half of its handoffs are open.
func generate(ctx context.Context, r *rig.Rig, products, rows int) (string, error) {
	dir := filepath.Join(r.Dir, fmt.Sprint("playbook", products))
	if err := command(ctx, r, r.Dir, "git", "init", "-q", "-b", "main", dir); err != nil {
		return "", err
	}
	if err := command(ctx, r, dir, r.Binary, "playbook", "init"); err != nil {
		return "", err
	}
	var pipeline, general strings.Builder
	files := map[string]string{}
	pipeline.WriteString("| Product | Phase |\n|---|---|\n")
	for i := range products {
		fmt.Fprintf(&pipeline, "| product-%d | DEVELOP |\n", i)
		files[fmt.Sprintf("products/product-%d/STATE.md",
			i)] = "# State\n\n- phase: DEVELOP\n- last_actor: \"builder\"\n" +
			"- last_updated: 2030-01-01\n\n## Status\n- progress: the basket\n- remaining: the till\n- bugs_active: 0\n"
	}
	general.WriteString("| Date | From | To | Action | Status | Verify By |\n|---|---|---|---|---|---|\n")
	agents := []string{"Builder", "QA", "Researcher"}
	for i := range rows {
		fmt.Fprintf(&general, "| 2030-01-01 | Auditor | %s | Look into finding %d before the next release | %s | — |\n",
			agents[i%len(agents)], i, []string{"PENDING", "VERIFIED"}[i%2])
	}
	files["state/PIPELINE.md"], files["dispatch/GENERAL.md"] = pipeline.String(), general.String()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	return dir, nil
}
