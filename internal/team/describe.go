package team

import (
	"cmp"
	"fmt"
	"strings"
)

// Describe says what an event's agent did, for a person reading the log. It
// returns "" for mere bookkeeping. The text is safe to print on a terminal.
func (e Event) Describe() string {
	const whole = 2 * MaxNote
	if e.Forgotten {
		return ""
	}
	switch e.Kind {
	case Joined:
		return strings.TrimSpace("is here " + e.Profile.describe())
	case Became:
		if e.State == Gone {
			return "has gone"
		}
	case Intended:
		return "intends " + quote(e.Text, whole) + e.targets(" in ")
	case Finished:
		return "finished"
	case Expired:
		return "has been quiet, so its intent expired"
	case Touched:
		return Show(e.Action) + e.targets(" ")
	case Shared:
		return fmt.Sprintf("noted %s%s: %s", e.ID, e.targets(" on "), quote(e.Text, whole))
	case Forgot:
		return "forgot " + e.ID
	case Sent:
		if e.Directive {
			return fmt.Sprintf("directs %s: %s", e.To, quote(e.Text, whole))
		}
		return fmt.Sprintf("to %s: %s", e.To, quote(e.Text, whole))
	case TicketOpened:
		return fmt.Sprintf("opened %s%s for %s: %s", e.ID, urgency(e.Urgent), e.To, quoteTicket(cmp.Or(e.Text, pleaStandIn(e.Note)), whole))
	case TicketRouted:
		return fmt.Sprintf("passed %s to %s: %s", e.ID, e.To, quoteTicket(e.Text, whole))
	case TicketTaken:
		return "took " + e.ID
	case TicketClosed:
		return strings.TrimSuffix(fmt.Sprintf("closed %s: %s", e.ID, quote(e.Text, whole)), `: ""`)
	case Conflicted:
		return fmt.Sprintf("found that %s and %s conflict in %s", Show(e.Conflict.Sides[0].Name), Show(e.Conflict.Sides[1].Name), Show(e.Conflict.File))
	case Resolved:
		return fmt.Sprintf("found that %s and %s no longer conflict in %s", Show(e.Conflict.Sides[0].Name), Show(e.Conflict.Sides[1].Name), Show(e.Conflict.File))
	case Raised:
		if text := e.Alert.describe(); text != "" {
			return fmt.Sprintf("%s%s (alert %d)", text, e.Alert.describeAdvice(), e.Seq)
		}
	case Passed:
		return fmt.Sprintf("is not told [%s] %s, as %s decided (alert %d)", e.Alert.Kind, e.Alert.subject(), Model, e.Seq)
	case Consulted:
		return e.Consultation.describe()
	default:
	}
	return ""
}

func (e Event) targets(prefix string) string {
	if len(e.Targets) == 0 {
		return ""
	}
	return prefix + showAll(e.Targets, len(e.Targets), MaxTargets)
}

func (p *Profile) describe() string {
	var parts []string
	for _, part := range [][2]string{{"", p.Client}, {"role ", string(p.Role)}, {"on ", p.Branch}} {
		if part[1] != "" {
			parts = append(parts, part[0]+Show(part[1]))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (al *Alert) describe() string {
	if al.conveys() || al.Known { // the message or ticket has its own line
		return ""
	}
	verb := "told"
	if al.Held {
		verb = "held by"
	}
	return strings.Replace(strings.TrimSpace(fmt.Sprintf("is %s [%s] %s", verb, al.Kind, al.subject())), "] :", "]:", 1)
}

// subject names the alert's other parties and what it is about.
func (al *Alert) subject() string {
	text := list(al.With, len(al.With), crowd)
	if about := al.About(); about != "" {
		text += ": " + Show(about)
	}
	return text
}

// ForPerson reports whether the event is a message or ticket for the owner's person.
func (e Event) ForPerson() bool { return e.ForPersonOf("") }

// ForPersonOf is [Event.ForPerson] for a member's.
func (e Event) ForPersonOf(member string) bool {
	return e.To == PersonOf(member) && e.Agent != e.To && !e.Forgotten
}

// Author returns who a line of the log is about.
func (e Event) Author() string { return string(cmp.Or(e.Agent, "huddle")) }
