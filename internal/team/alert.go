package team

import (
	"slices"
	"time"

	"huddle/internal/team/target"
)

// An AlertKind starts the text of an alert.
type AlertKind string

// The kinds of alert.
const (
	Overlap       AlertKind = "overlap"
	Duplicate     AlertKind = "duplicate"
	Context       AlertKind = "context"
	MessageAlert  AlertKind = "message"
	TicketAlert   AlertKind = "ticket"
	ConflictAlert AlertKind = "conflict"
	Cleared       AlertKind = "cleared"
	StaleAlert    AlertKind = "stale"
	Directive     AlertKind = "directive"
)

// An Alert is something to tell one agent. It is worded when it is delivered,
// from the state of things then.
type Alert struct {
	Kind AlertKind `json:"kind"`
	With []Name    `json:"with,omitempty"` // the other parties

	Target target.Target   `json:"target,omitempty"` // what it is about
	Own    target.Target   `json:"own,omitempty"`    // the recipient's part of that
	Wider  []target.Target `json:"wider,omitempty"`  // other subjects that it stands for
	ID     string          `json:"id,omitempty"`     // of a note or ticket
	Text   string          `json:"text,omitempty"`
	Via    Name            `json:"via,omitempty"` // the role, or Everyone, that a message went to

	Stakes []Stake  `json:"stakes,omitempty"`
	Ended  []Ended  `json:"ended,omitempty"`
	Landed *Awaited `json:"landed,omitempty"` // Text is then the trunk's name
	Change *Change  `json:"change,omitempty"`
	Done   *Done    `json:"done,omitempty"` // Text is then its intent

	Outcome *Outcome `json:"outcome,omitempty"` // With then holds its task

	// Advised is set if the model raised it, to what it is about. Text is then the model's.
	Advised string `json:"advised,omitempty"`

	// Why is set by a rule whose evidence the fields above do not give.
	Why *Reason `json:"why,omitempty"`

	Held      bool `json:"held,omitempty"` // the stakes are in an edit not yet made
	Generated bool `json:"generated,omitempty"`
	Known     bool `json:"known,omitempty"` // it has as good as been said, and is not queued
	Urgent    bool `json:"urgent,omitempty"`
	Closing   bool `json:"closing,omitempty"`
	Prompted  bool `json:"prompted,omitempty"` // as in [Event.Prompted]
}

// A queued alert waits for its agent.
type queued struct {
	Alert
	Seq   Seq       `json:"seq"`
	At    time.Time `json:"at"`
	Again bool      `json:"again,omitempty"` // the agent had already been told of this subject

	leasedUntil time.Time
	early       *watch // as in [Team.watchLeased]
	said        string // as it was last leased; "" if another alert of that reply said it
}

// addressed reports whether someone chose to send this, rather than a rule.
func (al *Alert) addressed() bool {
	return al.Kind == MessageAlert || al.Kind == TicketAlert || al.Kind == Directive
}

// sender returns who chose to send this, or "".
func (al *Alert) sender() Name {
	if !al.addressed() {
		return ""
	}
	return al.With[0]
}

// rank orders alerts, the most urgent lowest.
func (al *Alert) rank() int {
	switch {
	case al.Urgent, al.Kind == MessageAlert && al.With[0].IsPerson():
		return 0
	case al.Kind == ConflictAlert && !al.Generated:
		return 1
	case al.Kind == Overlap, al.Kind == StaleAlert:
		return 2
	case al.Kind == TicketAlert:
		return 3
	case al.Kind == MessageAlert:
		return 4
	case al.Kind == Duplicate:
		return 5
	}
	return 6
}

// text words an alert, or returns "" if it is out of date.
func (t *Team) text(a *agent, q *queued) string {
	if q.Advised != "" {
		return t.adviceText(q)
	}
	var text string
	switch q.Kind {
	case Overlap:
		text = t.overlapText(a, q)
	case Duplicate:
		text = t.duplicateText(a, q)
	case Context:
		text = t.contextText(q)
	case MessageAlert, Directive:
		text = t.messageText(a, q)
	case TicketAlert:
		text = t.ticketText(a, q)
	case ConflictAlert:
		text = t.conflictText(a, q)
	case Cleared:
		text = t.clearedText(a, q)
	case StaleAlert:
		text = t.staleText(a, q)
	}
	if text == "" {
		return ""
	}
	return "[" + string(q.Kind) + "] " + text
}

// raise queues an alert, unless it is withheld for the model to decide.
func (t *Team) raise(a *agent, al Alert) {
	if al.Why != nil && al.Why.Threshold > 0 {
		al.Why.Strictness = t.strictness(al.Kind)
	}
	if !t.withhold(a, al) {
		t.emitRaised(a, al)
	}
}

// emitRaised queues an alert. The rules may fill only half of a queue, so that they
// never crowd out a message.
func (t *Team) emitRaised(a *agent, al Alert) {
	if al.addressed() || a.roomForRules() {
		t.emit(Event{Kind: Raised, Agent: a.Name, Alert: &al})
	}
}

func (a *agent) roomForRules() bool {
	ruled := len(a.Queue)
	if ruled >= MaxQueue/2 && ruled < MaxQueue { // a flood of messages must not silence them
		ruled = len(slices.DeleteFunc(slices.Clone(a.Queue), (*queued).addressed))
	}
	return ruled < MaxQueue/2
}

// enqueue applies a [Raised] event, and notes what has now been said.
func (t *Team) enqueue(a *agent, e Event) {
	q := &queued{Alert: *e.Alert, Seq: e.Seq, At: e.At}
	if a.noteRaised(&q.Alert); !q.Known {
		a.Queue = append(a.Queue, q)
	}
	switch q.Kind {
	case Overlap:
		q.Again = len(a.Told[overlapTopic(q.Target)]) > 0
		for _, name := range q.With {
			for _, about := range append([]target.Target{q.Target}, q.Wider...) {
				a.tell(overlapTopic(about), t.agent(name).Stint)
			}
		}
	case Duplicate:
		a.tell(duplicateTopic, t.duplicateOf(&q.Alert))
	default:
	}
}

// noteRaised notes the notes and conflicts that an alert tells of.
func (a *agent) noteRaised(al *Alert) {
	if al.Kind != Context {
		a.noteConflict(al)
		return
	}
	if a.Heard == nil {
		a.Heard = make(map[string]bool)
	}
	a.Heard[al.ID] = true
}

func (a *agent) tell(topic string, of Seq) {
	const remembered = 4 * crowd
	if a.Told == nil {
		a.Told = make(map[string][]Seq)
	}
	a.Told[topic] = lastN(append(a.Told[topic], of), remembered)
}

// dequeue applies a [Delivered] or [Dropped] event.
func (t *Team) dequeue(a *agent, e Event) {
	a.Queue = slices.DeleteFunc(a.Queue, func(q *queued) bool {
		if !slices.Contains(e.Seqs, q.Seq) {
			return false
		}
		a.settleConflict(&q.Alert, e)
		if e.Woke && q.addressed() {
			a.Wakes = lastN(append(a.Wakes, wake{q.With[0], e.At}), maxWakesKept)
		}
		if e.Kind == Dropped && q.Kind == Overlap && !q.Again { // it was never said
			delete(a.Told, overlapTopic(q.Target))
		}
		return true
	})
}

// hasMail reports whether a message or ticket waits for the agent.
func (a *agent) hasMail() bool {
	return slices.ContainsFunc(a.Queue, func(q *queued) bool { return q.addressed() })
}
