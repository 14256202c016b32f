package team

import (
	"time"

	"huddle/internal/team/target"
)

// Seq numbers a team's events from 1, in the order they happened.
type Seq int64

// An EventKind says what happened. The values are part of the stored format.
type EventKind string

// The kinds of event, each with the fields of [Event] that it sets.
const (
	Joined       EventKind = "join"      // Profile, Keys, Parent, Heir: an agent came, came back or moved
	Became       EventKind = "state"     // State; also a sign of life
	Intended     EventKind = "intent"    // Text, Targets, Prompted, Reworded
	Finished     EventKind = "finish"    // the agent's intent and touches are freed
	Expired      EventKind = "expire"    // the same, because it was quiet
	Touched      EventKind = "touch"     // Action, Reading, Targets (one), Checkout
	Lapsed       EventKind = "lapse"     // Before: its earlier touches are dropped
	Removed      EventKind = "remove"    // an agent long gone is forgotten
	Shared       EventKind = "note"      // ID, Text, Targets
	Forgot       EventKind = "forget"    // ID, Seqs (the events that held it), Made, Words
	Sent         EventKind = "message"   // To, Text, Directive
	TicketOpened EventKind = "ticket"    // ID, Text, To, Urgent, Note
	TicketRouted EventKind = "reroute"   // ID, Text, To
	TicketTaken  EventKind = "take"      // ID
	TicketClosed EventKind = "close"     // ID, Text, To (its opener)
	Lost         EventKind = "lose"      // Loss
	Conflicted   EventKind = "conflict"  // ID, Conflict
	Resolved     EventKind = "cleared"   // ID, Conflict (only its file and names)
	Dismissed    EventKind = "dismiss"   // Seqs: a letter of the person who is Agent
	Raised       EventKind = "alert"     // Alert; Agent is its recipient
	Delivered    EventKind = "delivered" // Seqs, Said, Woke
	Dropped      EventKind = "dropped"   // Seqs: alerts that were out of date
	Judged       EventKind = "verdict"   // Judgement; Agent is the alert's recipient
)

// An Event is one thing that happened to a team. Its JSON form is what is stored.
type Event struct {
	Seq   Seq       `json:"seq"`
	At    time.Time `json:"at"`
	Kind  EventKind `json:"kind"`
	Agent Name      `json:"agent,omitempty"`
	Call  string    `json:"call,omitempty"`

	ID       string          `json:"id,omitempty"`
	Note     string          `json:"note,omitempty"` // the id of the note that a ticket came from
	To       Name            `json:"to,omitempty"`
	Text     string          `json:"text,omitempty"`
	Action   string          `json:"action,omitempty"`
	Targets  []target.Target `json:"targets,omitempty"`
	Checkout string          `json:"checkout,omitempty"`
	State    State           `json:"state,omitempty"`
	Parent   Name            `json:"parent,omitempty"`
	Keys     []string        `json:"keys,omitempty"`
	Profile  *Profile        `json:"profile,omitempty"`
	Loss     Loss            `json:"loss,omitempty"`
	Conflict *Conflict       `json:"conflict,omitempty"`
	Alert    *Alert          `json:"alert,omitempty"`
	Seqs     []Seq           `json:"seqs,omitempty"`
	Before   *time.Time      `json:"before,omitempty"`
	Reading  bool            `json:"reading,omitempty"`
	Urgent   bool            `json:"urgent,omitempty"`
	Reworded bool            `json:"reworded,omitempty"` // it is the same work as the last intent
	Woke     bool            `json:"woke,omitempty"`
	Heir     bool            `json:"heir,omitempty"` // a new conversation takes the name of one that has gone

	Answers   Seq        `json:"answers,omitempty"` // as in [Message]
	Directive bool       `json:"directive,omitempty"`
	Said      []Said     `json:"said,omitempty"` // one for each of Seqs
	Judgement *Judgement `json:"judgement,omitempty"`

	Consultation *Consultation `json:"consultation,omitempty"`
	Post         *Post         `json:"post,omitempty"`
	Moves        Moves         `json:"moves,omitempty"`

	// Made is when the message or alert that is being forgotten was made. Words is the text
	// that is being forgotten: it is there to find its repeats by, and is never stored.
	Made  *time.Time `json:"made,omitempty"`
	Words string     `json:"-"`

	// Forgotten marks an event whose words the person has had deleted.
	Forgotten bool `json:"forgotten,omitempty"`

	// Prompted marks text taken from a user's prompt, which must not leave the
	// machine unless the user has opted in.
	Prompted bool `json:"prompted,omitempty"`
}

