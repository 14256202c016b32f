package query

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/match"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

// A Question is what could be made of a query's text.
type Question struct {
	agents      []*state.Agent
	targets     []target.Target
	IDs         []string   // of notes and tickets
	messages    []team.Seq // that are named by id
	words       []string   // the rest that carry meaning, in lower case
	terms       match.Terms
	from, until time.Time // zero if no time was named
	tickets     bool      // it asks about tickets as such
}

// ParseQuestion picks out the agents, targets, ids, times and words that a text asks about.
func ParseQuestion(st *state.State, text string) Question {
	const maxAgents, maxTargets, maxWords = 3, 5, 8
	q := Question{targets: target.Mentions(text, maxTargets)}
	var rest []string
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		word = strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		word = strings.TrimSuffix(strings.TrimSuffix(word, "'s"), "’s")
		switch a := st.Agents[word]; {
		case a != nil:
			if len(q.agents) < maxAgents && !slices.Contains(q.agents, a) {
				q.agents = append(q.agents, a)
			}
			q.targets = slices.DeleteFunc(q.targets, func(name target.Target) bool { return name.Key() == word })
		case st.Notes.ByID[word] != nil || strings.HasPrefix(word, "t") && st.RecordExists(word):
			q.IDs = append(q.IDs, word)
		case strings.HasPrefix(word, "m") && st.Messages.Get(team.LoggedID(word)) != nil:
			q.messages = append(q.messages, team.LoggedID(word))
		case !q.takeCue(word, st.Now):
			rest = append(rest, word)
		}
	}
	// The original spelling tells where identifiers split.
	all := st.Words.Terms(text)
	kept := st.Words.Terms(rest...)
	dropped := st.Words.Terms(strings.ToLower(text))
	q.terms = slices.DeleteFunc(all, func(term match.Term) bool { return dropped.Has(term) && !kept.Has(term) })
	meaningless := func(w string) bool { return len(w) < 2 || len(st.Words.Terms(w)) == 0 }
	q.words = bounded.First(slices.DeleteFunc(rest, meaningless), maxWords)
	return q
}

// takeCue reports whether a word only says when, or what sort of thing, is asked
// about, and notes it.
func (q *Question) takeCue(word string, now time.Time) bool {
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch word {
	case "today", "morning", "afternoon":
		q.from = midnight
	case "yesterday":
		q.from = midnight.AddDate(0, 0, -1)
		q.until = midnight
	case "hour":
		q.from = now.Add(-time.Hour)
	case "week":
		q.from = now.AddDate(0, 0, -7)
	case "ticket", "tickets", "escalations":
		q.tickets = true
	case "agent", "agents", "team", "everyone", "everybody", "currently", "right", "recently", "last", "past", "far",
		"happening", "happened", "touching", "touched", "know", "decided", "decisions", "notes", "status",
		"conflict", "conflicts", "merge":
	default:
		return false
	}
	return true
}

// General reports whether the question singles out no subject.
func (q *Question) General() bool { return len(q.terms) == 0 && len(q.targets) == 0 }

// admits reports whether something done by one of the named agents at a time is
// within what was asked.
func (q *Question) admits(at time.Time, by ...team.Name) bool {
	if at.Before(q.from) || !q.until.IsZero() && !at.Before(q.until) {
		return false
	}
	named := func(a *state.Agent) bool { return slices.Contains(by, a.Name) }
	return len(q.agents) == 0 || slices.ContainsFunc(q.agents, named)
}
