package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
	"huddle/internal/cli/caller"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// A session is a command's way to one team.
type session struct {
	hub  *api.Client
	team string
}

// withTeam adapts a command that works on a team, starting the hub if need be.
func (a *app) withTeam(run func(ctx context.Context, s session, args []string) error) func(*cobra.Command, []string) error {
	return a.withClient(instance.StartingClient, run)
}

func (a *app) withClient(connect func(config.Home) *api.Client, run func(context.Context, session, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, err := a.home()
		if err != nil {
			return err
		}
		name, err := caller.At(".").Team(cmd.Context(), home, a.teamFlag)
		if err != nil {
			return err
		}
		client := connect(home)
		defer client.Close()
		return run(cmd.Context(), session{client, name}, args)
	}
}

// caller is who this process is to the bridge.
func (s session) caller() bridge.Caller {
	return bridge.Caller{Team: s.team, Agent: os.Getenv(bridge.AgentVariable), Session: caller.ShellSession(), Local: true, Chain: bridge.InheritedChain()}
}

// call makes a call for whoever runs the command. An agent's alerts stay queued:
// nothing says that its model reads this output.
func (s session) call(ctx context.Context, c team.Call) (team.Reply, error) {
	who, err := caller.At(".").Shell(ctx, s.hub)
	if err != nil {
		return team.Reply{}, err
	}
	c.Who, c.Carry = who, team.CarryNone
	return rpc.Call.DoFor(ctx, s.hub, s.team, rpc.CallRequest{Call: c})
}
