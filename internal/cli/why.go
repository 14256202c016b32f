package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

func (a *app) whyCommand() *cobra.Command {
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "why [ALERT | AGENT]",
		Short: "Explain an alert, or list the latest",
		Long: "Explain an alert: what was said, on what evidence, and what the agent then did.\n" +
			"With no id, list the latest alerts: all, those to an agent, or those about a file, note or ticket.",
		Example: "  huddle why\n  huddle why claude-2\n  huddle why 412",
		Args:    cobra.MaximumNArgs(1),
	}))
	limit := c.Flags().IntP("limit", "n", 20, "how many alerts to list")
	c.RunE = a.withTeam(func(ctx context.Context, s session, args []string) error {
		subject := strings.TrimSpace(strings.Join(args, ""))
		id, err := strconv.ParseInt(strings.TrimPrefix(subject, "#"), 10, 64)
		if err != nil {
			return a.listAlerts(ctx, s, subject, *limit)
		}
		x, err := rpc.Why.DoFor(ctx, s.hub, s.team, rpc.WhyQuery{ID: team.Seq(id)})
		if err != nil {
			return err
		}
		return report(a, x, explanationText(x))
	})
	c.ValidArgsFunction = a.complete(agentNames)
	return c
}

func (a *app) listAlerts(ctx context.Context, s session, subject string, limit int) error {
	if limit < 1 {
		return fault.New(fault.Invalid, "--limit must be at least 1")
	}
	alerts, err := rpc.Alerts.DoFor(ctx, s.hub, s.team, rpc.AlertsQuery{Of: subject, Limit: limit})
	if err != nil {
		return err
	}
	t := table{{"ALERT", "AGE", "KIND", "TO", "WITH", "ABOUT", "OUTCOME"}}
	now := time.Now()
	for _, al := range alerts {
		outcome := cmp.Or(string(al.Verdict), string(al.Stage()))
		t = append(t, []string{
			fmt.Sprint(al.ID),
			team.Ago(now, al.Raised),
			string(al.Kind),
			string(al.To),
			nameList(al.With),
			al.About,
			outcome,
		})
	}
	text := t.text(a.width()) + "\n\nhuddle why ALERT explains one."
	if len(alerts) == 0 && subject == "" {
		text = "No alert has been raised."
	} else if len(alerts) == 0 {
		text = "No recent alert is to or about " + team.Show(subject) + ". huddle log --all has the ids of older ones."
	}
	return report(a, struct {
		Alerts []team.Summary `json:"alerts"`
	}{alerts}, text)
}

func explanationText(x team.Explanation) string {
	lines := []string{fmt.Sprintf("Alert %d: [%s] to %s", x.ID, x.Kind, escape(string(x.To))), ""}
	add := func(label, text string) { lines = append(lines, fmt.Sprintf("%-10s %s", label, escape(text))) }
	clock := func(at time.Time) string { return at.Local().Format(time.DateTime) }
	switch {
	case x.Text == "" && x.Delivered == nil:
		add("Not said", x.Unsaid)
	case x.Text == "":
		add("Said", "("+x.Unsaid+")")
	case x.Delivered == nil:
		add("To say", x.Text)
	default:
		add("Said", x.Text)
	}
	add("Rule", ruleText(x.Reason))
	label := "Evidence"
	for _, fact := range x.Reason.Facts {
		add(label, fact)
		label = ""
	}
	add("Raised", clock(x.Raised))
	switch {
	case x.Delivered != nil:
		add("Delivered", fmt.Sprintf("%s, in about %d tokens", clock(*x.Delivered), x.Tokens))
	case x.Dropped != nil:
		add("Dropped", clock(*x.Dropped))
	case x.Stage == team.StageWaiting:
		add("Delivered", "not yet: it waits for "+string(x.To)+"'s next call")
	}
	if x.Stage == team.StageDelivered {
		add("Verdict", "none yet: the agent still has time to act")
	}
	for _, v := range x.Verdicts {
		if v.Model == "" {
			add("Verdict", fmt.Sprintf("%s: %s %s (%s)", v.Verdict, x.To, v.Grounds, clock(v.At)))
		} else {
			add("Refined", fmt.Sprintf("%s, by %s: %s (%s)", v.Verdict, v.Model, v.Grounds, clock(v.At)))
		}
	}
	return strings.Join(lines, "\n")
}

func ruleText(r team.Reason) string {
	text := r.Rule
	if r.Model != "" {
		text += ", decided by " + r.Model
	}
	if r.Threshold > 0 {
		text += fmt.Sprintf(": scored %.2f against a threshold of %.2f", r.Score, r.Threshold)
	}
	if r.Strictness > 0 {
		text += fmt.Sprintf(", raised because the team has been ignoring such alerts (strictness %.2f of 1)",
			r.Strictness)
	}
	return text
}
