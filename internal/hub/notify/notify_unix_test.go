//go:build unix

package notify_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/hub/notify"
	"huddle/internal/hub/store"
	"huddle/internal/hub/store/storetest"
	"huddle/internal/team"
	"huddle/internal/testbed"
)

func ticketFor(to team.Name, id, text string) team.Event {
	return team.Event{Kind: team.TicketOpened, Agent: "alice", To: to, ID: id, Text: text}
}

// notified runs a command for the events, and returns what it has written to the
// file "out", and the log, once the former holds the last.
func notified(t *testing.T, command, last string, events ...team.Event) (out, log string) {
	t.Helper()
	bed := testbed.New(t)
	bed.Link("cat", "sleep")
	bed.Enter()
	t.Chdir(bed.Home)
	var (
		logged strings.Builder
		wg     sync.WaitGroup
	)
	db := storetest.Open(t, "huddle.db")
	n := notify.New(command, db, slog.New(slog.NewTextHandler(&logged, nil)))
	for i := range events {
		events[i].Seq = team.Seq(i + 1)
	}
	if err := db.Commit(t.Context(), &store.Change{Team: "shop", Events: events}); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	wg.Go(func() { n.Run(ctx) })
	testbed.Eventually(t, "the command has written "+last, func() bool {
		data, _ := os.ReadFile("out")
		out = string(data)
		return strings.Contains(out, last)
	})
	stop()
	wg.Wait()
	return out, logged.String()
}

func TestOnlyWhatIsForThePersonIsSentInOrder(t *testing.T) {
	out, _ := notified(t, `{ printf '%s/%s ' "$HUDDLE_TEAM" "$HUDDLE_TICKET"; cat; } >> out`, "done",
		ticketFor(team.Person, "t1", "approve"),
		ticketFor("bob", "t2", "review"),
		team.Event{Kind: team.TicketOpened, Agent: team.Person, To: team.Person, ID: "t3", Text: "my own"},
		team.Event{Kind: team.Sent, Agent: "bob", To: team.Person, Forgotten: true},
		team.Event{Kind: team.Shared, Agent: "alice", ID: "n1", Text: "a note"},
		team.Event{Kind: team.Sent, Agent: "bob", To: team.Person, Text: "done"},
	)
	want := `shop/t1 alice opened t1 for person: "approve"` + "\n" + `shop/ bob to person: "done"` + "\n"
	if diff := cmp.Diff(want, out); diff != "" {
		t.Errorf("notices (-want +got):\n%s", diff)
	}
}

func TestTextIsNeverRun(t *testing.T) {
	out, _ := notified(t, `printf '%s\n' "$HUDDLE_TEXT" >> out`, "end",
		ticketFor(team.Person, "t1", "$(echo a) `echo b`'; echo c\x00\x1b\nend"))
	if want := "alice opened t1 for person: \"$(echo a) `echo b`'; echo c\\x00\\x1b\\nend\"\n"; out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

func TestAFailureIsLoggedAndTheNextGoesOn(t *testing.T) {
	_, log := notified(t, `if [ "$HUDDLE_TICKET" = t1 ]; then echo no display; exit 1; fi; cat >> out`, "second",
		ticketFor(team.Person, "t1", "first"), ticketFor(team.Person, "t2", "second"))
	if !strings.Contains(log, "notify_command failed") || !strings.Contains(log, "no display") {
		t.Errorf("log = %q", log)
	}
}

func TestACommandThatHangsHoldsUpNeitherHubNorShutdown(t *testing.T) {
	flood := make([]team.Event, 1_001)
	for i := range flood {
		flood[i] = ticketFor(team.Person, "t1", "help")
	}
	if _, log := notified(t, `cat >> out; sleep 3600`, "help", flood...); log != "" {
		t.Errorf("log = %q, want no notice skipped or failed", log)
	}
}