// Kept reports whether events of this kind stay until the user deletes them.
// A snapshot leaves out what they say, so that deleting one deletes its text.
func (k EventKind) Kept() bool { return k == Sent || k == Forgot || k.Restores() }

// Restores reports whether [Restore] needs events of this kind that are older
// than its snapshot.
func (k EventKind) Restores() bool {
	switch k {
	case Shared, TicketOpened, TicketRouted, TicketTaken, TicketClosed:
		return true
	default:
		return false
	}
}

// Apply changes the team as an event says. Events must come in order. Those
// older than the snapshot that the team was restored from add only their notes
// and tickets.
func (t *Team) Apply(e Event) {
	t.notePrivate(&e, e.Seq > t.seq)
	switch e.Kind {
	case Shared:
		t.notes.add(e, &t.words)
	case Forgot:
		if e.ForgetsNote() {
			t.notes.remove(e.ID)
			t.quoteNote(e.ID)
		} else if e.ForgetsTicket() {
			t.tickets.forget(t.tickets.get(e.ID))
		}
	case TicketOpened:
		t.tickets.apply(e, &t.words)
		t.quoteNote(e.Note)
	case TicketRouted, TicketTaken, TicketClosed:
		t.tickets.apply(e, &t.words)
	default:
	}
	if e.Seq <= t.seq {
		return
	}
	t.seq = e.Seq
	t.verdicts.record(&e)
	t.counsel.apply(&e)
	a := t.agent(e.Agent)
	t.follow(a, &e)
	switch e.Kind {
	case Joined:
		t.applyJoin(e)
		a = t.agent(e.Agent)
	case Forgot:
		t.applyForgot(&e)
	case Posted:
		t.applyPost(e)
	case Opened:
		t.applyOpened(e)
	case Moved:
		t.applyMoved(e.Moves)
	case Conflicted:
		t.conflicts.add(e.Conflict)
	case Resolved:
		t.applyResolved(e.ID)
	case Sent, Dismissed:
		t.applyLetter(e)
	default:
	}
	if a != nil {
		t.applyTo(a, e)
		a.remember(e.Call, e.ID)
	} else if member, _ := e.Agent.split(); e.Agent.IsPerson() {
		t.personOf(member, true).remember(e.Call, e.ID)
	}
}

func (t *Team) applyTo(a *agent, e Event) {
	switch e.Kind {
	case Raised:
		t.enqueue(a, e)
		return
	case Delivered, Dropped:
		t.dequeue(a, e)
		return
	case Judged, Withheld, Passed:
		return
	case Expired:
		t.free(a, e.Seq)
		return
	case Lapsed:
		t.lapse(a, stampOf(*e.Before))
		return
	case Removed:
		t.remove(a)
		return
	case Became:
		t.become(a, e)
	case Lost:
		if a.lose(e.Loss); e.Loss == LostAll {
			t.keepKeys(a, 1)
		}
	case Intended:
		t.applyIntent(a, e)
	case Finished:
		t.free(a, e.Seq)
	case Touched:
		t.applyTouch(a, e)
	default:
	}
	// The other events are the agent's own doing.
	if a.State != Gone {
		a.Seen, a.stored = e.At, e.At
	}
}
