package rules

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/fault"
)

// A NewBug reports a fault in a product.
type NewBug struct {
	Product  string
	Priority string // P0 to P3; "" means P1
	Text     string
}

// AddBug adds a bug to the pending work in its product's file.
func (b *Board) AddBug(by string, n NewBug) (Bug, error) {
	_, err := b.authorize(by, n.Product)
	p, lookupErr := b.Product(n.Product)
	if err = cmp.Or(err, lookupErr, checkText("bug's description", n.Text)); err != nil {
		return Bug{}, err
	}
	priority := strings.ToUpper(cmp.Or(n.Priority, "P1"))
	if !slices.Contains([]string{"P0", "P1", "P2", "P3"}, priority) {
		return Bug{}, fault.New(fault.Invalid, "a bug's priority is P0, P1, P2 or P3, not %q", n.Priority)
	}
	text := strings.TrimSpace(n.Text)
	// An agent that checks a product every day would otherwise file the same bug every day.
	if i := slices.IndexFunc(p.openBugs, func(bug Bug) bool { return bug.Text == text }); i >= 0 {
		if open := p.openBugs[i]; open.isUrgent() && open.Priority <= priority || open.Priority == priority {
			return open, nil
		}
	}
	if b.doc(p.File).String() == "" {
		b.putState(p, "phase", p.Phase)
	}
	at := b.addRow(p.File, workSchema(), b.today(), "bug", priority, text, "PENDING")
	// Its id depends on the rows that are read before it.
	after := *b
	after.ids = map[string]int{}
	reread := Product{Name: p.Name, File: p.File}
	after.readBugs(&reread)
	i := slices.IndexFunc(reread.openBugs, func(bug Bug) bool { return bug.Place == at })
	if i < 0 {
		return Bug{}, fault.New(fault.Invalid, "say in words what is wrong")
	}
	return reread.openBugs[i], nil
}

// OpenBugs returns every product's bugs that have not been cleared, whatever their priority.
func (b *Board) OpenBugs() []Bug {
	bugs := []Bug{}
	for _, p := range b.Products {
		bugs = append(bugs, p.openBugs...)
	}
	return bugs
}

// ClearBug records that a bug is fixed, or needs no fix.
func (b *Board) ClearBug(id, by, note string) (Bug, error) {
	bugs := b.OpenBugs()
	i := slices.IndexFunc(bugs, func(bug Bug) bool { return strings.EqualFold(bug.ID, id) })
	if i < 0 {
		return Bug{}, cmp.Or(b.Err(),
			fault.New(fault.NotFound, "no open bug has the id %q; huddle playbook bug list shows them", id))
	}
	bug := bugs[i]
	a, err := b.authorize(by, bug.Product)
	if err = cmp.Or(err, checkText("", note)); err != nil {
		return Bug{}, err
	}
	if bug.isRow {
		b.setStatus(bug.Place, "DONE", a.Name, note)
		return bug, nil
	}
	p := b.productOrNone(bug.Product)
	b.setState(p, "bugs_active", "0")
	b.setState(p, "bug_priority", noneValue)
	return bug, nil
}

// reopenBugs opens again the bugs with these texts that the agent has cleared. It is for a run whose work did not
// land.
func (b *Board) reopenBugs(p *Product, agent string, texts []string) {
	for _, text := range texts {
		isOpen := slices.ContainsFunc(p.openBugs, func(bug Bug) bool { return bug.Text == text })
		if cleared := p.clearedBugs[text]; cleared.by == agent && !isOpen {
			b.setStatus(cleared.at, "PENDING", agent, "its fix did not land")
		}
	}
}
