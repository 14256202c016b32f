package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/team/target"
)

// How much of each sort an answer shows, and how many matches are considered.
const (
	shownAgents  = 12
	shownRecords = 5
	considered   = 50
)

// answer says who is doing what, and gives the notes, tickets and history that
// bear on a question: first what it asks about, the best match first.
func (t *Team) answer(asker *agent, text string) string {
	q := t.parseQuestion(text)
	var p page
	t.answerIDs(&p, q.ids, 2*MaxNote, 2*MaxMessage)
	if len(q.ids) > 0 && q.general() {
		return p.String()
	}
	section(&p, "Asked about", q.agents, len(q.agents), func(a *agent) string { return t.agentLine(a, t.allChanges(a)) })
	for _, name := range q.targets {
		t.answerTarget(&p, asker, name)
	}
	matching, rest, total := t.agentsFor(asker, &q)
	describe := func(a *agent) string { return t.agentLine(a, t.latestChanges(a)) }
	section(&p, "On this now", matching, shownRecords, describe)
	if q.general() && len(q.agents) == 0 {
		t.answerOthers(&p, rest, total, shownAgents)
		rest, total = nil, -1
	}
	if len(q.agents) == 0 {
		t.answerMerges(&p, &q)
	}
	section(&p, "Notes", t.notesFor(&q), shownRecords, func(n *note) string { return t.noteLine(n, 2*longQuote) })
	section(&p, "Tickets", t.ticketsFor(&q), shownRecords, func(k *Ticket) string { return t.ticketLine(k, longQuote) })
	section(&p, "Earlier work", t.jobsFor(&q), shownRecords, t.jobLine)
	if p.Len() == 0 {
		p.line("Nothing on record bears on that.")
	}
	if total > 0 && len(q.agents) == 0 {
		t.answerOthers(&p, rest, total, shownRecords)
	}
	if len(asker.Keys) > 0 { // it did not choose its name
		p.line("You are " + string(asker.Name) + ".")
	}
	return p.String()
}

// answerIDs gives the first few notes and tickets that are asked for by id, cut to
// about so many bytes.
func (t *Team) answerIDs(p *page, ids []string, noteLimit, ticketLimit int) {
	for _, id := range firstN(ids, 2) {
		if n := t.notes.byID[id]; n != nil {
			p.line(t.noteLine(n, noteLimit))
		} else {
			p.line(t.ticketLine(t.tickets.get(id), ticketLimit))
		}
	}
}

func (t *Team) answerOthers(p *page, some []*agent, total, limit int) {
	if total == 0 {
		p.line("No other agent is here now.")
		return
	}
	title := "Here now"
	if total > limit {
		title = fmt.Sprintf("Here now (%d; the latest)", total)
	}
	section(p, title, firstN(some, limit), limit, func(a *agent) string { return t.agentLine(a, t.latestChanges(a)) })
}

// answerTarget says who else is in a file or folder.
func (t *Team) answerTarget(p *page, asker *agent, name target.Target) {
	horizon := t.horizon()
	in := make(map[*agent]*claim) // for each, its weightiest claim there
	for _, c := range t.claimsIn(name) {
		if d := in[c.agent]; (c.active(horizon) || c.Read > horizon) && (d == nil || byLastChange(c, d) < 0) {
			in[c.agent] = c
		}
	}
	var claims []*claim
	for a, c := range in {
		if a != asker && t.live(a) {
			claims = append(claims, c)
		}
	}
	if len(claims) == 0 {
		p.offer("No other agent is in " + Show(name) + " now.")
		return
	}
	slices.SortFunc(claims, func(c, d *claim) int { return cmp.Or(byLastChange(c, d), byRecency(c.agent, d.agent)) })
	section(p, "In "+Show(name), claims, shownAgents, func(c *claim) string {
		verb, at := "read", c.Read
		if c.Changed > horizon {
			verb, at = "changed", c.Changed
		} else if c.Declared {
			verb, at = "plans to change", c.Since
		}
		return fmt.Sprintf("%s %s %s (%s ago%s%s)", c.agent.Name, verb, Show(c.Target), Ago(t.now, at.time()), c.agent.where(), c.agent.aside())
	})
}

