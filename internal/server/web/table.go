package web

import (
	"encoding/json"
	"reflect"
	"strconv"

	"huddle/internal/team"
	"huddle/internal/team/eventlog"
)

// rows are a team as a page holds it: JSON by key, by kind. Among changes, null is a
// row that has gone.
type rows map[string]map[string]json.RawMessage

func (r rows) set(kind, key string, row json.RawMessage) {
	if r[kind] == nil {
		r[kind] = make(map[string]json.RawMessage)
	}
	r[kind][key] = row
}

// apply makes the changes.
func (r rows) apply(changes rows) {
	for kind, changed := range changes {
		for key, row := range changed {
			if row == nil {
				delete(r[kind], key)
			} else {
				r.set(kind, key, row)
			}
		}
	}
}

// A table remembers the values of one kind of row, so that only those that have
// changed are encoded and sent.
type table[T any] map[string]T

// update replaces the values, and adds to changes the rows that differ.
func (t *table[T]) update(changes rows, kind string, values []T, key func(T) string, encode func(T) json.RawMessage) {
	next := make(table[T], len(values))
	for _, v := range values {
		next[key(v)] = v
	}
	for k, v := range next {
		if old, ok := (*t)[k]; !ok || !reflect.DeepEqual(old, v) {
			changes.set(kind, k, encode(v))
		}
	}
	for k := range *t {
		if _, ok := next[k]; !ok {
			changes.set(kind, k, nil)
		}
	}
	*t = next
}

// encode is for values whose types JSON can always hold.
func encode[T any](v T) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}

// A summary is the one row that is about the team as a whole.
type summary struct {
	Notes       int `json:"notes"`
	LastNote    int `json:"last_note"`
	Unlisted    int `json:"unlisted"`     // conflicts
	TaskChanges int `json:"task_changes"` // when it moves, the tasks are worth asking for

	InboxFull bool `json:"inbox_full"` // so older messages may have been dropped
}

// tables are a team as it was last sent.
type tables struct {
	summary   table[summary]
	work      table[team.WorkStatus]
	agents    table[team.AgentView]
	tickets   table[team.Ticket]
	closed    table[team.Ticket]
	inbox     table[team.InboxMessage]
	checkouts table[team.CheckoutView]
	conflicts table[team.ConflictView]
	shared    table[team.SharedView]
	moments   table[eventlog.Moment]
}

// workKey identifies a row of the board. One that has no work has one agent.
func workKey(w team.WorkStatus) string {
	if w.ID == 0 {
		return "agent " + string(w.Agents[0])
	}
	return strconv.FormatInt(int64(w.ID), 10)
}

// update returns the rows that differ from the last time.
func (t *tables) update(v team.View, moments []eventlog.Moment, taskChanges int) rows {
	changes := make(rows)
	number := func(seq team.Seq) string { return strconv.FormatInt(int64(seq), 10) }
	whole := summary{Notes: v.Notes, LastNote: v.LastNote, Unlisted: v.Unlisted, TaskChanges: taskChanges}
	whole.InboxFull = len(v.Inbox) >= team.MaxInbox
	t.summary.update(changes, "team", []summary{whole}, func(summary) string { return "team" }, encode)
	t.work.update(changes, "work", v.Work, workKey, encode)
	t.agents.update(changes, "agent", v.Agents, func(a team.AgentView) string { return string(a.Name) }, encode)
	ticketKey := func(k team.Ticket) string { return k.ID }
	t.tickets.update(changes, "ticket", v.Tickets, ticketKey, encode)
	t.closed.update(changes, "closed", v.Closed, ticketKey, encode)
	t.inbox.update(changes, "letter", v.Inbox, func(l team.InboxMessage) string { return number(l.Seq) }, encode)
	t.checkouts.update(changes, "checkout", v.Checkouts, func(c team.CheckoutView) string { return c.ID }, encode)
	t.conflicts.update(changes, "conflict", v.Conflicts, func(c team.ConflictView) string { return c.ID }, encode)
	sharedKey := func(s team.SharedView) string { return s.File + "\x00" + s.Checkouts[0] }
	t.shared.update(changes, "shared", v.Shared, sharedKey, encode)
	encodeMark := func(m eventlog.Moment) json.RawMessage { return encode(m.Mark()) }
	t.moments.update(changes, "mark", moments, func(m eventlog.Moment) string { return number(m.Seq()) }, encodeMark)
	return changes
}
