// Package hubtest runs a hub in the test's own process, on a real database.
package hubtest

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"

	"huddle/internal/hub"
	"huddle/internal/hub/store"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// A Hub is closed when the test ends. Its own methods work on the default team.
type Hub struct {
	*hub.Hub
	Store *store.Store

	tb   testing.TB
	path string
	opts hub.Options
}

// New returns a hub on an empty database.
func New(tb testing.TB, opts hub.Options) *Hub {
	tb.Helper()
	h := &Hub{tb: tb, path: filepath.Join(tb.TempDir(), "huddle.db"), opts: opts}
	h.open()
	tb.Cleanup(h.close)
	return h
}

// Invoke implements [rpc.Conn].
func (h *Hub) Invoke(ctx context.Context, r rpc.Request) error {
	return rpc.ToHub(h.Hub).Invoke(ctx, r)
}

func (h *Hub) open() {
	h.tb.Helper()
	s, err := store.Open(h.tb.Context(), h.path)
	if err != nil {
		h.tb.Fatal(err)
	}
	h.Hub, h.Store = hub.New(s, h.opts), s
}

func (h *Hub) close() {
	h.Close()
	if err := h.Store.Close(); err != nil {
		h.tb.Error(err)
	}
}

// Restart replaces the hub by one that knows only what was stored.
func (h *Hub) Restart() {
	h.tb.Helper()
	h.close()
	h.open()
}

// Do makes a call that must succeed, as the named agent, and takes delivery of
// its alerts.
func (h *Hub) Do(agent team.Name, c team.Call) team.Reply {
	h.tb.Helper()
	c.Who = team.Who{Name: agent, Person: agent == team.Person}
	reply, err := h.Call(h.tb.Context(), team.Default, c)
	if err == nil {
		err = h.Settle(h.tb.Context(), team.Default, reply.Receipt, true)
	}
	if err != nil {
		h.tb.Fatalf("call by %s: %v", agent, err)
	}
	return reply
}

// Exec runs SQL on the hub's database, behind the hub's back.
func (h *Hub) Exec(script string) {
	h.tb.Helper()
	Exec(h.tb, h.path, script)
}

// Exec runs SQL on the SQLite database at path, creating it if need be.
func Exec(tb testing.TB, path, script string) {
	tb.Helper()
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(60000)")
	if err != nil {
		tb.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(tb.Context(), script); err != nil {
		tb.Fatal(err)
	}
}

// Note returns the call that shares a note.
func Note(text string) team.Call { return team.Call{Note: &team.Note{Text: text}} }

// Message returns the call that sends a message.
func Message(to team.Name, text string) team.Call {
	return team.Call{Message: &team.Message{To: to, Text: text}}
}

// Ticket returns the call that acts on a ticket.
func Ticket(action team.TicketAction, id, text string) team.Call {
	return team.Call{Ticket: &team.TicketRequest{Action: action, ID: id, Text: text}}
}

// Edit returns the call that reports a change.
func Edit(name target.Target) team.Call {
	return team.Call{Touches: []team.Touch{{Action: "edit", Target: name}}}
}
