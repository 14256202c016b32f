package team

import (
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/team/lastwords"
	"huddle/internal/team/quote"
)

// Stopped is the kind of event that records why an agent has stopped. It sets Stop without its text, which
// is in Text and is marked Prompted. If the agent needs its person, To is that person.
const Stopped EventKind = "stop"

// MaxLastWords is how many bytes are kept of the end of a turn's last message, or of an error.
const MaxLastWords = 1_500

// A StopReason says why an agent has stopped. The values are part of the stored format.
type StopReason string

// The reasons to stop.
const (
	StopDone       StopReason = "done"       // its turn ended, and it asked nothing
	StopQuestion   StopReason = "question"   // its turn ended on a question
	StopPermission StopReason = "permission" // it waits for a permission
	StopFailed     StopReason = "failed"     // its turn failed
)

// State returns the state of work whose agent has stopped for this reason, or "" if it needs nobody.
func (r StopReason) State() WorkState {
	switch r {
	case StopQuestion, StopPermission:
		return WorkAsks
	case StopFailed:
		return WorkStalled
	default:
		return ""
	}
}

// A Stop says why an agent no longer works. Only its Text is anyone's words.
type Stop struct {
	Reason StopReason `json:"reason"`

	// Cause is the class of a failure, such as "rate_limit". It is one of a fixed list, or "".
	Cause string `json:"cause,omitempty"`

	// Text is the turn's last message, the error, or what permission is asked for. It is as private as a
	// prompt: see [Event.Prompted].
	Text string `json:"text,omitempty"`
}

// TurnEnded returns the Stop of a turn that ended with a message, which may be "".
func TurnEnded(message string) *Stop {
	if lastwords.Question(message) != "" {
		return &Stop{Reason: StopQuestion, Text: message}
	}
	return &Stop{Reason: StopDone, Text: message}
}

// WithoutText returns a copy that may go where prompts may not.
func (s *Stop) WithoutText() *Stop { return &Stop{Reason: s.Reason, Cause: s.Cause} }

// Describe says what the agent did, in words that are safe to print. It quotes the question, the error or the
// end of the last message, if the Stop has its text.
func (s *Stop) Describe() string {
	what := "ended its turn"
	words := lastwords.Tail(s.Text, quote.Long)
	switch s.Reason {
	case StopQuestion:
		what = "asks a question"
		if question := lastwords.Question(s.Text); question != "" {
			words = question
		}
	case StopPermission:
		what = "asks for permission"
		words = s.Text
	case StopFailed:
		what = "has stalled"
		words = s.Text
		if s.Cause != "" {
			what += " (" + strings.ReplaceAll(s.Cause, "_", " ") + ")"
		}
	case StopDone:
	}
	if words == "" {
		return what
	}
	const limit = 2 * quote.Long
	return what + ": " + quote.Text(words, limit)
}

// StopWithText returns the Stop of a [Stopped] event, with its text.
func (e *Event) StopWithText() *Stop {
	return &Stop{Reason: e.Stop.Reason, Cause: e.Stop.Cause, Text: e.Text}
}

// failureCauses lists the values of [Stop.Cause]. Anything else that a client gives might be private.
func failureCauses() []string {
	return []string{
		"rate_limit", "overloaded", "server_error", "authentication_failed", "billing_error", "invalid_request",
		"model_not_found", "max_output_tokens",
	}
}

// stop cleans a Stop. Its text is only overheard, so a long one is cut rather than refused.
func (k *cleaner) stop(s Stop) *Stop {
	if s.Reason != StopDone && s.Reason.State() == "" {
		k.fail(fault.Invalid, "%s is not a reason to stop", quote.Text(string(s.Reason), MaxName))
	}
	if !slices.Contains(failureCauses(), s.Cause) {
		s.Cause = ""
	}
	if s.Text == s.Cause {
		s.Text = ""
	}
	// The text is masked before it is cut, since a secret may be known only by what comes before it.
	const maxMasked = 64 << 10
	text := strings.TrimSpace(strings.ToValidUTF8(s.Text, "\ufffd"))
	if s.Reason == StopPermission || s.Reason == StopFailed {
		s.Text = quote.Clip(mask.Secrets(quote.Clip(text, maxMasked)), MaxLastWords)
	} else {
		s.Text = lastwords.Tail(mask.Secrets(lastwords.Tail(text, maxMasked)), MaxLastWords)
	}
	return &s
}