// claimsIn returns the claims on a target that a question names. "checkout.py",
// in prose, is that file in whatever folder.
func (t *Team) claimsIn(name target.Target) []*claim {
	const tooMany = 10_000
	var found []*claim
	for c := range t.claims.Overlapping(name) {
		if found = append(found, c); len(found) == tooMany {
			return t.latestIn(name)
		}
	}
	if !strings.ContainsAny(string(name), "/*") {
		found = slices.AppendSeq(found, t.claims.Named(name))
	}
	return found
}

// latestIn returns the agents' latest changes in a target. For one that holds
// much of the team's work, an answer has no room for more.
func (t *Team) latestIn(name target.Target) (found []*claim) {
	for a := range t.present {
		if i := slices.IndexFunc(a.latest, func(c *claim) bool { return name.Overlaps(c.Target) }); i >= 0 {
			found = append(found, a.latest[i])
		}
	}
	return found
}

// agentsFor returns the other agents whose work matches the question, the latest
// of the rest, and how many those are in all.
func (t *Team) agentsFor(asker *agent, q *question) (matching, rest []*agent, total int) {
	if len(q.agents) > 0 && q.general() { // it is about those agents alone
		return nil, nil, 0
	}
	skip := func(a *agent) bool { return a == asker || !t.reachable(a) || slices.Contains(q.agents, a) }
	matching = slices.DeleteFunc(t.intents.Search(q.terms, considered), skip)
	latest := top[*agent]{limit: shownAgents, before: byRecency}
	byName := top[*agent]{limit: shownRecords, before: byRecency}
	for a := range t.present {
		switch {
		case skip(a) || slices.Contains(matching, a):
		case len(q.targets) == 0 && len(matching) < shownRecords && a.lastChanged(q.words):
			byName.offer(a)
		default:
			total++
			latest.offer(a)
		}
	}
	return append(matching, byName.items...), latest.items, total
}

// lastChanged reports whether one of the words is in the name of something that
// the agent changed lately.
func (a *agent) lastChanged(words []string) bool {
	return len(words) > 0 && slices.ContainsFunc(a.latest, func(c *claim) bool {
		key := c.Target.Key()
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(key, w) })
	})
}

func (t *Team) notesFor(q *question) []*note {
	admit := func(n *note) bool { return q.admits(n.at, n.author) }
	switch {
	case q.general() && len(q.agents) == 1:
		return newest(t.notes.byAuthor[q.agents[0].Name], admit)
	case q.general():
		return newest(t.notes.all, admit)
	}
	return best(admit, t.notes.on(q.targets, considered), t.notes.byWords.SearchFunc(q.terms, shownRecords, admit))
}

func (t *Team) ticketsFor(q *question) []*Ticket {
	admit := func(k *Ticket) bool { return q.admits(cmp.Or(k.Closed, t.now), k.Opener, k.To, k.Taker, k.Closer) }
	switch {
	case q.general() && (len(q.agents) > 0 || !q.from.IsZero()):
		return newest(t.tickets.all, func(k *Ticket) bool { return !k.forgotten && admit(k) })
	case q.general() || q.tickets:
		return best(admit, t.tickets.byWords.SearchFunc(q.terms, shownRecords, admit), urgentFirst(t.tickets.pending))
	}
	return t.tickets.byWords.SearchFunc(q.terms, shownRecords, admit)
}

func (t *Team) jobsFor(q *question) []*job {
	admit := func(j *job) bool { return q.admits(j.Ended, j.Agent) && t.now.Sub(j.Ended) < Retention }
	if q.general() {
		return newest(t.history.jobs, admit)
	}
	return t.history.byWords.SearchFunc(q.terms, shownRecords, admit)
}

// newest returns the last few of the items that are admitted, last first.
func newest[E any](items []E, admit func(E) bool) (found []E) {
	for i := len(items) - 1; i >= 0 && len(found) < considered; i-- {
		if admit(items[i]) {
			found = append(found, items[i])
		}
	}
	return found
}

// best returns the first few distinct items of the rankings that are admitted.
func best[E comparable](admit func(E) bool, rankings ...[]E) (found []E) {
	for _, item := range slices.Concat(rankings...) {
		if len(found) < shownRecords && admit(item) && !slices.Contains(found, item) {
			found = append(found, item)
		}
	}
	return found
}
