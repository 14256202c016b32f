package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"huddle/internal/team/quote"
)

// An alert is one thing that an agent was told.
type alert struct {
	to, kind, text string
}

// A tally counts texts and their tokens.
type tally struct{ count, tokens int }

func (t *tally) add(text string) {
	t.count++
	t.tokens += quote.Tokens(text)
}

// A collision is something real that an agent should hear of, before it is too late.
type collision struct {
	what    string
	matches func(alert) bool
	open    bool // an alert now would be in time
	toldBy  int  // the number of the first alert that told of it, or 0
}

// alertStart matches the start of an alert. Quoted text cannot, since it has no line breaks.
var alertStart = regexp.MustCompile(`(?m)^\[([a-z]+)\] `)

// record prints and counts the alerts in a hook's answer.
func (d *day) record(a *agent, doing, text string, held bool) {
	starts := alertStart.FindAllStringSubmatchIndex(text, -1)
	switch {
	case text == "":
	case len(starts) == 0 && held:
		d.add(alert{to: a.name, kind: "held", text: text}, a, doing+", HELD")
	case len(starts) == 0:
		d.briefings.add(text)
	case starts[0][0] > 0:
		d.briefings.add(text[:starts[0][0]])
	}
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		al := alert{to: a.name, kind: text[start[2]:start[3]], text: strings.TrimSpace(text[start[0]:end])}
		when := doing
		if held {
			al.kind += " (held)"
			when += ", HELD"
		}
		d.add(al, a, when)
	}
}

func (d *day) add(al alert, to *agent, doing string) {
	d.alerts = append(d.alerts, al)
	fmt.Printf("\n#%d %s (%s) %s:\n%s", len(d.alerts), to.name, to.branch, doing, indent(al.text))
	for i := range d.collisions {
		if c := &d.collisions[i]; c.open && c.toldBy == 0 && c.matches(al) {
			c.toldBy = len(d.alerts)
		}
	}
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    ") + "\n"
}

// expect plants a collision. It is told by an alert to an agent that names the other party, unless that
// is nil, and holds one of the words.
func (d *day) expect(what string, to, other *agent, words ...string) {
	d.plant(what, func(al alert) bool {
		hasWord := slices.ContainsFunc(words, func(word string) bool { return strings.Contains(al.text, word) })
		return al.to == to.name && al.kind != "cleared" && hasWord && (other == nil || other.isNamedIn(al.text))
	})
}

// expectSameTask plants the collision of an agent that begins the task of another.
func (d *day) expectSameTask(to, other *agent) {
	d.plant("one task is started twice", func(al alert) bool {
		aboutTasks := al.kind == "duplicate" || al.kind == "related"
		return al.to == to.name && aboutTasks && other.isNamedIn(al.text)
	})
}

func (d *day) plant(what string, matches func(alert) bool) {
	d.collisions = append(d.collisions, collision{what: what, matches: matches, open: true})
}

// endExpectations makes any later alert too late for the collisions so far.
func (d *day) endExpectations() {
	for i := range d.collisions {
		d.collisions[i].open = false
	}
}

// nextAgent stands for the agent that will start next, which may be told something as it starts.
func (d *day) nextAgent() *agent { return &agent{name: fmt.Sprint("claude-", d.agents+1)} }

func (a *agent) isNamedIn(text string) bool {
	return strings.Contains(text, a.branch) || regexp.MustCompile(a.name+`\b`).MatchString(text)
}

// report prints the totals.
func (d *day) report() {
	byKind := make(map[string]tally)
	var all tally
	for _, al := range d.alerts {
		t := byKind[al.kind]
		t.add(al.text)
		byKind[al.kind] = t
		all.add(al.text)
	}
	row := func(name string, t tally) { fmt.Printf("%-26s %6d %7d\n", name, t.count, t.tokens) }
	fmt.Printf("\n%-26s %6s %7s\n", "Kind", "Count", "Tokens")
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		row(kind, byKind[kind])
	}
	row("All alerts", all)
	row("Briefings and headings", d.briefings)
	fmt.Printf("\nTool calls held: %d. A token is taken to be four bytes.\n\nReal collisions:\n", d.holds)
	told := 0
	for _, c := range d.collisions {
		result := "NOT TOLD"
		if c.toldBy > 0 {
			told++
			result = fmt.Sprint("told, #", c.toldBy)
		}
		fmt.Printf("  %-10s %s\n", result, c.what)
	}
	fmt.Printf("%d of %d were told in time.\n", told, len(d.collisions))
}
