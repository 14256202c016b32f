package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"huddle/internal/bridge"
	"huddle/internal/cli/caller"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/server/acp"
)

func (a *app) acpCommand() *cobra.Command {
	var peer string
	c := a.addTeamFlag(&cobra.Command{
		Use:   "acp",
		Short: "Serve a peer to an editor, over ACP on standard input and output",
		Long: "Serve a peer to the editor that starts this command, over the Agent Client Protocol. The peer\n" +
			"works in the editor's folder, and its permission requests go to the editor.",
		Example: "  huddle acp --peer codex",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			home, err := a.home()
			if err != nil {
				return err
			}
			hub := instance.StartingClient(home)
			defer hub.Close()
			peers, err := hub.Peers(ctx, session{}.caller())
			if err != nil {
				return err
			}
			served, ok := bridge.FindPeer(peers, peer)
			switch {
			case !ok && peer == "":
				return fault.New(fault.Invalid, "there is no default peer: give --peer a name that huddle peers lists")
			case !ok:
				return fault.New(fault.Invalid, "there is no peer %q: give --peer a name that huddle peers lists", peer)
			}
			acp.Serve(ctx, hub, acp.Options{
				Peer:      served.Name,
				ModelsDir: home.Entry("acp-models", served.Name),
				Logger:    newLogger(a.err, slog.LevelWarn),
				Caller: func(ctx context.Context, dir string) (bridge.Caller, error) {
					name, err := caller.At(dir).Team(ctx, home, a.teamFlag)
					return session{team: name}.caller(), err
				},
			}, a.in, a.out)
			return nil
		},
	})
	c.Flags().StringVar(&peer, "peer", "", "the peer's `name` (default: the default peer)")
	return c
}
