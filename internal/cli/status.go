package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/hub"
	"huddle/internal/playbook"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/team"
)

func (a *app) statusCommand() *cobra.Command {
	return a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "status [AGENT|BRANCH]",
		Short: "Show each piece of work, and who is doing what",
		Long: "Show each piece of unlanded work, what needs you first. Then show the team's agents, its open\n" +
			"tickets and the messages for you, and name the other teams that are active. Given an agent or a\n" +
			"branch, show only what involves that. It starts the hub only in an enrolled repository.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.complete(agentsAndBranches),
		RunE: a.withClient(statusClient, func(ctx context.Context, s session, args []string) error {
			// If this fails, so does the next call, or else the hub shows what it last heard.
			_, _ = api.CatchUp.DoFor(ctx, s.hub, s.team, rpc.None{})
			var r statusReport
			if len(args) == 0 {
				r.Playbook = a.playbookNeeds(ctx)
			}
			var err error
			r.Link, err = a.linkStatus(ctx, s)
			if err != nil {
				return err
			}
			if r.Link != nil {
				return a.joinedStatus(ctx, s, r, selectorIn(args))
			}
			status, err := s.status(ctx, selectorIn(args))
			if errors.Is(err, instance.ErrNotRunning) && len(r.Playbook) > 0 { // a playbook needs no hub
				return a.reportStatus(r, "No hub is running.")
			}
			if err != nil {
				return err
			}
			r.Status = &status
			return a.reportStatus(
				r,
				append([]string{a.statusText(status, time.Now())}, a.withheldNotices(ctx, s)...)...)
		}),
	}))
}

// A statusReport is what huddle status prints as JSON.
type statusReport struct {
	*hub.Status
	Link     *api.LinkStatus `json:"link,omitempty"`
	Playbook []playbook.Need `json:"playbook,omitempty"` // what the working folder's playbook needs of the person
}

// reportStatus prints the report as JSON, or else the paragraphs and then the playbook's needs.
func (a *app) reportStatus(r statusReport, paragraphs ...string) error {
	if len(r.Playbook) > 0 {
		paragraphs = append(paragraphs, playbookNeedsText(r.Playbook))
	}
	return report(a, r, strings.Join(paragraphs, "\n\n"))
}

// statusClient returns a client that starts the hub in an enrolled repository, where there may be work to
// show even though no agent has run since a reboot.
func statusClient(home config.Home) *api.Client {
	if here, ok := repo.Find("."); ok && (enrol.List{Home: home}).Enrolled(here) {
		return instance.StartingClient(home)
	}
	return instance.Client(home)
}

func (a *app) statusText(s hub.Status, now time.Time) string {
	headline := fmt.Sprintf("Team %s: %s, %s, %s.",
		s.Team, count(len(s.Agents), "agent"), count(len(s.Tickets), "open ticket"), count(s.Notes, "note"))
	parts := []string{headline}
	if len(s.Work) > 0 {
		parts = append(parts, a.boardText(s.Work, now))
	}
	if len(s.Agents) > 0 {
		parts = append(parts, a.agentTable(s.Agents, now))
	}
	if len(s.Conflicts)+len(s.Shared) > 0 {
		parts = append(parts, a.mergeTable(s.Conflicts, s.Shared))
	}
	if len(s.Uncompared) > 0 {
		parts = append(parts, uncomparedText(s.Uncompared))
	}
	if len(s.Tickets) > 0 {
		parts = append(parts, a.ticketTable(s.Tickets, now))
	}
	if len(s.Messages) > 0 {
		parts = append(parts, inboxText(s.Messages, now))
	}
	if s.Model != nil {
		parts = append(parts, modelText(s.Model, now))
	}
	if len(s.OtherTeams) > 0 {
		t := table{{"OTHER TEAM", "AGENTS", "IN"}}
		for _, o := range s.OtherTeams {
			t = append(t, []string{o.Name, fmt.Sprint(o.Agents), o.Checkout})
		}
		parts = append(parts, t.text(a.width()))
	}
	return strings.Join(parts, "\n\n")
}

func (a *app) mergeTable(conflicts, shared []team.FileStatus) string {
	const shownFiles = 20
	t := table{{"FILE", "MERGE", "CHANGED IN"}}
	add := func(result string, files []team.FileStatus) {
		for _, f := range files[:min(len(files), shownFiles)] {
			t = append(t, []string{f.File, result, strings.Join(f.Between, ", ")})
		}
		if more := len(files) - shownFiles; more > 0 {
			t = append(t, []string{fmt.Sprintf("and %d more", more), result, ""})
		}
	}
	var hard, broken, easy []team.FileStatus
	for _, f := range conflicts {
		switch {
		case f.Broken:
			broken = append(broken, f)
		case f.Easy:
			easy = append(easy, f)
		default:
			hard = append(hard, f)
		}
	}
	add("CONFLICT", hard)
	add("BROKEN", broken)
	add("easy", easy)
	add("clean", shared)
	return t.text(a.width())
}

// uncomparedText lists what was not compared. It is no table, which would cut the reasons short.
func uncomparedText(all []team.UncomparedStatus) string {
	var text strings.Builder
	text.WriteString("Not compared:")
	for _, u := range all[:min(len(all), maxShownUncompared)] {
		line := strings.Join(u.Between, " and ") + ": " + u.Reason.Explain()
		if u.File != "" {
			line = u.File + ", between " + line
		}
		if len(u.Standing) > 0 {
			line += "; " + count(len(u.Standing), "conflict") + " still standing"
		}
		text.WriteString(escapeLines("  ", line))
	}
	if more := len(all) - maxShownUncompared; more > 0 {
		fmt.Fprintf(&text, "\n  and %d more", more)
	}
	return text.String()
}

// inboxText gives the latest messages for the person. It is no table, which would cut them short.
func inboxText(messages []team.InboxMessage, now time.Time) string {
	const shown = 5
	var text strings.Builder
	text.WriteString("Messages for you, until you answer with huddle send or dismiss them in huddle ui:")
	earlier := max(len(messages)-shown, 0)
	if earlier > 0 {
		fmt.Fprintf(&text, "\n  %d earlier; --json has all", earlier)
	}
	for _, m := range messages[earlier:] {
		fmt.Fprintf(&text, "\n  %s, %s ago:", escape(string(m.From)), team.Ago(now, m.At))
		text.WriteString(escapeLines("    ", strings.Split(m.Text, "\n")...))
	}
	return text.String()
}

func (a *app) agentTable(agents []team.AgentStatus, now time.Time) string {
	const shownChanges = 3
	t := table{{"AGENT", "STATE", "SEEN", "ROLE", "BRANCH", "INTENT", "CHANGED"}}
	for _, agent := range agents {
		var changed []string
		for _, name := range agent.Changed[:min(len(agent.Changed), shownChanges)] {
			changed = append(changed, string(name))
		}
		if more := agent.Changes - len(changed); more > 0 {
			changed = append(changed, fmt.Sprintf("+%d", more))
		}
		t = append(t, []string{
			string(agent.Name),
			string(agent.State),
			team.Ago(now, agent.Seen),
			string(agent.Role),
			agent.Branch,
			agent.Intent,
			strings.Join(changed, ", "),
		})
	}
	return t.text(a.width())
}
