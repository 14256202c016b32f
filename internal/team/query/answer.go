// Package query answers an agent's questions about its team, and briefs a newcomer. It only reads the team's
// state.
package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/history"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
	"huddle/internal/team/tickets"
	"huddle/internal/team/view"
)

// How much of each sort an answer shows, and how many matches are considered.
const (
	ShownAgents  = 12
	ShownRecords = 5
	considered   = 50
)

// Answer says who is doing what, and gives the notes, tickets and history that
// bear on a question: first what it asks about, the best match first.
func Answer(st *state.State, asker *state.Agent, text string) string {
	q := ParseQuestion(st, text)
	var p quote.Page
	AnswerIDs(st, &p, q.IDs, 2*team.MaxNote, 2*team.MaxMessage)
	answerMessageIDs(st, &p, asker, q.messages)
	if p.Len() > 0 && q.General() {
		return p.String()
	}
	quote.Section(&p, "Asked about", q.agents, len(q.agents),
		func(a *state.Agent) string { return AgentLine(st, a, st.AllChanges(a)) })
	for _, a := range q.agents {
		answerWorkOf(st, &p, a)
	}
	for _, name := range q.targets {
		answerTarget(st, &p, asker, name)
	}
	matching, rest, total := agentsFor(st, asker, &q)
	describe := func(a *state.Agent) string { return AgentLine(st, a, st.LatestChanges(a)) }
	quote.Section(&p, "On this now", matching, ShownRecords, describe)
	if q.General() && len(q.agents) == 0 {
		answerOthers(st, &p, rest, total, ShownAgents)
		rest = nil
		total = -1
	}
	if len(q.agents) == 0 {
		answerMerges(st, &p, asker, &q)
	}
	quote.Section(&p, "Notes", NotesFor(st, &q), ShownRecords,
		func(n *notes.Note) string { return notes.Line(st.Now, n, 2*quote.Long) })
	quote.Section(&p, "Tickets", TicketsFor(st, &q), ShownRecords,
		func(k *team.Ticket) string { return tickets.Line(st.Now, k, quote.Long) })
	answerMessages(st, &p, asker, &q)
	quote.Section(&p, "Earlier work", JobsFor(st, &q), ShownRecords,
		func(j *history.Job) string { return history.Line(st.Now, j) })
	if p.Len() == 0 {
		p.Line("Nothing on record bears on that.")
	}
	if total > 0 && len(q.agents) == 0 {
		answerOthers(st, &p, rest, total, ShownRecords)
	}
	if len(asker.Keys) > 0 { // it did not choose its name
		p.Line("You are " + string(asker.Name) + ".")
	}
	return p.String()
}

// AnswerIDs gives the first few notes and tickets that are asked for by id, cut to
// about so many bytes.
func AnswerIDs(st *state.State, p *quote.Page, ids []string, noteLimit, ticketLimit int) {
	for _, id := range bounded.First(ids, 2) {
		if n := st.Notes.ByID[id]; n != nil {
			p.Line(notes.Line(st.Now, n, noteLimit))
		} else {
			p.Line(tickets.Line(st.Now, st.Tickets.Get(id), ticketLimit))
		}
	}
}

func answerOthers(st *state.State, p *quote.Page, some []*state.Agent, total, limit int) {
	if total == 0 {
		p.Line("No other agent is here now.")
		return
	}
	title := "Here now"
	if total > limit {
		title = fmt.Sprintf("Here now (%d; the latest)", total)
	}
	quote.Section(p, title, bounded.First(some, limit), limit,
		func(a *state.Agent) string { return AgentLine(st, a, st.LatestChanges(a)) })
}

// answerTarget says who else is in a file or folder.
func answerTarget(st *state.State, p *quote.Page, asker *state.Agent, name target.Target) {
	cutoff := st.Cutoff()
	var claims []*state.Claim
	for a, c := range latestClaimsIn(st, name) {
		if a != asker && st.Live(a) {
			claims = append(claims, c)
		}
	}
	if len(claims) == 0 {
		p.Offer("No other agent is in " + quote.Name(name) + " now.")
		return
	}
	slices.SortFunc(claims, func(c, d *state.Claim) int {
		return cmp.Or(state.ByLastChange(c, d), state.ByRecency(c.Agent, d.Agent))
	})
	quote.Section(p, "In "+quote.Name(name), claims, ShownAgents, func(c *state.Claim) string {
		verb, at := "read", c.Read
		if c.Changed > cutoff {
			verb = "changed"
			at = c.Changed
		} else if c.Declared {
			verb = "plans to change"
			at = c.Since
		}
		return fmt.Sprintf("%s %s %s (%s ago%s%s)", c.Agent.Name, verb, quote.Name(c.Target),
			quote.Ago(st.Now, at.Time()), c.Agent.BranchSuffix(), c.Agent.IntentSuffix())
	})
}

// latestClaimsIn returns each agent's latest claim on a target that a question names. "checkout.py",
// in prose, is that file in whatever folder.
func latestClaimsIn(st *state.State, name target.Target) map[*state.Agent]*state.Claim {
	const tooMany = 10_000
	cutoff := st.Cutoff()
	latest := make(map[*state.Agent]*state.Claim)
	offer := func(c *state.Claim) {
		best := latest[c.Agent]
		if (c.Active(cutoff) || c.Read > cutoff) && (best == nil || state.ByLastChange(c, best) < 0) {
			latest[c.Agent] = c
		}
	}
	seen := 0
	for c := range st.Claims.Overlapping(name) {
		offer(c)
		seen++
		if seen == tooMany {
			clear(latest) // the walk has no fixed order, and an answer must not depend on it
			for _, c := range latestIn(st, name) {
				offer(c)
			}
			return latest
		}
	}
	if !strings.ContainsAny(string(name), "/*") {
		for c := range st.Claims.Named(name) {
			offer(c)
		}
	}
	return latest
}

