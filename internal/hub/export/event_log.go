package export

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/eventlog"
)

// An eventLog writes events/DATE.md, by the day in UTC. It removes only the lines of what
// is forgotten, so a day stays whole after the hub has pruned it.
type eventLog struct {
	day     string
	last    entry // the latest that the day's file had when it was opened
	pending []byte
}

// An entry identifies a line in a day's file. It has the time as well as the number,
// since a team that has been forgotten numbers its events from 1 again.
type entry struct {
	clock string
	seq   team.Seq
}

const entryFormat = "- %s #%d "

func dayFile(day string) string { return "events/" + day + ".md" }

func (d *eventLog) file() string { return dayFile(d.day) }

// remove deletes the lines of some events that were made at one time.
func (d *eventLog) remove(f *folder, at time.Time, seqs []team.Seq) error {
	if err := d.flush(f); err != nil {
		return err
	}
	name := dayFile(at.UTC().Format(time.DateOnly))
	old, err := f.read(name)
	if err != nil {
		return err
	}
	var kept strings.Builder
	for line := range strings.Lines(string(old)) {
		var place entry
		_, _ = fmt.Sscanf(line, entryFormat, &place.clock, &place.seq) // a heading matches nothing
		if place.clock != at.UTC().Format(time.TimeOnly) || !slices.Contains(seqs, place.seq) {
			kept.WriteString(line)
		}
	}
	if kept.Len() == len(old) {
		return nil
	}
	return f.put(name, os.O_TRUNC, kept.String())
}

func (d *eventLog) add(f *folder, e team.Event) error {
	if day := e.At.UTC().Format(time.DateOnly); day != d.day {
		if err := d.openDay(f, day); err != nil {
			return err
		}
	}
	if clock := e.At.UTC().Format(time.TimeOnly); e.Seq > d.last.seq || clock > d.last.clock {
		d.pending = fmt.Appendf(d.pending, entryFormat+"%s %s\n", clock, e.Seq, inline(e.Author()), line(e))
	}
	return nil
}

// openDay finishes the present day, and finds where another's file ends.
func (d *eventLog) openDay(f *folder, day string) error {
	if err := d.flush(f); err != nil {
		return err
	}
	d.day = day
	d.last = entry{}
	old, err := f.read(d.file())
	if err != nil {
		return err
	}
	whole := old[:bytes.LastIndexByte(old, '\n')+1] // less what a crash cut short
	for rest := string(whole); ; {
		at := strings.LastIndex(rest, "\n- ")
		if at < 0 {
			return f.write(d.file(), "# "+day+" (UTC)\n\n")
		}
		if _, err := fmt.Sscanf(rest[at+1:], entryFormat, &d.last.clock, &d.last.seq); err == nil {
			break
		}
		d.last = entry{}
		rest = rest[:at]
	}
	if len(whole) < len(old) {
		return f.put(d.file(), os.O_TRUNC, string(whole))
	}
	return nil
}

func (d *eventLog) flush(f *folder) error {
	if len(d.pending) == 0 {
		return nil
	}
	text := string(d.pending)
	d.pending = nil
	return f.put(d.file(), os.O_APPEND, text)
}

// line describes an event. The text of a note or ticket stands in its own file alone,
// so that forgetting it leaves no copy.
func line(e team.Event) string {
	ticket := link(e.ID, ticketFile(e.ID))
	switch e.Kind {
	case team.Shared:
		return "noted " + link(e.ID, noteFile(e.ID))
	case team.TicketOpened:
		return "opened " + ticket + " for " + inline(e.To)
	case team.TicketRouted:
		if e.ReopensTicket() {
			return "reopened " + ticket + " for " + inline(e.To)
		}
		return "passed " + ticket + " to " + inline(e.To)
	case team.TicketTaken:
		return "took " + ticket
	case team.TicketClosed:
		return "closed " + ticket
	case team.Raised: // the model's words may repeat a note, or a prompt
		al := *e.Alert
		al.Text = ""
		e.Alert = &al
		return inline(eventlog.Describe(e))
	default:
		return inline(eventlog.Describe(e))
	}
}
