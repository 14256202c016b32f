// Package cli is the command line: it parses, calls and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"huddle/internal/cli/hookcmd"
	"huddle/internal/cli/setup"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/version"
)

// Exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	exitUsage  = 2
	exitNo     = 3
)

// An exitError ends a command with an exit code. The command has printed its own output, so no message
// is added.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// An app is one run of the program.
type app struct {
	in       io.Reader
	out, err io.Writer

	homeFlag, teamFlag string
	json               bool

	started bool // the command line was understood
}

// A runFunc is the body of a command, as [cobra.Command.RunE] takes it.
type runFunc = func(cmd *cobra.Command, args []string) error

// Run runs the command that args give, and returns its exit code.
func Run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	a := &app{in: in, out: out, err: errOut}
	if len(args) == 0 && !a.interactive() && (hookcmd.Handler{In: in, Out: out}).AnswerUnaddressed(ctx) {
		return exitOK
	}
	if client, home, ok := installedHook(args); ok {
		a.homeFlag = home
		if err := a.runHook(ctx, client, false); err != nil {
			fmt.Fprintln(errOut, "huddle:", err)
		}
		return exitOK // any other status could block an agent's work
	}
	root := a.root()
	a.addCommands(root)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.warnOfDamage(cmd)
	if code, ok := errors.AsType[exitError](err); ok || err == nil {
		return int(code)
	}
	fmt.Fprintln(errOut, "huddle:", err)
	kind := fault.KindOf(err)
	switch {
	case cmd.Name() == "hook": // any other status could block an agent's work
		return exitOK
	case !a.started:
		fmt.Fprintf(errOut, "Usage: %s\nRun '%s --help' for more.\n", usageLine(cmd), cmd.CommandPath())
		return exitUsage
	case kind == fault.Invalid:
		return exitUsage
	case kind == fault.Refused:
		return exitNo
	}
	return exitFailed
}

// usageLine shows what a command takes: another command, if it has any.
func usageLine(cmd *cobra.Command) string {
	if cmd.HasAvailableSubCommands() {
		return cmd.CommandPath() + " [command]"
	}
	return cmd.UseLine()
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "huddle",
		Short: "Keep a team of AI agents from colliding",
		Long: "Huddle keeps a team of AI agents from colliding. It sees what each agent does, and tells\n" +
			"the right one about overlap, merge conflicts, earlier notes and tickets.",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(c *cobra.Command, _ []string) error {
			a.started = true
			if home, err := a.home(); err == nil {
				setup.FollowUpgrade(home)
			}
			return a.checkAccess(c)
		},
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.PersistentFlags().StringVar(&a.homeFlag, "home", "",
		"state `folder` (default $HUDDLE_HOME, else the OS's per-user one)")
	return root
}

func (a *app) addCommands(root *cobra.Command) {
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, c := range commands {
			c.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Set up",
		a.initCommand(), a.uninitCommand(), a.joinCommand(), a.leaveCommand(),
		a.pauseCommand(), a.resumeCommand(), a.doctorCommand())
	group("Follow the team",
		a.uiCommand(), a.addWatchFlag(a.statusCommand()), a.conflictsCommand(), a.landCommand(),
		a.logCommand(), a.sendCommand(), a.ticketsCommand(), a.recoverCommand(), a.exportCommand(), a.forgetCommand())
	group("Judge the alerts", a.whyCommand(), a.statsCommand(), a.evalCommand())
	group("Call other agents",
		a.verifyCommand(), a.askCommand(), a.peersCommand(), a.tasksCommand(), a.offerCommand(), a.withdrawCommand())
	group("Follow a playbook", a.playbookCommand())
	group("Run the hub", a.serveCommand(), a.stopCommand(), a.tokenCommand(), a.backupCommand(), a.restoreCommand())
	group("For agents' clients", a.mcpCommand(), a.acpCommand(), a.hookCommand())
	root.AddCommand(a.demoCommand())
	root.AddCommand(a.versionCommand())
	root.InitDefaultCompletionCmd()
	if c, _, err := root.Find([]string{"completion"}); err == nil { // its arguments are checked only if it can run
		c.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
	}
}

func (a *app) versionCommand() *cobra.Command {
	return a.addJSONFlag(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return report(a, struct {
				Version string `json:"version"`
			}{version.String()}, "huddle "+version.String())
		},
	})
}

// addJSONFlag gives a command the --json flag.
func (a *app) addJSONFlag(c *cobra.Command) *cobra.Command {
	c.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	return c
}

// addTeamFlag gives a command the --team flag.
func (a *app) addTeamFlag(c *cobra.Command) *cobra.Command {
	c.PersistentFlags().StringVar(&a.teamFlag, "team", "",
		"team's `name` (default $HUDDLE_TEAM, else this repository's)")
	return c
}

func (a *app) home() (config.Home, error) { return config.FindHome(a.homeFlag) }

// untilSignalled returns a context that ends on Ctrl-C, SIGTERM or SIGHUP.
func untilSignalled(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// parentCommand returns a command that only holds others, and rejects any other word.
func parentCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	c := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.AddCommand(commands...)
	return c
}
