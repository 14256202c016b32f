package rules

import (
	"fmt"
	"slices"
)

// who names the one who made the decision, for a sentence.
func (a Approval) who() string {
	if IsPerson(a.By) {
		return "the person"
	}
	return a.By
}

// reworkPhase returns the phase in which a product that was rejected in a phase is worked on again. A
// phase with turns does that itself. Otherwise it is the nearest earlier phase in which someone does more
// than approve, since an approver cannot change what was rejected.
func (b *Board) reworkPhase(rejected int) Phase {
	phases := b.Plan.Phases
	if len(phases[rejected].Turns) > 0 {
		return phases[rejected]
	}
	for _, ph := range slices.Backward(phases[:rejected]) {
		makes := func(name string) bool { return !b.approves(Agent{Name: name}, ph) }
		if len(ph.Turns) > 0 || slices.ContainsFunc(ph.Agents, makes) {
			return ph
		}
	}
	return phases[max(rejected-1, 0)]
}

// sendBack moves a rejected product to its [Board.reworkPhase], and returns that phase's name.
func (b *Board) sendBack(p *Product, rejection Approval) string {
	to := b.reworkPhase(b.Plan.phaseIndex(rejection.Phase))
	by, _ := b.actor(rejection.By) // one that is unknown takes no turns
	switch {
	case to.Name != p.Phase:
		b.Advance(p, to.Name)
	case !b.among(to.Turns, by): // a reviewer that takes turns passes its own turn on
		b.setState(p, "last_actor", noneValue)
	}
	return to.Name
}

// unheededRejection returns the product's latest decision, if it is a rejection in its present phase that
// has not sent it back. Such a row was typed by hand, or written by an earlier version of Huddle.
func (b *Board) unheededRejection(p *Product) (Approval, bool) {
	for _, record := range slices.Backward(b.Approvals) {
		if record.Product == p.Name {
			inPhase := b.Plan.phaseIndex(record.Phase) == b.Plan.phaseIndex(p.Phase)
			return record, record.rejected && record.SentTo == "" && inPhase && !p.Parked
		}
	}
	return Approval{}, false
}

// SendBack carries out a task whose reason is [ReasonRejected], and returns the rejection.
func (b *Board) SendBack(product string) (Approval, error) {
	p := b.productOrNone(product)
	rejection, pending := b.unheededRejection(p)
	if !pending {
		return Approval{}, refuse("%s has been sent back already", product)
	}
	rejection.SentTo = b.sendBack(p, rejection)
	b.doc(rejection.File).SetCell(rejection.Line, "Sent To", rejection.SentTo)
	return rejection, b.Err()
}

// lastSentBack returns the latest rejection that sent the product back.
func (b *Board) lastSentBack(p *Product) (Approval, bool) {
	for _, record := range slices.Backward(b.Approvals) {
		if record.Product == p.Name && record.SentTo != "" {
			return record, true
		}
	}
	return Approval{}, false
}

// round returns how often the product has been sent back.
func (b *Board) round(p *Product) (n int) {
	for _, record := range slices.Concat(b.Approvals, b.withdrawn) {
		if record.Product == p.Name && record.SentTo != "" {
			n++
		}
	}
	return n
}

// rejections returns a line for each rejection that still stands: it is its approver's latest decision
// at a gate that the product has yet to pass.
func (b *Board) rejections(p *Product) (lines []string) {
	type gate struct {
		phase    int
		approver string
	}
	seen := map[gate]bool{}
	for _, record := range slices.Backward(b.Approvals) {
		g := gate{b.Plan.phaseIndex(record.Phase), record.who()}
		if record.Product != p.Name || seen[g] {
			continue
		}
		seen[g] = true
		if record.rejected && g.phase >= b.Plan.phaseIndex(p.Phase) {
			lines = append(lines, fmt.Sprintf("It was rejected in %s by %s (%s): %q",
				record.Phase, record.who(), record.Place, record.Note))
		}
	}
	return lines
}
