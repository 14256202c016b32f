package team

import (
	"fmt"
	"slices"
)

// conveys reports whether the alert only brings its agent a message or ticket, whose
// own event comes just before it.
func (al *Alert) conveys() bool { return al.addressed() && al.Outcome == nil }

func (e *Event) conveys() bool { return e.Kind == Raised && e.Alert.conveys() }

// Entries keeps the events that are worth a line of the log, in the same slice. A
// message or ticket gets, in Seqs, the ids of the alerts that carry it.
func Entries(events []Event) []Event {
	var cause *Event
	for i := range events {
		if e := &events[i]; !e.conveys() {
			cause = e
		} else if cause != nil && cause.announces() && e.Seq == cause.Seq+Seq(len(cause.Seqs))+1 {
			cause.Seqs = append(cause.Seqs, e.Seq)
		}
	}
	return slices.DeleteFunc(events, func(e Event) bool { return e.Describe() == "" })
}

func (e *Event) announces() bool {
	return e.Kind == Sent || e.Kind == TicketOpened || e.Kind == TicketRouted || e.Kind == TicketClosed
}

// WholeEntries cuts from a page of events its last entry, whose alerts may go on in the
// next page, unless that is all it has.
func WholeEntries(page []Event) []Event {
	for i := len(page) - 1; i > 0; i-- {
		if !page[i].conveys() {
			return page[:i]
		}
	}
	return page
}

// DescribeAlerts ends the line of a message or ticket that has been through [Entries].
func (e Event) DescribeAlerts() string {
	switch n := len(e.Seqs); {
	case n == 0 && e.Kind == Sent: // no alert carries it, so it has no other id
		return " (" + messageID(e.Seq) + ")"
	case n == 0 || !e.announces():
		return ""
	case n == 1:
		return fmt.Sprintf(" (alert %d)", e.Seqs[0])
	default:
		return fmt.Sprintf(" (alerts %d to %d)", e.Seqs[0], e.Seqs[n-1])
	}
}
