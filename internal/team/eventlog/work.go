package eventlog

import (
	"fmt"

	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// describeWork is [Describe] for an event that follows a piece of work.
func describeWork(e *team.Event) string {
	w := e.Work
	name := quote.Name(team.CheckoutLabel(w.Checkout, w.Branch))
	switch {
	case e.Kind == team.WorkBegan:
		return "found new work on " + name
	case e.Kind == team.WorkCommitted && len(w.Commits) > 0:
		latest := w.Commits[0]
		return fmt.Sprintf("found %s at %.7s: %s", name, quote.Name(latest.ID), quote.Text(latest.Subject, quote.Short))
	case w.Outcome == team.WorkLanded:
		return "found that the work on " + name + " has landed"
	case w.Outcome == team.WorkGone:
		return "found that the work on " + name + " has gone, and did not see it land"
	}
	return ""
}
