//go:build unix

// Frozen suspends a hub, and measures how long each kind of caller takes to give up on it.
//
//	go run ./bench/frozen
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"huddle/bench/rig"
)

const home = "state"

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute) // ends a caller that never gives up
	defer cancel()
	r, err := rig.New(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	b := bench{r}
	if err := r.Repository(ctx, home, 0, 1, func(int) (string, []byte) { return "a.txt", []byte("a\n") }); err != nil {
		return err
	}
	// Those of one round begin together, so that none learns from another's wait.
	first := []caller{
		{"hook", "checking is off", b.hook},
		{"tool call", unresponsive, b.toolCall},
		b.command(unresponsive, "status"),
		b.command(unresponsive, "send", "all", "hello"),
		b.command(unresponsive, "log", "--follow"),
		b.command(unresponsive, "ask", "echo", "hello"),
		b.command(unresponsive, "backup", filepath.Join(r.Dir, "backup.gz")),
		b.command(unresponsive, "doctor"),
	}
	again := caller{"tool call, again", unresponsive, b.toolCall}
	if err := b.freeze(ctx, first, []caller{again}); err != nil {
		return err
	}
	return b.freeze(ctx, []caller{b.command("Stopped", "stop")})
}

const unresponsive = "the hub does not answer"

// A caller uses the hub, and returns all that it said.
type caller struct {
	name string
	want string // part of what it must say
	run  func(context.Context) ([]byte, error)
}

type bench struct{ *rig.Rig }

// freeze starts a hub, suspends it, and times the rounds of callers one after another.
func (b bench) freeze(ctx context.Context, rounds ...[]caller) error {
	hub, err := b.Serve(ctx, home)
	if err != nil {
		return err
	}
	defer hub.Kill()
	if _, err := b.hook(ctx); err != nil { // a repository's first event may take longer
		return err
	}
	if err := hub.Cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for _, round := range rounds {
		var g errgroup.Group
		for _, c := range round {
			g.Go(func() error { return c.measure(ctx) })
		}
		if err := g.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (c caller) measure(ctx context.Context) error {
	began := time.Now()
	said, err := c.run(ctx)
	if !strings.Contains(string(said), c.want) {
		return errors.Join(fmt.Errorf("%s said %q", c.name, said), err)
	}
	fmt.Printf("%-18s ends after %5.2f s\n", c.name, time.Since(began).Seconds())
	return nil
}

func (b bench) huddle(ctx context.Context, args ...string) *exec.Cmd {
	cmd := b.Command(ctx, home, b.Binary, args...)
	cmd.Dir, cmd.Stderr = filepath.Join(b.Dir, "main"), nil
	return cmd
}

func (b bench) command(want string, args ...string) caller {
	return caller{args[0], want, func(ctx context.Context) ([]byte, error) {
		return b.huddle(ctx, args...).CombinedOutput()
	}}
}

func (b bench) hook(ctx context.Context) ([]byte, error) {
	cmd := b.huddle(ctx, "hook", "claude")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"PostToolUse","session_id":"s","cwd":%q}`, cmd.Dir))
	return cmd.Output()
}

func (b bench) toolCall(ctx context.Context) ([]byte, error) {
	session, err := rig.Converse(b.huddle(ctx, "mcp", "--agent", "bench"))
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if err := session.Initialize(); err != nil {
		return nil, err
	}
	return session.Call("query", `{"question":"who is here?"}`)
}
