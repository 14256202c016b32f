package hook

// MaxContext is the most bytes of [Answer.Context] that every client passes on whole. Claude Code and
// Codex shorten what is over 10,000.
const MaxContext = 9800

// An Answer is what Huddle says to an [Event]. The zero Answer says nothing.
type Answer struct {
	// Context is text for the model; at [TurnEnd], the turn goes on with it. It is dropped
	// unless [Event.Speaks]. A client may escape < and > as in HTML.
	Context string `json:"context,omitempty"`
	// Hold refuses the tool call and tells the model why. It is dropped unless
	// [Event.Holds].
	Hold string `json:"hold,omitempty"`
	// Notice is text for the user alone. Some clients show it only with a Hold.
	Notice string `json:"notice,omitempty"`
}

// ContinuationPrefix heads the text that a turn goes on with, where the client sends that
// as the user's message. It tells the model who is speaking, and lets [Payload.Event]
// recognise the text when it comes back as a prompt.
const ContinuationPrefix = "From Huddle, not from the user:\n"
