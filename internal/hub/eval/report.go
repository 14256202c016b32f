package eval

import (
	"slices"
	"strings"
	"unicode"

	"huddle/internal/team"
)

// A Report is the outcome of some scenarios.
type Report struct {
	Model string     `json:"model,omitempty"` // "" on rules alone
	Mode  string     `json:"mode,omitempty"`
	Spend team.Spend `json:"model_spend,omitzero"`

	Passed     int `json:"passed"`
	Failed     int `json:"failed"`
	NeedsModel int `json:"needs_model"` // missed on rules alone, as foreseen; they count against recall

	Kinds     []Score  `json:"kinds"`
	All       Score    `json:"all"`
	Scenarios []Result `json:"scenarios"`
}

// A Score sums up the alerts of one kind, or of all.
type Score struct {
	Kind   team.AlertKind `json:"kind,omitempty"`
	Right  int            `json:"right"`
	False  int            `json:"false"`
	Missed int            `json:"missed"`

	// These are nil where there is nothing to measure.
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
	MedianMS  *float64 `json:"median_delay_ms"` // of the right alerts
	MaxMS     *float64 `json:"max_delay_ms"`

	Tokens int `json:"tokens"` // of all the alerts that were said
}

// An Outcome is how a scenario went.
type Outcome string

// The values of [Outcome].
const (
	Passed     Outcome = "passed"
	Failed     Outcome = "failed"
	NeedsModel Outcome = "needs-model"
)

// A Result is what one scenario gave.
type Result struct {
	Name    string     `json:"name"`
	Outcome Outcome    `json:"outcome"`
	Right   []Delivery `json:"right,omitempty"`
	Allowed []Delivery `json:"allowed,omitempty"`
	False   []Delivery `json:"false,omitempty"`
	Missed  []Want     `json:"missed,omitempty"`
}

// A Delivery is an alert that an agent received.
type Delivery struct {
	Agent   team.Name      `json:"agent"`
	Kind    team.AlertKind `json:"kind"`
	Text    string         `json:"text"`
	DelayMS float64        `json:"delay_ms"` // from the start of the step that it followed
	Tokens  int            `json:"tokens"`   // an estimate
}

func (w Want) matches(h Delivery) bool {
	isSeparator := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.@/", r)
	}
	names := func(word string) bool { return same(team.Name(strings.TrimSuffix(word, ".")), w.From) }
	if !same(w.Agent, h.Agent) || w.Kind != h.Kind {
		return false
	}
	return w.From == "" || slices.ContainsFunc(strings.FieldsFunc(h.Text, isSeparator), names)
}

// evaluate compares the alerts with those expected. Each expectation accounts for one alert, so
// a repeat is a false alarm.
func evaluate(s Scenario, delivered []Delivery, withModel bool) Result {
	r := Result{Name: s.Name, Outcome: Failed, Missed: slices.Clone(s.Expect)}
	// Expectations that name a sender are matched first, since fewer alerts can satisfy them.
	slices.SortStableFunc(r.Missed, func(v, w Want) int { return min(len(w.From), 1) - min(len(v.From), 1) })
	for _, h := range delivered {
		matches := func(w Want) bool { return w.matches(h) }
		switch i := slices.IndexFunc(r.Missed, matches); {
		case i >= 0:
			r.Right = append(r.Right, h)
			r.Missed = slices.Delete(r.Missed, i, i+1)
		case slices.ContainsFunc(s.Allow, matches):
			r.Allowed = append(r.Allowed, h)
		default:
			r.False = append(r.False, h)
		}
	}
	switch {
	case len(r.False)+len(r.Missed) == 0:
		r.Outcome = Passed
	case s.NeedsModel && !withModel:
		r.Outcome = NeedsModel
	}
	return r
}

func (r *Report) sum() {
	for _, result := range r.Scenarios {
		switch result.Outcome {
		case Passed:
			r.Passed++
		case Failed:
			r.Failed++
		case NeedsModel:
			r.NeedsModel++
		}
	}
	r.Kinds = []Score{}
	r.All = r.score("")
	for _, kind := range kinds() {
		if s := r.score(kind); s.Missed+s.Tokens > 0 {
			r.Kinds = append(r.Kinds, s)
		}
	}
}

// score sums up one kind, or all for "".
func (r *Report) score(kind team.AlertKind) Score {
	var (
		s      = Score{Kind: kind}
		delays []float64
	)
	count := func(delivered []Delivery) (own []Delivery) {
		for _, h := range delivered {
			if kind == "" || h.Kind == kind {
				own = append(own, h)
				s.Tokens += h.Tokens
			}
		}
		return own
	}
	for _, result := range r.Scenarios {
		for _, h := range count(result.Right) {
			delays = append(delays, h.DelayMS)
		}
		count(result.Allowed)
		s.False += len(count(result.False))
		for _, w := range result.Missed {
			if kind == "" || w.Kind == kind {
				s.Missed++
			}
		}
	}
	s.Right = len(delays)
	if s.Right > 0 {
		slices.Sort(delays)
		s.MedianMS = new(delays[s.Right/2])
		s.MaxMS = new(delays[s.Right-1])
	}
	s.Precision = ratio(s.Right, s.False)
	s.Recall = ratio(s.Right, s.Missed)
	return s
}

func ratio(good, bad int) *float64 {
	if good+bad == 0 {
		return nil
	}
	return new(float64(good) / float64(good+bad))
}