// latestIn returns the agents' latest changes in a target. For one that holds
// much of the team's work, an answer has no room for more.
func latestIn(st *state.State, name target.Target) (found []*state.Claim) {
	for a := range st.Present {
		if i := slices.IndexFunc(a.Latest, func(c *state.Claim) bool { return name.Overlaps(c.Target) }); i >= 0 {
			found = append(found, a.Latest[i])
		}
	}
	return found
}

// agentsFor returns the other agents whose work matches the question, the latest
// of the rest, and how many those are in all.
func agentsFor(st *state.State, asker *state.Agent, q *Question) (matching, rest []*state.Agent, total int) {
	if len(q.agents) > 0 && q.General() { // it is about those agents alone
		return nil, nil, 0
	}
	skip := func(a *state.Agent) bool { return a == asker || !st.Reachable(a) || slices.Contains(q.agents, a) }
	matching = slices.DeleteFunc(st.Intents.Search(q.terms, considered), skip)
	latest := bounded.Top[*state.Agent]{Limit: ShownAgents, Compare: state.ByRecency}
	byName := bounded.Top[*state.Agent]{Limit: ShownRecords, Compare: state.ByRecency}
	for a := range st.Present {
		switch {
		case skip(a) || slices.Contains(matching, a):
		case len(q.targets) == 0 && len(matching) < ShownRecords && lastChanged(a, q.words):
			byName.Offer(a)
		default:
			total++
			latest.Offer(a)
		}
	}
	return append(matching, byName.Items...), latest.Items, total
}

// lastChanged reports whether one of the words is in the name of something that
// the agent changed lately.
func lastChanged(a *state.Agent, words []string) bool {
	return len(words) > 0 && slices.ContainsFunc(a.Latest, func(c *state.Claim) bool {
		key := c.Target.Key()
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(key, w) })
	})
}

// NotesFor returns the notes that bear on a question, the best first.
func NotesFor(st *state.State, q *Question) []*notes.Note {
	admit := func(n *notes.Note) bool { return q.admits(n.At, n.Author) }
	switch {
	case q.General() && len(q.agents) == 1:
		return Newest(st.Notes.ByAuthor[q.agents[0].Name], admit)
	case q.General():
		return Newest(st.Notes.All, admit)
	}
	return best(admit, st.Notes.About(q.targets, considered), st.Notes.ByWords.SearchFunc(q.terms, ShownRecords, admit))
}

// TicketsFor returns the tickets that bear on a question, the best first.
func TicketsFor(st *state.State, q *Question) []*team.Ticket {
	admit := func(k *team.Ticket) bool {
		return q.admits(cmp.Or(k.Closed, st.Now), k.Opener, k.To, k.Taker, k.Closer)
	}
	switch {
	case q.General() && (len(q.agents) > 0 || !q.from.IsZero()):
		return Newest(st.Tickets.All, func(k *team.Ticket) bool { return !k.Forgotten && admit(k) })
	case q.General() || q.tickets:
		return best(admit, st.Tickets.ByWords.SearchFunc(q.terms, ShownRecords, admit),
			tickets.UrgentFirst(st.Tickets.Pending))
	}
	return st.Tickets.ByWords.SearchFunc(q.terms, ShownRecords, admit)
}

// JobsFor returns the finished work that bears on a question, the best first.
func JobsFor(st *state.State, q *Question) []*history.Job {
	admit := func(j *history.Job) bool { return q.admits(j.Ended, j.Agent) && st.Now.Sub(j.Ended) < team.Retention }
	if q.General() {
		return Newest(st.History.Jobs, admit)
	}
	return st.History.ByWords.SearchFunc(q.terms, ShownRecords, admit)
}

// Newest returns the last few of the items that are admitted, last first.
func Newest[E any](items []E, admit func(E) bool) (found []E) {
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
		if len(found) < ShownRecords && admit(item) && !slices.Contains(found, item) {
			found = append(found, item)
		}
	}
	return found
}

// answerMerges adds to an answer the files in question that several checkouts
// have changed.
func answerMerges(st *state.State, p *quote.Page, asker *state.Agent, q *Question) {
	beside := func(f team.FileStatus) bool {
		file := target.File(f.File)
		if len(q.targets) > 0 {
			return !slices.ContainsFunc(q.targets, file.Overlaps)
		}
		inPath := func(word string) bool { return strings.Contains(file.Key(), word) }
		return !q.General() && !slices.ContainsFunc(q.words, inPath)
	}
	describe := func(f team.FileStatus) string {
		names := make([]string, len(f.Between))
		for i, name := range f.Between {
			names[i] = quote.Name(name)
		}
		line := quote.Name(f.File) + ": " + quote.List(names, len(names), ShownRecords)
		if len(f.Agents) > 0 {
			line += " (by " + quote.List(f.Agents, len(f.Agents), ShownRecords) + ")"
		}
		if f.Easy {
			line += ", easy: keep both changes when merging"
		}
		if f.Broken {
			line += ", broken: git merges it, but it uses a definition that one side has changed"
		}
		return line
	}
	conflicts, shared := view.Merges(st, asker.Member)
	quote.Section(p, "Merge conflicts", slices.DeleteFunc(conflicts, beside), ShownRecords, describe)
	quote.Section(p, "Changed in several checkouts, and merging cleanly", slices.DeleteFunc(shared, beside),
		ShownRecords, describe)
}
