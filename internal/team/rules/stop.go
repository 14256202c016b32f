package rules

import (
	"fmt"
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/board"
	"huddle/internal/team/bounded"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// recordStop records why an agent has stopped, unless alerts have kept its turn going or it has said so
// already. An event that is addressed to the person runs their notify_command.
func (t *Team) recordStop(a *state.Agent, s *team.Stop) {
	last := a.Activity.Stop.Stop
	repeated := a.Activity.Stopped && last == *s
	silent := *s == team.Stop{Reason: team.StopDone}
	nothingToReplace := last == team.Stop{} || last == *s
	if a.State != team.Idle || repeated || silent && nothingToReplace {
		return
	}
	e := team.Event{Kind: team.Stopped, Agent: a.Name, Stop: s.WithoutText(), Text: s.Text, Prompted: s.Text != ""}
	if s.Reason.State() != "" {
		e.To = team.PersonOf(a.Member)
	}
	t.emit(e)
}

// stalledNotice tells the sender of a message which of its receivers have stalled, if any have.
func stalledNotice(st *state.State, to []team.Name) string {
	var lines []string
	for _, name := range to {
		if a := st.Agent(name); a != nil && st.Needs(a) == team.WorkStalled {
			stop := a.Activity.Stop
			lines = append(lines, fmt.Sprintf("%s %s, %s ago, so it may not read this soon.",
				a.Name, stop.WithoutText().Describe(), quote.Ago(st.Now, stop.At.Time())))
		}
	}
	return strings.Join(bounded.First(lines, team.MaxAlerts), " ")
}

// forgetStop deletes the words with which an agent stopped.
func (t *Team) forgetStop(by *state.Agent, stopped *team.Event) (string, error) {
	forgot := team.Event{ID: team.MessageID(stopped.Seq), Seqs: []team.Seq{stopped.Seq}, Made: &stopped.At}
	return t.emitForgot(by, stopped.Agent, forgot)
}

// eraseStops removes the words of the stops that a [team.Forgot] event names.
func eraseStops(st *state.State, forgot *team.Event) {
	_, stops := st.BoardWords()
	for _, s := range stops {
		if slices.Contains(forgot.Seqs, s.Seq) {
			s.Text = ""
		}
	}
}

// boardHasPrompts reports whether the board holds anything that is as private as a prompt.
func boardHasPrompts(st *state.State) bool {
	tasks, stops := st.BoardWords()
	return slices.ContainsFunc(tasks, func(task *board.Task) bool { return task.Prompted }) ||
		slices.ContainsFunc(stops, func(s *board.Stop) bool { return s.Text != "" })
}

// eraseBoardPrompts removes all that [boardHasPrompts] looks for.
func eraseBoardPrompts(st *state.State) {
	tasks, stops := st.BoardWords()
	for _, task := range tasks {
		if task.Prompted {
			*task = board.Task{}
		}
	}
	for _, s := range stops {
		s.Text = ""
	}
}
