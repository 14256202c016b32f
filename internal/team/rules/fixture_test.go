package rules_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
	"huddle/internal/team/view"
)

// A world is a team with a clock that moves only when told to.
type world struct {
	*testing.T
	team   *rules.Team
	now    time.Time
	events []team.Event
}

func newWorld(t *testing.T) *world {
	t.Helper()
	return &world{T: t, team: rules.New(rules.Options{}), now: time.Date(2030, time.March, 5, 9, 0, 0, 0, time.UTC)}
}

func (w *world) wait(d time.Duration) { w.now = w.now.Add(d) }

func (w *world) sweep() { w.events = append(w.events, w.team.Sweep(w.now)...) }

func (w *world) settle(r team.Receipt, carried bool) {
	w.events = append(w.events, w.team.Settle(r, carried, w.now)...)
}

// An actor makes calls as one agent, or as the person.
type actor struct {
	*world
	who team.Who
}

func (w *world) as(who team.Who) actor { return actor{w, who} }

func (w *world) agent(name team.Name) actor { return w.as(team.Who{Name: name}) }

func (w *world) person() actor { return w.as(team.Who{Person: true}) }

// join brings an agent into the team, with a role if one is given.
func (w *world) join(name, role team.Name) actor {
	a := w.as(team.Who{Name: name, Profile: team.Profile{Role: role}})
	a.poll()
	return a
}

// try makes a call and leaves its alerts leased.
func (a actor) try(c team.Call) (reply, error) {
	c.Who = a.who
	c, err := c.Clean()
	if err != nil {
		return reply{}, err
	}
	r, events, err := a.team.Do(c, a.now)
	a.events = append(a.events, events...)
	return reply{r, a.T}, err
}

// lease makes a call that must succeed, and leaves its alerts leased.
func (a actor) lease(c team.Call) reply {
	a.Helper()
	r, err := a.try(c)
	if err != nil {
		a.Fatalf("call refused: %v", err)
	}
	return r
}

// do makes a call that must succeed, and settles its alerts as carried.
func (a actor) do(c team.Call) reply {
	a.Helper()
	r := a.lease(c)
	a.settle(r.Receipt, true)
	return r
}

// refused makes a call that must fail in the given way.
func (a actor) refused(c team.Call, kind fault.Kind, parts ...string) {
	a.Helper()
	_, err := a.try(c)
	if fault.KindOf(err) != kind {
		a.Fatalf("got error %v, want one of kind %s", err, kind)
	}
	contains(a.T, err.Error(), parts...)
}

func (a actor) poll() reply { a.Helper(); return a.do(team.Call{}) }

func (a actor) edit(name target.Target) reply { a.Helper(); return a.do(touch("edit", name)) }

func (a actor) read(name target.Target) reply { a.Helper(); return a.do(touch("read", name)) }

func (a actor) intend(text string, domain ...target.Target) reply {
	a.Helper()
	return a.do(intent(text, domain...))
}

func (a actor) note(text string, about ...target.Target) reply {
	a.Helper()
	return a.do(note(text, about...))
}

func (a actor) prompt(text string) reply { a.Helper(); return a.do(team.Call{Prompt: text}) }

func (a actor) send(to team.Name, text string) reply { a.Helper(); return a.do(message(to, text)) }

func (a actor) open(to team.Name, text string) reply { a.Helper(); return a.do(opening(to, text)) }

func (a actor) ask(question string) string {
	a.Helper()
	return a.do(team.Call{Question: question}).Answer
}

func (a actor) brief() string { a.Helper(); return a.do(team.Call{Brief: true}).Answer }

// become ends a turn or a conversation, collecting nothing.
func (a actor) become(s team.State) { a.Helper(); a.do(team.Call{Then: s, Carry: team.CarryNone}) }

// status returns the agent's entry in the team's status, or a zero one.
func (a actor) status() team.AgentStatus {
	for _, s := range view.Status(a.team.At(a.now)).Agents {
		if s.Name == a.who.Name {
			return s
		}
	}
	return team.AgentStatus{}
}

func touch(action string, name target.Target) team.Call {
	return team.Call{Touches: []team.Touch{{Action: action, Target: name}}}
}

func intent(text string, domain ...target.Target) team.Call {
	return team.Call{Intent: &team.Intent{Text: text, Domain: domain}}
}

func note(text string, about ...target.Target) team.Call {
	return team.Call{Note: &team.Note{Text: text, About: about}}
}

func message(to team.Name, text string) team.Call {
	return team.Call{Message: &team.Message{To: to, Text: text}}
}

func opening(to team.Name, text string) team.Call {
	return team.Call{Ticket: &team.TicketRequest{Action: team.OpenTicket, To: to, Text: text}}
}

func urgent(to team.Name, text string) team.Call {
	c := opening(to, text)
	c.Ticket.Urgent = true
	return c
}

func ticket(action team.TicketAction, id, text string) team.Call {
	return team.Call{Ticket: &team.TicketRequest{Action: action, ID: id, Text: text}}
}

type reply struct {
	team.Reply
	t *testing.T
}

// says checks the alerts against one pattern each, in order. In a pattern, "…"
// stands for any text.
func (r reply) says(patterns ...string) {
	r.t.Helper()
	if len(r.Alerts) != len(patterns) {
		r.t.Fatalf("%s got alerts %q, want %q", r.Agent, r.Alerts, patterns)
	}
	for i, pattern := range patterns {
		contains(r.t, r.Alerts[i], pattern)
	}
}

func (r reply) silent() { r.t.Helper(); r.says() }

func contains(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		rest := text
		for part := range strings.SplitSeq(pattern, "…") {
			var ok bool
			if _, rest, ok = strings.Cut(rest, part); !ok {
				t.Errorf("want %q in:\n%s", pattern, text)
				break
			}
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

func equal[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func (r reply) has(kind team.AlertKind) bool {
	return slices.ContainsFunc(
		r.Alerts,
		func(alert string) bool { return strings.HasPrefix(alert, "["+string(kind)+"] ") },
	)
}
