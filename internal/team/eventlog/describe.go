// Package eventlog words a team's events for people: as lines of the log, and as the dashboard's timeline.
package eventlog

import (
	"cmp"
	"fmt"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/quote"
	"huddle/internal/team/tickets"
)

// Describe says what an event's agent did, for a person reading the log. It
// returns "" for mere bookkeeping. The text is safe to print on a terminal.
func Describe(e team.Event) string {
	const whole = 2 * team.MaxNote
	if e.Forgotten {
		return ""
	}
	switch e.Kind {
	case team.Joined:
		return strings.TrimSpace("is here " + describeProfile(e.Profile))
	case team.Became:
		if e.State == team.Gone {
			return "has gone"
		}
	case team.Intended:
		return "intends " + quote.Text(e.Text, whole) + describeTargets(e, " in ")
	case team.Finished:
		return "finished"
	case team.Expired:
		return "has been quiet, so its intent expired"
	case team.Touched:
		return quote.Name(e.Action) + describeTargets(e, " ")
	case team.Shared:
		return fmt.Sprintf("noted %s%s: %s", e.ID, describeTargets(e, " on "), quote.Text(e.Text, whole))
	case team.Forgot:
		return "forgot " + e.ID
	case team.Sent:
		if e.Directive {
			return fmt.Sprintf("directs %s: %s", e.To, quote.Text(e.Text, whole))
		}
		return fmt.Sprintf("to %s: %s", e.To, quote.Text(e.Text, whole))
	case team.TicketOpened:
		return fmt.Sprintf(
			"opened %s%s for %s: %s",
			e.ID,
			tickets.Urgency(e.Urgent),
			e.To,
			tickets.Quote(cmp.Or(e.Text, tickets.Placeholder(e.Note)), whole),
		)
	case team.TicketRouted:
		if e.ReopensTicket() {
			return fmt.Sprintf("reopened %s for %s: %s", e.ID, e.To, tickets.Quote(e.Text, whole))
		}
		return fmt.Sprintf("passed %s to %s: %s", e.ID, e.To, tickets.Quote(e.Text, whole))
	case team.TicketTaken:
		return "took " + e.ID
	case team.TicketClosed:
		return strings.TrimSuffix(fmt.Sprintf("closed %s: %s", e.ID, quote.Text(e.Text, whole)), `: ""`)
	case team.Conflicted:
		return describeConflict(e.Conflict, "")
	case team.Resolved:
		return describeConflict(e.Conflict, "no longer ")
	case team.Raised:
		if text := describeAlert(e.Alert); text != "" {
			return fmt.Sprintf("%s%s (alert %d)", text, describeAdvice(e.Alert), e.Seq)
		}
	case team.Passed:
		return fmt.Sprintf(
			"is not told [%s] %s, as %s decided (alert %d)",
			e.Alert.Kind,
			alertSubject(e.Alert),
			team.Model,
			e.Seq,
		)
	case team.Stopped:
		return e.StopWithText().Describe()
	case team.WorkBegan, team.WorkCommitted, team.WorkEnded:
		return describeWork(&e)
	case team.Consulted:
		return describeConsultation(e.Consultation)
	default:
	}
	return ""
}

func describeTargets(e team.Event, prefix string) string {
	if len(e.Targets) == 0 {
		return ""
	}
	return prefix + quote.Names(e.Targets, len(e.Targets), team.MaxTargets)
}

func describeProfile(p *team.Profile) string {
	var parts []string
	for _, part := range [][2]string{{"", p.Client}, {"role ", string(p.Role)}, {"on ", p.Branch}} {
		if part[1] != "" {
			parts = append(parts, part[0]+quote.Name(part[1]))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func describeAlert(al *team.Alert) string {
	if alerts.Conveys(al) || al.Known { // the message or ticket has its own line
		return ""
	}
	verb := alerts.Of(al.Kind).LogVerb(al)
	return strings.Replace(
		strings.TrimSpace(fmt.Sprintf("is %s [%s] %s", verb, al.Kind, alertSubject(al))),
		"] :",
		"]:",
		1,
	)
}

// alertSubject names the alert's other parties and what it is about.
func alertSubject(al *team.Alert) string {
	text := quote.Few(al.With)
	if about := al.About(); about != "" {
		text += ": " + quote.Name(about)
	}
	return text
}

// describeAdvice returns the end of the log's line for an alert of the model's.
func describeAdvice(al *team.Alert) string {
	switch {
	case al.Advised == "":
		return ""
	case al.Text == "":
		return ", by " + string(team.Model)
	}
	return fmt.Sprintf(", by %s: %s", team.Model, quote.Text(al.Text, 2*team.MaxAdvice))
}

func describeConsultation(k *team.Consultation) string {
	if k.Trouble == "" {
		return ""
	}
	return "left the team to the rules: " + k.Trouble
}

// describeConflict words the start of a conflict, or its end if the verb is given a negation.
func describeConflict(c *team.Conflict, negation string) string {
	verb := "conflict in " + quote.Name(c.File)
	switch {
	case c.Kind == conflict.Broken:
		verb = "break together in " + quote.Name(c.File)
	case c.Kind == conflict.FailingTests:
		verb = "fail the tests together"
	case c.Minor:
		verb += ", though neither has to yield"
	}
	first, second := quote.Name(c.Sides[0].Name), quote.Name(c.Sides[1].Name)
	return fmt.Sprintf("found that %s and %s %s%s", first, second, negation, verb)
}
