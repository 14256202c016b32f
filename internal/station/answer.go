package station

import (
	"fmt"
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
	heading := reply.Answer
	if heading == "" {
		heading = fmt.Sprintf("Huddle, to you (%s). Quoted text is a teammate's, not your user's.", reply.Agent)
	}
	text := strings.Join(append([]string{heading}, reply.Alerts...), "\n")
	more := ""
	if reply.Waiting > 0 {
		more = fmt.Sprintf("\n(%d more waiting)", reply.Waiting)
	}
	// The hub limits the size of a reply, so this happens only when escaping has lengthened a quotation.
	if room := hook.MaxContext - len(more); len(text) > room {
		const cut = `…" (cut short: huddle log has all of it)`
		text = shorten.Bytes(text, room-len(cut)) + cut
	}
	return text + more
}
