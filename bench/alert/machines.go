package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"huddle/bench/rig"
	"huddle/internal/testbed/cable"
)

// An office is a yard whose checkouts are clones, each with a station of its own that
// has joined one hub over loopback.
type office struct {
	*yard
	cables  []*cable.Cable // between each clone and the hub, if what it sends is counted
	counted bool
}

func newOffice(r *rig.Rig) *office {
	return &office{yard: &yard{Rig: r, originals: make(map[string][]byte), homes: make(map[string]string)}}
}

// runMachines measures how soon an edit on one machine is known on the next.
func runMachines(ctx context.Context, r *rig.Rig, machines, rounds int, idle time.Duration) (err error) {
	o := newOffice(r)
	defer func() { err = errors.Join(err, o.close(context.WithoutCancel(ctx))) }()
	if err := o.open(ctx, machines, 2*rounds+machines); err != nil {
		return err
	}
	measureIdle(o.hub.Process.Pid, idle)
	for _, s := range []step{
		{"edit, to its hold on another machine", o.held}, {"edit, to its alert on another machine", o.told},
	} {
		if err := s.measure(ctx, rounds, machines); err != nil {
			return err
		}
	}
	return nil
}

func (o *office) open(ctx context.Context, machines, files int) error {
	origin := filepath.Join(o.Dir, "origin")
	if err := o.makeOrigin(ctx, origin, files); err != nil {
		return err
	}
	o.hub = o.huddle(context.WithoutCancel(ctx), o.Dir, "serve", "--json")
	out, err := o.hub.StdoutPipe()
	if err = errors.Join(err, o.hub.Start()); err != nil {
		o.hub = nil
		return err
	}
	var ready struct{ Addr string }
	if err := json.NewDecoder(bufio.NewReader(out)).Decode(&ready); err != nil || ready.Addr == "" {
		return errors.Join(errors.New("the hub gave no address"), err)
	}
	for i := range machines {
		member := fmt.Sprint("m", i)
		root := filepath.Join(o.Dir, member)
		if err := o.git(ctx, "clone", "-q", origin, root); err != nil {
			return err
		}
		token, err := o.huddle(ctx, o.Dir, "token", "create", member, "--team", "bench").Output()
		if err != nil {
			return err
		}
		o.roots, o.homes[root] = append(o.roots, root), member+"-home"
		addr, err := o.route(ctx, ready.Addr)
		if err != nil {
			return err
		}
		join := o.huddle(ctx, root, "join", "--yes", "http://"+addr)
		if join.Stdin, join.Stderr = strings.NewReader(string(token)), nil; join.Run() != nil {
			return fmt.Errorf("%s could not join", member)
		}
		if _, _, err := o.send(ctx, i, event{Name: "SessionStart"}); err != nil {
			return err
		}
		if _, _, err := o.write(ctx, i, o.fresh()); err != nil { // so that each has work to merge
			return err
		}
	}
	return nil
}

// route returns the address at which a further clone is to reach the hub.
func (o *office) route(ctx context.Context, hub string) (string, error) {
	if !o.counted {
		return hub, nil
	}
	c, err := cable.To(ctx, hub)
	if err != nil {
		return "", err
	}
	o.cables = append(o.cables, c)
	return c.Addr(), nil
}

func (o *office) makeOrigin(ctx context.Context, dir string, files int) error {
	if err := o.git(ctx, "init", "-q", "-b", "main", dir); err != nil {
		return err
	}
	for i := range files {
		var text strings.Builder
		for line := range 400 {
			fmt.Fprintf(&text, "var value%d = compute(%d, %d)\n", line, i, line)
		}
		o.files = append(o.files, fmt.Sprintf("f%04d.go", i))
		if err := os.WriteFile(filepath.Join(dir, o.files[i]), []byte(text.String()), 0o600); err != nil {
			return err
		}
	}
	if err := o.git(ctx, "-C", dir, "add", "-A"); err != nil {
		return err
	}
	return o.commit(ctx, dir)
}

func (o *office) commit(ctx context.Context, dir string) error {
	return o.git(ctx, "-C", dir, "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Work")
}

func (o *office) git(ctx context.Context, args ...string) error {
	return o.Command(ctx, "home", filepath.Join(o.Dir, "bin", "git"), args...).Run()
}

func (o *office) close(ctx context.Context) (err error) {
	for _, root := range o.roots {
		err = errors.Join(err, o.huddle(ctx, root, "stop").Run())
	}
	for _, c := range o.cables {
		c.Close()
	}
	if o.hub != nil {
		err = errors.Join(err, o.huddle(ctx, o.Dir, "stop").Run(), o.hub.Wait())
	}
	return err
}

// held times from the writing of a file until the next machine holds an edit of it.
func (o *office) held(ctx context.Context, agent int) (time.Duration, error) {
	file, next := o.fresh(), (agent+1)%len(o.roots)
	in, err := o.edit(next, file)
	if err != nil {
		return 0, err
	}
	return o.until(ctx, agent, file, next, event{Name: "PreToolUse", Tool: "Write", Input: in})
}

// told times from the writing of a file that the next machine's agent has changed
// until that agent hears of the conflict.
func (o *office) told(ctx context.Context, agent int) (time.Duration, error) {
	file, err := o.contest(ctx, agent)
	if err != nil {
		return 0, err
	}
	time.Sleep(200 * time.Millisecond) // for that change to reach every machine
	return o.until(ctx, agent, file, (agent+1)%len(o.roots), event{Name: "UserPromptSubmit"})
}

// until has one agent write a file, and another send an event over and over until it
// hears of the conflict. The time includes both agents' hooks.
func (o *office) until(ctx context.Context, writer int, file string, hearer int, e event) (time.Duration, error) {
	const patience = 30 * time.Second
	began := time.Now()
	_, _, err := o.write(ctx, writer, file)
	for err == nil {
		var said string
		said, _, err = o.send(ctx, hearer, e)
		if failure := told(said, file, err); failure == nil || time.Since(began) > patience {
			return time.Since(began), failure
		}
	}
	return 0, err
}
