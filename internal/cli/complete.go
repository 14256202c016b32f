package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"huddle/internal/daemon/instance"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// complete returns a completion of a command's first argument from the team's status. It starts no
// hub.
func (a *app) complete(options func(team.Status) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (offered []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			_ = a.withClient(instance.Client, func(ctx context.Context, s session, _ []string) error {
				status, err := rpc.Status.DoFor(ctx, s.hub, s.team, rpc.None{})
				offered = options(status.Status)
				return err
			})(cmd, nil)
		}
		return offered, cobra.ShellCompDirectiveNoFileComp
	}
}

// completePeer offers the peers as a command's first argument, if a hub runs.
func (a *app) completePeer(cmd *cobra.Command, args []string, _ string) (offered []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		_ = a.withClient(instance.Client, func(ctx context.Context, s session, _ []string) error {
			peers, err := s.hub.Peers(ctx, s.caller())
			for _, p := range peers {
				offered = append(offered, p.Name)
			}
			return err
		})(cmd, nil)
	}
	return offered, cobra.ShellCompDirectiveNoFileComp
}

// completeFlag sets the completion of a flag that the command has.
func completeFlag(c *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = c.RegisterFlagCompletionFunc(flag, complete) // it fails only for a flag that is unknown or has one already
}

func agentNames(s team.Status) (names []string) {
	for _, agent := range s.Agents {
		names = append(names, string(agent.Name))
	}
	return names
}

func agentsAndBranches(s team.Status) []string {
	names := agentNames(s)
	for _, agent := range s.Agents {
		if agent.Branch != "" && !slices.Contains(names, agent.Branch) {
			names = append(names, agent.Branch)
		}
	}
	return names
}
