package intermediary

import (
	"slices"
	"strings"

	"huddle/internal/hub/intermediary/model"
)

// A flaw says why a reply with no tool calls cannot be accepted as the model's final answer.
type flaw string

const (
	truncated  flaw = "truncated"
	malformed  flaw = "malformed"
	callAsText flaw = "a tool call written as text"
	undecided  flaw = `neither a tool call nor "done"`
)

// flawOf returns the flaw of a reply with no calls, or "". If alerts wait for the
// model's decision, only "done" says that it has decided against them.
func (b toolbox) flawOf(reply model.Reply, alertsWait bool) flaw {
	text := strings.ToLower(reply.Text)
	if _, after, thought := strings.Cut(text, "</think>"); thought { // local servers leave it in
		text = after
	}
	switch {
	case reply.Stop == model.Truncated:
		return truncated
	case reply.Stop == model.Malformed:
		return malformed
	case b.looksLikeCall(text):
		return callAsText
	case alertsWait && !strings.HasSuffix(strings.TrimRight(text, ".!*\"'` \r\n"), "done"):
		return undecided
	}
	return ""
}

// looksLikeCall reports whether text is a tool call in one of the forms that models
// write: JSON, markup or code.
func (b toolbox) looksLikeCall(text string) bool {
	structured := strings.ContainsAny(text, "{<=")
	looksLikeJSON := structured && strings.Contains(text, `":`)
	return looksLikeJSON || slices.ContainsFunc(b, func(t tool) bool {
		return structured && strings.Contains(text, t.Name) || strings.Contains(text, t.Name+"(")
	})
}
