// Command clutter measures what ordinary clutter in worktrees costs the hub, each kind at
// two sizes. It runs the real binary and its hooks, with their default deadline.
//
//	go run ./bench/clutter [-only NAME] [-binary FILE]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"

	"huddle/bench/rig"
)

func main() {
	only := flag.String("only", "", "run only the scenarios whose names hold this text")
	binary := flag.String("binary", "", "measure this huddle in place of a fresh build")
	flag.Parse()
	if err := run(*only, *binary); err != nil {
		log.Fatal(err)
	}
}

func run(only, binary string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	r, err := rig.NewWith(ctx, binary)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)

	fmt.Printf("CPU is the hub's, with its git processes. All %d conflicting edits should be held.\n", edits)
	fmt.Printf("%-32s %9s %14s %6s %8s %11s\n", "Clutter", "CPU, s", "Held meanwhile", "Held", "ms/edit", "Peak, MB")
	for _, s := range scenarios() {
		if !strings.Contains(s.name, only) {
			continue
		}
		for _, size := range s.sizes {
			name := fmt.Sprintf(s.name, size)
			m, err := measure(ctx, r, s, size)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			fmt.Printf("%-32s %9.2f %14d %6d %8.0f %11.0f\n",
				name, m.cpu, m.heldMeanwhile, m.held, m.cpuPerEdit*1000, m.peak)
		}
	}
	return nil
}
