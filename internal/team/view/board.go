package view

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/board"
	"huddle/internal/team/bounded"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// Board returns a row for each piece of unlanded work, and for each agent that needs its person and has
// changed nothing. What needs the person most comes first, and then what is newest.
func Board(st *state.State) []team.WorkStatus {
	rows := []team.WorkStatus{}
	agents := make(map[*board.Record][]*state.Agent)
	for a := range st.Present {
		if r := st.WorkOf(a); r != nil && st.Reachable(a) {
			agents[r] = append(agents[r], a)
		}
	}
	waiting := make(map[*board.Record][]team.Waiting)
	for _, a := range waitingAgents(st) {
		r := st.WorkOf(a)
		here := st.Reachable(a)
		switch {
		case r != nil && (here || r.Worker(a.Name) != nil):
			waiting[r] = append(waiting[r], describeWaiting(st, a))
		case here, failedLately(st, a):
			rows = append(rows, rowWithoutWork(st, a))
		}
	}
	for _, r := range st.Board.Open() {
		rows = append(rows, workRow(st, r, agents[r], waiting[r]))
	}
	slices.SortStableFunc(rows, func(v, w team.WorkStatus) int {
		return cmp.Or(cmp.Compare(v.State.Rank(), w.State.Rank()), w.Since.Compare(v.Since))
	})
	return rows
}

// failedLately reports whether an agent that has gone, and has left no work, is still worth a row. A run with
// no terminal exits when it fails, and nothing else would show that its task was never done.
func failedLately(st *state.State, a *state.Agent) bool {
	recent := st.Now.Sub(a.Activity.Stop.At.Time()) < team.MaxIdle
	return recent && a.Parent == "" && a.Activity.Work == 0 && st.Needs(a) == team.WorkStalled
}

// waitingAgents returns the agents that ask or have stalled, the longest waiting first. It leaves out one
// that has stalled or gone if another has since started in its checkout, and taken a turn.
func waitingAgents(st *state.State) (found []*state.Agent) {
	for _, a := range st.Agents {
		if st.Needs(a) != "" {
			found = append(found, a)
		}
	}
	if len(found) == 0 {
		return nil
	}
	lastArrival := make(map[string]team.Seq) // by checkout
	for _, a := range st.Agents {
		if a.Activity.Turn != 0 && a.Checkout != "" && a.Parent == "" {
			place := a.Place(a.Checkout)
			lastArrival[place] = max(lastArrival[place], a.Activity.Arrived)
		}
	}
	found = slices.DeleteFunc(found, func(a *state.Agent) bool {
		replaceable := st.Needs(a) == team.WorkStalled || !st.Reachable(a)
		return replaceable && lastArrival[a.Place(a.Checkout)] > a.Activity.Stop.Seq
	})
	slices.SortFunc(found, func(a, b *state.Agent) int { return cmp.Compare(a.Activity.Stop.Seq, b.Activity.Stop.Seq) })
	return found
}

func describeWaiting(st *state.State, a *state.Agent) team.Waiting {
	stop := &a.Activity.Stop
	return team.Waiting{
		Agent: a.Name,
		State: stop.Reason.State(),
		Since: stop.At.Time().UTC(),
		Text:  stop.Describe(),
		ID:    team.MessageID(stop.Seq),
		Gone:  !st.Reachable(a),
	}
}

func rowWithoutWork(st *state.State, a *state.Agent) team.WorkStatus {
	w := describeWaiting(st, a)
	return team.WorkStatus{
		Branch:   a.Branch,
		Member:   a.Member,
		Checkout: a.Checkout,
		State:    w.State,
		Task:     st.Principal(a).Activity.Task.Text,
		Agents:   []team.Name{a.Name},
		Since:    w.Since,
		Waiting:  []team.Waiting{w},
	}
}

