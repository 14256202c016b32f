package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

func (p *playbookCLI) turnCommand() *cobra.Command {
	return parentCommand("turn", "Take and finish turns",
		p.takeTurnCommand(),
		p.endTurnCommand("done AGENT", "Finish a turn, and pass it on", (*playbook.Playbook).FinishTurn),
		p.endTurnCommand("release AGENT", "Give a turn back unused", (*playbook.Playbook).ReleaseTurn),
	)
}

func (p *playbookCLI) takeTurnCommand() *cobra.Command {
	var ttl time.Duration
	c := p.command("take AGENT", "Take a product's turn; exit 3 if it is not the agent's, or is held",
		cobra.ExactArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			if ttl < 0 {
				return fault.New(fault.Invalid, "--ttl must be above 0")
			}
			turn, err := pb.TakeTurn(ctx, args[0], p.product, ttl)
			until := turn.Expires.Local().Format(time.DateTime)
			text := fmt.Sprintf("%s holds the turn on %s until %s.", turn.Agent, turn.Product, until)
			return reportLines(p, turn, err, text)
		})
	c.Flags().DurationVar(&ttl, "ttl", 0, "how long to hold it (default: the plan's turn_ttl)")
	return p.addProductFlag(c)
}

// An endTurnFunc is one of the playbook's methods that end a turn.
type endTurnFunc func(pb *playbook.Playbook, ctx context.Context, agent, product string) (rules.Turn, error)

func (p *playbookCLI) endTurnCommand(use, short string, end endTurnFunc) *cobra.Command {
	c := p.command(use, short, cobra.ExactArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			turn, err := end(pb, ctx, args[0], p.product)
			text := "The turn on " + turn.Product + " is free"
			if len(turn.Next) > 0 {
				text += " for " + strings.Join(turn.Next, " or ")
			}
			return reportLines(p, turn, err, text+".")
		})
	return p.addProductFlag(c)
}

func (p *playbookCLI) handoffCommand() *cobra.Command {
	return parentCommand("handoff", "Hand work from one agent to another",
		p.addHandoffCommand(),
		p.listHandoffsCommand(),
		p.handoffStepCommand(rules.Take, "As the receiver, start on it; exit 3 if someone has"),
		p.handoffStepCommand(rules.Finish, "As the receiver, say that it is done"),
		p.handoffStepCommand(rules.Fail, "As the receiver, say that it cannot be done"),
		p.handoffStepCommand(rules.Verify, "As the sender, accept what was done"),
		p.handoffStepCommand(rules.Reopen, "As the sender, ask again"),
		p.handoffStepCommand(rules.Cancel, "As the sender, withdraw it"),
	)
}

func (p *playbookCLI) addHandoffCommand() *cobra.Command {
	var to string
	c := p.command("add --from AGENT --to AGENT [ACTION...]", "Ask an agent, a department or the person for work",
		cobra.ArbitraryArgs,
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			action, err := p.newRowText(args)
			if err != nil {
				return err
			}
			if to == "" {
				return fault.New(fault.Invalid, "say who is to do it, with --to")
			}
			h, err := pb.AddHandoff(ctx, rules.NewHandoff{From: p.actor(), To: to, Action: action, Product: p.product})
			lines := []string{"Added " + h.ID + " for " + h.To + "."}
			if h.Remote {
				lines = append(lines, "It is sent by: huddle playbook run")
			}
			return reportLines(p, h, err, lines...)
		})
	c.Flags().StringVar(&p.as, "from", "", "the `agent` that asks (default: the person)")
	c.Flags().StringVar(&to, "to", "", "an `agent`, a department, a remote peer or person")
	return p.addProductFlag(c)
}

