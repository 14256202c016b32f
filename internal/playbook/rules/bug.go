package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/playbook/markdown"
)

// A Bug is an open fault in a product. One of priority P0 or P1 comes before other work.
type Bug struct {
	ID string `json:"id"`
	Place
	Product  string `json:"product"`
	Priority string `json:"priority"`
	Text     string `json:"text,omitempty"`

	isRow bool // it is a row of the pending work, and not the product's bug_priority
}

func (bug Bug) isUrgent() bool { return bug.Priority == "P0" || bug.Priority == "P1" }

// A clearedBug is the row of a bug that is done, and who said so.
type clearedBug struct {
	at Place
	by string
}

func workSchema() tableSchema {
	return tableSchema{
		title:    "Pending Work",
		columns:  []string{"Date", "Type", "Priority", "Description", "Status"},
		required: []string{"type", "priority"},
		synonyms: map[string][]string{"description": {"task", "title", "summary", "item"}},
	}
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
	priority = cmp.Or(priority, urgentIn(active))
	if !noBugs && (count > 0 || priority != "" && markdown.Key(priority) != noneValue) {
		b.addBug(p, Bug{ID: b.rowID("", "b", p.Name), Place: at, Priority: priority})
	}
	p.clearedBugs = map[string]clearedBug{}
	b.checkOrphanRows(p.File, workSchema())
	for _, t := range b.tables(p.File, workSchema()) {
		for _, row := range t.Rows {
			if kind, _ := firstWord(row.Text(t.Column("type"))); kind != "bug" {
				continue
			}
			text := row.Text(workSchema().column(t, "description"))
			id := b.rowID("", "b", p.Name, text)
			at := Place{p.File, row.Line}
			switch progress := readProgress(row.Text(statusColumn(t))); {
			case progress.Status == Done:
				p.clearedBugs[text] = clearedBug{at, progress.By}
			case progress.Status != Closed && progress.Status != Cancelled && !isStruckOut(text):
				b.addBug(p, Bug{ID: id, Place: at, Priority: row.Word(t.Column("priority")), Text: text, isRow: true})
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

// addBug adds a bug to the product's open ones and, if it is urgent, to [Product.Bugs].
func (b *Board) addBug(p *Product, bug Bug) {
	key := markdown.Key(bug.Priority)
	lesser := len(key) > 1 && key[0] == 'p' && key[1] >= '2' && key[1] <= '9'
	urgent := urgentIn(bug.Priority)
	bug.Product = p.Name
	switch {
	case urgent != "":
		bug.Priority = urgent
		p.Bugs = append(p.Bugs, bug)
	case !lesser && !slices.Contains([]string{"", noneValue, "null", "n_a", "low", "medium"}, key):
		b.fail(bug.Place, "a bug's priority is %q; write P0, P1, P2 or P3", bug.Priority)
	}
	p.openBugs = append(p.openBugs, bug)
}

// fixes reports whether the agent is one of those who drop other work for a bug. They are
// the plan's fixers. If it names none, they are the agents that can change files and do not review, of
// those that build: the ones who take turns, and their departments. If nobody builds, they are all that
// can change files.
func (b *Board) fixes(a Agent) bool {
	if len(b.Plan.Fixers) > 0 {
		return b.among(b.Plan.Fixers, a)
	}
	builders := b.builders()
	isColleague := func(builder Agent) bool {
		sameDepartment := a.Department != "" && markdown.Key(a.Department) == markdown.Key(builder.Department)
		return builder.Name == a.Name || sameDepartment && !b.reviewsTurns(a)
	}
	return a.mayChangeFiles() && (len(builders) == 0 || slices.ContainsFunc(builders, isColleague))
}

// builders returns the agents that take turns to change files, and do not review them.
func (b *Board) builders() (builders []Agent) {
	for _, ph := range b.Plan.Phases {
		for _, name := range ph.Turns {
			if a, err := b.Agent(name); err == nil && len(b.Agents) == 0 {
				builders = append(builders, a)
			}
		}
		builders = append(builders, b.expand(ph.Turns)...)
	}
	return slices.DeleteFunc(builders, func(a Agent) bool { return !a.mayChangeFiles() || b.reviewsTurns(a) })
}

// reviewsTurns reports whether the agent approves a phase that has turns.
func (b *Board) reviewsTurns(a Agent) bool {
	return slices.ContainsFunc(b.Plan.Phases, func(ph Phase) bool { return len(ph.Turns) > 0 && b.approves(a, ph) })
}

// mayChangeFiles reports whether the agent's tools let it change files. One whose file is bad counts, so
// that its bugs wait for the file to be mended and do not go to others.
func (a Agent) mayChangeFiles() bool {
	withheld := a.Withheld()
	hasShell := a.Tools == nil && !slices.Contains(withheld, "Bash") || slices.Contains(a.Tools, "Bash")
	return a.Problem != "" || hasShell || !slices.Contains(withheld, "Write") || !slices.Contains(withheld, "Edit")
}

// urgentBug returns the bug that the agent must fix first, and its product, which is nil if there is
// no such bug. Among bugs of equal priority, one in the preferred product wins.
func (b *Board) urgentBug(a Agent, preferred *Product) (found *Product, bug Bug) {
	for _, p := range b.Products {
		if _, halted := b.Halted(a, p.Name); halted || p.Parked || len(p.Bugs) == 0 || !b.fixes(a) {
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
