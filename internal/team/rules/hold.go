package rules

import (
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/state"
)

// hold refuses the tool call that the call in progress announces, if any kind of alert would. It reports
// whether it did.
func (t *Team) hold(a *state.Agent, reply *team.Reply) bool {
	var texts []string
	for _, held := range alerts.Holds(t.state, a, &t.call) {
		t.emit(team.Event{Kind: team.Raised, Agent: a.Name, Alert: &held.Alert})
		q := a.Queue[len(a.Queue)-1]
		q.LeasedUntil = t.state.Now.Add(team.LeaseTime)
		q.Said = held.Text
		reply.Receipt = team.Receipt{Agent: a.Name, Alerts: append(reply.Receipt.Alerts, q.Seq)}
		texts = append(texts, held.Text)
	}
	reply.Hold = strings.Join(texts, "\n")
	return len(texts) > 0
}
