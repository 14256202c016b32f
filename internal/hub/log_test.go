package hub_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/hub"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/testbed/hubtest"
)

// appendNotes returns a receiver of the log that keeps the texts of its notes.
func appendNotes(texts *[]string) func([]team.Event) error {
	return func(events []team.Event) error {
		for _, e := range events {
			if e.Kind == team.Shared {
				*texts = append(*texts, e.Text)
			}
		}
		return nil
	}
}

func TestLogIsRecentOrWhole(t *testing.T) {
	t.Parallel()
	const notes = 1_200 // more than two pages
	h := hubtest.New(t, hub.Options{})
	together(notes, func(i int) {
		note := hubtest.Note(fmt.Sprint("finding ", i))
		if _, err := h.Call(t.Context(), team.Default, by("alice", note)); err != nil {
			t.Error(err)
		}
	})
	stored := storedTexts(t, h, team.Default, team.Shared)
	for q, n := range map[hub.LogQuery]int{{}: hub.RecentEvents, {All: true}: notes} {
		var got []string
		check(t, h.Log(t.Context(), team.Default, q, appendNotes(&got)))
		if diff := cmp.Diff(stored[notes-n:], got); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", q, diff)
		}
	}
}

func TestFollow(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := hubtest.New(t, hub.Options{})
		h.Do("alice", hubtest.Note("before"))
		ctx, stop := context.WithCancel(t.Context())
		var got []string
		ended := make(chan error, 2)
		go func() { ended <- h.Log(ctx, team.Default, hub.LogQuery{Follow: true}, appendNotes(&got)) }()
		go func() { // a reader that never keeps up
			ended <- h.Log(ctx, team.Default, hub.LogQuery{Follow: true}, func([]team.Event) error {
				<-ctx.Done()
				return ctx.Err()
			})
		}()

		h.Do("alice", hubtest.Note("during"))
		_, err := h.Call(ctx, "other", by("bob", hubtest.Note("elsewhere")))
		check(t, err)
		synctest.Wait()
		check(t, h.ForgetTeam(ctx, team.Default))
		h.Do("alice", hubtest.Note("afresh"))
		synctest.Wait()
		stop()
		for range 2 {
			if err := <-ended; !errors.Is(err, context.Canceled) {
				t.Errorf("Log ended with %v", err)
			}
		}
		if diff := cmp.Diff([]string{"before", "during", "afresh"}, got); diff != "" {
			t.Errorf("followed (-want +got):\n%s", diff)
		}
	})
}

func TestLogGivesTheAlertsOfAMessageAcrossPages(t *testing.T) {
	t.Parallel()
	const agents, messages = 40, 15 // more than a page
	h := hubtest.New(t, hub.Options{})
	for i := range agents {
		h.Do(nth(i), team.Call{})
	}
	for range messages {
		h.Do(team.Person, hubtest.Message(team.Everyone, "news"))
	}
	seen := 0
	check(t, h.Log(t.Context(), team.Default, hub.LogQuery{All: true}, func(events []team.Event) error {
		for _, e := range events {
			if e.Kind != team.Sent {
				continue
			}
			if seen++; eventlog.DescribeAlerts(e) != fmt.Sprintf(" (alerts %d to %d)", e.Seq+1, e.Seq+agents) {
				t.Errorf("message %d ends %q", e.Seq, eventlog.DescribeAlerts(e))
			}
		}
		return nil
	}))
	if seen != messages {
		t.Errorf("the log has %d messages, want %d", seen, messages)
	}
}
