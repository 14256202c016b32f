package peertest

import (
	"context"
	"runtime"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
)

// LongPrompt asks for the long reply. A fake in the test's own process must keep
// none of that.
const LongPrompt = "Say a lot."

// longReply checks that a reply is neither gathered nor held whole for a moment,
// though clients send it again as one line.
func (s Subject) longReply(t *testing.T) {
	t.Helper()
	const times, limit = 2560, 4 << 20
	piece := strings.Repeat("a \"quoted\" line\n", 256)
	var want peerkit.Digest
	for range times {
		want.More(piece)
	}
	f := s.fixture(t, Permissive)
	c := f.open()
	f.Rig.Model.Play(Step{Say: []string{piece}, Times: times})
	live := liveHeap()
	large := largeAllocations(limit)
	out := heapMeter{enough: live + limit}
	_, err := c.Prompt(f.context(), Text(LongPrompt), &out)
	f.check(err)
	if out.said != want {
		t.Errorf("got %+v, want %+v", out.said, want)
	}
	if out.peak-live > limit {
		t.Errorf("the heap grew by %d bytes", out.peak-live)
	}
	if n := largeAllocations(limit) - large; n > 0 {
		t.Errorf("%d blocks of over %d bytes were allocated", n, limit)
	}
}

// A heapMeter is a listener that keeps nothing, and measures the heap after each megabyte.
type heapMeter struct {
	said   peerkit.Digest
	peak   int64
	enough int64 // a size that is low enough not to measure again
}

func (g *heapMeter) Update(u bridge.Update) {
	if u.Reply == nil {
		return
	}
	before := g.said.Len
	g.said.More(u.Reply.Text)
	if before>>20 == g.said.Len>>20 {
		return
	}
	// A fake in this process makes garbage until the connection's buffers are full.
	live := liveHeap()
	for tries := 0; live > g.enough && tries < 100; tries++ {
		live = liveHeap()
	}
	g.peak = max(g.peak, live)
}

func (*heapMeter) Permit(context.Context, bridge.Permission) bool { return false }

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// largeAllocations counts the allocations so far that are over a size. The profile samples, but seldom
// misses one this large.
func largeAllocations(size int64) (count int64) {
	runtime.GC() // the profile is two collections behind
	runtime.GC()
	n, _ := runtime.MemProfile(nil, true)
	records := make([]runtime.MemProfileRecord, n+100)
	n, _ = runtime.MemProfile(records, true)
	for _, r := range records[:n] {
		if r.AllocBytes > size*r.AllocObjects {
			count += r.AllocObjects
		}
	}
	return count
}
