package rules

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/board"
	"huddle/internal/team/bounded"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
)

// A workSurvey is a survey with the one before it, which is empty if the hub has none.
type workSurvey struct {
	last, next *conflicts.Survey
	landed     []string // as in [team.Survey.LandedWork]
}

// followWork records the work that a survey shows to have begun, changed or ended. An edit to work that is
// under way records nothing.
func (t *Team) followWork(s workSurvey) {
	var fresh []team.Checkout // with work that no record follows yet
	followed := make(map[team.Seq]bool, len(s.next.Checkouts))
	for root, c := range s.next.Checkouts {
		r := t.state.Board.At(root)
		switch {
		case c.Remote != nil:
		case c.Quiet: // its work is unknown, and in a rebase so is its branch
			if r != nil && !branchMoved(r, s.next) {
				followed[r.ID] = true
			}
		case len(c.Changed) == 0:
		case r != nil && r.Branch == c.Name && !t.workChanged(r, c, s):
			followed[r.ID] = true
		default:
			fresh = append(fresh, c)
		}
	}
	if len(fresh) == 0 && len(followed) == t.state.Board.CountIn(s.next.Repository) {
		return
	}
	left := slices.DeleteFunc(t.state.Board.Open(), func(r *board.Record) bool {
		return r.Repository != s.next.Repository || followed[r.ID]
	})
	slices.SortFunc(fresh, func(c, d team.Checkout) int { return cmp.Compare(c.Root, d.Root) })
	t.reconcileWork(left, fresh, s)
}

// branchMoved reports whether a survey shows a record's branch outside its checkout, as it does while that
// checkout is being removed.
func branchMoved(r *board.Record, s *conflicts.Survey) bool {
	for root, c := range s.Checkouts {
		if root != r.Checkout && c.Remote == nil && c.Name == r.Branch {
			return true
		}
	}
	return false
}

// reconcileWork matches records with checkouts. The records that are left over end, and the checkouts that
// are left over begin new work.
func (t *Team) reconcileWork(records []*board.Record, checkouts []team.Checkout, s workSurvey) {
	sameBranch := func(r *board.Record, c team.Checkout) bool { return r.Branch == c.Name }
	renamed := func(r *board.Record, c team.Checkout) bool { // or taken to a new branch
		return r.Checkout == c.Root && slices.ContainsFunc(lastSeen(r, s).Changed, c.Has)
	}
	for _, same := range []func(*board.Record, team.Checkout) bool{sameBranch, renamed} {
		checkouts = slices.DeleteFunc(checkouts, func(c team.Checkout) bool {
			i := slices.IndexFunc(records, func(r *board.Record) bool { return same(r, c) })
			if i >= 0 {
				t.updateWork(records[i], c, s)
				records = slices.Delete(records, i, i+1)
			}
			return i >= 0
		})
	}
	for _, r := range records {
		w := lastSeen(r, s)
		w.Outcome = team.WorkGone
		if slices.Contains(s.landed, r.Branch) {
			w.Outcome = team.WorkLanded
		}
		t.emitWork(team.WorkEnded, w, r.Task)
	}
	for _, c := range checkouts {
		t.beginWork(c, s)
	}
}

// lastSeen returns a piece of work as it was before a survey.
func lastSeen(r *board.Record, s workSurvey) team.Work {
	w := r.Work
	w.Agents = r.Names()
	if c := s.last.Checkouts[r.Checkout]; c.Name == r.Branch && len(c.Changed) > 0 && !c.Quiet {
		w = describeWork(w, c)
	}
	return w
}

// describeWork returns w as a checkout has it.
func describeWork(w team.Work, c team.Checkout) team.Work {
	w.Checkout = c.Root
	w.Branch = c.Name
	w.Files = len(c.Changed)
	w.Changed = board.Nameable(c.Changed)
	w.Progress = c.Progress()
	w.Outcome = ""
	return w
}

// workChanged reports whether a checkout differs from its record in a way that is worth storing.
func (t *Team) workChanged(r *board.Record, c team.Checkout, s workSurvey) bool {
	wasClean := r.Uncommitted == 0
	isClean := c.Progress().Uncommitted == 0
	return commitsChanged(r, c) || wasClean != isClean || len(t.newWorkers(r, c, s)) > 0
}

func commitsChanged(r *board.Record, c team.Checkout) bool {
	return !slices.EqualFunc(r.Commits, c.Commits, func(x, y team.Commit) bool { return x.ID == y.ID })
}

func (t *Team) updateWork(r *board.Record, c team.Checkout, s workSurvey) {
	kind := team.WorkUpdated
	if commitsChanged(r, c) {
		kind = team.WorkCommitted
	}
	t.emitWorkIn(kind, r, c, s)
}

