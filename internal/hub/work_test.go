package hub_test

import (
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/worksync"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
)

// follow starts a station's stream, and returns what it ends with.
func follow(t *testing.T, h *hub.Hub, send func(worksync.News) error) <-chan error {
	t.Helper()
	ended := make(chan error, 1)
	go func() {
		sub := worksync.Subscription{Source: worksync.Source{Repository: "clone"}}
		ended <- h.Follow(t.Context(), team.Default, sub, send)
	}()
	synctest.Wait()
	return ended
}

func TestStreamPulsesUntilItsTeamIsReloaded(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := hubtest.New(t, hub.Options{})
		h.Do("alice", hubtest.Edit("src/cart.go"))
		last := time.Now()
		ended := follow(t, h.Hub, func(worksync.News) error {
			if time.Since(last) > worksync.HeartbeatInterval {
				t.Errorf("the stream was silent for %v", time.Since(last))
			}
			last = time.Now()
			return nil
		})
		if time.Sleep(time.Minute); len(ended) > 0 {
			t.Fatalf("a quiet stream ended with %v", <-ended)
		}
		if err := h.ForgetTeam(t.Context(), team.Default); err != nil {
			t.Fatal(err)
		}
		if err := <-ended; fault.KindOf(err) != fault.Unavailable || time.Since(last) > worksync.HeartbeatInterval {
			t.Errorf("the stream ended with %v, %v after its last news", err, time.Since(last))
		}
	})
}

func TestStationKeepsOnlyItsNewestStreams(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := hubtest.New(t, hub.Options{})
		var streams []<-chan error
		for range 10 {
			streams = append(streams, follow(t, h.Hub, func(worksync.News) error { return nil }))
		}
		if time.Sleep(time.Minute); len(streams[0]) == 0 || len(streams[9]) > 0 {
			t.Errorf("the first stream has ended: %t; the last: %t", len(streams[0]) > 0, len(streams[9]) > 0)
		}
	})
}