func (p *playbookCLI) listHandoffsCommand() *cobra.Command {
	var (
		agent string
		all   bool
	)
	c := p.command("list", "List the open handoffs", cobra.NoArgs,
		func(ctx context.Context, pb *playbook.Playbook, _ []string) error {
			handoffs, err := pb.Handoffs(ctx, agent, all)
			return reportLines(p, struct {
				Handoffs []rules.Handoff `json:"handoffs"`
			}{handoffs}, err, p.rows(handoffTable(handoffs), "No handoff is open.")...)
		})
	c.Flags().StringVar(&agent, "for", "", "only those that this `agent` sent or may take")
	c.Flags().BoolVar(&all, "all", false, "list verified and cancelled ones too")
	return c
}

func (p *playbookCLI) handoffStepCommand(step rules.Step, short string) *cobra.Command {
	c := p.command(string(step)+" ID [NOTE...]", short, cobra.MinimumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			h, err := pb.MoveHandoff(ctx, args[0], step, p.actor(), strings.Join(args[1:], " "))
			return reportLines(p, h, err, h.ID+" is "+handoffStatusText(h.Status)+".")
		})
	return p.addAsFlag(c)
}

// newRowText returns the text of a new handoff or escalation. It fails unless the sender is known,
// because the answer has to get back to them.
func (p *playbookCLI) newRowText(args []string) (string, error) {
	if p.actor() == rules.Someone {
		return "", fault.New(fault.Invalid, "say which agent you are, with --from")
	}
	return p.textOf(args)
}

func (p *playbookCLI) escalationCommand() *cobra.Command {
	raise := p.command("raise ID [NOTE...]", "Move a question one tier up", cobra.MinimumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			return p.reportEscalation(pb.Raise(ctx, args[0], p.actor(), strings.Join(args[1:], " ")))
		})
	answer := p.command("answer ID [ANSWER...]", "Answer a question; the asker's next brief has the answer",
		cobra.MinimumNArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			text, err := p.textOf(args[1:])
			if err != nil {
				return err
			}
			return p.reportEscalation(pb.Answer(ctx, args[0], p.actor(), text))
		})
	closeIt := p.command("close ID", "As the asker, say that you have the answer or need it no more",
		cobra.ExactArgs(1),
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			return p.reportEscalation(pb.CloseEscalation(ctx, args[0], p.actor()))
		})
	return parentCommand(
		"escalation",
		"Ask the department, then all departments, then the person",
		p.addEscalationCommand(),
		p.listEscalationsCommand(),
		p.addAsFlag(raise),
		p.addAsFlag(answer),
		p.addAsFlag(closeIt),
	)
}

func (p *playbookCLI) addEscalationCommand() *cobra.Command {
	var tier string
	c := p.command("add --from AGENT [QUESTION...]", "Put a question to the agent's department", cobra.ArbitraryArgs,
		func(ctx context.Context, pb *playbook.Playbook, args []string) error {
			question, err := p.newRowText(args)
			if err != nil {
				return err
			}
			n := rules.NewEscalation{From: p.actor(), Question: question, Product: p.product, Tier: rules.Tier(tier)}
			return p.reportEscalation(pb.Escalate(ctx, n))
		})
	c.Flags().StringVar(&p.as, "from", "", "the `agent` that asks")
	c.Flags().StringVar(&tier, "to", "", "start at this `tier`: department, general or person")
	return p.addProductFlag(c)
}

func (p *playbookCLI) listEscalationsCommand() *cobra.Command {
	var all bool
	c := p.command("list", "List the open questions and unread answers", cobra.NoArgs,
		func(ctx context.Context, pb *playbook.Playbook, _ []string) error {
			escalations, err := pb.Escalations(ctx, all)
			return reportLines(p, struct {
				Escalations []rules.Escalation `json:"escalations"`
			}{escalations}, err, p.rows(escalationTable(escalations), "No question is open.")...)
		})
	c.Flags().BoolVar(&all, "all", false, "list closed ones too")
	return c
}

func (p *playbookCLI) reportEscalation(e rules.Escalation, err error) error {
	return reportLines(p, e, err, fmt.Sprintf("%s is %s, in %s.", e.ID, escalationStatusText(e), e.File))
}
