package team

import (
	"cmp"

	"github.com/segmentio/encoding/json"

	"huddle/internal/team/target"
)

// An AlertKind names a kind of alert, and starts the alert's text. The values are part of the stored format.
type AlertKind string

// An Alert is something to tell one agent. It holds no finished text: package alerts words it when it is
// delivered, from the state of the team at that time. It is stored as an [AlertJSON].
type Alert struct {
	Kind   AlertKind
	With   []Name        // the other parties
	Target target.Target // what it is about
	ID     string        // of the note or ticket that it is about
	Text   string        // someone's words, which it quotes
	Detail Detail        // what only its kind needs; see [DetailOf]

	// Advised is set if the model raised the alert, and identifies its subject. Text is then the model's.
	Advised string

	// Why is set by a rule whose evidence the other fields do not give.
	Why *Reason

	Known    bool // the agent already knows enough, so the alert is recorded but not queued
	Urgent   bool
	Prompted bool // as in [Event.Prompted]
}

// A Detail is the part of an [Alert] that belongs to one kind. It is a struct value, and what it
// refers to is never changed, because events share it with the team's state.
type Detail interface {
	storeIn(j *AlertJSON)
}

// DetailOf returns an alert's detail, or the zero value if the alert has none of that type.
func DetailOf[D Detail](al *Alert) D {
	detail, _ := al.Detail.(D)
	return detail
}

// JSON returns the alert in its stored form.
func (al *Alert) JSON() AlertJSON {
	j := AlertJSON{
		Kind: al.Kind, With: al.With, Target: al.Target, ID: al.ID, Text: al.Text,
		Advised: al.Advised, Why: al.Why, Known: al.Known, Urgent: al.Urgent, Prompted: al.Prompted,
	}
	if al.Detail != nil {
		al.Detail.storeIn(&j)
	}
	return j
}

// Alert undoes [Alert.JSON].
func (j *AlertJSON) Alert() Alert {
	return Alert{
		Kind: j.Kind, With: j.With, Target: j.Target, ID: j.ID, Text: j.Text, Detail: j.detail(),
		Advised: j.Advised, Why: j.Why, Known: j.Known, Urgent: j.Urgent, Prompted: j.Prompted,
	}
}

// MarshalJSON writes the stored form. It leaves the escaping of HTML to the encoder that calls it.
func (al Alert) MarshalJSON() ([]byte, error) { return json.Append(nil, new(al.JSON()), 0) }

// UnmarshalJSON reads the stored form.
func (al *Alert) UnmarshalJSON(data []byte) error {
	var j AlertJSON
	err := json.Unmarshal(data, &j)
	*al = j.Alert()
	return err
}

// About returns the id of the alert's note or ticket, or else its target, if it has one.
func (al *Alert) About() string { return cmp.Or(al.ID, string(al.Target)) }

// A Reason says why an alert was raised. It is stored with the alert, so it never
// holds a note's text, of which forgetting must delete the only copy, and holds a
// prompt's words only in an alert marked [Alert.Prompted].
type Reason struct {
	Rule  string `json:"rule"`            // a short fixed name, such as "same-work"
	Model string `json:"model,omitempty"` // set if a model decided

	// For a rule that weighs evidence: what it came to, and what it had to reach.
	Score     float64 `json:"score,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`

	// Strictness is how far the team's ignoring such alerts had raised the
	// threshold. It is filled in as the alert is raised.
	Strictness float64 `json:"strictness,omitempty"`

	Facts []string `json:"facts,omitempty"` // the evidence, a short clause each, safe to print
}
