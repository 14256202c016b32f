package rules

import (
	"slices"
	"strconv"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/quote"
	"huddle/internal/team/redact"
	"huddle/internal/team/state"
)

// forget deletes the note, ticket, message or alert that a call names, and returns the id
// of what it deleted. The words of an alert that only carried one of the others are that one's.
// Of a task, which the bridge keeps, it deletes the alerts that told its outcome.
func (t *Team) forget(by *state.Agent, c team.Call) (string, error) {
	seq := team.LoggedID(c.Forget)
	if strings.HasPrefix(c.Forget, team.TaskPrefix) {
		return t.emitForgot(by, by.Name, team.Event{ID: c.Forget})
	}
	if seq == 0 {
		return t.forgetRecord(by, c.Forget)
	}
	i := slices.IndexFunc(c.Logged, func(e team.Event) bool { return e.Seq == seq && !e.Forgotten })
	if i < 0 {
		return "", errNothingToForget(c.Forget)
	}
	switch e := &c.Logged[i]; {
	case e.Kind == team.Sent:
		return t.forgetMessage(by, c.Logged[i:])
	case e.Kind == team.Stopped:
		return t.forgetStop(by, e)
	case e.Kind != team.Raised && e.Kind != team.Passed || strings.ContainsAny(c.Forget, "mM"):
		return "", errNothingToForget(c.Forget)
	case eventlog.Conveys(e) && e.Alert.ID == "":
		for i > 0 && eventlog.Conveys(&c.Logged[i]) {
			i--
		}
		return t.forgetMessage(by, c.Logged[i:])
	case e.Alert.Advised == "" && t.state.RecordExists(e.Alert.ID):
		return t.forgetRecord(by, e.Alert.ID)
	default:
		forgot := team.Event{ID: "alert " + strconv.FormatInt(int64(seq), 10), Seqs: []team.Seq{seq}, Made: &e.At}
		return t.emitForgot(by, e.Agent, forgot)
	}
}

func errNothingToForget(id string) error {
	return fault.New(fault.NotFound, "there is no note, ticket, message or alert %s: huddle log --all shows their ids",
		quote.Text(id, team.MaxName))
}

// forgetRecord deletes a note or a ticket. A ticket that quotes a call for help takes that note with it.
func (t *Team) forgetRecord(by *state.Agent, id string) (string, error) {
	id = strings.ToLower(strings.TrimPrefix(id, "#"))
	if !t.state.RecordExists(id) {
		return "", errNothingToForget(id)
	}
	if n := t.state.Notes.ByID[id]; n != nil {
		return t.emitForgot(by, n.Author, team.Event{ID: n.ID, Seqs: []team.Seq{n.Seq}, Words: n.Text})
	}
	k := t.state.Tickets.Get(id)
	forgot, err := t.emitForgot(by, k.Opener,
		team.Event{ID: k.ID, Seqs: []team.Seq{k.Seq}, Words: k.Text + "\n" + k.Outcome})
	if err != nil || k.Opener == team.Model || t.state.Notes.ByID[k.Note] == nil {
		return forgot, err
	}
	note, err := t.forgetRecord(by, k.Note)
	return forgot + " and " + note, err
}

// forgetMessage deletes the message with which a stretch of the log begins, and the alerts that carried it.
func (t *Team) forgetMessage(by *state.Agent, log []team.Event) (string, error) {
	sent := &log[0]
	if sent.Kind != team.Sent {
		return "", errNothingToForget(team.MessageID(sent.Seq))
	}
	forgot := team.Event{ID: team.MessageID(sent.Seq), Seqs: []team.Seq{sent.Seq}, Made: &sent.At, Words: sent.Text}
	for i := 1; i < len(log) && eventlog.Conveys(&log[i]) && log[i].Seq == sent.Seq+team.Seq(i); i++ {
		forgot.Seqs = append(forgot.Seqs, log[i].Seq)
	}
	return t.emitForgot(by, sent.Agent, forgot)
}

func (t *Team) emitForgot(by *state.Agent, owner team.Name, forgot team.Event) (string, error) {
	if !t.state.IsPersonOf(by, owner) {
		return "", fault.New(fault.Refused, "%s belongs to %s: only its member or the hub's owner can forget it",
			forgot.ID, owner)
	}
	forgot.Kind = team.Forgot
	forgot.Agent = by.Name
	t.emit(forgot)
	return forgot.ID, nil
}

// applyForgot does to the team's state what a [redact.Redactor] does to its log.
func applyForgot(st *state.State, e *team.Event) {
	r := redact.New(e)
	eraseStops(st, e)
	st.Advice.Memory = ""
	st.Advice.Forgot = e.Seq
	if st.Model != nil {
		st.Advice.Redactors = append(st.Advice.Redactors, r)
	}
	for _, seq := range e.Seqs {
		st.Messages.Remove(seq)
	}
	st.Inbox = slices.DeleteFunc(st.Inbox, func(l team.InboxMessage) bool { return r.Deletes(l.Seq) })
	st.Stats.Recent = slices.DeleteFunc(st.Stats.Recent, func(s *team.Summary) bool {
		return r.DeletesAlert(s.ID, s.To, &team.Alert{ID: s.About, With: s.With})
	})
	for _, a := range st.Agents {
		a.Queue = slices.DeleteFunc(a.Queue, func(q *state.Queued) bool {
			return r.DeletesAlert(q.Seq, a.Name, &q.Alert)
		})
		for _, q := range a.Queue {
			if q.Seq > r.First {
				q.Text = r.AlertText(&q.Alert)
				q.Said = r.DeliveredText(q.Said)
			}
		}
	}
	for _, k := range st.Tickets.All {
		if k.Opener == team.Model && k.Seq > r.First && !k.Forgotten {
			k.Text = r.WithoutRepeats(k.Text)
			st.Tickets.ByWords.Put(k, st.Words.Terms(k.Text))
		}
	}
}
