package eventlog

import (
	"huddle/internal/team"
	"huddle/internal/team/alerts"
)

// WithoutPrompt returns an event with a placeholder for any text that is as private as a prompt. An agent's
// last words need none.
func WithoutPrompt(e team.Event, placeholder string) team.Event {
	switch {
	case e.Kind == team.Stopped:
		e.Text = ""
	case e.Prompted:
		e.Text = placeholder
	}
	return e
}

// Redacted returns an event as it may be read in a team that was opened to members at a given event. One
// from before that loses its prompts and its lines of files.
func Redacted(e team.Event, opened team.Seq) team.Event {
	if e.Seq > opened {
		return e
	}
	e.Said = nil
	e = WithoutPrompt(e, "(from a prompt)")
	if e.Alert != nil {
		al := *e.Alert
		if al.Prompted {
			al.Text = ""
		}
		alerts.Of(al.Kind).Redact(&al)
		e.Alert = &al
	}
	return e
}
