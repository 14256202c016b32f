package query

import (
	"cmp"
	"fmt"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/board"
	"huddle/internal/team/bounded"
	"huddle/internal/team/lastwords"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// How much a handover shows.
const (
	shownWorkers = 3
	shownNotes   = 3
	shownCommits = 3
)

// earlierWorkers returns the unlanded work in an agent's checkout, and those who changed it before the agent
// arrived and are no longer at work on it, the latest first. Its own earlier conversation may be one.
func earlierWorkers(st *state.State, a *state.Agent) (r *board.Record, earlier []*board.Worker) {
	r = st.WorkIn(a, a.Checkout)
	if r == nil || a.Parent != "" {
		return nil, nil
	}
	for _, w := range r.Workers {
		b := st.Agent(w.Name)
		atWork := b != nil && b != a && st.InTurn(b) && st.WorkOf(b) == r
		remembered := b == a && w.Last > a.Activity.Began
		if w.Last < a.Activity.Arrived && !atWork && !remembered {
			earlier = append(earlier, w)
		}
	}
	slices.SortFunc(earlier, func(v, w *board.Worker) int { return cmp.Compare(w.Last, v.Last) })
	return r, bounded.First(earlier, shownWorkers)
}

// addHandover tells an agent what earlier ones have left in its checkout.
func addHandover(st *state.State, p *quote.Page, r *board.Record, earlier []*board.Worker) {
	p.Offer("Handover: this checkout has unlanded work from before you. If your user wants it continued, " +
		"build on it; otherwise leave it in place.")
	addWork(st, p, r)
	limit := team.MaxLastWords
	for _, w := range earlier {
		addWorker(st, p, w, limit)
		addNotes(st, p, w.Name)
		limit = quote.Long // only the latest one's words are given in full
	}
}

// answerWorkOf adds to an answer the unlanded work that an agent last changed or, if it has none, its last
// task and how it stopped.
func answerWorkOf(st *state.State, p *quote.Page, a *state.Agent) {
	var (
		record *board.Record
		latest *board.Worker
	)
	for _, r := range st.Board.Open() {
		if w := r.Worker(a.Name); w != nil && (latest == nil || w.Last > latest.Last) {
			record = r
			latest = w
		}
	}
	switch {
	case latest != nil:
		addWork(st, p, record)
		addWorker(st, p, latest, team.MaxLastWords)
	case st.Needs(a) != "":
		w := &board.Worker{Name: a.Name, Task: a.Activity.Task}
		w.AddStop(a.Activity.Stop)
		addWorker(st, p, w, team.MaxLastWords)
	}
}

func addWork(st *state.State, p *quote.Page, r *board.Record) {
	w := st.CurrentWork(r)
	line := fmt.Sprintf("Unlanded on %s: %s; %d uncommitted.",
		quote.Name(w.Branch), quote.Names(w.Changed, w.Files, team.MaxWorkFiles), w.Uncommitted)
	var subjects []string
	for _, c := range bounded.First(w.Commits, shownCommits) {
		subjects = append(subjects, quote.Text(c.Subject, quote.Short))
	}
	if len(subjects) > 0 {
		line += " Commits: " + quote.List(subjects, w.Ahead, shownCommits) + "."
	}
	p.Offer(line)
}

// addWorker describes an agent's part in some work, with up to limit bytes of its last words.
func addWorker(st *state.State, p *quote.Page, w *board.Worker, limit int) {
	line := "- " + string(w.Name)
	if a := st.Agent(w.Name); a == nil || !st.Reachable(a) {
		line += " (gone)"
	}
	if w.Task.Text == "" {
		line += " stated no task"
	} else {
		line += " had the task " + quote.Text(w.Task.Text, 2*quote.Long)
	}
	if files := board.Nameable(w.Files); len(files) > 0 {
		line += "; edited " + quote.Names(files, len(files), len(files))
	}
	p.Offer(line)
	if s := w.Stop; s.Text != "" {
		words := quote.Text(lastwords.Tail(s.Text, limit), 2*limit)
		p.Offer(fmt.Sprintf("  Its last words, %s ago: %s", quote.Ago(st.Now, s.At.Time()), words))
	}
	if s := w.Failure; s.Seq != 0 {
		p.Offer(fmt.Sprintf("  It %s, %s ago.", s.Describe(), quote.Ago(st.Now, s.At.Time())))
	}
}

func addNotes(st *state.State, p *quote.Page, author team.Name) {
	for _, n := range bounded.Last(st.Notes.ByAuthor[author], shownNotes) {
		p.Offer("  Its note " + notes.Line(st.Now, n, quote.Long))
	}
}
