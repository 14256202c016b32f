// Package view describes a team to people: its status, its dashboard, its statistics and the explanation of an
// alert. It only reads the team's state.
package view

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/advice"
	"huddle/internal/team/bounded"
	"huddle/internal/team/history"
	"huddle/internal/team/state"
)

// Status describes the team to its owner. Looking changes nothing.
func Status(st *state.State) team.Status { return StatusFor(st, "") }

// StatusFor is [Status] for a reader, as in [team.LabelFor].
func StatusFor(st *state.State, reader string) team.Status {
	s := team.Status{
		Agents:  []team.AgentStatus{},
		Tickets: st.ListTickets(false),
		Notes:   len(st.Notes.All),
		Model:   modelStatus(st),
	}
	s.Work = Board(st)
	s.Conflicts, s.Shared = Merges(st, reader)
	s.Uncompared = append(uncompared(st, reader),
		slices.Concat(offlineWork(st), offlineConflicts(st, reader), unfetched(st, reader))...)
	for _, a := range st.SortedAgents() {
		if !st.Reachable(a) {
			continue
		}
		as := team.AgentStatus{
			Name:    a.Name,
			Parent:  a.Parent,
			Profile: a.Profile,
			State:   a.State,
			Seen:    a.Seen,
			Waiting: len(a.Queue),
		}
		if st.Live(a) {
			as.Intent = a.Intent.Text
			as.Domain = a.Intent.Domain
		}
		changes := st.AllChanges(a)
		as.Changed = state.TargetsOf(bounded.First(changes, history.MaxTargets))
		as.Changes = len(changes)
		s.Agents = append(s.Agents, as)
	}
	return s
}

// Headcount returns how many agents are here, and where one of them works.
func Headcount(st *state.State) (agents int, checkout string) {
	here := st.Others(nil)
	if i := slices.IndexFunc(here, func(a *state.Agent) bool { return a.Checkout != "" }); i >= 0 {
		checkout = here[i].Checkout
	}
	return len(here), checkout
}

// modelStatus returns nil if the hub has no model.
func modelStatus(st *state.State) *team.ModelStatus {
	if st.Model == nil {
		return nil
	}
	const day = 24 * time.Hour
	m := st.Model()
	c := &st.Advice
	s := &team.ModelStatus{
		Name:    m.Name,
		Mode:    "scaffolded",
		Problem: m.Problem,
		Budget:  m.Budget,
		Hour:    c.ThisHour(st.Now),
		Hours:   []team.Hour{},
	}
	if m.Decides {
		s.Mode = "agnostic"
	}
	if c.Paused(st.Now) {
		s.Problem = cmp.Or(s.Problem, c.Trouble.What)
	}
	if c.Trouble != nil && st.Now.Sub(c.Trouble.At) < day {
		s.Trouble = c.Trouble
	}
	for _, h := range c.Hours {
		age := st.Now.Sub(h.Start)
		if age < advice.HoursKept*time.Hour {
			s.Hours = append(s.Hours, h)
		}
		if age < day {
			s.Day = s.Day.Plus(h.Spend)
		}
	}
	return s
}

// Merges returns the files that conflict, each with the sides that do, and the
// files that several checkouts have changed, each with those that merge cleanly.
func Merges(st *state.State, reader string) (conflicts, shared []team.FileStatus) {
	conflicting := sidesByFile{}
	clean := sidesByFile{}
	hard, stopsGit := make(map[string]bool), make(map[string]bool) // by file
	for _, c := range st.Conflicts.ByID {
		if now := st.Reportable(c); now != nil && c.File != "" { // the board shows tests that fail
			conflicting.add(c.File, now.Sides[0])
			conflicting.add(c.File, now.Sides[1])
			hard[c.File] = hard[c.File] || !now.Easy()
			stopsGit[c.File] = stopsGit[c.File] || !now.Kind.IsBreak()
		}
	}
	for _, s := range st.Conflicts.Surveys {
		for _, f := range s.Shared {
			roots := st.ReportableRoots(s, f)
			for _, root := range roots {
				if _, conflicts := conflicting[f.File][root]; !conflicts && len(roots) > 1 {
					clean.add(f.File, conflict.Side{Checkout: root, Name: s.Checkouts[root].Name, Path: f.File})
				}
			}
		}
	}
	conflicts = statusOf(st, reader, conflicting)
	for i := range conflicts {
		conflicts[i].Easy = !hard[conflicts[i].File]
		conflicts[i].Broken = !stopsGit[conflicts[i].File]
	}
	return conflicts, statusOf(st, reader, clean)
}

// A sidesByFile gathers the checkouts of each file, by root.
type sidesByFile map[string]map[string]conflict.Side

func (y sidesByFile) add(file string, side conflict.Side) {
	if y[file] == nil {
		y[file] = make(map[string]conflict.Side)
	}
	y[file][side.Checkout] = side
}

func statusOf(st *state.State, reader string, y sidesByFile) []team.FileStatus {
	all := []team.FileStatus{}
	for _, file := range slices.Sorted(maps.Keys(y)) {
		status := team.FileStatus{File: file}
		for _, root := range slices.Sorted(maps.Keys(y[file])) {
			status.Between = append(status.Between, team.LabelFor(reader, root, y[file][root].Name))
			status.Agents = append(status.Agents, state.NamesOf(st.Changers(y[file][root]))...)
		}
		slices.Sort(status.Agents)
		all = append(all, status)
	}
	return all
}
