package state

import (
	"cmp"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/board"
	"huddle/internal/team/quote"
)

// WorkOf returns the work that an agent last changed, or else the work in its checkout, or nil.
func (st *State) WorkOf(a *Agent) *board.Record {
	if r := st.Board.Get(a.Activity.Work); r != nil {
		return r
	}
	return st.WorkIn(a, a.Checkout)
}

// WorkIn returns the work in a checkout that an agent names, or nil. The agent may know of a switch of branch
// before any survey does.
func (st *State) WorkIn(a *Agent, checkout string) *board.Record {
	r := st.Board.At(a.Place(checkout))
	if r == nil || checkout != a.Checkout || a.Branch == "" {
		return r
	}
	if branch, _, _ := strings.Cut(r.Branch, " "); branch != a.Branch { // a name that is taken has a suffix
		return nil
	}
	return r
}

// Surveyed returns the checkout of a piece of work as its station last described it, if the hub has that.
func (st *State) Surveyed(r *board.Record) (c team.Checkout, ok bool) {
	if s := st.Conflicts.Surveys[r.Repository]; s != nil {
		c, ok = s.Checkouts[r.Checkout]
	}
	return c, ok
}

// CurrentWork returns a piece of work with the latest figures. Its record has those of its last event.
func (st *State) CurrentWork(r *board.Record) team.Work {
	w := r.Work
	w.Agents = r.Names()
	if c, ok := st.Surveyed(r); ok && !c.Quiet {
		w.Files = len(c.Changed)
		w.Changed = board.Nameable(c.Changed)
		w.Progress = c.Progress()
	}
	return w
}

// InTurn reports whether an agent is at work now.
func (st *State) InTurn(a *Agent) bool { return a.State == team.Busy && st.Live(a) }

// Needs is [board.Activity.Needs] for an agent that may have come back in the middle of a turn, or have gone.
func (st *State) Needs(a *Agent) team.WorkState {
	requestClosed := a.Activity.Stop.Reason == team.StopPermission && !st.Reachable(a)
	if a.State == team.Busy || requestClosed {
		return ""
	}
	return a.Activity.Needs()
}

// Principal returns the agent that answers for a's work: its parent, if it is a subagent.
func (st *State) Principal(a *Agent) *Agent {
	if a.Parent == "" {
		return a
	}
	return cmp.Or(st.Agent(a.Parent), a)
}

// ApplyWork applies an event that follows a piece of work.
func (st *State) ApplyWork(e *team.Event) {
	r := st.Board.Put(*e.Work)
	for _, name := range e.Work.Agents {
		a := st.Agent(name)
		if a == nil || r.Worker(name) != nil && a.Activity.EditedIn != r.Checkout {
			continue
		}
		w := credit(r, a, e.Seq)
		if a.Activity.Stopped { // the survey has come after the end of its turn
			w.AddStop(a.Activity.Stop)
		}
	}
}

// credit records that an agent has changed a piece of work.
func credit(r *board.Record, a *Agent, at team.Seq) *board.Worker {
	act := &a.Activity
	act.Work = r.ID
	w := r.Credit(a.Name, act.Task, at)
	if act.EditedIn == r.Checkout {
		for _, file := range act.Edited {
			w.Files = board.WithFile(w.Files, file)
		}
		act.Edited = nil
		act.EditedIn = ""
	}
	return w
}

// applyArrival updates an agent's activity for a [team.Joined] event, before its profile is replaced.
func applyArrival(a *Agent, e *team.Event) {
	switch {
	case e.Successor:
		a.Activity = board.Activity{Began: e.Seq, Arrived: e.Seq}
	case a.Activity.Arrived == 0, a.Checkout != e.Profile.Checkout, a.Branch != e.Profile.Branch:
		a.Activity.Arrived = e.Seq
		a.Activity.Work = 0
		a.Activity.Stopped = false
		if a.State != team.Busy {
			a.Activity.Turn = 0
		}
	case a.State == team.Gone: // it has been resumed
		a.Activity.Arrived = e.Seq
		a.Activity.Turn = 0
	}
}

// ApplyActivity applies to the board an event of an agent's, before the event is applied to the agent.
func (st *State) ApplyActivity(a *Agent, e *team.Event) {
	act := &a.Activity
	switch e.Kind {
	case team.Became:
		if e.State == team.Busy && (a.State != team.Busy || act.Turn == 0) {
			beginTurn(act, e)
		}
	case team.Lost:
		if e.Loss == team.LostAll {
			*act = board.Activity{Arrived: e.Seq} // its user wants it to forget, so its work is not handed back
		}
	case team.Intended:
		continueTurn(act, e)
		st.applyTask(a, e)
	case team.Touched:
		continueTurn(act, e)
		if !e.Reading && e.Checkout != "" {
			st.applyEdit(a, e)
		}
	case team.Stopped:
		act.Stop = board.Stop{Stop: *e.StopWithText(), Seq: e.Seq, At: team.StampOf(e.At)}
		act.Stopped = true
		if _, w := st.workerOf(a); w != nil {
			w.AddStop(act.Stop)
		}
	default:
	}
}

func beginTurn(act *board.Activity, e *team.Event) {
	act.Turn = team.StampOf(e.At)
	act.Stopped = false
}

// continueTurn begins a turn unless one is under way. An agent that joins is busy with no event to say so.
func continueTurn(act *board.Activity, e *team.Event) {
	if act.Turn == 0 || act.Stopped {
		beginTurn(act, e)
	}
}

// workerOf returns an agent's work and its part in that. The part is nil if it has changed nothing there.
func (st *State) workerOf(a *Agent) (*board.Record, *board.Worker) {
	r := st.WorkOf(a)
	if r == nil {
		return nil, nil
	}
	return r, r.Worker(a.Name)
}

// applyTask records an agent's intent. Another task reaches its work only with its next change there, since
// it may have nothing to do with that work.
func (st *State) applyTask(a *Agent, e *team.Event) {
	task := board.Task{Text: quote.Clip(e.Text, quote.Long), Prompted: e.Prompted}
	last := a.Activity.Task
	a.Activity.Task = task
	r, w := st.workerOf(a)
	if w == nil {
		return
	}
	sameTask := w.Task == last && (e.Reworded || last.Prompted)
	if w.Task.Text == "" || sameTask && !e.Prompted {
		r.Restate(w, task)
	}
}

func (st *State) applyEdit(a *Agent, e *team.Event) {
	file := string(e.Targets[0])
	principal := st.Principal(a)
	if r := st.WorkIn(a, e.Checkout); r != nil {
		w := credit(r, principal, e.Seq)
		w.Files = board.WithFile(w.Files, file)
		return
	}
	act := &principal.Activity
	if place := a.Place(e.Checkout); place != act.EditedIn {
		act.Edited = nil
		act.EditedIn = place
	}
	act.Edited = board.WithFile(act.Edited, file)
	act.Work = 0
}

// BoardWords returns every copy of a task and of a stop that the board has. The caller may change them.
func (st *State) BoardWords() (tasks []*board.Task, stops []*board.Stop) {
	for _, a := range st.Agents {
		tasks = append(tasks, &a.Activity.Task)
		stops = append(stops, &a.Activity.Stop)
	}
	for _, r := range st.Board.All() {
		tasks = append(tasks, &r.Task)
		for _, w := range r.Workers {
			tasks = append(tasks, &w.Task)
			stops = append(stops, &w.Stop, &w.Failure)
		}
	}
	return tasks, stops
}
