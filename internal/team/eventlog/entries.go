package eventlog

import (
	"fmt"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
)

// Conveys reports whether the event raises an alert that only carries a message or ticket.
func Conveys(e *team.Event) bool { return e.Kind == team.Raised && alerts.Conveys(e.Alert) }

// Entries keeps the events that are worth a line of the log, in the same slice. A
// message or ticket gets, in Seqs, the ids of the alerts that carry it.
func Entries(events []team.Event) []team.Event {
	var cause *team.Event
	for i := range events {
		if e := &events[i]; !Conveys(e) {
			cause = e
		} else if cause != nil && announces(cause) && e.Seq == cause.Seq+team.Seq(len(cause.Seqs))+1 {
			cause.Seqs = append(cause.Seqs, e.Seq)
		}
	}
	return slices.DeleteFunc(events, func(e team.Event) bool { return Describe(e) == "" })
}

func announces(e *team.Event) bool {
	kinds := []team.EventKind{team.Sent, team.TicketOpened, team.TicketRouted, team.TicketClosed}
	return slices.Contains(kinds, e.Kind)
}

// WholeEntries cuts from a page of events its last entry, whose alerts may go on in the
// next page, unless that is all it has.
func WholeEntries(page []team.Event) []team.Event {
	for i := len(page) - 1; i > 0; i-- {
		if !Conveys(&page[i]) {
			return page[:i]
		}
	}
	return page
}

// DescribeAlerts ends the line of a message or ticket that has been through [Entries].
func DescribeAlerts(e team.Event) string {
	switch n := len(e.Seqs); {
	case n == 0 && e.Kind == team.Sent, e.Kind == team.Stopped && e.Text != "": // no alert gives it an id
		return " (" + team.MessageID(e.Seq) + ")"
	case n == 0 || !announces(&e):
		return ""
	case n == 1:
		return fmt.Sprintf(" (alert %d)", e.Seqs[0])
	default:
		return fmt.Sprintf(" (alerts %d to %d)", e.Seqs[0], e.Seqs[n-1])
	}
}
