package team

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/team/target"
)

// Seq numbers a team's events from 1, in the order they happened.
type Seq int64

// An EventKind says what happened. The values are part of the stored format.
type EventKind string

// The kinds of event, each with the fields of [Event] that it sets.
const (
	Joined       EventKind = "join"      // Profile, Keys, Parent, Successor: an agent came, came back or moved
	Became       EventKind = "state"     // State; also a sign of life
	Intended     EventKind = "intent"    // Text, Targets, Prompted, Reworded
	Finished     EventKind = "finish"    // the agent's intent and touches are freed
	Expired      EventKind = "expire"    // the same, because it was quiet, but for the touches of Targets
	Touched      EventKind = "touch"     // Action, Reading, Targets (one), Checkout
	Lapsed       EventKind = "lapse"     // Before: its earlier touches are dropped, but for those of Targets
	Removed      EventKind = "remove"    // an agent long gone is forgotten
	Shared       EventKind = "note"      // ID, Text, Targets
	Forgot       EventKind = "forget"    // ID, Seqs (the events that held it), Made, Words
	Sent         EventKind = "message"   // To, Text, Directive
	TicketOpened EventKind = "ticket"    // ID, Text, To, Urgent, Note
	TicketRouted EventKind = "reroute"   // ID, Text, To; with an Agent, that has reopened it
	TicketTaken  EventKind = "take"      // ID
	TicketClosed EventKind = "close"     // ID, Text, To (its opener)
	Lost         EventKind = "lose"      // Loss
	Conflicted   EventKind = "conflict"  // ID, Conflict
	Resolved     EventKind = "cleared"   // ID, Conflict (only its file and names)
	Dismissed    EventKind = "dismiss"   // Seqs: an inbox message of the person who is Agent
	Raised       EventKind = "alert"     // Alert; Agent is its recipient
	Delivered    EventKind = "delivered" // Seqs, Said, Woke
	Dropped      EventKind = "dropped"   // Seqs: alerts that were out of date
	Judged       EventKind = "verdict"   // Judgement; Agent is the alert's recipient
)

// Moved is the kind of event that records checkouts or repositories at new paths. It sets Moves.
const Moved EventKind = "move"

// Posted is the event that follows those of a call with a [Post]. It sets Post,
// Profile (only its member) and ID, that of the note or ticket concerned.
const Posted EventKind = "post"

// Opened is the event by which a team that was its owner's alone gets members. They
// can read its state and its past, which hold what was never meant to leave the
// machine: prompts, and lines of files that are not shared. So the state forgets those,
// and the log is read through [eventlog.Redacted].
const Opened EventKind = "open"

