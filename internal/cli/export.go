package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/hub/export"
)

func (a *app) exportCommand() *cobra.Command {
	var prompts bool
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "export DIR",
		Short: "Write the team's agents, events, notes and tickets as markdown",
		Long: "Write the team's agents, events, notes and tickets to a folder, as markdown that is fit for git.\n" +
			"Run it again to bring the folder up to date. It changes no file that it did not write.",
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			if args[0] == "" {
				return fault.New(fault.Invalid, "name the folder to export to")
			}
			sum, err := export.New(s.hub, export.Options{Team: s.team, Dir: args[0], Prompts: prompts}).Run(ctx)
			if err != nil {
				return err
			}
			text := fmt.Sprintf("Exported %s, %s, %s and %s to %s; %s changed.",
				count(sum.Agents, "agent"), count(sum.Events, "event"), count(sum.Notes, "note"),
				count(sum.Tickets, "ticket"), args[0], count(sum.Written, "file"))
			if sum.Events == 0 {
				text = fmt.Sprintf("Nothing has happened in the team %s, so there is nothing to export.", s.team)
			}
			return report(a, sum, text)
		}),
	}))
	c.Flags().BoolVar(&prompts, "prompts", false, "also write the intents that were taken from your prompts")
	return c
}
