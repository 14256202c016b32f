package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/caller"
	"huddle/internal/config"
	"huddle/internal/daemon"
	"huddle/internal/team"
)

func (a *app) sendCommand() *cobra.Command {
	var directive bool
	c := a.teamed(a.printing(&cobra.Command{
		Use:   "send TO [TEXT...]",
		Short: "Send a message to an agent, a role or all",
		Long: "Send a message to an agent, a role or all. With no text, it is read from standard input.\n" +
			"It comes from the person or, in an agent's shell, from that agent.",
		Example: `  huddle send all "Release freeze starts at noon."`,
		Args:    cobra.MinimumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s session, args []string) error {
			text, err := a.textOf(args[1:])
			if err != nil {
				return err
			}
			reply, err := s.call(ctx, team.Call{Message: &team.Message{To: team.Name(args[0]), Text: text, Directive: directive}})
			if err != nil {
				return err
			}
			return a.reportReply(reply, "Sent to "+names(reply.To)+".")
		}),
	}))
	c.Flags().BoolVar(&directive, "directive", false, "send it with the authority of a lead")
	c.ValidArgsFunction = a.complete(func(s team.Status) []string {
		options := []string{string(team.Everyone)}
		for _, agent := range s.Agents {
			options = append(options, string(agent.Name))
		}
		return options
	})
	return c
}

// call makes a call for whoever runs the command. An agent's alerts stay queued:
// nothing says that its model reads this output.
func (s session) call(ctx context.Context, c team.Call) (team.Reply, error) {
	who, err := caller.At(".").Shell(ctx, s.hub)
	if err != nil {
		return team.Reply{}, err
	}
	c.Who, c.Carry = who, team.CarryNone
	return s.hub.Call(ctx, s.team, c)
}

// textOf returns the words or, if there are none, what is piped in.
func (a *app) textOf(words []string) (string, error) {
	if len(words) > 0 || a.interactive() {
		return strings.Join(words, " "), nil
	}
	data, err := io.ReadAll(io.LimitReader(config.Text(a.in), 1<<20)) // the hub names its own, lower limit
	return string(data), err
}

func names(list []team.Name) string {
	const shown = 10
	if len(list) > shown {
		return count(len(list), "agent")
	}
	words := make([]string, len(list))
	for i, name := range list {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}

// complete offers a command's first argument from the team's status, if a hub runs.
func (a *app) complete(options func(team.Status) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (offered []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			_ = a.withClient(daemon.Client, func(ctx context.Context, s session, _ []string) error {
				status, err := s.hub.Status(ctx, s.team)
				offered = options(status.Status)
				return err
			})(cmd, nil)
		}
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}
