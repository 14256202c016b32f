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

// A session is a command's connection to the hub, and the team that it works on.
type session struct {
	hub  *api.Client
	team string
}

// A sessionFunc is the body of a command that works on a team.
type sessionFunc func(ctx context.Context, s session, args []string) error

// withTeam adapts a command that works on a team, starting the hub if need be.
func (a *app) withTeam(run sessionFunc) runFunc {
	return a.withClient(instance.StartingClient, run)
}

func (a *app) withClient(connect func(config.Home) *api.Client, run sessionFunc) runFunc {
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

// caller returns this process's identity for calls to the bridge.
func (s session) caller() bridge.Caller {
	return bridge.Caller{
		Team:    s.team,
		Agent:   os.Getenv(bridge.AgentVariable),
		Session: caller.ShellSession(),
		Local:   true,
		Chain:   bridge.InheritedChain(),
	}
}

// call makes a call for whoever runs the command. An agent's alerts stay queued:
// nothing says that its model reads this output.
func (s session) call(ctx context.Context, c team.Call) (team.Reply, error) {
	who, err := caller.At(".").Shell(ctx, s.hub)
	if err != nil {
		return team.Reply{}, err
	}
	c.Who = who
	c.Carry = team.CarryNone
	return rpc.Call.DoFor(ctx, s.hub, s.team, rpc.CallRequest{Call: c})
}
