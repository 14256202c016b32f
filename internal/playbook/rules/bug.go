package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/playbook/markdown"
)

// A Bug is an active bug of priority P0 or P1, which comes before other work.
type Bug struct {
	Place
	Priority string `json:"priority"`
	Text     string `json:"text,omitempty"`
}

func workSchema() tableSchema {
	return tableSchema{columns: []string{"Type", "Priority", "Status"}, required: []string{"type", "priority"}}
}

func (b *Board) readBugs(p *Product) {
	active, at := b.state(p, "bugs_active")
	number, _, _ := strings.Cut(active, " ")
	count, err := strconv.Atoi(number)
	isCount := err == nil && count >= 0
	noBugs := markdown.Key(number) == noneValue || isCount && count == 0
	if active != "" && !noBugs && !isCount {
		b.fail(at, "bugs_active is %q; write a number", active)
	}
	priority, at := b.state(p, "bug_priority")
	if !noBugs {
		b.addBug(p, Bug{Place: at, Priority: cmp.Or(priority, urgentIn(active))})
	}
	b.checkOrphanRows(p.File, workSchema())
	for _, t := range b.tables(p.File, workSchema()) {
		for _, row := range t.Rows {
			text := row.Text(t.Column("description"))
			status := readProgress(row.Text(t.Column("status"))).Status
			over := status == Done || status == Closed || status == Cancelled || isStruckOut(text)
			if kind, _ := firstWord(row.Text(t.Column("type"))); kind == "bug" && !over {
				priority := row.Word(t.Column("priority"))
				b.addBug(p, Bug{Place: Place{p.File, row.Line}, Priority: priority, Text: text})
			}
		}
	}
}

// urgentIn returns P0 or P1 if text names one, the higher first.
func urgentIn(text string) string {
	words := strings.Split(markdown.Key(text), "_")
	for _, priority := range []string{"p0", "p1"} {
		if slices.Contains(words, priority) {
			return strings.ToUpper(priority)
		}
	}
	return ""
}

// addBug keeps a bug if it is urgent.
func (b *Board) addBug(p *Product, bug Bug) {
	key := markdown.Key(bug.Priority)
	lesser := len(key) > 1 && key[0] == 'p' && key[1] >= '2' && key[1] <= '9'
	urgent := urgentIn(bug.Priority)
	switch {
	case urgent != "":
		bug.Priority = urgent
		p.Bugs = append(p.Bugs, bug)
	case !lesser && !slices.Contains([]string{"", noneValue, "null", "n_a", "low", "medium"}, key):
		b.fail(bug.Place, "a bug's priority is %q; write P0, P1, P2 or P3", bug.Priority)
	}
}

// fixes reports whether the agent is one of those who drop other work for a bug in the product.
func (b *Board) fixes(a Agent, _ *Product) bool {
	return len(b.Plan.Fixers) == 0 || b.among(b.Plan.Fixers, a)
}

// urgentBug returns the bug that the agent must fix first, and its product, which is nil if there is
// no such bug. Among bugs of equal priority, one in the preferred product wins.
func (b *Board) urgentBug(a Agent, preferred *Product) (found *Product, bug Bug) {
	for _, p := range b.Products {
		if _, halted := b.Halted(a, p.Name); halted || p.Parked || !b.fixes(a, p) {
			continue
		}
		for _, candidate := range p.Bugs {
			moreUrgent := found == nil || candidate.Priority < bug.Priority
			inPreferred := p == preferred && found != p
			replacesUndescribed := p == found && bug.Text == ""
			winsTie := candidate.Priority == bug.Priority && (inPreferred || replacesUndescribed)
			if moreUrgent || winsTie {
				found = p
				bug = candidate
			}
		}
	}
	return found, bug
}
