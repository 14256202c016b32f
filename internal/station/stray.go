package station

import (
	"fmt"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// otherCheckoutAlerts returns an alert for each checkout of the repository, other than the agent's own, that the
// event is the first to edit. That is usually a mistake, made with a path from the prompt. Only the station
// words it, because it must give paths that never reach the hub.
func (h *hookCall) otherCheckoutAlerts() (alerts []string) {
	// An agent that was started above its repositories has no checkout of its own.
	if h.Away || !h.Event.Speaks {
		return nil
	}
	c := h.conversation
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range h.Files {
		own := f.Root == h.Checkout.Root || slices.Contains(h.Workspace, f.Root)
		if f.Edit == nil || own || slices.Contains(c.otherCheckouts, f.Root) {
			continue
		}
		c.otherCheckouts = append(c.otherCheckouts, f.Root)
		where := fmt.Sprintf("%q", f.Root)
		if other, _ := h.repository.radar().Report().Checkout(f.Root); other.Branch != "" {
			where += " (on " + quote.Name(other.Branch) + ")"
		}
		const format = "[%s] Your edit of %s is in the checkout at %s, not in your own at %q. " +
			"If you meant that, carry on. If not, undo just your edit there, and make it in your own."
		alerts = append(alerts, fmt.Sprintf(format, team.Overlap, quote.Name(f.Path), where, h.Checkout.Root))
	}
	return alerts
}
