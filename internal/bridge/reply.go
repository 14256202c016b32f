package bridge

import (
	"context"
	"strings"

	"huddle/internal/shorten"
)

// An Excerpt is a piece of the reply of a task's latest turn.
type Excerpt struct {
	Text  string // with links and data as they are written
	Rest  int    // the offset of the next piece, or 0 if this is the last
	Files int    // in the whole reply; text cannot carry them
}

// ReadReply returns up to limit bytes of a reply, from an offset, in whole characters.
func ReadReply(ctx context.Context, s Service, by Caller, id string, offset, limit int) (Excerpt, error) {
	var (
		kept        strings.Builder
		size, files int
	)
	err := s.Events(ctx, by, id, 0, false, func(e Event) error {
		switch u := e.Update; {
		case e.Prompt != nil:
			kept.Reset()
			size, files = 0, 0
		case u == nil || u.Reply == nil:
		case len(u.Reply.Bytes) > 0:
			files++
		default:
			text := u.Reply.Text + u.Reply.URL + string(u.Reply.Data)
			wanted := text[min(max(offset-size, 0), len(text)):]
			kept.WriteString(wanted[:min(len(wanted), limit+1-kept.Len())])
			size += len(text)
		}
		return nil
	})
	text := kept.String()
	if len(text) <= limit {
		return Excerpt{Text: text, Files: files}, err
	}
	end := max(len(shorten.Bytes(text, limit)), 1) // so that a reader always gets further
	return Excerpt{Text: text[:end], Rest: offset + end, Files: files}, err
}
