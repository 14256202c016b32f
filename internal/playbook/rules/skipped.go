package rules

import (
	"fmt"
	"slices"
)

// A Skip is a product whose phase was edited by hand to one past a gate that needs the person.
type Skip struct {
	Product *Product
	Gate    Phase // the phase that it left without their approval
	Seen    Place // a run or a decision that shows it in that phase or an earlier one
}

func (s Skip) String() string {
	return fmt.Sprintf(
		"%s is in %s, but left %s without the person's signed approval (it was not yet past there at %s)",
		s.Product.Name, s.Product.Phase, s.Gate.Name, s.Seen)
}

// Item returns the request that the person approve the product or put its phase back.
func (s Skip) Item() Item {
	return Item{
		ID:      s.Product.Name + " " + s.Gate.Name,
		Place:   s.Product.phaseAt,
		Product: s.Product.Name,
		Text:    s.String() + "; approve it, or put its phase back.",
		Command: "huddle playbook approve " + Quote(s.Product.Name),
	}
}

// Skips returns the products that are past a gate of the person's without their signed approval. A
// gate counts only if a run or a decision shows that the product once had it ahead. So a product that
// passed a gate before Huddle was used needs no approval.
func (b *Board) Skips(runs []Run, ev Evidence) (skips []Skip) {
	type seenPhase struct {
		phase int
		at    Place
	}
	earliest := map[string]seenPhase{}
	observe := func(product, phase string, at Place) {
		key := productKey(product)
		i := b.Plan.phaseIndex(phase)
		if first, ok := earliest[key]; i >= 0 && (!ok || i < first.phase) {
			earliest[key] = seenPhase{i, at}
		}
	}
	for _, r := range runs {
		observe(r.Product, r.Phase, r.at)
	}
	for _, record := range b.Approvals {
		observe(record.Product, record.Phase, record.Place)
	}
	for _, p := range b.Products {
		first, seen := earliest[productKey(p.Name)]
		for i := first.phase; seen && i < b.Plan.phaseIndex(p.Phase); i++ {
			if ph := b.Plan.Phases[i]; slices.ContainsFunc(ph.Gates, Gate.ForPerson) && !b.personApproved(p, i, ev) {
				skips = append(skips, Skip{Product: p, Gate: ph, Seen: first.at})
				break
			}
		}
	}
	return skips
}

// personApproved reports whether the person has signed an approval for the product to leave a phase,
// and not withdrawn it. The files are not compared, because later work has changed them.
func (b *Board) personApproved(p *Product, phase int, ev Evidence) bool {
	for _, record := range slices.Backward(b.Approvals) {
		if record.Product != p.Name || !IsPerson(record.By) || b.Plan.phaseIndex(record.Phase) != phase {
			continue
		}
		if !record.Approved || ev.Signed(record.Seal, record.Signature) {
			return record.Approved
		}
	}
	return false
}

// Skipped returns the product's skip, if it has one.
func (b *Board) Skipped(p *Product, ev Evidence) (Skip, bool) {
	for _, s := range b.Skips(b.Runs(), ev) {
		if s.Product == p {
			return s, true
		}
	}
	return Skip{}, false
}

// HoldBack makes this board treat the skips' products as halted. It edits no file.
func (b *Board) HoldBack(skips []Skip) {
	for _, s := range skips {
		reason := "it left " + s.Gate.Name + " without the person's signed approval"
		b.Halts = append(b.Halts, Halt{Place: s.Product.phaseAt, Scope: s.Product.Name, Reason: reason})
	}
}

// UndoSkips puts back each product that an agent's edit has taken past a gate, and returns their names. before is
// the board without that edit. A gate is passed only by an advance, which checks it.
func (b *Board) UndoSkips(before *Board) (products []string) {
	hasGates := func(ph Phase) bool { return len(ph.Gates) > 0 }
	for _, old := range before.Products {
		p := b.productOrNone(old.Name)
		from := b.Plan.phaseIndex(old.Phase)
		to := b.Plan.phaseIndex(p.Phase)
		if from >= 0 && to > from && slices.ContainsFunc(b.Plan.Phases[from:to], hasGates) {
			b.writePhase(p, old.Phase)
			products = append(products, p.Name)
		}
	}
	return products
}
