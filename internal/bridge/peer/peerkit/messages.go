package peerkit

import "strings"

// messages tracks where the messages of one reply meet.
type messages struct {
	last, next string // the ids of the message that the latest text was in, and of the one that the next is in
	ended      bool   // the message of the latest text has ended
	hasText    bool
	lineBreaks int // at the end of the text so far
}

// add takes the next text of the reply, and returns the line breaks to put before it: those that are
// missing for a blank line, if it starts another message.
func (m *messages) add(text string) (separator string) {
	const blankLine = 2
	if text == "" {
		return ""
	}
	if m.hasText && (m.ended || m.next != m.last) {
		leading := len(text) - len(strings.TrimLeft(text, "\n"))
		separator = strings.Repeat("\n", max(blankLine-m.lineBreaks-leading, 0))
	}
	trailing := len(text) - len(strings.TrimRight(text, "\n"))
	if trailing == len(text) {
		trailing += m.lineBreaks + len(separator)
	}
	*m = messages{last: m.next, next: m.next, hasText: true, lineBreaks: trailing}
	return separator
}
