package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/relay"
	"huddle/internal/station/hook"
)

// exitWake is the status with which a waiting hook wakes Claude Code.
const exitWake = 2

func (a *app) hookCommand() *cobra.Command {
	var wait bool
	c := &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Handle a client's hook event from standard input",
		Long: "Handle one hook event of claude, codex, gemini or cursor. huddle init installs it.\n" +
			"It does nothing outside an enrolled repository, and exits 0 whatever goes wrong.",
		Args:      cobra.ExactArgs(1),
		ValidArgs: clientNames(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			defer func() { // a panic exits 2, which clients take for a veto
				if p := recover(); p != nil {
					err = fmt.Errorf("hook failed: %v", p)
				}
			}()
			r := relay.Relay{In: a.in, Out: a.out, Err: a.err}
			if r.Client, err = parseClient(args[0]); err != nil {
				return err
			}
			if r.Home, err = a.home(); err != nil {
				return err
			}
			if !wait {
				r.Run(cmd.Context())
			} else if r.Wait(cmd.Context()) {
				return exitError(exitWake)
			}
			return nil
		},
	}
	c.Flags().BoolVar(&wait, "wait", false, "stay behind while the agent is idle, and exit 2 to wake it for a message")
	return c
}

func clientNames() (names []string) {
	for _, client := range hook.Clients() {
		names = append(names, string(client))
	}
	return names
}

func parseClient(name string) (hook.Client, error) {
	if !slices.Contains(clientNames(), name) {
		return "", fault.New(fault.Invalid, "there is no client %q: choose from %s", name, hook.ClientList())
	}
	return hook.Client(name), nil
}
