package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"huddle/internal/cli/caller"
	"huddle/internal/config"
	"huddle/internal/daemon"
	"huddle/internal/daemon/instance"
	"huddle/internal/proc"
	"huddle/internal/server/api"
)

func (a *app) serveCommand() *cobra.Command {
	var (
		addr, db string
		serving  config.Serving
		opts     daemon.Options

		background, successor bool
	)
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "serve",
		Short: "Run the hub, and print configs for MCP clients",
		Long: "Run the hub in the foreground, and print configs that any MCP client can paste.\n" +
			"It takes over from a hub that a client started in the background.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			if opts.Home, err = a.home(); err != nil {
				return err
			}
			if opts.Config, err = config.Load(opts.Home); err != nil {
				return err
			}
			opts.Config.Addr = cmp.Or(addr, opts.Config.Addr)
			opts.Config.DB = cmp.Or(db, opts.Config.DB)
			effective := &opts.Config.Serving
			effective.TLSCert = cmp.Or(serving.TLSCert, effective.TLSCert)
			effective.TLSKey = cmp.Or(serving.TLSKey, effective.TLSKey)
			effective.PublicURL = cmp.Or(serving.PublicURL, effective.PublicURL)
			effective.ReplicaAddr = cmp.Or(serving.ReplicaAddr, effective.ReplicaAddr)
			if cmd.Flags().Changed("behind-proxy") {
				effective.BehindProxy = serving.BehindProxy
			}
			opts.Logger = newLogger(a.err, slog.LevelInfo)
			opts.Ready = func(info api.Info) {
				opts.Logger.Info("ready", "version", info.Version, "pid", info.PID, "addr", info.Addr)
			}
			if successor {
				opts.Starter = instance.ByUpgrade
			}
			if background {
				opts.Starter = instance.ByClient
			} else {
				teamName, err := caller.At(".").Team(ctx, opts.Home, a.teamFlag)
				if err != nil {
					return err
				}
				opts.Ready = func(info api.Info) {
					if err := a.printWelcome(opts, info, teamName); err != nil {
						opts.Logger.Warn("cannot print the configs", "error", err)
					}
				}
			}
			return execSuccessor(daemon.Run(ctx, opts))
		},
	}))
	c.Flags().StringVar(&addr, "addr", "",
		"`HOST:PORT` to listen on; off loopback, "+
			"with TLS or a proxy (default $HUDDLE_ADDR, else "+config.DefaultAddr+")")
	c.Flags().StringVar(&db, "db", "",
		"`path` of the SQLite database, or a postgres:// URL (default $HUDDLE_DB, else in the state folder)")
	c.Flags().StringVar(&serving.ReplicaAddr, "replica-addr", "",
		"`HOST:PORT` for the other replicas (default: any port, on the address that reaches the database)")
	c.Flags().StringVar(&serving.TLSCert, "tls-cert", "",
		"PEM `file` of the certificate chain; it is read again when it changes")
	c.Flags().StringVar(&serving.TLSKey, "tls-key", "", "PEM `file` of the certificate's key")
	c.Flags().BoolVar(&serving.BehindProxy, "behind-proxy", false, "a proxy in front of the hub serves TLS")
	c.Flags().StringVar(&serving.PublicURL, "public-url", "",
		"`URL` by which other machines know the hub, such as https://huddle.example.com")
	c.Flags().BoolVar(&opts.NoAuth, "no-auth", false,
		"let any program on this machine use the coordination tools without a token")
	c.Flags().BoolVar(&background, "background", false, "run as a hub that a client started")
	c.Flags().Lookup("background").Hidden = true
	c.Flags().BoolVar(&successor, successorFlag, false, "run in the place of an older hub")
	c.Flags().Lookup(successorFlag).Hidden = true
	return c
}

const successorFlag = "successor"

// execSuccessor replaces this process with a newer program, if the hub ended to make way for one.
// Otherwise it returns the error with which the hub ended.
func execSuccessor(ended error) error {
	if next, ok := errors.AsType[*daemon.SuccessorError](ended); ok {
		return proc.Replace(next.Program, append(os.Args[1:], "--"+successorFlag))
	}
	return ended
}

func (a *app) stopCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "stop",
		Short: "Stop the hub",
		Long:  "Stop the hub, and wait until it has. Nothing is lost. A client that is still running starts it again.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := a.home()
			if err != nil {
				return err
			}
			stopped, err := instance.Stop(cmd.Context(), home)
			if err != nil {
				return err
			}
			text := "No hub is running."
			if stopped {
				text = "Stopped the hub."
			}
			return report(a, struct {
				Stopped bool `json:"stopped"`
			}{stopped}, text)
		},
	})
}
