// Package redact removes something that a person has forgotten from the events that held or repeated it.
package redact

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"huddle/internal/team"
)

// New returns the Redactor for a [team.Forgot] event.
func New(forgot *team.Event) *Redactor {
	const run, long, longNumber = 4, 8, 4
	words := splitWords(forgot.Words)
	r := &Redactor{
		Forgot:       forgot,
		phrases:      make(map[string]bool),
		phraseLength: min(run, len(words)),
		modelTickets: make(map[string]bool),
	}
	if len(forgot.Seqs) > 0 {
		r.First = slices.Min(forgot.Seqs)
		r.last = slices.Max(forgot.Seqs)
	}
	for i, w := range words {
		if len(w.text) >= long || len(w.text) >= longNumber && strings.ContainsFunc(w.text, unicode.IsDigit) {
			r.phrases[w.text] = true
		}
		if i+r.phraseLength <= len(words) {
			r.phrases[phraseOf(words[i:i+r.phraseLength])] = true
		}
	}
	return r
}

// forgottenMark stands where the model had repeated something that has been forgotten.
const forgottenMark = "[forgotten]"

// A Redactor takes what a [team.Forgot] event forgets out of the events before it: the thing
// itself, Huddle's copies of it, and the model's repeats. What other agents wrote is theirs, and stays.
type Redactor struct {
	Forgot       *team.Event
	First, last  team.Seq        // of the events that held the thing itself; 0 for a task
	phrases      map[string]bool // the parts of the forgotten text that give it away
	phraseLength int             // in words
	modelTickets map[string]bool // by id, those seen so far
}

// Span returns the first and the last event that held the forgotten thing itself. No earlier one can change.
func (r *Redactor) Span() (first, last team.Seq) { return r.First, r.last }

// Marks returns texts of which one is in the stored form of each later event that could change.
func (r *Redactor) Marks() [3]string {
	subject := strconv.Quote(r.Forgot.ID)
	if number, ok := strings.CutPrefix(r.Forgot.ID, "alert "); ok {
		subject = number
	}
	return [3]string{"model", strconv.Quote(string(team.TicketRouted)), subject}
}

// Redact returns an event without the forgotten words, and whether it had any. Events must come in order.
func (r *Redactor) Redact(e team.Event) (team.Event, bool) {
	switch {
	case e.Seq < r.First || e.Seq >= r.Forgot.Seq || e.Kind == team.Forgot:
		return e, false
	case r.Deletes(e.Seq), r.Forgot.ForgetsTicket() && e.ID == r.Forgot.ID,
		e.Alert != nil && r.DeletesAlert(e.Seq, e.Agent, e.Alert):
		return emptied(e), true
	}
	var before, after string
	switch e.Kind {
	case team.Remembered:
		before = e.Text
		e.Text = ""
	case team.TicketOpened, team.TicketRouted:
		before = e.Text
		after = r.ticketText(&e)
		e.Text = after
	case team.Raised:
		before = e.Alert.Text
		after = r.AlertText(e.Alert)
		e.Alert = new(*e.Alert)
		e.Alert.Text = after
	case team.Judged:
		before = e.Judgement.Grounds
		after = r.grounds(e.Judgement)
		e.Judgement = new(*e.Judgement)
		e.Judgement.Grounds = after
	case team.Delivered:
		said := r.said(&e)
		changed := !slices.Equal(said, e.Said)
		e.Said = said
		return e, changed
	default:
	}
	return e, before != after
}

// Deletes reports whether an event held the forgotten thing itself.
func (r *Redactor) Deletes(seq team.Seq) bool { return slices.Contains(r.Forgot.Seqs, seq) }

// DeletesAlert reports whether an alert is the forgotten thing, or only carried it. A member's
// person can forget the outcome of a task only as its own agents were told it.
func (r *Redactor) DeletesAlert(seq team.Seq, to team.Name, al *team.Alert) bool {
	if strings.HasPrefix(r.Forgot.ID, team.TaskPrefix) {
		member, _ := to.Split()
		mayForget := r.Forgot.Agent == team.Person || r.Forgot.Agent == team.PersonOf(member)
		return mayForget && slices.Contains(al.With, team.Name(r.Forgot.ID))
	}
	return r.Deletes(seq) || r.Forgot.ForgetsTicket() && al.ID == r.Forgot.ID
}

// emptied returns what is left of a forgotten event: who, when and of what kind.
func emptied(e team.Event) team.Event {
	e.Forgotten = true
	e.Text = ""
	if al := e.Alert; al != nil {
		e.Alert = &team.Alert{Kind: al.Kind, With: al.With, Known: true}
	}
	return e
}

func (r *Redactor) ticketText(e *team.Event) string {
	switch {
	case e.Agent == team.Model && e.Note == r.Forgot.ID:
		return ""
	case e.Agent == team.Model || r.modelTickets[e.ID]:
		r.modelTickets[e.ID] = true
		return r.WithoutRepeats(e.Text)
	}
	return e.Text
}

// AlertText returns an alert's Text without the model's repeats of the forgotten thing.
func (r *Redactor) AlertText(al *team.Alert) string {
	switch {
	case al.Advised == "":
		return al.Text
	case al.ID != "" && slices.Contains(strings.Split(al.Advised, ":"), r.Forgot.ID):
		return "" // the model raised it to hand that note over, or to set it against another
	}
	return r.WithoutRepeats(al.Text)
}

func (r *Redactor) grounds(j *team.Judgement) string {
	switch {
	case j.Model == "":
		return j.Grounds
	case r.Deletes(j.Alert), j.Kind == team.Context && r.Forgot.ForgetsNote(): // a verdict does not say of which note
		return ""
	}
	return r.WithoutRepeats(j.Grounds)
}

func (r *Redactor) said(delivered *team.Event) []team.Said {
	said := slices.Clone(delivered.Said)
	for i := range said {
		said[i].Text = r.DeliveredText(said[i].Text)
		if r.Deletes(delivered.Seqs[i]) {
			said[i].Text = ""
		}
	}
	return said
}

// DeliveredText redacts an alert as its agent read it, if its words were the model's.
func (r *Redactor) DeliveredText(text string) string {
	if _, rest, _ := strings.Cut(text, "] "); !strings.HasPrefix(rest, string(team.Model)) {
		return text
	}
	return r.WithoutRepeats(text)
}

// WithoutRepeats replaces the phrases that a text shares with the forgotten one.
func (r *Redactor) WithoutRepeats(text string) string {
	words := splitWords(text)
	repeated := make([]bool, len(words))
	for i, w := range words {
		repeated[i] = repeated[i] || r.phrases[w.text]
		if end := i + r.phraseLength; end <= len(words) && r.phrases[phraseOf(words[i:end])] {
			copy(repeated[i:end], slices.Repeat([]bool{true}, r.phraseLength))
		}
	}
	var (
		b    strings.Builder
		done int // bytes of text
	)
	for i, w := range words {
		if !repeated[i] {
			continue
		}
		if i == 0 || !repeated[i-1] {
			b.WriteString(text[done:w.start] + forgottenMark)
		}
		done = w.end
	}
	return b.String() + text[done:]
}

// A textWord is a run of letters and digits, in lower case, with its place in a text.
type textWord struct {
	text       string
	start, end int
}

func splitWords(text string) (words []textWord) {
	end := 0
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for field := range strings.FieldsFuncSeq(text, separates) {
		start := end + strings.Index(text[end:], field)
		end = start + len(field)
		words = append(words, textWord{text: strings.ToLower(field), start: start, end: end})
	}
	return words
}

func phraseOf(words []textWord) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}
