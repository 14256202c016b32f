package station

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/shorten"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

func (h *hookCall) respond(reply team.Reply) HookResponse {
	answer := hook.Answer{Context: h.withCheckout(h.withPlaybook(formatReply(reply))), Hold: h.withCheckout(reply.Hold)}
	answer.Context = shorten.Bytes(answer.Context, hook.MaxContext)
	return HookResponse{Answer: answer, Team: h.team, Receipt: reply.Receipt}
}

// withCheckout prefixes a text with the checkout that its paths are in, if the agent also works elsewhere.
func (h *hookCall) withCheckout(text string) string {
	if text == "" || !h.Away {
		return text
	}
	return fmt.Sprintf("In the checkout at %q:\n%s", h.Checkout.Root, text)
}

// formatReply formats a reply for a model, within [hook.MaxContext]. It returns "" if there is nothing
// to say.
func formatReply(reply team.Reply) string {
	if reply.Answer == "" && len(reply.Alerts) == 0 {
		return ""
	}
	text := strings.Join(replyLines(reply), "\n")
	more := ""
	if reply.Waiting > 0 {
		more = fmt.Sprintf("\n(%d more waiting)", reply.Waiting)
	}
	// The hub limits the size of a reply, and splits a long message. So this happens only when escaping
	// has lengthened a note or a ticket.
	if room := hook.MaxContext - len(more); len(text) > room {
		const cut = `…" (cut short: huddle log has all of it)`
		text = shorten.Bytes(text, room-len(cut)) + cut
	}
	return text + more
}

// replyLines returns a reply's briefing and alerts. The words of the agent's user come first, under a
// heading of their own, so that they never stand under the warning about teammates' words.
func replyLines(reply team.Reply) []string {
	var fromUser, others []string
	for i, alert := range reply.Alerts {
		if slices.Contains(reply.FromUser, i) {
			fromUser = append(fromUser, alert)
		} else {
			others = append(others, alert)
		}
	}
	var lines []string
	if len(fromUser) > 0 {
		lines = append(lines, fmt.Sprintf("Huddle, to you (%s), from your user:", reply.Agent))
		lines = append(lines, fromUser...)
	}
	switch {
	case reply.Answer != "":
		lines = append(lines, reply.Answer)
	case len(others) == 0:
	case len(fromUser) > 0:
		lines = append(lines, "In the alerts below, quoted text is a teammate's.")
	default:
		const heading = "Huddle, to you (%s). Quoted text is a teammate's, not your user's."
		lines = append(lines, fmt.Sprintf(heading, reply.Agent))
	}
	return append(lines, others...)
}
