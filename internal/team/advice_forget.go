package team

import (
	"slices"
	"strings"
)

// ModelMark is in the stored form of every event that [Event.Redact] could change.
const ModelMark = "model"

// Redact takes out of an event that came after a note, now forgotten, the words in
// which the model may have repeated it. It reports whether there were any.
func (e *Event) Redact(note string) bool {
	var words *string
	switch {
	case e.Kind == Remembered, e.Kind == TicketOpened && e.Agent == Model && e.Note == note:
		words = &e.Text
	case e.Kind == Raised && e.Alert.advisesOn(note):
		words = &e.Alert.Text
	case e.Kind == Judged && e.Judgement.Model != "" && e.Judgement.Kind == Context: // it does not say of which note
		words = &e.Judgement.Grounds
	default:
		return false
	}
	had := *words != ""
	*words = ""
	return had
}

// advisesOn reports whether the model raised the alert to hand over a note, or to
// set it against another.
func (al *Alert) advisesOn(note string) bool {
	return al.ID != "" && slices.Contains(strings.Split(al.Advised, ":"), note)
}

// forgetAdvice is [Event.Redact] for the team's own state, at a [Forgot] event.
func (t *Team) forgetAdvice(e *Event) {
	t.counsel.Memory, t.counsel.Forgot = "", e.Seq
	for _, a := range t.agents {
		for _, q := range a.Queue {
			if q.advisesOn(e.ID) {
				q.Text = ""
			}
		}
	}
}
