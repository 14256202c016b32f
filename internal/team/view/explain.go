package view

import (
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// Alerts returns up to limit of the team's recent alerts, newest first. If of is
// not empty, they are those to that agent or about that note, ticket or target.
func Alerts(st *state.State, of string, limit int) []team.Summary {
	found := []team.Summary{}
	for _, s := range slices.Backward(st.Stats.Recent) {
		if len(found) < limit && (of == "" || s.To.Is(team.Name(of)) || strings.EqualFold(s.About, of)) {
			found = append(found, *s)
		}
	}
	return found
}

// Trail returns the events that have concerned an alert since it was raised. It
// reports false if that is too long ago for the team to know, and the log must be read.
func Trail(st *state.State, raised team.Event) ([]team.Seq, bool) {
	if s := st.Stats.Find(raised.Seq); s != nil {
		return slices.Clone(s.Events), true
	}
	return nil, raised.Kind == team.Passed || raised.Alert.Known || waiting(st, raised) != nil
}

// Outcome returns how far an alert has come, and its verdict if it has one. It returns no stage if that is
// too long ago for the team to know.
func Outcome(st *state.State, raised team.Event) (team.Stage, team.Verdict) {
	switch s := st.Stats.Find(raised.Seq); {
	case waiting(st, raised) != nil:
		return team.StageWaiting, ""
	case s == nil:
		return "", ""
	case s.Stage() == team.StageWaiting: // its agent has been removed
		return team.StageDropped, ""
	default:
		return s.Stage(), s.Verdict
	}
}

func waiting(st *state.State, raised team.Event) *state.Queued {
	if a := st.Agent(raised.Agent); a != nil {
		if i := slices.IndexFunc(a.Queue, func(q *state.Queued) bool { return q.Seq == raised.Seq }); i >= 0 {
			return a.Queue[i]
		}
	}
	return nil
}

// Explain puts together an alert's [team.Raised] event and those that concern it.
func Explain(st *state.State, raised team.Event, trail []team.Event) team.Explanation {
	x := team.Explanation{Summary: *team.NewSummary(raised), Reason: alerts.Reason(raised.Alert)}
	for _, e := range trail {
		x.Update(e)
		if e.Kind == team.Delivered {
			x.Text = e.SaidOf(x.ID).Text
		} else if j := e.Judgement; j != nil {
			x.Verdicts = append(
				x.Verdicts,
				team.Ruling{At: e.At, Verdict: j.Verdict, Grounds: j.Grounds, Model: j.Model},
			)
		}
	}
	x.Stage = x.Summary.Stage()
	switch q := waiting(st, raised); {
	case x.PassedBy != "":
		x.Unsaid = "the rules left it to " + quote.Name(x.PassedBy) + ", which decided against sending it"
	case x.Delivered != nil && alerts.QuotesRecord(raised.Alert):
		x.Text = alerts.AsDelivered(st, raised, *x.Delivered)
		if x.Text == "" {
			x.Unsaid = "it quoted " + x.About + ", which has been forgotten"
		}
	case x.Delivered != nil && x.Text == "":
		x.Unsaid = "it read the same as another alert in that reply, or its words were not kept"
	case x.Delivered != nil:
	case x.Dropped != nil:
		x.Unsaid = "by the time it could be delivered, " + alerts.Of(raised.Alert.Kind).Outdated(raised.Alert)
	case raised.Alert.Known:
		x.Stage = team.StageDropped
		x.Unsaid = "the agent already knew enough"
	case q == nil:
		x.Stage = team.StageDropped
		x.Unsaid = "the agent never came back for it"
	default:
		x.Text = alerts.Text(st, st.Agent(x.To), q)
		if x.Text == "" {
			x.Unsaid = "it is out of date, and will be dropped"
		}
	}
	return redactExplanation(st, x, raised)
}

// redactExplanation takes the quotations out of an alert from before the team was opened. A note,
// message or ticket was written to be read.
func redactExplanation(st *state.State, x team.Explanation, raised team.Event) team.Explanation {
	if raised.Seq < st.Opened && !alerts.QuotesRecord(raised.Alert) {
		x.Text = quote.Strip(x.Text)
	}
	return x
}
