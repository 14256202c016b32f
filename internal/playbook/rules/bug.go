package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/playbook/markdown"
)

// A Bug is one that comes before other work.
type Bug struct {
	Place
	Priority string `json:"priority"`
	Text     string `json:"text,omitempty"`
}

func workShape() shape {
	return shape{columns: []string{"Type", "Priority", "Status"}, needs: []string{"type", "priority"}}
}

func (b *Board) readBugs(p *Product) {
	active, at := b.state(p, "bugs_active")
	number, _, _ := strings.Cut(active, " ")
	count, err := strconv.Atoi(number)
	none := markdown.Key(number) == nobody || err == nil && count == 0
	if active != "" && !none && (err != nil || count < 0) {
		b.fail(at, "bugs_active is %q; write a number", active)
	}
	priority, at := b.state(p, "bug_priority")
	if !none {
		b.addBug(p, Bug{at, cmp.Or(priority, urgentIn(active)), ""})
	}
	b.checkStrays(p.File, workShape())
	for _, t := range b.tables(p.File, workShape()) {
		for _, row := range t.Rows {
			text := row.Text(t.Column("description"))
			status := readProgress(row.Text(t.Column("status"))).Status
			over := status == Done || status == Closed || status == Cancelled || struck(text)
			if kind, _ := firstWord(row.Text(t.Column("type"))); kind == "bug" && !over {
				b.addBug(p, Bug{Place{p.File, row.Line}, row.Word(t.Column("priority")), text})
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
	switch urgent := urgentIn(bug.Priority); {
	case urgent != "":
		bug.Priority = urgent
		p.Bugs = append(p.Bugs, bug)
	case !lesser && !slices.Contains([]string{"", nobody, "null", "n_a", "low", "medium"}, key):
		b.fail(bug.Place, "a bug's priority is %q; write P0, P1, P2 or P3", bug.Priority)
	}
}

// urgent returns the product whose bug the agent must see to first, and the bug.
// Among equals, the preferred product wins.
func (b *Board) urgent(a Agent, preferred *Product) (found *Product, bug Bug) {
	if len(b.Plan.Fixers) > 0 && !b.among(b.Plan.Fixers, a) {
		return nil, bug
	}
	for _, p := range b.Products {
		for _, candidate := range p.Bugs {
			better := found == nil || candidate.Priority < bug.Priority ||
				candidate.Priority == bug.Priority && (p == preferred && found != p || p == found && bug.Text == "")
			if _, halted := b.Halted(a, p.Name); better && !halted && !p.Parked {
				found, bug = p, candidate
			}
		}
	}
	return found, bug
}
