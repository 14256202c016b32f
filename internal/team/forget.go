package team

import (
	"slices"
	"strconv"
	"strings"

	"huddle/internal/fault"
)

// messageID returns what a person calls the message that an event sent.
func messageID(sent Seq) string { return "m" + strconv.FormatInt(int64(sent), 10) }

// loggedID returns the event that an id such as "m60" or "61" names, or 0.
func loggedID(id string) Seq {
	seq, _ := strconv.ParseUint(strings.TrimLeft(id, "mM#"), 10, 62)
	return Seq(seq)
}

// NeedsLog returns the stretch of the log that must be put in [Call.Logged]: count events,
// from after the given one. Count is 0 unless the call forgets a message or an alert.
func (c Call) NeedsLog() (after Seq, count int) {
	seq := loggedID(c.Forget)
	if seq == 0 {
		return 0, 0
	}
	return max(seq-MaxAgents-1, 0), 2*MaxAgents + 1 // a message is followed by an alert for each addressee
}

// forget deletes the note, ticket, message or alert that a call names, and returns the id
// of what it deleted. The words of an alert that only carried one of the others are that one's.
// Of a task, which the bridge keeps, it deletes the alerts that told its outcome.
func (t *Team) forget(by *agent, c Call) (string, error) {
	seq := loggedID(c.Forget)
	if strings.HasPrefix(c.Forget, TaskPrefix) {
		return t.emitForgot(by, by.Name, Event{ID: c.Forget})
	}
	if seq == 0 {
		return t.forgetRecord(by, c.Forget)
	}
	i := slices.IndexFunc(c.Logged, func(e Event) bool { return e.Seq == seq && !e.Forgotten })
	if i < 0 {
		return "", errNothingToForget(c.Forget)
	}
	switch e := &c.Logged[i]; {
	case e.Kind == Sent:
		return t.forgetMessage(by, c.Logged[i:])
	case e.Kind != Raised && e.Kind != Passed || strings.ContainsAny(c.Forget, "mM"):
		return "", errNothingToForget(c.Forget)
	case e.conveys() && e.Alert.ID == "":
		for i > 0 && c.Logged[i].conveys() {
			i--
		}
		return t.forgetMessage(by, c.Logged[i:])
	case e.Alert.Advised == "" && t.recordExists(e.Alert.ID):
		return t.forgetRecord(by, e.Alert.ID)
	default:
		forgot := Event{ID: "alert " + strconv.FormatInt(int64(seq), 10), Seqs: []Seq{seq}, Made: &e.At}
		return t.emitForgot(by, e.Agent, forgot)
	}
}

func errNothingToForget(id string) error {
	return fault.New(fault.NotFound, "there is no note, ticket, message or alert %s: huddle log --all shows their ids",
		quote(id, MaxName))
}

func (t *Team) recordExists(id string) bool {
	k := t.tickets.get(id)
	return t.notes.byID[id] != nil || strings.HasPrefix(id, "t") && k != nil && !k.forgotten
}

// forgetRecord deletes a note or a ticket. A ticket that quotes a call for help takes that note with it.
func (t *Team) forgetRecord(by *agent, id string) (string, error) {
	id = strings.ToLower(strings.TrimPrefix(id, "#"))
	if !t.recordExists(id) {
		return "", errNothingToForget(id)
	}
	if n := t.notes.byID[id]; n != nil {
		return t.emitForgot(by, n.author, Event{ID: n.id, Seqs: []Seq{n.seq}, Words: n.Text})
	}
	k := t.tickets.get(id)
	forgot, err := t.emitForgot(by, k.Opener, Event{ID: k.ID, Seqs: []Seq{k.seq}, Words: k.Text + "\n" + k.Outcome})
	if err != nil || k.Opener == Model || t.notes.byID[k.Note] == nil {
		return forgot, err
	}
	note, err := t.forgetRecord(by, k.Note)
	return forgot + " and " + note, err
}

// forgetMessage deletes the message with which a stretch of the log begins, and the alerts that carried it.
func (t *Team) forgetMessage(by *agent, log []Event) (string, error) {
	sent := &log[0]
	if sent.Kind != Sent {
		return "", errNothingToForget(messageID(sent.Seq))
	}
	forgot := Event{ID: messageID(sent.Seq), Seqs: []Seq{sent.Seq}, Made: &sent.At, Words: sent.Text}
	for i := 1; i < len(log) && log[i].conveys() && log[i].Seq == sent.Seq+Seq(i); i++ {
		forgot.Seqs = append(forgot.Seqs, log[i].Seq)
	}
	return t.emitForgot(by, sent.Agent, forgot)
}

func (t *Team) emitForgot(by *agent, owner Name, forgot Event) (string, error) {
	if !t.answersFor(by, owner) {
		return "", fault.New(fault.Refused, "%s belongs to %s: only its member or the hub's owner can forget it",
			forgot.ID, owner)
	}
	forgot.Kind, forgot.Agent = Forgot, by.Name
	t.emit(forgot)
	return forgot.ID, nil
}

// ForgetsNote reports whether the event forgets a note, whose own event the store then deletes.
func (e *Event) ForgetsNote() bool { return e.Kind == Forgot && strings.HasPrefix(e.ID, "n") }

// ForgetsTicket reports whether the event forgets a ticket.
func (e *Event) ForgetsTicket() bool {
	return e.Kind == Forgot && strings.HasPrefix(e.ID, "t") && !strings.HasPrefix(e.ID, TaskPrefix)
}

// applyForgot does to the team's state what a [Redactor] does to its log.
func (t *Team) applyForgot(e *Event) {
	r := NewRedactor(e)
	t.counsel.Memory, t.counsel.Forgot = "", e.Seq
	if t.model != nil {
		t.counsel.redactors = append(t.counsel.redactors, r)
	}
	t.letters = slices.DeleteFunc(t.letters, func(l Letter) bool { return r.deletes(l.Seq) })
	t.verdicts.Recent = slices.DeleteFunc(t.verdicts.Recent, func(s *Summary) bool {
		return r.deletesAlert(s.ID, s.To, &Alert{ID: s.About, With: s.With})
	})
	for _, a := range t.agents {
		a.Queue = slices.DeleteFunc(a.Queue, func(q *queued) bool {
			return r.deletesAlert(q.Seq, a.Name, &q.Alert)
		})
		for _, q := range a.Queue {
			if q.Seq > r.first {
				q.Text, q.said = r.alertText(&q.Alert), r.deliveredText(q.said)
			}
		}
	}
	for _, k := range t.tickets.all {
		if k.Opener == Model && k.seq > r.first && !k.forgotten {
			k.Text = r.withoutRepeats(k.Text)
			t.tickets.byWords.Put(k, t.words.Terms(k.Text))
		}
	}
}