// workRow describes a piece of work, given the agents that are on it now and those that wait.
func workRow(st *state.State, r *board.Record, here []*state.Agent, waiting []team.Waiting) team.WorkStatus {
	w := st.CurrentWork(r)
	member := team.MemberAt(w.Checkout)
	row := team.WorkStatus{
		ID:          w.ID,
		Branch:      w.Branch,
		Member:      member,
		State:       team.WorkReady,
		Task:        r.Task.Text,
		Agents:      append([]team.Name{}, w.Agents...),
		Since:       w.Since,
		Files:       w.Files,
		Uncommitted: w.Uncommitted,
		Commits:     w.Ahead,
		Changed:     w.Changed,
		Waiting:     bounded.First(waiting, team.MaxWorkAgents),
	}
	if !w.NoWorktree {
		row.Checkout = strings.TrimPrefix(w.Checkout, team.PlacePrefix(member))
	}
	raise := func(s team.WorkState) {
		if s.Rank() < row.State.Rank() {
			row.State = s
		}
	}
	slices.SortFunc(here, func(a, b *state.Agent) int { return cmp.Compare(a.Name, b.Name) })
	for _, a := range here {
		if st.InTurn(a) {
			raise(team.WorkWorking)
		}
		if name := st.Principal(a).Name; len(row.Agents) < team.MaxWorkAgents && !slices.Contains(row.Agents, name) {
			row.Agents = append(row.Agents, name)
		}
	}
	for _, wait := range waiting {
		raise(wait.State)
	}
	if w.Uncommitted > 0 {
		raise(team.WorkIdle)
	}
	if len(w.Commits) > 0 {
		row.Task = cmp.Or(row.Task, w.Commits[len(w.Commits)-1].Subject)
	}
	merge, detail := mergeState(st, r)
	raise(merge)
	row.Detail = detail
	if c, _ := st.Surveyed(r); !c.Quiet && merge != team.WorkBlocked { // which has its own explanation
		row.Tests = c.Tested
		row.TestsDetail = c.Tested.Describe()
	}
	return row
}

// mergeState returns the best state that a piece of work can have, given how it merges with the trunk, and
// the reason if that is not ready.
func mergeState(st *state.State, r *board.Record) (team.WorkState, string) {
	if s := st.Conflicts.Surveys[r.Repository]; s != nil && s.Unread(r.Checkout) {
		return team.WorkIdle, "has yet to be read, since the hub has just started"
	}
	if c, _ := st.Surveyed(r); c.Quiet {
		return team.WorkIdle, "is paused, unreadable, or in the middle of a merge or rebase"
	}
	var hard, easy, broken []string
	trunk := ""
	for _, c := range st.Conflicts.ByCheckout[r.Checkout] {
		if c.Sides[0].Checkout != conflict.Trunk {
			continue
		}
		trunk = quote.Name(c.Sides[0].Name)
		switch {
		case c.Kind == conflict.FailingTests:
			return team.WorkBlocked, "fails the tests when merged with " + trunk
		case c.Kind == conflict.Broken:
			broken = append(broken, c.File)
		case c.Minor:
			easy = append(easy, c.File)
		default:
			hard = append(hard, c.File)
		}
	}
	list := func(files []string) string {
		slices.Sort(files)
		files = slices.Compact(files)
		return quote.Names(files, len(files), state.MaxOthers)
	}
	switch {
	case len(hard) > 0:
		return team.WorkBlocked, "conflicts with " + trunk + " in " + list(hard)
	case len(broken) > 0:
		return team.WorkBlocked, "breaks with " + trunk + " in " + list(broken)
	case len(easy) > 0:
		return team.WorkIdle, "has an easy conflict with " + trunk + " in " + list(easy)
	}
	if s := st.Conflicts.Surveys[r.Repository]; s != nil {
		for _, u := range s.Uncompared {
			if u.Covers(conflict.Trunk, r.Checkout, u.File) {
				return team.WorkIdle, "was not wholly compared with " + quote.Name(s.Trunk) + ": " + u.Reason.Explain()
			}
		}
	}
	return team.WorkReady, ""
}
