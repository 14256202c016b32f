package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

func (p *playbookCLI) bugCommand() *cobra.Command {
	clearIt := p.command("clear ID [NOTE...]", "Say that a bug is fixed, or needs no fix", cobra.MinimumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			bug, err := pb.ClearBug(ctx, args[0], p.actor(), strings.Join(args[1:], " "))
			return reportLines(p, bug, err, fmt.Sprintf("Cleared %s in %s.", bug.ID, bug.Product))
		})
	return parentCommand("bug", "File and clear bugs", p.addBugCommand(), p.listBugsCommand(), p.addAsFlag(clearIt))
}

func (p *playbookCLI) addBugCommand() *cobra.Command {
	var priority string
	c := p.command("add [TEXT...]", "File a bug; a P0 or P1 comes before all other work", cobra.ArbitraryArgs,
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			text, err := p.textOf(args)
			if err != nil {
				return err
			}
			bug, err := pb.AddBug(ctx, p.actor(), rules.NewBug{Product: p.product, Priority: priority, Text: text})
			return reportLines(p, bug, err, fmt.Sprintf("Filed %s, a %s bug in %s.", bug.ID, bug.Priority, bug.Product))
		})
	c.Flags().StringVar(&priority, "priority", "", "its `level`, from P0 to P3 (default: P1)")
	return p.addProductFlag(p.addAsFlag(c))
}

func (p *playbookCLI) listBugsCommand() *cobra.Command {
	return p.command("list", "List the open bugs", cobra.NoArgs,
		func(ctx context.Context, pb *playbook.Playbook, _ []string) error {
			b, err := pb.Board(ctx)
			if err != nil {
				return err
			}
			bugs := b.OpenBugs()
			return reportLines(p, struct {
				Bugs []rules.Bug `json:"bugs"`
			}{bugs}, nil, p.rows(bugTable(bugs), "No bug is open.")...)
		})
}

func bugTable(bugs []rules.Bug) table {
	t := table{{"BUG", "PRIORITY", "PRODUCT", "DESCRIPTION"}}
	for _, bug := range bugs {
		t = append(t, []string{bug.ID, bug.Priority, bug.Product, bug.Text})
	}
	return t
}
