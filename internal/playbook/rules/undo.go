package rules

import (
	"slices"
	"time"
)

// StandingRejection returns the person's latest decision on a product, if that is a rejection at a gate
// which the product has yet to pass.
func (b *Board) StandingRejection(p *Product) (Approval, bool) {
	for _, record := range slices.Backward(b.Approvals) {
		if record.Product == p.Name && IsPerson(record.By) {
			gate := b.Plan.phaseIndex(record.Phase) // -1 if the plan no longer has it
			ahead := gate >= 0 && gate >= b.Plan.phaseIndex(p.Phase)
			return record, record.rejected && ahead && !p.Parked
		}
	}
	return Approval{}, false
}

// WithdrawRejection takes back a product's [Board.StandingRejection], and returns it. If nothing has happened
// to the product since, it goes back to the gate, and the result has no SentTo. Otherwise it stays where it
// is, since its new work must pass the gates in between.
func (b *Board) WithdrawRejection(product string, ev Evidence) (Approval, error) {
	p, err := b.Product(product)
	if err != nil {
		return Approval{}, err
	}
	rejection, stands := b.StandingRejection(p)
	if !stands {
		return Approval{}, refuse("no rejection of %s stands", p.Name)
	}
	untouched, err := b.isUntouchedSince(p, rejection, ev)
	if err != nil {
		return Approval{}, err
	}
	doc := b.doc(rejection.File)
	doc.SetCell(rejection.Line, "Decision", "CANCELLED")
	if untouched {
		rejection.SentTo = ""
		doc.SetCell(rejection.Line, "Sent To", "")
		if gate := b.Plan.Phases[b.Plan.phaseIndex(rejection.Phase)]; gate.Name != p.Phase {
			b.Advance(p, gate.Name)
		}
	}
	return rejection, b.Err()
}

// isUntouchedSince reports whether a product is where a rejection sent it, with the files that were
// rejected, and has had no run since.
func (b *Board) isUntouchedSince(p *Product, rejection Approval, ev Evidence) (bool, error) {
	last, _ := b.lastSentBack(p)
	round := b.round(p)
	hasRun := slices.ContainsFunc(b.Runs(), func(r Run) bool { return r.Product == p.Name && r.Round == round })
	if last.Place != rejection.Place || rejection.SentTo != p.Phase || hasRun || b.Holder(p) != "" {
		return false, nil
	}
	gate := b.Plan.Phases[b.Plan.phaseIndex(rejection.Phase)]
	seal, err := b.seal(&Product{Name: p.Name, Phase: gate.Name, phase: gate}, Agent{Name: Person}, ev)
	return seal == rejection.Seal, err
}

// LatestAnswers returns the blockers that the person has answered, if the answer is unread or the
// question is less than a week old.
func (b *Board) LatestAnswers() (answered []Escalation) {
	weekAgo := b.now.AddDate(0, 0, -7).Format(time.DateOnly)
	for _, e := range b.Escalations {
		if e.hasPersonsAnswer() && (e.Answered() || e.Date >= weekAgo) {
			answered = append(answered, e)
		}
	}
	return answered
}

func (e Escalation) hasPersonsAnswer() bool {
	return e.Tier == TierPerson && (e.Answered() || e.Status == Closed && e.Note != "")
}

// WithdrawAnswer takes back the person's answer to a blocker, which then waits for another.
func (b *Board) WithdrawAnswer(id string) (Escalation, error) {
	e, _, err := b.escalationFor(id, Person, "")
	if err != nil {
		return Escalation{}, err
	}
	if !e.hasPersonsAnswer() {
		return Escalation{}, refuse("%s has no answer of the person's", e.ID)
	}
	t := b.tableAt(e.Place)
	if at := answerColumn(t); at >= 0 { // an answer there would count, whatever the status
		b.doc(e.File).SetCell(e.Line, t.Columns[at], "")
	}
	e.Progress = b.setStatus(e.Place, "PENDING", Person, "")
	return e, b.Err()
}
