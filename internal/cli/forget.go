package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

type forgetResult struct {
	Forgot string `json:"forgot"`
}

func (a *app) forgetCommand() *cobra.Command {
	var yes bool
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "forget {ID | --team NAME}",
		Short: "Delete a note, message, ticket, alert, task or whole team, for good",
		Long: "Delete a note, message, ticket or alert, by the id that huddle log shows; a task, by the id that\n" +
			"huddle tasks shows; or, with --team alone, all that is stored for that team. Huddle's copies go too.\n" +
			"An alert that only carried a message, ticket or note stands for that. In SQLite, the text is overwritten.",
		Example: "  huddle forget n12\n  huddle forget t3\n  huddle forget 412\n  huddle forget --team old-project",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			if len(args) == 1 && args[0] != "" {
				id, err := s.forget(ctx, args[0])
				if err != nil {
					return err
				}
				return report(a, forgetResult{id}, "Forgot "+id+".")
			}
			if len(args) == 1 || a.teamFlag == "" {
				return fault.New(fault.Invalid, "name what to forget, as in huddle forget n12, or a team with --team")
			}
			if !yes {
				question := "Delete every note, ticket, task, snapshot and event of team " + s.team + "?"
				if err := a.confirm(question); err != nil {
					return err
				}
			}
			if _, err := api.ForgetTeam.DoFor(ctx, s.hub, s.team, rpc.None{}); err != nil {
				return err
			}
			return report(a, forgetResult{s.team}, "Forgot team "+s.team+".")
		}),
	}))
	c.Flags().BoolVarP(&yes, "yes", "y", false, "delete a team without asking")
	return c
}

// forget deletes what an id names, and returns the id of what was deleted. They differ for an alert
// that only carried a message, ticket or note.
func (s session) forget(ctx context.Context, id string) (string, error) {
	call := team.Call{Who: team.Who{Person: true}, Forget: id}
	if !strings.HasPrefix(id, team.TaskPrefix) {
		reply, err := rpc.Call.DoFor(ctx, s.hub, s.team, rpc.CallRequest{Call: call})
		return reply.ID, err
	}
	task, _, err := s.hub.Task(ctx, s.caller(), id)
	if err != nil {
		return "", err
	}
	if task.State.Final() && task.Caller.Agent != "" { // it may have been told the reply in an alert
		if _, err := rpc.Call.DoFor(ctx, s.hub, task.Caller.Team, rpc.CallRequest{Call: call}); err != nil {
			return "", err
		}
	}
	_, err = api.ForgetTask.Do(ctx, s.hub, rpc.TaskRequest{By: s.caller(), ID: id})
	return id, err
}

func (a *app) confirm(question string) error {
	if !a.interactive() {
		return fault.New(fault.Invalid, "there is no terminal on which to ask %q: add --yes", question)
	}
	if !a.askYesNo(question, a.in) {
		return fault.New(fault.Refused, "nothing was deleted")
	}
	return nil
}
