package web

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
)

func TestAStreamCarriesOnlyWhatHasChanged(t *testing.T) {
	s := newSite(t)
	for i := range 20 {
		s.hub.Do(team.Name(fmt.Sprint("agent-", i)), team.Call{})
	}
	_, body := s.post(ownerToken, "live", liveRequest{Stream: true})
	var v viewer
	lines := bufio.NewReader(body)
	if !v.take(lines) || !v.frames[0].Whole || len(v.rows["agent"]) != 20 {
		t.Fatalf("the first frame is %+v", v.frames)
	}
	s.hub.Do("agent-7", hubtest.Edit("cart.go"))
	for !v.shows("edited cart.go") {
		if !v.take(lines) {
			t.Fatal("the stream has ended")
		}
	}
	for _, f := range v.frames[1:] {
		if delete(f.Rows["agent"], "agent-7"); f.Whole || len(f.Rows["agent"]) > 0 || len(f.Rows["mark"]) > 1 {
			t.Errorf("a frame has more than the change: %s", f.line())
		}
	}
}

// However seldom a page reads, it ends up with the rows that the feed has, and the feed
// keeps a bounded past for it.
func TestEveryReaderConverges(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	f := &feed{id: "f", rows: make(rows), changed: make(chan struct{})}
	values, sent := make(map[int]string), make(table[[2]string])
	viewers := make([]viewer, 4)
	for step := range 1_500 {
		if key := random.IntN(12); random.IntN(3) == 0 {
			delete(values, key)
		} else {
			values[key] = strings.Repeat("x", random.IntN(2)*random.IntN(40)*step/750*100)
		}
		var list [][2]string
		want := make(map[string]json.RawMessage)
		for key, value := range values {
			row := [2]string{fmt.Sprint(key), value}
			list, want[row[0]] = append(list, row), encode(row)
		}
		changes := make(rows)
		sent.update(changes, "row", list, func(v [2]string) string { return v[0] }, encode)
		if f.publish(changes); len(f.frames) > keptFrames || f.size > keptBytes {
			t.Fatalf("the feed keeps %d frames of %d bytes", len(f.frames), f.size)
		}
		for i, every := range []int{2, 20, 150, 500} {
			if v := &viewers[i]; random.IntN(every) == 0 && f.number > 0 {
				lines, _, _ := f.read(new(v.at))
				for _, line := range lines {
					v.take(bufio.NewReader(strings.NewReader(string(line))))
				}
				if !maps.EqualFunc(want, v.rows["row"], slices.Equal) {
					t.Fatalf("at step %d, reader %d has other rows than the feed", step, i)
				}
			}
		}
	}
}

func TestAPageThatDoesNotReadHoldsNobodyUp(t *testing.T) {
	s := newSite(t)
	s.post(ownerToken, "live", liveRequest{Stream: true})
	var v viewer
	text := strings.Repeat("<", team.MaxMessage-10) // each takes six bytes on the wire
	for i := range 200 {
		s.hub.Do("alice", hubtest.Message(team.Person, fmt.Sprint(text, i)))
	}
	s.hub.Do("alice", team.Call{Intent: &team.Intent{Text: "the last word"}})
	v.await(s, "the last word", true)
}

func TestWhatIsForgottenLeavesThePage(t *testing.T) {
	s := newSite(t)
	var v viewer
	s.hub.Do("alice", hubtest.Note("the password is swordfish"))
	v.await(s, "swordfish", true)
	_, err := s.hub.Call(t.Context(), team.Default, team.Call{Who: team.Who{Person: true}, Forget: "n1"})
	s.check(err)
	v.await(s, "swordfish", false)
	s.check(s.hub.ForgetTeam(t.Context(), team.Default))
	v.await(s, "alice", false)
	s.hub.Do("bob", hubtest.Edit("anew.go"))
	v.await(s, "edited anew.go", true)
}

func TestAFeedEndsOnceNobodyReadsIt(t *testing.T) {
	s := newSite(t)
	var v viewer
	v.poll(s, ownerToken)
	feeds := s.opts.Feeds
	testbed.Eventually(t, "the feed has ended", func() bool {
		s.hub.Do("alice", hubtest.Edit("a.go"))
		feeds.mu.Lock()
		defer feeds.mu.Unlock()
		for _, f := range feeds.byAudience {
			f.left = time.Now().Add(-2 * idleTimeout)
		}
		return len(feeds.byAudience) == 0
	})
	feeds.workers.Wait()
	v.await(s, "a.go", true)
}

func TestLookingChangesNothing(t *testing.T) {
	s := newSite(t)
	s.hub.Do("alice", hubtest.Edit("a.go"))
	s.hub.Do("bob", hubtest.Edit("a.go")) // which leaves an alert waiting for alice
	s.hub.Do("bob", hubtest.Message(team.Person, "unread"))
	alerts, err := s.hub.Alerts(t.Context(), team.Default, "alice", 1)
	s.check(err)
	before, err := s.hub.View(t.Context(), team.Default)
	s.check(err)
	question := json.RawMessage(fmt.Sprintf(`{"name":"alice","limit":10,"before":100,"seq":%d}`, alerts[0].ID))
	for _, r := range s.table() {
		if r.permission == mayRead {
			s.status(ownerToken, r.name, question)
		}
	}
	if x := ask[team.Explanation](s, ownerToken, "why", question); x.Stage != team.StageWaiting ||
		!strings.Contains(x.Text, "a.go") {
		t.Errorf("the alert is explained as %+v", x)
	}
	after, err := s.hub.View(t.Context(), team.Default)
	s.check(err)
	if diff := cmp.Diff(before, after, cmpopts.SortSlices(func(a, b team.AgentView) bool {
		return a.Name < b.Name
	})); diff != "" {
		t.Error(diff)
	}
	if heard := s.hub.Do("alice", team.Call{}).Alerts; len(heard) != 1 {
		t.Errorf("alice hears %q", heard)
	}
	if last := ask[trend](s, ownerToken, "trend", none{}).Hours; len(last) != trendHours ||
		last[trendHours-1].Alerts+last[trendHours-2].Alerts == 0 {
		t.Errorf("the trend has no alert: %+v", last)
	}
}

func TestHistoryReachesEveryEventOnce(t *testing.T) {
	s := newSite(t)
	touches := hubtest.Edit("a.go")
	for range 450 {
		s.hub.Do("alice", team.Call{Message: &team.Message{To: team.Person, Text: "hello"}, Touches: touches.Touches})
	}
	var want, got []team.Seq
	s.check(s.hub.Log(t.Context(), team.Default, hub.LogQuery{All: true}, func(events []team.Event) error {
		for _, e := range events {
			if e.Kind != team.Touched {
				want = append(want, e.Seq)
			}
		}
		return nil
	}))
	for before := slices.Max(want) + 1; before > 1; {
		page := ask[historyReply](s, ownerToken, "history", historyRequest{before})
		for _, m := range page.Marks {
			if m.Kind != team.Touched {
				got = append(got, m.Seq)
			}
		}
		before = page.Earlier
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the pages hold %d events of %d", len(got), len(want))
	}
}
