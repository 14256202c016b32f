package rules

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// Advise decides an action that has been through [team.Advice.Clean], and says what
// came of it in words for the model.
func (t *Team) Advise(v team.Advice, now time.Time) (outcome string, events []team.Event, err error) {
	events = t.decide(now, func() {
		switch {
		case v.Through > t.state.Seq:
			err = fault.New(fault.NotFound, "the team has been forgotten")
		case v.Alert != nil:
			al := *v.Alert
			al.Text = t.state.Advice.Redact(al.Text)
			outcome, err = t.adviseAlert(al)
		case v.Ticket != nil:
			k := *v.Ticket
			k.Text = t.state.Advice.Redact(k.Text)
			outcome, err = t.adviseTicket(k)
		case v.Memory != nil && v.Through < t.state.Advice.Forgot: // it may have read what was forgotten
			err = fault.New(
				fault.Refused,
				"something has just been forgotten, so nothing of this batch can be remembered",
			)
		case v.Memory != nil:
			outcome = "Kept."
			if *v.Memory != t.state.Advice.Memory {
				t.emit(
					team.Event{
						Kind:     team.Remembered,
						Agent:    team.Model,
						Text:     *v.Memory,
						Prompted: t.state.Adviser().SharePrompts,
					},
				)
			}
		}
	})
	return outcome, events, err
}

func (t *Team) adviseAlert(v team.AdvisedAlert) (string, error) {
	kind, ok := alerts.Of(v.Kind).(alerts.Advisable)
	if !ok {
		return "", errNotAdvisable(v.Kind)
	}
	a := t.state.Agent(v.To)
	if a == nil || !t.state.Reachable(a) {
		here := t.state.Others(nil)
		return "", fault.New(
			fault.NotFound,
			"no agent called %s is here: there are %s",
			quote.Text(string(v.To), team.MaxName),
			cmp.Or(quote.List(state.NamesOf(here), len(here), namedAgents), "none"),
		)
	}
	var al team.Alert
	var err error
	if v.Note != "" {
		al, err = alertAboutNote(t.state, a, v)
	} else {
		al, err = alertAboutAgent(t.state, a, kind, v)
	}
	switch {
	case err != nil:
		return "", err
	case t.state.Advice.HasSaid(a.Name, al.Advised), v.Against == "" && kind.Told(t.state, a, &al):
		return "", fault.New(fault.Refused, "%s already knows of that: each thing is said once", a.Name)
	case t.state.Advice.SaidSince(a.Name, t.state.Now.Add(-time.Hour)) >= team.MaxAdviceEachHour,
		len(a.Queue) >= team.MaxQueue/2:
		return "", fault.New(fault.Limit, "%s has had as many alerts as it may for now", a.Name)
	}
	m := t.state.Adviser()
	al.Text = v.Text
	al.Prompted = m.SharePrompts // its words may repeat a prompt's
	al.Why = &team.Reason{Rule: "model", Model: m.Name}
	t.raise(a, al)
	return fmt.Sprintf("%s will be told, as alert %d.", a.Name, t.state.Seq), nil
}

// alertAboutAgent makes an alert about what another agent is doing.
func alertAboutAgent(st *state.State, a *state.Agent, kind alerts.Advisable, v team.AdvisedAlert) (team.Alert, error) {
	b := st.Agent(v.With)
	switch {
	case b == nil || !st.Live(b):
		return team.Alert{}, fault.New(
			fault.NotFound,
			"with must name another agent that is at work, and %s is not one",
			quote.Text(string(v.With), team.MaxName),
		)
	case state.SameFamily(a, b):
		return team.Alert{}, fault.New(
			fault.Refused,
			"%s and %s are one agent, or an agent and its subagent",
			a.Name,
			b.Name,
		)
	}
	al := team.Alert{
		Kind:    v.Kind,
		With:    []team.Name{b.Name},
		Advised: fmt.Sprintf("%s:%s:%d:%d", v.Kind, b.Name, b.Period, b.Intent.ID),
	}
	err := kind.Advise(st, a, v, &al)
	return al, err
}

