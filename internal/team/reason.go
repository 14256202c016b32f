package team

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
	// threshold. [Team.raise] fills it in.
	Strictness float64 `json:"strictness,omitempty"`

	Facts []string `json:"facts,omitempty"` // the evidence, a short clause each, safe to print
}
