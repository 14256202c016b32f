package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/team"
)

func (a *app) sendCommand() *cobra.Command {
	var directive bool
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "send TO [TEXT...]",
		Short: "Send a message to an agent, a branch, a role or all",
		Long: "Send a message to an agent, to whoever works on a branch, to a role or to all.\n" +
			"With no text, it is read from standard input.\n" +
			"It comes from the person or, in an agent's shell, from that agent.",
		Example: `  huddle send all "Release freeze starts at noon."`,
		Args:    cobra.MinimumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			text, err := a.textOf(args[1:])
			if err != nil {
				return err
			}
			message := &team.Message{To: team.Name(args[0]), Text: text, Directive: directive}
			reply, err := s.call(ctx, team.Call{Message: message})
			if err != nil {
				return err
			}
			return a.reportReply(reply, strings.TrimSpace("Sent to "+nameList(reply.To)+". "+reply.Answer))
		}),
	}))
	c.Flags().BoolVar(&directive, "directive", false, "send it with the authority of a lead")
	c.ValidArgsFunction = a.complete(func(s team.Status) []string {
		return append([]string{string(team.Everyone)}, agentsAndBranches(s)...)
	})
	return c
}