// alertAboutNote makes an alert that hands over a note, or sets it against another.
func alertAboutNote(st *state.State, a *state.Agent, v team.AdvisedAlert) (team.Alert, error) {
	n, against := st.Notes.ByID[v.Note], st.Notes.ByID[v.Against]
	switch {
	case v.Kind != team.Context:
		return team.Alert{}, fault.New(fault.Invalid, "an alert about a note is of the kind context")
	case n == nil || v.Against != "" && (against == nil || against == n):
		return team.Alert{}, fault.New(
			fault.NotFound,
			"there is no such note: give an id such as n12, and another for against",
		)
	case against == nil:
		return team.Alert{
			Kind:    team.Context,
			With:    []team.Name{n.Author},
			ID:      n.ID,
			Advised: fmt.Sprintf("%s:%d", n.ID, a.Began),
		}, nil
	case n.Author == a.Name: // show it the side that is not its own
		n, against = against, n
	}
	return team.Alert{
		Kind:    team.Context,
		With:    []team.Name{n.Author},
		ID:      n.ID,
		Advised: min(n.ID, against.ID) + ":" + max(n.ID, against.ID),
	}, nil
}

func (t *Team) adviseTicket(v team.AdvisedTicket) (string, error) {
	var (
		subject, note string
		raiser        team.Name
	)
	if n := t.state.Notes.ByID[v.Source]; n != nil {
		subject = n.ID
		note = n.ID
		raiser = n.Author
	} else if a := t.state.Agent(team.Name(v.Source)); a != nil && t.state.Reachable(a) {
		subject = string(a.Name) + ":" + strconv.Itoa(int(max(a.Period, a.Intent.ID)))
		raiser = a.Name
	} else {
		return "", fault.New(
			fault.NotFound,
			"source must be the id of a note or the name of an agent that is here, and %s is neither",
			quote.Text(v.Source, team.MaxName),
		)
	}
	switch {
	case t.state.Advice.HasSaid("", subject),
		t.state.Tickets.ByNote[v.Source] != nil,
		hasTicketFor(t.state, v.Text, func(*team.Ticket) bool { return true }):
		return "", fault.New(fault.Refused, "there is already a ticket for that: each thing is said once")
	case t.state.Advice.SaidSince("", t.state.Now.Add(-time.Hour)) >= team.MaxTicketsEachHour:
		return "", fault.New(
			fault.Limit,
			"you have opened the %d tickets that you may in an hour",
			team.MaxTicketsEachHour,
		)
	}
	var reply team.Reply
	r := team.TicketRequest{
		Text:   v.Text,
		To:     cmp.Or(v.To, bestPlaced(t.state, raiser, notes.TopicOf(v.Text, nil, &t.state.Words))),
		Urgent: v.Urgent,
	}
	if err := t.openTicket(&state.Agent{Name: team.Model}, r, note, &reply); err != nil {
		return "", err
	}
	t.emit(team.Event{Kind: team.Escalated, Agent: team.Model, ID: reply.ID, Text: subject})
	return fmt.Sprintf("Opened %s, for %s.", reply.ID, quote.Few(reply.To)), nil
}

// Consult records a consultation. If it met trouble, the rules first say all that
// they were withholding.
func (t *Team) Consult(c team.Consultation, now time.Time) []team.Event {
	return t.decide(now, func() {
		if t.state.Seq == 0 || c.Through > t.state.Seq { // the team has been forgotten meanwhile
			return
		}
		if c.Trouble != "" {
			t.releaseWithheld(t.state.Seq)
		}
		t.recordPassed(c.Through)
		t.emit(team.Event{Kind: team.Consulted, Agent: team.Model, Consultation: &c})
	})
}

func errNotAdvisable(kind team.AlertKind) error {
	names := alerts.Names(alerts.IsAdvisable)
	last := len(names) - 1
	return fault.New(fault.Invalid, "kind must be %s or %s, not %s",
		quote.List(names[:last], last, last), names[last], quote.Text(string(kind), team.MaxName))
}
