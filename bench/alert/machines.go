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

// A cloneFixture is a fixture whose checkouts are clones, each with a station of its own that
// has joined one hub over loopback.
type cloneFixture struct {
	*fixture
	cables  []*cable.Cable // between each clone and the hub, if what it sends is counted
	counted bool
}

func newCloneFixture(r *rig.Rig) *cloneFixture {
	return &cloneFixture{fixture: &fixture{Rig: r, originals: make(map[string][]byte), homes: make(map[string]string)}}
}

// runMachines measures how soon an edit on one machine is known on the next.
func runMachines(ctx context.Context, r *rig.Rig, machines, rounds int, idle time.Duration) (err error) {
	cf := newCloneFixture(r)
	defer func() { err = errors.Join(err, cf.close(context.WithoutCancel(ctx))) }()
	if err := cf.open(ctx, machines, 2*rounds+machines); err != nil {
		return err
	}
	measureIdle(cf.hub.Process.Pid, idle)
	for _, s := range []step{
		{"edit, to its hold on another machine", cf.held}, {"edit, to its alert on another machine", cf.told},
	} {
		if err := s.measure(ctx, rounds, machines); err != nil {
			return err
		}
	}
	return nil
}

func (cf *cloneFixture) open(ctx context.Context, machines, files int) error {
	origin := filepath.Join(cf.Dir, "origin")
	if err := cf.makeOrigin(ctx, origin, files); err != nil {
		return err
	}
	cf.hub = cf.huddle(context.WithoutCancel(ctx), cf.Dir, "serve", "--json")
	out, err := cf.hub.StdoutPipe()
	if err = errors.Join(err, cf.hub.Start()); err != nil {
		cf.hub = nil
		return err
	}
	var ready struct{ Addr string }
	if err := json.NewDecoder(bufio.NewReader(out)).Decode(&ready); err != nil || ready.Addr == "" {
		return errors.Join(errors.New("the hub gave no address"), err)
	}
	for i := range machines {
		member := fmt.Sprint("m", i)
		root := filepath.Join(cf.Dir, member)
		if err := cf.git(ctx, "clone", "-q", origin, root); err != nil {
			return err
		}
		token, err := cf.huddle(ctx, cf.Dir, "token", "create", member, "--team", "bench").Output()
		if err != nil {
			return err
		}
		cf.roots, cf.homes[root] = append(cf.roots, root), member+"-home"
		addr, err := cf.route(ctx, ready.Addr)
		if err != nil {
			return err
		}
		join := cf.huddle(ctx, root, "join", "--yes", "http://"+addr)
		if join.Stdin, join.Stderr = strings.NewReader(string(token)), nil; join.Run() != nil {
			return fmt.Errorf("%s could not join", member)
		}
		if _, _, err := cf.send(ctx, i, event{Name: "SessionStart"}); err != nil {
			return err
		}
		if _, _, err := cf.write(ctx, i, cf.fresh()); err != nil { // so that each has work to merge
			return err
		}
	}
	return nil
}

// route returns the address at which a further clone is to reach the hub.
func (cf *cloneFixture) route(ctx context.Context, hub string) (string, error) {
	if !cf.counted {
		return hub, nil
	}
	c, err := cable.To(ctx, hub)
	if err != nil {
		return "", err
	}
	cf.cables = append(cf.cables, c)
	return c.Addr(), nil
}

func (cf *cloneFixture) makeOrigin(ctx context.Context, dir string, files int) error {
	if err := cf.git(ctx, "init", "-q", "-b", "main", dir); err != nil {
		return err
	}
	for i := range files {
		var text strings.Builder
		for line := range 400 {
			fmt.Fprintf(&text, "var value%d = compute(%d, %d)\n", line, i, line)
		}
		cf.files = append(cf.files, fmt.Sprintf("f%04d.go", i))
		if err := os.WriteFile(filepath.Join(dir, cf.files[i]), []byte(text.String()), 0o600); err != nil {
			return err
		}
	}
	if err := cf.git(ctx, "-C", dir, "add", "-A"); err != nil {
		return err
	}
	return cf.commit(ctx, dir)
}

func (cf *cloneFixture) commit(ctx context.Context, dir string) error {
	return cf.git(
		ctx,
		"-C",
		dir,
		"-c",
		"user.name=Bench",
		"-c",
		"user.email=bench@example.com",
		"commit",
		"-qm",
		"Work",
	)
}

func (cf *cloneFixture) git(ctx context.Context, args ...string) error {
	return cf.Command(ctx, "home", filepath.Join(cf.Dir, "bin", "git"), args...).Run()
}

func (cf *cloneFixture) close(ctx context.Context) (err error) {
	for _, root := range cf.roots {
		err = errors.Join(err, cf.huddle(ctx, root, "stop").Run())
	}
	for _, c := range cf.cables {
		c.Close()
	}
	if cf.hub != nil {
		err = errors.Join(err, cf.huddle(ctx, cf.Dir, "stop").Run(), cf.hub.Wait())
	}
	return err
}

// held times from the writing of a file until the next machine holds an edit of it.
func (cf *cloneFixture) held(ctx context.Context, agent int) (time.Duration, error) {
	file, next := cf.fresh(), (agent+1)%len(cf.roots)
	in, err := cf.edit(next, file)
	if err != nil {
		return 0, err
	}
	return cf.until(ctx, agent, file, next, event{Name: "PreToolUse", Tool: "Write", Input: in})
}

// told times from the writing of a file that the next machine's agent has changed
// until that agent hears of the conflict.
func (cf *cloneFixture) told(ctx context.Context, agent int) (time.Duration, error) {
	file, err := cf.contest(ctx, agent)
	if err != nil {
		return 0, err
	}
	time.Sleep(200 * time.Millisecond) // for that change to reach every machine
	return cf.until(ctx, agent, file, (agent+1)%len(cf.roots), event{Name: "UserPromptSubmit"})
}

// until has one agent write a file, and another send an event over and over until it
// hears of the conflict. The time includes both agents' hooks.
func (cf *cloneFixture) until(
	ctx context.Context,
	writer int,
	file string,
	hearer int,
	e event,
) (time.Duration, error) {
	const timeout = 30 * time.Second
	began := time.Now()
	_, _, err := cf.write(ctx, writer, file)
	for err == nil {
		var said string
		said, _, err = cf.send(ctx, hearer, e)
		if failure := told(said, file, err); failure == nil || time.Since(began) > timeout {
			return time.Since(began), failure
		}
	}
	return 0, err
}
