package team

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// forgottenMark stands where the model had repeated something that has been forgotten.
const forgottenMark = "[forgotten]"

// A Redactor takes what a [Forgot] event forgets out of the events before it: the thing
// itself, Huddle's copies of it, and the model's repeats. What other agents wrote is theirs, and stays.
type Redactor struct {
	forgot       *Event
	first, last  Seq             // of the events that held the thing itself; 0 for a task
	phrases      map[string]bool // the parts of the forgotten text that give it away
	phraseLength int             // in words
	modelTickets map[string]bool // by id, those seen so far
}

// NewRedactor returns the Redactor for a [Forgot] event.
func NewRedactor(forgot *Event) *Redactor {
	const run, long, longNumber = 4, 8, 4
	words := splitWords(forgot.Words)
	r := &Redactor{
		forgot:       forgot,
		phrases:      make(map[string]bool),
		phraseLength: min(run, len(words)),
		modelTickets: make(map[string]bool),
	}
	if len(forgot.Seqs) > 0 {
		r.first, r.last = slices.Min(forgot.Seqs), slices.Max(forgot.Seqs)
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

// Span returns the first and the last event that held the forgotten thing itself. No earlier one can change.
func (r *Redactor) Span() (first, last Seq) { return r.first, r.last }

// Marks returns texts of which one is in the stored form of each later event that could change.
func (r *Redactor) Marks() [3]string {
	subject := strconv.Quote(r.forgot.ID)
	if number, ok := strings.CutPrefix(r.forgot.ID, "alert "); ok {
		subject = number
	}
	return [3]string{"model", strconv.Quote(string(TicketRouted)), subject}
}

// Redact returns an event without the forgotten words, and whether it had any. Events must come in order.
func (r *Redactor) Redact(e Event) (Event, bool) {
	switch {
	case e.Seq < r.first || e.Seq >= r.forgot.Seq || e.Kind == Forgot:
		return e, false
	case r.deletes(e.Seq), r.forgot.ForgetsTicket() && e.ID == r.forgot.ID,
		e.Alert != nil && r.deletesAlert(e.Seq, e.Agent, e.Alert):
		return e.emptied(), true
	}
	var before, after string
	switch e.Kind {
	case Remembered:
		before, e.Text = e.Text, ""
	case TicketOpened, TicketRouted:
		before, after = e.Text, r.ticketText(&e)
		e.Text = after
	case Raised:
		before, after = e.Alert.Text, r.alertText(e.Alert)
		e.Alert = new(*e.Alert)
		e.Alert.Text = after
	case Judged:
		before, after = e.Judgement.Grounds, r.grounds(e.Judgement)
		e.Judgement = new(*e.Judgement)
		e.Judgement.Grounds = after
	case Delivered:
		said := r.said(&e)
		changed := !slices.Equal(said, e.Said)
		e.Said = said
		return e, changed
	default:
	}
	return e, before != after
}

func (r *Redactor) deletes(seq Seq) bool { return slices.Contains(r.forgot.Seqs, seq) }

// deletesAlert reports whether an alert is the forgotten thing, or only carried it. A member's
// person can forget the outcome of a task only as its own agents were told it.
func (r *Redactor) deletesAlert(seq Seq, to Name, al *Alert) bool {
	if strings.HasPrefix(r.forgot.ID, TaskPrefix) {
		member, _ := to.split()
		return slices.Contains(al.With, Name(r.forgot.ID)) && (r.forgot.Agent == Person || r.forgot.Agent == PersonOf(member))
	}
	return r.deletes(seq) || r.forgot.ForgetsTicket() && al.ID == r.forgot.ID
}

// emptied returns what is left of a forgotten event: who, when and of what kind.
func (e Event) emptied() Event {
	e.Forgotten, e.Text = true, ""
	if al := e.Alert; al != nil {
		e.Alert = &Alert{Kind: al.Kind, With: al.With, Known: true}
	}
	return e
}

func (r *Redactor) ticketText(e *Event) string {
	switch {
	case e.Agent == Model && e.Note == r.forgot.ID:
		return ""
	case e.Agent == Model || r.modelTickets[e.ID]:
		r.modelTickets[e.ID] = true
		return r.withoutRepeats(e.Text)
	}
	return e.Text
}

func (r *Redactor) alertText(al *Alert) string {
	switch {
	case al.Advised == "":
		return al.Text
	case al.ID != "" && slices.Contains(strings.Split(al.Advised, ":"), r.forgot.ID):
		return "" // the model raised it to hand that note over, or to set it against another
	}
	return r.withoutRepeats(al.Text)
}

func (r *Redactor) grounds(j *Judgement) string {
	switch {
	case j.Model == "":
		return j.Grounds
	case r.deletes(j.Alert), j.Kind == Context && r.forgot.ForgetsNote(): // a verdict does not say of which note
		return ""
	}
	return r.withoutRepeats(j.Grounds)
}

func (r *Redactor) said(delivered *Event) []Said {
	said := slices.Clone(delivered.Said)
	for i := range said {
		said[i].Text = r.deliveredText(said[i].Text)
		if r.deletes(delivered.Seqs[i]) {
			said[i].Text = ""
		}
	}
	return said
}

// deliveredText redacts an alert as its agent read it, if its words were the model's.
func (r *Redactor) deliveredText(text string) string {
	if _, rest, _ := strings.Cut(text, "] "); !strings.HasPrefix(rest, string(Model)) {
		return text
	}
	return r.withoutRepeats(text)
}

// withoutRepeats replaces the phrases that a text shares with the forgotten one.
func (r *Redactor) withoutRepeats(text string) string {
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
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start := end + strings.Index(text[end:], field)
		end = start + len(field)
		words = append(words, textWord{strings.ToLower(field), start, end})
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