// An Event is one thing that happened to a team. Its JSON form is what is stored.
type Event struct {
	Seq   Seq       `json:"seq"`
	At    time.Time `json:"at"`
	Kind  EventKind `json:"kind"`
	Agent Name      `json:"agent,omitempty"`
	Call  string    `json:"call,omitempty"`

	ID        string          `json:"id,omitempty"`
	Note      string          `json:"note,omitempty"` // the id of the note that a ticket came from
	To        Name            `json:"to,omitempty"`
	Text      string          `json:"text,omitempty"`
	Action    string          `json:"action,omitempty"`
	Targets   []target.Target `json:"targets,omitempty"`
	Checkout  string          `json:"checkout,omitempty"`
	State     State           `json:"state,omitempty"`
	Parent    Name            `json:"parent,omitempty"`
	Keys      []string        `json:"keys,omitempty"`
	Profile   *Profile        `json:"profile,omitempty"`
	Loss      Loss            `json:"loss,omitempty"`
	Conflict  *Conflict       `json:"conflict,omitempty"`
	Alert     *Alert          `json:"alert,omitempty"`
	Seqs      []Seq           `json:"seqs,omitempty"`
	Before    *time.Time      `json:"before,omitempty"`
	Reading   bool            `json:"reading,omitempty"`
	Urgent    bool            `json:"urgent,omitempty"`
	Reworded  bool            `json:"reworded,omitempty"` // it is the same work as the last intent
	Woke      bool            `json:"woke,omitempty"`
	Successor bool            `json:"heir,omitempty"` // a new conversation takes the name of one that has gone

	Answers   Seq        `json:"answers,omitempty"` // as in [Message]
	Directive bool       `json:"directive,omitempty"`
	Said      []Said     `json:"said,omitempty"` // one for each of Seqs
	Judgement *Judgement `json:"judgement,omitempty"`

	Consultation *Consultation `json:"consultation,omitempty"`
	Post         *Post         `json:"post,omitempty"`
	Moves        Moves         `json:"moves,omitempty"`
	Stop         *Stop         `json:"stop,omitempty"`
	Work         *Work         `json:"work,omitempty"`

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

// Restores reports whether [rules.Restore] needs events of this kind that are older
// than its snapshot.
func (k EventKind) Restores() bool {
	switch k {
	case Shared, TicketOpened, TicketRouted, TicketTaken, TicketClosed:
		return true
	default:
		return false
	}
}

// Notable reports whether a person who is watching should see such an event at once.
// The others are agents going about their work, and the alerts that come of it.
func (k EventKind) Notable() bool {
	return slices.Contains([]EventKind{
		Conflicted, Resolved, Shared, Forgot, Sent, Dismissed, TicketOpened, TicketRouted, TicketTaken, TicketClosed,
		Stopped, WorkBegan, WorkEnded,
	}, k)
}

// Author returns who a line of the log is about.
func (e Event) Author() string { return string(cmp.Or(e.Agent, "huddle")) }

// ReopensTicket reports whether the event opens a closed ticket again.
func (e *Event) ReopensTicket() bool { return e.Kind == TicketRouted && e.Agent != "" }

// ForPerson reports whether the event is a message, ticket, question or stall for the owner's person.
func (e Event) ForPerson() bool { return e.ForPersonOf("") }

// ForPersonOf is [Event.ForPerson] for a member's.
func (e Event) ForPersonOf(member string) bool {
	return e.To == PersonOf(member) && e.Agent != e.To && !e.Forgotten
}

// ForgetsNote reports whether the event forgets a note, whose own event the store then deletes.
func (e *Event) ForgetsNote() bool { return e.Kind == Forgot && strings.HasPrefix(e.ID, "n") }

// ForgetsTicket reports whether the event forgets a ticket.
func (e *Event) ForgetsTicket() bool {
	return e.Kind == Forgot && strings.HasPrefix(e.ID, "t") && !strings.HasPrefix(e.ID, TaskPrefix)
}

// IsAlert reports whether the event is an alert that [view.Explain] can explain.
func (e *Event) IsAlert() bool { return (e.Kind == Raised || e.Kind == Passed) && !e.Forgotten }

// Alerts returns the ids of the alerts that the event raises, delivers, drops or judges.
func (e *Event) Alerts() []Seq {
	switch e.Kind {
	case Raised:
		return []Seq{e.Seq}
	case Delivered, Dropped:
		return e.Seqs
	case Judged:
		return []Seq{e.Judgement.Alert}
	default:
		return nil
	}
}

// Concerns reports whether an alert is one of [Event.Alerts].
func (e *Event) Concerns(alert Seq) bool { return slices.Contains(e.Alerts(), alert) }

// Said is what is kept of an alert's words when it is delivered.
type Said struct {
	// Tokens is an estimate from the length of the text, since each agent's model
	// counts in its own way. It is 0 for an alert that its reply had said already.
	Tokens int `json:"tokens,omitempty"`

	// Text is left out if it quotes a note, message or ticket, which has its own event.
	// It may quote a prompt, so it leaves the machine only [quote.Strip] unless prompts
	// are shared.
	Text string `json:"text,omitempty"`
}

// SaidOf returns what a [Delivered] event keeps of an alert. Older ones kept nothing.
func (e *Event) SaidOf(alert Seq) Said {
	i := slices.Index(e.Seqs, alert)
	if i < 0 || i >= len(e.Said) {
		return Said{}
	}
	return e.Said[i]
}

// MessageID returns what a person calls the message that an event sent.
func MessageID(sent Seq) string { return "m" + strconv.FormatInt(int64(sent), 10) }

// IDNumber returns the number in an id such as "n12" or "t3", or 0.
func IDNumber(id string) int {
	n, _ := strconv.Atoi(strings.TrimLeft(id, "ntNT#"))
	return n
}
