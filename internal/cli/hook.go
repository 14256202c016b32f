package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/cli/hookcmd"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
)

// exitWake is the status with which a waiting hook wakes its agent.
const exitWake = 2

func (a *app) hookCommand() *cobra.Command {
	var wait bool
	c := &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Handle a client's hook event from standard input",
		Long: "Handle one hook event of a client (" + strings.Join(clients.Names(), ", ") + "). " +
			"huddle init installs it.\n" +
			"It does nothing outside an enrolled repository, and exits 0 whatever goes wrong.",
		Args:      cobra.ExactArgs(1),
		ValidArgs: clients.Names(),
		RunE:      func(cmd *cobra.Command, args []string) error { return a.runHook(cmd.Context(), args[0], wait) },
	}
	c.Flags().BoolVar(&wait, "wait", false, "stay behind while the agent is idle, and exit 2 to wake it for a message")
	return c
}

// installedHook recognises the command line that huddle init installs, which runs at an
// agent's every step and so is not put through cobra: hook CLIENT [--home DIR].
func installedHook(args []string) (client, home string, ok bool) {
	if len(args) == 4 && args[2] == "--home" {
		args, home = args[:2], args[3]
	}
	if len(args) != 2 || args[0] != "hook" || strings.HasPrefix(args[1], "-") {
		return "", "", false
	}
	return args[1], home, true
}

// runHook handles one event of the named client.
func (a *app) runHook(ctx context.Context, client string, wait bool) (err error) {
	defer func() { // a panic exits 2, which clients take for a veto
		if p := recover(); p != nil {
			err = fmt.Errorf("hook failed: %v", p)
		}
	}()
	r := hookcmd.Handler{In: a.in, Out: a.out, Err: a.err}
	if r.Client, err = clients.Find(hook.ClientName(client)); err != nil {
		return err
	}
	if r.Home, err = a.home(); err != nil {
		return err
	}
	if !wait {
		r.Run(ctx)
	} else if r.Wait(ctx) {
		return exitError(exitWake)
	}
	return nil
}
