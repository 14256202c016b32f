package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub/store"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func want[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantFault(tb testing.TB, err error, kind fault.Kind, words string) {
	tb.Helper()
	if fault.KindOf(err) != kind || !strings.Contains(fmt.Sprint(err), words) {
		tb.Errorf("got %q (%s); want an error of kind %s that says %q", err, fault.KindOf(err), kind, words)
	}
}

func owner() bridge.Caller { return bridge.Caller{Local: true, Team: "shop"} }

func ask(peer, text string) bridge.Request {
	return bridge.Request{Peer: peer, Prompt: []bridge.Part{{Text: text}}}
}

func askIn(context, peer, text string) bridge.Request {
	r := ask(peer, text)
	r.Context = context
	return r
}

// A disk is the real store, which can be made full or slow.
type disk struct {
	*store.Store
	full atomic.Bool
	slow sync.Mutex // commits wait while a test holds it
}

func (d *disk) SaveTasks(ctx context.Context, records []bridge.Record) ([]string, error) {
	d.slow.Lock()
	defer d.slow.Unlock()
	if d.full.Load() {
		return nil, errors.New("database or disk is full")
	}
	return d.Store.SaveTasks(ctx, records)
}

// A rig is a gateway on a database of its own.
type rig struct {
	*bridge.Gateway
	tb   testing.TB
	cfg  bridge.Config
	disk *disk
}

func newRig(tb testing.TB, cfg bridge.Config) *rig {
	tb.Helper()
	s, err := store.Open(tb.Context(), filepath.Join(tb.TempDir(), "huddle.db"))
	check(tb, err)
	g := &rig{tb: tb, cfg: cfg, disk: &disk{Store: s}}
	g.start()
	tb.Cleanup(func() {
		g.Close()
		s.Close()
	})
	return g
}

func (g *rig) start() {
	var err error
	g.Gateway, err = bridge.New(g.tb.Context(), g.disk, g.cfg)
	check(g.tb, err)
}

// crash replaces the gateway with one that finds only what was stored.
func (g *rig) crash() {
	g.disk.full.Store(true)
	g.Close()
	g.disk.full.Store(false)
	g.start()
}

func (g *rig) add(s bridge.Spec, do script) *scriptedPeer {
	g.tb.Helper()
	p := &scriptedPeer{do: do}
	s.Peer = p
	check(g.tb, g.Add(s))
	return p
}

func (g *rig) submit(r bridge.Request) bridge.Task {
	g.tb.Helper()
	task, err := g.Submit(g.tb.Context(), owner(), r)
	check(g.tb, err)
	return task
}

// until follows a task until it enters a state or ends, and returns it with its reply so far.
func (g *rig) until(id string, state bridge.State) (task bridge.Task, reply string) {
	g.tb.Helper()
	var text strings.Builder
	enough := errors.New("enough")
	err := g.Events(g.tb.Context(), owner(), id, 0, true, func(e bridge.Event) error {
		if e.Update != nil && e.Update.Reply != nil {
			text.WriteString(e.Update.Reply.Text)
		}
		if e.Status != nil {
			if task = *e.Status; task.State == state {
				return enough
			}
		}
		return nil
	})
	if !errors.Is(err, enough) {
		g.tb.Errorf("task ended as %s (%q), with %v; want it %s", task.State, task.Cause, err, state)
	}
	return task, text.String()
}

func (g *rig) reply(r bridge.Request) string {
	g.tb.Helper()
	_, reply := g.until(g.submit(r).ID, bridge.Completed)
	return reply
}

func (g *rig) state(id string) bridge.State {
	g.tb.Helper()
	task, _, err := g.Task(g.tb.Context(), owner(), id)
	check(g.tb, err)
	return task.State
}

// A scriptedPeer is a peer whose turns a test scripts. A conversation's token is all that
// it has been told, so that what it remembers shows.
type scriptedPeer struct {
	do             script
	opened, closed atomic.Int32
}

type script func(context.Context, call) (bridge.Result, error)

type call struct {
	bridge.Listener
	opts   bridge.Options
	prompt string
	memory string // every prompt of the conversation
}

func (c call) say(text string) { c.Update(bridge.Update{Reply: &bridge.Part{Text: text}}) }

// caller is who the peer's own process would be to the gateway.
func (c call) caller() bridge.Caller {
	return bridge.Caller{Local: true, Chain: bridge.ChainIn(c.opts.Env)}
}

func (p *scriptedPeer) Open(_ context.Context, opts bridge.Options) (bridge.Conversation, error) {
	p.opened.Add(1)
	return &act{scriptedPeer: p, opts: opts, memory: opts.Resume}, nil
}

func (p *scriptedPeer) open() int32 { return p.opened.Load() - p.closed.Load() }

type act struct {
	*scriptedPeer
	opts   bridge.Options
	memory string
}

func (a *act) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	var text strings.Builder
	for _, part := range prompt {
		text.WriteString(part.Text)
	}
	a.memory += text.String()
	return a.do(ctx, call{out, a.opts, text.String(), a.memory})
}

func (a *act) Token() string { return a.memory }

func (a *act) Close() error {
	a.closed.Add(1)
	return nil
}

// recall replies with all that it remembers. It hangs if told "hang".
func recall(ctx context.Context, c call) (bridge.Result, error) {
	c.say(c.memory)
	if c.prompt == "hang" {
		<-ctx.Done()
	}
	return bridge.Result{NeedsInput: c.prompt == "?"}, ctx.Err()
}
