package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"huddle/internal/playbook/markdown"
)

// Check returns every problem, sorted by file and line. To those found while reading, it adds the ones
// that take more work to find.
func (b *Board) Check(ev Evidence) []Problem {
	for _, s := range b.Skips(b.Runs(), ev) {
		b.report(Conflict, s.Product.phaseAt, "%s; put its phase back, or they can give it with: %s",
			s, s.Item().Command)
	}
	b.checkAgenda(ev)
	b.checkJurisdictions()
	b.checkPlan()
	for _, a := range b.Agents {
		if _, err := b.Timetable(a); err != nil && a.Problem == "" { // that was reported as it was read
			at := Place{a.File, max(a.entries["expected_frequency"].line, a.entries["frequency"].line)}
			if s := b.schedule(a); s.Cron != "" {
				at = b.Plan.placeOf(s.Cron)
			}
			b.report(Conflict, at, "%v", err)
		}
	}
	for _, h := range b.Handoffs {
		switch {
		case h.Status == Unknown:
			b.report(Conflict, h.Place, statusHelp)
		case h.Status == Pending && !b.reachable(h.To) && !slices.ContainsFunc(splitNames(h.To), b.reachable):
			b.report(Conflict, h.Place, "nobody will see this handoff: %q is no agent, department or remote peer", h.To)
		}
	}
	for _, e := range b.Escalations {
		switch e.Status {
		case Unknown:
			b.report(Conflict, e.Place,
				"this row's status is not one that Huddle knows; write PENDING, ANSWERED or CLOSED")
		case Escalated:
			b.report(Warning, e.Place, "this question was escalated, but no higher tier has it in these words")
		default:
		}
	}
	slices.SortStableFunc(b.Problems, func(p, q Problem) int {
		return cmp.Or(cmp.Compare(p.File, q.File), p.Line-q.Line)
	})
	return append([]Problem{}, slices.Compact(b.Problems)...)
}

// checkAgenda reports the work that is stuck.
func (b *Board) checkAgenda(ev Evidence) {
	if len(b.Runs()) == 0 { // the scheduler is not in use
		return
	}
	agenda, err := b.Agenda(ev)
	if err != nil {
		b.report(Warning, Place{RunsFile, 1}, "cannot tell what runs next: %v", err)
		return
	}
	for _, stuck := range b.Stuck(agenda) {
		b.report(Conflict, stuck.Place, "%s Try: %s", stuck.Text, stuck.Command)
	}
}

// checkPlan reports the names in the plan that no agent has.
func (b *Board) checkPlan() {
	exists := func(name string) bool {
		_, ok := b.names[markdown.Key(name)]
		everyone := name == "*" || name == All
		return ok || everyone || IsPerson(name) || b.isDepartment(markdown.Key(name))
	}
	needed := slices.Concat(b.Plan.Fixers, slices.Sorted(maps.Keys(b.Plan.Schedules)))
	for _, ph := range b.Plan.Phases {
		needed = append(needed, ph.Turns...)
		if !slices.ContainsFunc(ph.Agents, exists) {
			needed = append(needed, ph.Agents...)
		}
		for _, g := range ph.Gates {
			if g.Approval != "" {
				needed = append(needed, g.Approval)
			}
		}
	}
	for _, name := range needed {
		file := AgentsDir + "/" + name + ".md"
		_, written := b.original[PlanFile]
		switch {
		case exists(name):
		case written:
			b.report(Warning, b.Plan.placeOf(`"`+name+`"`), "the plan names %s, but there is no %s", name, file)
		default:
			b.report(Warning, Place{file, 1}, "the default plan names %s, which cannot be scheduled without this file",
				name)
		}
	}
}

// checkJurisdictions reports duties that two agents claim in the same words.
func (b *Board) checkJurisdictions() {
	type claim struct {
		agent string
		at    Place
	}
	claims := map[string]claim{}
	for _, a := range b.Agents {
		for _, duty := range a.duties() {
			at := Place{a.File, duty.Number}
			key := dutyKey(duty.Text)
			if first, taken := claims[key]; taken && first.agent != a.Name {
				b.report(Conflict, at, "%s and %s (%s) have one jurisdiction, %q; give it to one of them",
					a.Name, first.agent, first.at, duty.Text)
			} else if key != "" {
				claims[key] = claim{a.Name, at}
			}
		}
	}
}

// dutyKey normalizes a duty, ignoring case, punctuation, word order and filler words.
func dutyKey(text string) string {
	words := slices.DeleteFunc(strings.Split(markdown.Key(text), "_"), func(w string) bool {
		return slices.Contains([]string{"a", "an", "the", "and", "all", "our", "of"}, w)
	})
	slices.Sort(words)
	return strings.Join(words, " ")
}

// duties returns what the agent says that it does: the front matter's
// jurisdiction, and its Jurisdiction section up to "I DO NOT".
func (a Agent) duties() (duties []markdown.Line) {
	add := func(line int, items ...string) {
		for _, item := range items {
			duties = append(duties, markdown.Line{Number: line, Text: strings.TrimSpace(item)})
		}
	}
	add(a.entries["jurisdiction"].line, splitList(a.entries["jurisdiction"].value)...)
	inSection := false
	for _, l := range markdown.Parse(a.Body).Prose {
		title, isHeading := l.Heading()
		label, rest, _ := strings.Cut(title, ":")
		key := markdown.Key(label)
		switch {
		case key == "i_do" || key == "jurisdiction":
			inSection = true
			items := strings.FieldsFunc(strings.TrimLeft(rest, "*_"), func(r rune) bool { return r == ',' || r == ';' })
			add(a.bodyLine+l.Number, items...)
		case isHeading || strings.HasPrefix(key, "i_do") || strings.HasPrefix(key, "i_delegate"):
			inSection = false
		case inSection:
			add(a.bodyLine+l.Number, markdown.Unbullet(l.Text))
		}
	}
	return duties
}