func (t *Team) beginWork(c team.Checkout, s workSurvey) {
	repository := s.next.Repository
	if t.state.Board.Len() >= team.MaxWork || t.state.Board.CountIn(repository) >= team.MaxWork/4 {
		return
	}
	r := t.state.Board.Returned(repository, c)
	if r == nil || t.editedForAnotherTask(r, c) {
		r = &board.Record{Work: team.Work{ID: t.state.Seq + 1, Repository: repository, Since: t.workStart(c, s)}}
	}
	t.emitWorkIn(team.WorkBegan, r, c, s)
}

// editedForAnotherTask reports whether a checkout's files were edited for a task that some earlier work never
// had. Its changes are then new work, and not that work come back.
func (t *Team) editedForAnotherTask(earlier *board.Record, c team.Checkout) bool {
	for _, a := range t.state.Agents {
		task := a.Activity.Task
		sameTask := func(w *board.Worker) bool { return w.Task == task }
		if editedIn(a, c) && task.Text != "" && task != earlier.Task &&
			!slices.ContainsFunc(earlier.Workers, sameTask) {
			return true
		}
	}
	return false
}

// editedIn reports whether an agent was seen to edit one of a checkout's changed files.
func editedIn(a *state.Agent, c team.Checkout) bool {
	return a.Activity.EditedIn == c.Root && slices.ContainsFunc(a.Activity.Edited, c.Has)
}

// workStart returns the earliest time at which a checkout is known to have had its work.
func (t *Team) workStart(c team.Checkout, s workSurvey) time.Time {
	start := t.state.Now
	known := []time.Time{c.LastChange}
	for _, commit := range c.Commits {
		known = append(known, commit.At)
	}
	for _, at := range known {
		if byHub := at.Add(s.next.ClockLag); !at.IsZero() && byHub.Before(start) {
			start = byHub
		}
	}
	return start.Truncate(time.Second).UTC()
}

func (t *Team) emitWorkIn(kind team.EventKind, r *board.Record, c team.Checkout, s workSurvey) {
	w := describeWork(r.Work, c)
	task := r.Task
	arrivals := t.newWorkers(r, c, s)
	for _, a := range arrivals {
		task = cmp.Or(task, a.Activity.Task)
	}
	w.Agents = bounded.Last(append(r.Names(), state.NamesOf(arrivals)...), team.MaxWorkAgents)
	t.emitWork(kind, w, task)
}

func (t *Team) emitWork(kind team.EventKind, w team.Work, task board.Task) {
	t.emit(team.Event{Kind: kind, Work: &w, Text: task.Text, Prompted: task.Prompted})
}

// newWorkers returns the agents that made a checkout's latest change, and that its record lacks. They are
// those seen to edit it or, since a script changes files unseen, those that were in a turn there.
func (t *Team) newWorkers(r *board.Record, c team.Checkout, s workSurvey) []*state.Agent {
	before, surveyed := s.last.Checkouts[c.Root]
	unchanged := before.LastChange.Equal(c.LastChange) && len(before.Changed) == len(c.Changed)
	underWay := t.state.Board.Get(r.ID) != nil
	if underWay && (surveyed && unchanged || t.hasWorkerInTurn(r)) {
		return nil
	}
	var editors, inTurn []*state.Agent
	for _, a := range t.state.Agents {
		switch {
		case editedIn(a, c):
			editors = append(editors, a)
		case a.Place(a.Checkout) != c.Root:
		case surveyed && t.state.InTurn(a), t.wasInTurn(a, c.LastChange.Add(s.next.ClockLag)):
			inTurn = append(inTurn, t.state.Principal(a))
		}
	}
	found := editors
	if len(found) == 0 {
		found = inTurn
	}
	found = slices.DeleteFunc(found, func(a *state.Agent) bool { return r.Worker(a.Name) != nil })
	slices.SortFunc(found, func(a, b *state.Agent) int {
		return cmp.Or(cmp.Compare(a.Activity.Turn, b.Activity.Turn), cmp.Compare(a.Name, b.Name))
	})
	return bounded.First(slices.Compact(found), team.MaxWorkAgents)
}

func (t *Team) hasWorkerInTurn(r *board.Record) bool {
	return slices.ContainsFunc(r.Workers, func(w *board.Worker) bool {
		a := t.state.Agent(w.Name)
		return a != nil && t.state.InTurn(a) && t.state.WorkOf(a) == r
	})
}

// wasInTurn reports whether an agent's latest turn was under way at the time of a change.
func (t *Team) wasInTurn(a *state.Agent, changed time.Time) bool {
	const commitPrecision = time.Second
	ended := a.Seen
	if t.state.InTurn(a) {
		ended = t.state.Now
	} else if a.Activity.Stopped {
		ended = a.Activity.Stop.At.Time()
	}
	began := a.Activity.Turn.Time().Truncate(commitPrecision)
	return a.Activity.Turn != 0 && !changed.Before(began) && !changed.After(ended)
}
