package rules_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
	"huddle/internal/team/view"
)

// stored returns the events as a store would give them back.
func stored(t *testing.T, events []team.Event) (out []team.Event) {
	t.Helper()
	data, err := json.Marshal(events)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// purged returns the events less the forgotten notes, up to a given event. A
// later one takes with it the time and id of the call that made it, so that the
// snapshot may differ.
func purged(events []team.Event, upTo team.Seq) []team.Event {
	var forgotten []team.Seq
	for _, e := range events {
		if e.Kind == team.Forgot {
			forgotten = append(forgotten, e.Seqs...)
		}
	}
	return slices.DeleteFunc(
		slices.Clone(events),
		func(e team.Event) bool { return e.Seq <= upTo && slices.Contains(forgotten, e.Seq) },
	)
}

func replay(t *testing.T, events []team.Event) *rules.Team {
	t.Helper()
	return restore(t, nil, stored(t, events))
}

func restore(t *testing.T, data []byte, events []team.Event) *rules.Team {
	t.Helper()
	restored, err := rules.Restore(data, rules.Options{})
	if err != nil {
		t.Fatal(err)
	}
	at := restored.Seq()
	for _, e := range purged(events, at) {
		if e.Seq > at || e.Kind.Restores() {
			restored.Apply(e)
		}
	}
	return restored
}

func snapshot(t *testing.T, of *rules.Team) []byte {
	t.Helper()
	data, err := of.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A monkey makes random calls, and keeps its own account of the messages.
type monkey struct {
	*world
	rand    *rand.Rand
	steps   int
	pending map[string]bool // by recipient and text
	serial  *regexp.Regexp
	latest  team.Survey
}

func newMonkey(t *testing.T, seed uint64) *monkey {
	t.Helper()
	return &monkey{
		world:   newWorld(t),
		rand:    rand.New(rand.NewPCG(seed, 0)),
		pending: map[string]bool{},
		serial:  regexp.MustCompile(`letter \d+`),
	}
}

func pick[E any](m *monkey, from ...E) E { return from[m.rand.IntN(len(from))] }

func (m *monkey) caller() actor {
	switch m.rand.IntN(10) {
	case 0:
		return m.person()
	case 1:
		a := m.conversation(pick(m, "s1", "s2", "s3"), pick(m, "p1", "p2")).subagent(pick(m, "", "", "x", "y"))
		a.who.Repository, a.who.Checkout = repository, pick(m, "/a", "/b", "/c")
		return a
	case 2:
		return m.as(team.Who{Suggested: "dave", Keys: []string{fmt.Sprint("k", m.steps/40)}})
	}
	profile := team.Profile{
		Role:       pick[team.Name](m, "", "", "", "dba", "bob"),
		Checkout:   pick(m, "", "/a", "/b"),
		Repository: pick(m, "", repository),
	}
	return m.as(team.Who{Name: pick[team.Name](m, "alice", "Bob", "bob", "carol", "erin"), Profile: profile})
}

func (m *monkey) call() team.Call {
	name := func() target.Target {
		return pick[target.Target](
			m,
			"src",
			"src/a.go",
			"SRC/A.go",
			"src/b.go",
			"src/*.go",
			"a.go",
			"c.md",
			"d.md",
			"billing",
			"Q3 board deck",
		)
	}
	text := pick(
		m,
		"export invoices as CSV",
		"CSV export of invoices",
		"rotate keys in a.go",
		"ask the dba",
		"<é>\u2028\xff billing",
	)
	to := pick[team.Name](m, "alice", "bob", "carol", "dave", "claude-1", "claude-1.1", "dba", "all", "person", "")
	id := fmt.Sprint(1 + m.rand.IntN(1+m.steps/15))
	change := team.Call{Touches: []team.Touch{{Action: "edit", Target: name(), Checkout: pick(m, "", "/a", "/b")}}}
	attempt, stale := change, change
	attempt.Attempts = []team.Attempt{{Checkout: pick(m, "/a", "/b"), Conflict: m.clash()}}
	stale.Stale = []team.Stale{
		{Checkout: "/a", Path: "a.go", Trunk: pick(m, "", "main"), Hunks: m.clash().Sides[0].Hunks},
	}
	letter := message(to, fmt.Sprint("letter ", m.steps))
	c := pick(
		m,
		change,
		change,
		change,
		change,
		touch("read", name()),
		intent(text),
		intent(text, name(), name()),
		intent(""),
		attempt,
		attempt,
		stale,
		team.Call{Lost: pick(m, team.LostDetail, team.LostAll)},
		team.Call{Prompt: text},
		note(text, name()),
		letter,
		letter,
		opening(to, text),
		urgent(to, text),
		ticket(
			team.TakeTicket,
			id,
			"",
		),
		ticket(team.CloseTicket, id, text),
		team.Call{Forget: id},
		team.Call{Question: text},
		team.Call{Brief: true},
	)
	c.ID = pick(m, "", fmt.Sprint(m.steps))
	c.Then = pick(m, "", "", "", "", "", "", "", "", "", team.Idle, team.Idle, team.Gone, team.Disconnected)
	c.Carry = pick(m, team.CarryAll, team.CarryAll, team.CarryNone, team.CarryAddressed, team.CarryWaking)
	return c
}

func (m *monkey) clash() conflict.Conflict {
	c := clash(pick(m, "a.go", "c.md"), pick(m, "main", "a", "a"), pick(m, "b", "b", "c"))
	c.Generated, c.Inherited = m.rand.IntN(8) == 0, m.rand.IntN(8) == 0
	return c
}

// merge makes up a survey, in which some of what is awaited has landed.
func (m *monkey) merge() {
	m.latest = team.Survey{
		Checkouts: []team.Checkout{{Root: "/a", Quiet: m.rand.IntN(6) == 0}, {Root: "/b", LastChange: m.now}},
	}
	for range m.rand.IntN(5) {
		m.latest.Conflicts = append(m.latest.Conflicts, m.clash())
	}
	if awaited := m.survey(m.latest); m.rand.IntN(3) == 0 {
		m.survey(team.Survey{Checkouts: m.latest.Checkouts, Conflicts: m.latest.Conflicts, Landed: awaited})
	}
}

// resurvey gives a team the latest survey, as a station does after a restart. It
// must be no news.
func (m *monkey) resurvey(restarted *rules.Team) *rules.Team {
	w := world{T: m.T, team: restarted, now: m.now}
	if w.survey(m.latest); len(w.events) > 0 {
		m.Fatalf("the same survey gives %+v", w.events)
	}
	return restarted
}

func (m *monkey) step() {
	m.steps++
	m.wait(pick(m, 0, 1234*time.Microsecond, time.Second, 3*time.Minute))
	if m.rand.IntN(25) == 0 {
		m.wait(pick(m, 20*time.Minute, 40*time.Minute, time.Hour, team.MaxIdle, team.Retention, -time.Minute))
	}
	if m.rand.IntN(15) == 0 {
		m.sweep()
	}
	if m.rand.IntN(8) == 0 {
		m.merge()
	}
	c := m.call()
	r, err := m.caller().try(c)
	if fault.KindOf(err) == fault.Internal {
		m.Fatal(err)
	}
	for _, to := range r.To {
		if c.Message != nil && to != team.Person {
			m.pending[string(to)+": "+c.Message.Text] = true
		}
	}
	switch m.rand.IntN(5) {
	case 0: // the caller hung up
	case 1:
		m.settle(r.Receipt, false)
	default:
		m.settle(r.Receipt, true)
		m.receive(r)
	}
}

func (m *monkey) receive(r reply) {
	if len(r.Alerts) > team.MaxAlerts {
		m.Fatalf("one reply carries %q", r.Alerts)
	}
	for _, letter := range m.serial.FindAllString(fmt.Sprint(r.Alerts), -1) {
		key := string(r.Agent) + ": " + letter
		if !m.pending[key] {
			m.Fatalf("%s arrived twice, or was never sent", key)
		}
		delete(m.pending, key)
	}
}

// callAll has each agent call after a pause long enough for that to be stored.
// Otherwise the time of its last call is known only to the live team.
func (m *monkey) callAll() {
	m.wait(team.DefaultIntentTTL / 5)
	for _, a := range view.Status(m.team.At(m.now)).Agents {
		m.agent(a.Name).become(a.State)
	}
}

func TestReplayAndRestoreGiveTheSameTeam(t *testing.T) {
	for seed := range uint64(25) {
		m := newMonkey(t, seed)
		starts := [][]byte{nil}
		for range 300 {
			if m.step(); m.rand.IntN(50) == 0 {
				starts = append(starts, snapshot(t, m.team))
			}
		}
		m.callAll()
		want, events := snapshot(t, m.team), stored(t, m.events)
		replayed := m.resurvey(restore(t, nil, events))
		status := view.Status(replayed.At(m.now))
		tickets := cmp.AllowUnexported(team.Ticket{})
		nearTimes := cmpopts.EquateApproxTime(time.Millisecond)
		if diff := cmp.Diff(view.Status(m.team.At(m.now)), status, tickets, nearTimes); diff != "" {
			t.Errorf("seed %d: status (-live +replayed):\n%s", seed, diff)
		}
		afterPurge := m.resurvey(restore(t, nil, purged(events, m.team.Seq())))
		if diff := cmp.Diff(status, view.Status(afterPurge.At(m.now)), tickets); diff != "" {
			t.Errorf("seed %d: status (-with +without forgotten notes):\n%s", seed, diff)
		}
		for i, start := range append(starts, want) {
			got := m.resurvey(restore(t, start, events))
			if !bytes.Equal(snapshot(t, got), want) {
				t.Fatalf("seed %d: starting from snapshot %d gives another snapshot", seed, i)
			}
			if diff := cmp.Diff(status, view.Status(got.At(m.now)), tickets); diff != "" {
				t.Fatalf("seed %d: status (-replayed +restored from %d):\n%s", seed, i, diff)
			}
			for _, q := range []string{"who is here?", "invoices in src/a.go", "alice"} {
				c := team.Call{Question: q}
				equal(
					t,
					fmt.Sprintf("seed %d: answer to %q", seed, q),
					got.Peek(c, m.now).Answer,
					replayed.Peek(c, m.now).Answer,
				)
			}
		}
	}
}

func TestEveryMessageArrivesOnceAcrossRestarts(t *testing.T) {
	for seed := range uint64(25) {
		m := newMonkey(t, 100+seed)
		for range 300 {
			if m.step(); m.rand.IntN(100) == 0 {
				m.team = restore(t, snapshot(t, m.team), stored(t, m.events))
			}
		}
		m.wait(time.Hour)
		for _, e := range m.events {
			for more := e.Kind == team.Joined; more; {
				r := m.agent(e.Agent).poll()
				m.receive(r)
				more = r.Waiting > 0
			}
		}
		if len(m.pending) > 0 {
			t.Errorf("seed %d: never arrived: %v", seed, m.pending)
		}
	}
}

func TestDamagedSnapshotIsRefused(t *testing.T) {
	data := snapshot(t, twoDays(t).team)
	for _, bad := range [][]byte{{}, []byte("not a snapshot"), data[:len(data)/2]} {
		if _, err := rules.Restore(bad, rules.Options{}); err == nil {
			t.Errorf("restored from %d bad bytes", len(bad))
		}
	}
}
