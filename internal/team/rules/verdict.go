package rules

import (
	"cmp"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/team"
	"huddle/internal/team/quote"
)

// Judge gives their verdicts to the alerts whose time is up, as [Team.Sweep] does.
func (t *Team) Judge(now time.Time) []team.Event { return t.decide(now, t.watcher.ConcludeOverdue) }

// AwaitsVerdicts reports whether a delivered alert has yet to be judged.
func (t *Team) AwaitsVerdicts() bool { return t.watcher.Waiting() }

// emitVerdicts records the verdicts that the decision in progress has reached.
func (t *Team) emitVerdicts() {
	for _, e := range t.watcher.TakeVerdicts() {
		t.emit(e)
	}
}

// Refine gives a recent alert a model's verdict in place of the rules'.
// A model has one say: it cannot refine a verdict twice.
func (t *Team) Refine(r team.Refinement, now time.Time) ([]team.Event, error) {
	const deliveryAndTwoVerdicts = 3
	s := t.state.Stats.Find(r.Alert)
	grounds := strings.TrimSpace(r.Grounds)
	switch {
	case r.Verdict != team.ActedOn && r.Verdict != team.Ignored && r.Verdict != team.Unclear:
		return nil, fault.New(
			fault.Invalid,
			"%s is not a verdict: give %s, %s or %s",
			quote.Text(string(r.Verdict), team.MaxName),
			team.ActedOn,
			team.Ignored,
			team.Unclear,
		)
	case grounds == "":
		return nil, fault.New(fault.Invalid, "a verdict needs grounds: say what the agent did")
	case s == nil:
		return nil, fault.New(fault.NotFound, "%d is not one of the team's last %d alerts", r.Alert, team.RecentAlerts)
	case s.Delivered == nil:
		return nil, fault.New(fault.Refused, "alert %d has not been delivered, so there is nothing to judge", r.Alert)
	case s.Verdict == "":
		return nil, fault.New(
			fault.Refused,
			"the agent still has time to act on alert %d: wait for the rules' verdict",
			r.Alert,
		)
	case s.Verdict == r.Verdict:
		return nil, nil
	case len(s.Events) >= deliveryAndTwoVerdicts:
		return nil, fault.New(fault.Refused, "the verdict on alert %d has already been refined: leave it", r.Alert)
	}
	return t.decide(now, func() {
		t.emit(team.Event{Kind: team.Judged, Agent: s.To, Judgement: &team.Judgement{
			Alert:     s.ID,
			Kind:      s.Kind,
			Delivered: *s.Delivered,
			Verdict:   r.Verdict,
			Was:       s.Verdict,
			Grounds: quote.Text(
				t.state.Advice.Redact(mask.Secrets(grounds)),
				quote.Long,
			),
			Model: cmp.Or(r.Model, "a model"),
		}})
	}), nil
}
