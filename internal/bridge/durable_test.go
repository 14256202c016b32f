package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/testbed"
)

// gated returns a script that says one thing when each of its two gates opens.
func gated() (first, second chan struct{}, do script) {
	first, second = make(chan struct{}), make(chan struct{})
	return first, second, func(ctx context.Context, c call) (bridge.Result, error) {
		for _, gate := range []chan struct{}{first, second} {
			select {
			case <-gate:
				c.say("chunk")
			case <-ctx.Done():
			}
		}
		return bridge.Result{}, ctx.Err()
	}
}

func (g *rig) awaitEvents(id string, n int) {
	g.tb.Helper()
	testbed.Eventually(g.tb, "the task has more events", func() bool {
		_, events, err := g.Task(g.tb.Context(), owner(), id)
		return err == nil && events >= n
	})
}

func TestChunksGoAheadOfTheDiskAndTheEndDoesNot(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	first, second, do := gated()
	g.add(bridge.Spec{Name: "p", Limit: 1}, do)
	id := g.submit(ask("p", "go")).ID
	g.disk.slow.Lock()
	close(first)
	close(second)
	g.awaitEvents(id, 5)
	for range 1000 {
		runtime.Gosched()
		want(t, "state", g.state(id), bridge.Working)
	}
	g.disk.slow.Unlock()
	g.until(id, bridge.Completed)
}

func TestACrashFailsWhatWasUnfinished(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	first, _, do := gated()
	g.add(bridge.Spec{Name: "p"}, do)
	working, queued := g.submit(askIn("c", "p", "go")), g.submit(askIn("c", "p", "next"))
	g.disk.slow.Lock()
	close(first)
	g.awaitEvents(working.ID, 4)
	g.disk.full.Store(true)
	g.disk.slow.Unlock()
	g.crash()

	g.until(queued.ID, bridge.Failed)
	var told []string
	check(t, g.Events(t.Context(), owner(), working.ID, 4, true, func(e bridge.Event) error {
		told = append(told, e.Status.Cause)
		return nil
	}))
	want(t, "what a reader ahead of the disk is told", told, []string{"the hub ended before the task did"})
}

func TestAFullDiskFailsCleanly(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	first, _, do := gated()
	p := g.add(bridge.Spec{Name: "p"}, do)
	id := g.submit(ask("p", "go")).ID
	g.until(id, bridge.Working)
	g.disk.full.Store(true)
	close(first)
	err := g.Events(t.Context(), owner(), id, 0, true, func(e bridge.Event) error {
		if e.Status != nil && e.Status.State.Final() {
			t.Error("an end was told that is not stored")
		}
		return nil
	})
	wantFault(t, err, fault.Unavailable, "disk is full")
	_, err = g.Submit(t.Context(), owner(), ask("p", "never"))
	wantFault(t, err, fault.Unavailable, "disk is full")

	g.disk.full.Store(false)
	testbed.Eventually(t, "the failure is stored", func() bool { return g.state(id) == bridge.Failed })
	want(t, "a later task", g.reply(ask("echo", "again")), "again")
	page, err := g.Tasks(t.Context(), owner(), bridge.Query{Peer: "p"})
	check(t, err)
	want(t, "tasks stored", page.Total, 1)
	want(t, "conversations opened and left open", []int32{p.opened.Load(), p.open()}, []int32{1, 0})
}

// It is not parallel, since it weighs the heap.
func TestALongReplyPassesAStalledReaderInFlatMemory(t *testing.T) {
	const chunks, size, most = 2_000, 10_000, 8 << 20
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	g, stalled, resume := newRig(t, bridge.Config{}), make(chan struct{}), make(chan struct{})
	chunk := func(i int) string { return fmt.Sprintf("%*d", size, i) }
	before := live()
	g.add(bridge.Spec{Name: "p"}, func(_ context.Context, c call) (bridge.Result, error) {
		<-stalled
		for i := range chunks {
			if c.say(chunk(i)); i%500 == 499 && live()-before > most {
				return bridge.Result{}, fmt.Errorf("%d bytes are held after %d chunks", live()-before, i)
			}
		}
		return bridge.Result{}, nil
	})
	id := g.submit(ask("p", "go")).ID
	read := func(wait func()) {
		n := 0
		err := g.Events(t.Context(), owner(), id, 0, true, func(e bridge.Event) error {
			switch {
			case e.Seq == 1:
				wait()
			case e.Status != nil:
				return e.Status.Err()
			case e.Update.Reply.Text != chunk(n):
				return fmt.Errorf("chunk %d is wrong", n)
			default:
				n++
			}
			return nil
		})
		if err != nil || n != chunks {
			t.Errorf("read %d chunks of %d: %v", n, chunks, err)
		}
	}
	var slow sync.WaitGroup
	slow.Go(func() { read(func() { close(stalled); <-resume }) })
	read(func() {})
	close(resume)
	slow.Wait()
}

// Callers submit, cancel and resubscribe at random. Every reader must be told what
// the store has in the end, and each context's turns must have run in order.
func TestReadersAgreeWithTheStore(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	p := g.add(bridge.Spec{Name: "p", Limit: 2}, func(ctx context.Context, c call) (bridge.Result, error) {
		for word := range strings.FieldsSeq(c.memory) {
			c.say(word + strings.Repeat(" ", len(c.memory)*500))
		}
		return bridge.Result{}, ctx.Err()
	})
	var (
		callers sync.WaitGroup
		told    sync.Map
	)
	for seed := range uint64(8) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			var ids []string
			for turn := range 8 {
				task, err := g.Submit(
					t.Context(),
					owner(),
					askIn(fmt.Sprint(seed), "p", fmt.Sprintf("%d.%d ", seed, turn)),
				)
				if ids = append(ids, task.ID); err != nil {
					t.Error(err)
				}
				if random.IntN(3) == 0 {
					_, _ = g.Cancel(t.Context(), owner(), ids[random.IntN(len(ids))]) // it may have ended
				}
			}
			for _, id := range ids {
				events := readInPieces(t, g, id, random)
				wantOwnTurnsInOrder(t, events, fmt.Sprint(seed, "."))
				told.Store(id, events)
			}
		})
	}
	callers.Wait()
	g.crash()
	want(t, "conversations left open", p.open(), 0)
	for id, events := range told.Range {
		want(t, "events", events.([]bridge.Event), readInPieces(t, g, id.(string), rand.New(rand.NewPCG(0, 0))))
	}
}

func readInPieces(t *testing.T, g *rig, id string, random *rand.Rand) (events []bridge.Event) {
	t.Helper()
	hangUp := errors.New("hang up")
	for err := hangUp; errors.Is(err, hangUp); {
		err = g.Events(t.Context(), owner(), id, len(events), true, func(e bridge.Event) error {
			if events = append(events, e); random.IntN(4) == 0 {
				return hangUp
			}
			return nil
		})
	}
	for i, e := range events {
		if final := e.Status != nil && e.Status.State.Final(); e.Seq != i+1 || final != (i == len(events)-1) {
			t.Errorf("event %d of %d is numbered %d, and final is %v", i+1, len(events), e.Seq, final)
		}
	}
	return events
}

func wantOwnTurnsInOrder(t *testing.T, events []bridge.Event, prefix string) {
	t.Helper()
	var last string
	for _, e := range events {
		if e.Update != nil {
			word := strings.TrimSpace(e.Update.Reply.Text)
			if !strings.HasPrefix(word, prefix) || word <= last {
				t.Errorf("context %s remembers %q after %q", prefix, word, last)
			}
			last = word
		}
	}
}
