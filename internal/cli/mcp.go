package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
	"huddle/internal/bridge/discover"
	"huddle/internal/cli/caller"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/server/api"
	"huddle/internal/server/mcp"
	"huddle/internal/sleep"
	"huddle/internal/station/enrol"
)

func (a *app) mcpCommand() *cobra.Command {
	var flags caller.Flags
	c := a.addTeamFlag(&cobra.Command{
		Use:   "mcp",
		Short: "Serve the coordination tools on standard input and output",
		Long: "Serve the coordination tools to the MCP client that starts this command. It starts the hub\n" +
			"if need be, joins the team of the repository it runs in, and is given a name.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			// A write to a client that has gone must fail rather than kill, so that
			// its alerts are given back and its agent leaves.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			home, err := a.home()
			if err != nil {
				return err
			}
			hub := instance.StartingClient(home)
			defer hub.Close()
			flags.Team = a.teamFlag
			conn := caller.NewConnection(flags, enrol.List{Home: home}, hub)
			if flags.Enrolled {
				os.Unsetenv("HUDDLE_TEAM") // the hooks go by the repository, and this is the same agent
			}
			stdio := mcp.Stdio{Hub: hub, Identify: conn.Identify, NoTools: !conn.HasTools()}
			running := instance.Client(home)
			defer running.Close()
			stdio.Extras = []mcp.Extra{
				askPeer(home, conn, hub, running),
				mcp.Playbook(conn.Dir, a.playbookOptions(home, flags.Agent, flags.Role)),
			}
			if on, _ := strconv.ParseBool(os.Getenv(channelVariable)); on {
				stdio.Channel = channel(running)
			}
			err = stdio.Serve(ctx, io.NopCloser(a.in), nopCloser{a.out})
			if ctx.Err() != nil {
				err = nil
			}

			closeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
			defer cancel()
			conn.Close(closeCtx, running)
			return err
		},
	})
	c.Flags().StringVar(&flags.Agent, "agent", "", "the agent's `name` (default $HUDDLE_AGENT, else one is chosen)")
	c.Flags().StringVar(&flags.Role, "role", "",
		"a `role` under which messages and tickets reach it (default $HUDDLE_ROLE)")
	c.Flags().StringVar(&flags.Client, "client", "", "the `client` that runs this (default: as it introduces itself)")
	c.Flags().StringVar(&flags.Dir, "dir", "", "the `folder` that the client works in (default: the current one)")
	c.Flags().BoolVar(&flags.Enrolled, "enrolled", false,
		"offer tools only in or above a repository that huddle init has enrolled")
	return c
}

// askPeer returns the tool for a client's connection. Listing it starts no hub, except
// in a repository that has joined one.
func askPeer(home config.Home, conn *caller.Connection, hub, running *api.Client) mcp.Extra {
	dir := conn.Dir
	if filepath.Dir(dir) == dir { // where a desktop app starts its servers, and no place to work
		dir = ""
	}
	return mcp.AskPeer(mcp.Peers{
		Bridge:   hub,
		Notifier: api.RemoteNotifier{Conn: hub},
		Dir:      dir,
		Admit: func(context.Context) (bridge.Caller, bool) {
			return bridge.Caller{Local: true, Chain: bridge.InheritedChain()}, true
		},
		List: func(ctx context.Context, by bridge.Caller) ([]bridge.PeerInfo, error) {
			// If either fails, this machine's peers are still listed.
			joined, _, _ := conn.List.Binding(conn.Checkout.CommonDir)
			by.Team, _ = conn.Team(ctx, home, conn.Flags.Team)
			peers, err := running.Peers(ctx, by)
			if errors.Is(err, instance.ErrNotRunning) && joined.Handle != "" { // only its link knows the team's
				return hub.Peers(ctx, by)
			}
			if errors.Is(err, instance.ErrNotRunning) {
				return discover.Preview(home)
			}
			return peers, err
		},
	})
}

// channelVariable is set by the user to say that the client was started with Huddle as a channel. The
// client itself gives no sign of that, and without it drops what is pushed to it.
const channelVariable = "HUDDLE_CHANNEL"

// channel connects the client that runs this to the offer of its conversation.
func channel(hub *api.Client) *mcp.Channel {
	process, extension := caller.Channel()
	return &mcp.Channel{
		Extension: extension,
		Next: func(ctx context.Context) (string, error) {
			for {
				if text, err := api.Listen.Do(ctx, hub, api.ChannelRequest{Process: process.ID()}); err == nil {
					return text, nil
				}
				if !sleep.For(ctx, time.Second) { // this does not start a hub that was stopped
					return "", ctx.Err()
				}
			}
		},
		Permit: func(ctx context.Context, p bridge.Permission) (allow, asked bool) {
			// If the hub cannot be reached, nobody is asked.
			reply, _ := api.RelayPermit.Do(ctx, hub, api.ChannelRequest{Process: process.ID(), Permission: p})
			return reply.Allow, reply.Asked
		},
	}
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }
