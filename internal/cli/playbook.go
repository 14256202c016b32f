package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/cli/caller"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// playbookCLI holds the flags that the playbook's commands share.
type playbookCLI struct {
	*app
	sync        bool
	as, product string
	self        string // the agent whose shell this is, if that is known
}

func (a *app) playbookCommand() *cobra.Command {
	p := &playbookCLI{app: a}
	c := a.addJSONFlag(parentCommand("playbook", "Turns, handoffs, gates and schedules, in markdown and git",
		p.initCommand(), p.checkCommand(), p.statusCommand(), p.briefCommand(), p.logCommand(),
		p.productCommand(), p.bugCommand(), p.turnCommand(), p.handoffCommand(), p.escalationCommand(),
		p.decisionCommand(true), p.decisionCommand(false), p.advanceCommand(), p.haltCommand(), p.resumeCommand(),
		p.acceptCommand(), p.keyCommand(), p.runCommand(),
	))
	c.Long = "Coordinate agents through markdown files in git, in PA·co's layout. The rules are checked in\n" +
		"code, each change is one commit, and a no is exit code 3."
	c.PersistentFlags().BoolVar(&p.sync, "sync", false, "pull before deciding, and push the change")
	return c
}

func (p *playbookCLI) options() (playbook.Options, error) {
	home, err := p.home()
	opts := p.playbookOptions(home)
	opts.Person = !caller.InAgentShell()
	opts.Sync = p.sync
	return opts, err
}

// A playbookAction is what a command does with the playbook that it runs in.
type playbookAction func(ctx context.Context, pb *playbook.Playbook, args []string) error

// command returns a command that opens the working folder's playbook, and calls run with it.
func (p *playbookCLI) command(use, short string, args cobra.PositionalArgs, run playbookAction) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		opts, err := p.options()
		if err != nil {
			return err
		}
		pb, err := playbook.Open(".", opts)
		if err != nil {
			return err
		}
		hasActor := cmd.Flags().Lookup("as") != nil || cmd.Flags().Lookup("from") != nil
		if hasActor && !opts.Person {
			p.self = pb.Self()
			defer p.notifyAfterChange(cmd.Context(), pb)
		}
		return run(cmd.Context(), pb, args)
	}}
}

// addAsFlag gives a command the --as flag.
func (p *playbookCLI) addAsFlag(c *cobra.Command) *cobra.Command {
	c.Flags().StringVar(&p.as, "as", "", "act as this `agent`, and not as the person")
	return c
}

// addProductFlag gives a command the --product flag.
func (p *playbookCLI) addProductFlag(c *cobra.Command) *cobra.Command {
	c.Flags().StringVarP(&p.product, "product", "p", "", "the product's `name`")
	return c
}

// actor returns who runs the command.
func (p *playbookCLI) actor() string {
	if caller.InAgentShell() {
		return cmp.Or(p.as, p.self, rules.Someone)
	}
	return cmp.Or(p.as, rules.Person)
}

// reportLines returns err if there is one. Otherwise it prints the value as JSON, or else the lines,
// escaped because they may hold anyone's text.
func reportLines[T any](p *playbookCLI, value T, err error, lines ...string) error {
	if err != nil {
		return err
	}
	return report(p.app, value, strings.TrimPrefix(escapeLines("", lines...), "\n"))
}

func (p *playbookCLI) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write and commit a starter playbook in this folder; no file is replaced",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts, err := p.options()
			if err != nil {
				return err
			}
			made, err := playbook.Init(cmd.Context(), ".", p.actor(), opts)
			lines := []string{"This folder has a playbook already."}
			if len(made) > 0 {
				lines = []string{
					"Committed " + strings.Join(made, ", ") + ".",
					`Start a product with: huddle playbook product add NAME "the idea"`,
				}
			}
			return reportLines(p, struct {
				Files []string `json:"files"`
			}{made}, err, lines...)
		},
	}
}

func (p *playbookCLI) briefCommand() *cobra.Command {
	c := p.command("brief AGENT", "Say what an agent should do now, and why; exit 3 if nothing", cobra.ExactArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			brief, err := pb.Brief(ctx, args[0], p.product)
			return exitNoUnless(brief.Act, reportLines(p, brief, err, strings.Split(brief.String(), "\n")...))
		})
	return p.addProductFlag(c)
}

func (p *playbookCLI) productCommand() *cobra.Command {
	add := p.command("add NAME [IDEA...]", "Start a product in the first phase, from an idea", cobra.MinimumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			product, err := pb.AddProduct(ctx, p.actor(), args[0], strings.Join(args[1:], " "))
			if err != nil {
				return err
			}
			lines := []string{product.Name + " is in " + product.Phase + "."}
			if product.Idea == "" {
				lines = append(lines, `Its agents have no idea to work on: add a line "- idea: …" to `+product.File+".")
			}
			return reportLines(p, product, nil, append(lines, "Start its agents with: huddle playbook run")...)
		})
	return parentCommand("product", "Start a product", p.addAsFlag(add))
}

func (p *playbookCLI) haltCommand() *cobra.Command {
	var reason string
	c := p.command("halt [SCOPE]", "Stop everything, or one product, department or agent", cobra.MaximumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			halt, err := pb.Halt(ctx, p.scope(args), p.actor(), reason)
			return reportLines(p, halt, err, halt.String())
		})
	c.Flags().StringVar(&reason, "reason", "", "`text` that each stopped agent is shown")
	return p.addProductFlag(p.addAsFlag(c))
}

func (p *playbookCLI) resumeCommand() *cobra.Command {
	c := p.command("resume [SCOPE]", "Lift every halt, or one scope's; for the person only", cobra.MaximumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			lifted, err := pb.Resume(ctx, p.scope(args))
			return reportLines(p, struct {
				Resumed []rules.Halt `json:"resumed"`
			}{lifted}, err, "Lifted "+count(len(lifted), "halt")+".")
		})
	return p.addProductFlag(c)
}

func (p *playbookCLI) scope(args []string) string { return cmp.Or(p.productIn(args), rules.All) }

// productIn returns the product that the first argument, or else --product, names.
func (p *playbookCLI) productIn(args []string) string {
	if len(args) > 0 {
		return args[0]
	}
	return p.product
}
