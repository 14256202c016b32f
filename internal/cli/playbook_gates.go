package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

func (p *playbookCLI) decisionCommand(approved bool) *cobra.Command {
	use := "reject PRODUCT [REASON...]"
	short := "Say no to a product's leaving its phase, or take back an approval"
	did := "Rejected"
	if approved {
		use = "approve PRODUCT [NOTE...]"
		short = "Approve a product's files, as they are now, for its gate"
		did = "Approved"
	}
	c := p.command(use, short, cobra.ArbitraryArgs,
		func(ctx context.Context, pb *playbook.Playbook, note []string) error {
			product := p.product
			if product == "" && len(note) > 0 {
				product = note[0]
				note = note[1:]
			}
			record, err := pb.Decide(ctx, cmp.Or(p.as, rules.Person), product, approved, strings.Join(note, " "))
			lines := []string{fmt.Sprintf("%s %s in %s.", did, record.Product, record.Phase)}
			if len(record.Without) > 0 {
				lines = append(lines, "That is of the files that have landed, without your changes to "+
					playbook.FewFiles(record.Without)+".")
			}
			if approved && !record.Late {
				advance := "huddle playbook advance " + rules.Quote(record.Product)
				lines = append(lines, "The scheduler moves it on once its gates hold. Without one, run: "+advance)
			}
			if record.SentTo != "" {
				lines = append(lines, "It is worked on again in "+record.SentTo+".")
			}
			return reportLines(p, record, err, lines...)
		})
	c.Long = short + ".\nWithout --as the decision is the person's, which is refused in an agent's shell."
	return p.addProductFlag(p.addAsFlag(c))
}

func (p *playbookCLI) advanceCommand() *cobra.Command {
	c := p.command("advance PRODUCT", "Move a product to its next phase, or list what is missing and exit 3",
		cobra.MaximumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			ctx, stop := untilSignalled(ctx)
			defer stop()
			step, err := pb.Advance(ctx, p.actor(), p.productIn(args))
			return exitNoUnless(step.Moved, reportLines(p, step, err, strings.Split(step.String(), "\n")...))
		})
	return p.addProductFlag(p.addAsFlag(c))
}

func (p *playbookCLI) acceptCommand() *cobra.Command {
	var (
		yes    bool
		digest string
	)
	c := p.command("accept", "Read and accept the playbook's commands and its agents' tools; for the person only",
		cobra.NoArgs,
		func(ctx context.Context, pb *playbook.Playbook, _ []string) error {
			permissions, err := pb.Permissions(ctx)
			if err != nil {
				return err
			}
			problems, err := p.problems(ctx, pb)
			if err != nil {
				return err
			}
			asks := !yes && digest == "" && len(permissions.Pending) > 0
			if asks {
				if err := p.confirmPermissions(permissions, problems); err != nil {
					return err
				}
			}
			err = pb.Accept(ctx, cmp.Or(digest, permissions.Digest))
			lines := []string{"Accepted, as " + permissions.Digest + "."}
			if !asks { // otherwise the person has just read all this
				for _, permission := range permissions.Pending {
					lines = append(lines, "+ "+permission)
				}
				lines = append(lines, problemLines(problems)...)
			}
			permissions.Pending = []string{}
			return reportLines(p, struct {
				playbook.Permissions
				Problems []rules.Problem `json:"problems"`
			}{permissions, problems}, err, lines...)
		})
	c.Flags().BoolVarP(&yes, "yes", "y", false, "accept without asking")
	c.Flags().StringVar(&digest, "digest", "", "accept without asking, if the terms are still those with this `digest`")
	return c
}

func (p *playbookCLI) confirmPermissions(permissions playbook.Permissions, problems []rules.Problem) error {
	fmt.Fprintln(p.err, "On this machine, the playbook would (+ is new):")
	for _, permission := range permissions.All {
		mark := " "
		if slices.Contains(permissions.Pending, permission) {
			mark = "+"
		}
		fmt.Fprintln(p.err, mark, escape(permission))
	}
	fmt.Fprintln(p.err, `Each agent also starts whenever it has work, unless its schedule is "never".`)
	if len(problems) > 0 {
		fmt.Fprintln(p.err, "But it has problems:"+escapeLines("  ", problemLines(problems)...))
	}
	if !p.interactive() {
		return fault.New(fault.Refused, "nothing was accepted; accept these terms with --digest %s", permissions.Digest)
	}
	if !p.askYesNo("Accept?", p.in) {
		return fault.New(fault.Refused, "nothing was accepted")
	}
	return nil
}

func (p *playbookCLI) keyCommand() *cobra.Command {
	return p.command("key", "Print the public key by which other machines can check your approvals", cobra.NoArgs,
		func(_ context.Context, pb *playbook.Playbook, _ []string) error {
			key, err := pb.PublicKey()
			return reportLines(p, struct {
				Key string `json:"key"`
			}{key}, err, key)
		})
}
