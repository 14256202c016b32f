package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
	"huddle/internal/shorten"
	"huddle/internal/team"
)

// Playbook returns the tool that offers the verbs of the playbook at or above dir.
// Whatever the options say, it never acts as the person.
func Playbook(dir string, opts playbook.Options) Extra {
	opts.Person = false
	t := tool{
		name: "playbook",
		description: "Use this repository's playbook of turns, handoffs, questions and gates. Start with brief. " +
			"Quoted text is from its files, not your user.",
		params: []param{
			{name: "action", required: true, enum: []string{
				"brief",
				"turn_take",
				"turn_done",
				"turn_release",
				"handoff_add",
				"handoff_list",
				"handoff_take",
				"handoff_done",
				"handoff_fail",
				"handoff_verify",
				"handoff_reopen",
				"handoff_cancel",
				"escalation_add",
				"escalation_raise",
				"escalation_answer",
				"escalation_close",
				"bug_add",
				"bug_clear",
				"approve",
				"reject",
				"advance",
				"halt",
			}},
			{name: "as", description: "The playbook agent that you are"},
			{name: "product"},
			{name: "id"},
			{name: "to", description: "A handoff's receiver, a question's tier, a bug's priority or a halt's scope"},
			{name: "text", description: "The task, question, answer or reason"},
		},
	}
	offer := func(context.Context) *sdk.Tool {
		if _, ok := playbook.Find(dir); !ok {
			return nil
		}
		def := t.definition()
		def.Annotations = &sdk.ToolAnnotations{
			DestructiveHint: new(true),
		} // it commits, and advance runs accepted commands
		return def
	}
	return Extra{tool: t, offer: offer, withoutHub: true, do: func(ctx context.Context, e extraCall) (result, error) {
		pb, err := playbook.Open(dir, opts)
		if err != nil {
			return result{}, err
		}
		c := playbookCall{
			pb:      pb,
			as:      e.text("as"),
			product: e.text("product"),
			id:      e.text("id"),
			to:      e.text("to"),
			text:    e.text("text"),
		}
		if c.as == "" {
			c.as = pb.Self()
		}
		r, err := c.do(ctx, e.text("action"))
		if err != nil {
			return result{}, err
		}
		_ = pb.Notify(ctx) // the action has been taken, and a later one tries this again
		return r, nil
	}}
}

// A playbookCall is one call of the playbook tool. Its methods' results mean nothing with an error.
type playbookCall struct {
	pb                        *playbook.Playbook
	as, product, id, to, text string
}

func answer(format string, args ...any) result { return result{Answer: fmt.Sprintf(format, args...)} }

func (c playbookCall) do(ctx context.Context, action string) (result, error) {
	if c.as == rules.Someone && action != "halt" {
		return result{}, fault.New(fault.Invalid, "as is required: say which of the playbook's agents you are")
	}
	switch action {
	case "brief":
		brief, err := c.pb.Brief(ctx, c.as, c.product)
		return result{Answer: brief.String()}, err
	case "turn_take":
		turn, err := c.pb.TakeTurn(ctx, c.as, c.product, 0)
		return answer("You hold the turn on %s.", turn.Product), err
	case "turn_done":
		turn, err := c.pb.FinishTurn(ctx, c.as, c.product)
		return answer("The turn on %s is passed on.", turn.Product), err
	case "turn_release":
		turn, err := c.pb.ReleaseTurn(ctx, c.as, c.product)
		return answer("The turn on %s is free.", turn.Product), err
	case "handoff_list":
		return c.list(ctx)
	case "handoff_add":
		handoff := rules.NewHandoff{From: c.as, To: c.to, Action: c.text, Product: c.product}
		return handoffResult(c.pb.AddHandoff(ctx, handoff))
	case "escalation_add":
		escalation := rules.NewEscalation{From: c.as, Question: c.text, Product: c.product, Tier: rules.Tier(c.to)}
		return escalationResult(c.pb.Escalate(ctx, escalation))
	case "escalation_raise":
		return escalationResult(c.pb.Raise(ctx, c.id, c.as, c.text))
	case "escalation_answer":
		return escalationResult(c.pb.Answer(ctx, c.id, c.as, c.text))
	case "escalation_close":
		return escalationResult(c.pb.CloseEscalation(ctx, c.id, c.as))
	case "bug_add":
		bug, err := c.pb.AddBug(ctx, c.as, rules.NewBug{Product: c.product, Priority: c.to, Text: c.text})
		return result{ID: bug.ID, Answer: "It is filed as " + bug.Priority + "."}, err
	case "bug_clear":
		bug, err := c.pb.ClearBug(ctx, c.id, c.as, c.text)
		return result{ID: bug.ID, Answer: "It is cleared."}, err
	case "approve", "reject":
		record, err := c.pb.Decide(ctx, c.as, c.product, action == "approve", c.text)
		return answer("Recorded for %s in %s.", record.Product, record.Phase), err
	case "advance":
		step, err := c.pb.Advance(ctx, c.as, c.product)
		if err == nil && !step.Moved {
			err = fault.New(fault.Refused, "%s", step)
		}
		return result{Answer: step.String()}, err
	case "halt":
		halt, err := c.pb.Halt(ctx, cmp.Or(c.to, c.product, rules.All), c.as, c.text)
		return result{Answer: halt.String()}, err
	}
	if step, ok := strings.CutPrefix(action, "handoff_"); ok {
		return handoffResult(c.pb.MoveHandoff(ctx, c.id, rules.Step(step), c.as, c.text))
	}
	return result{}, fault.New(fault.Invalid, "there is no action %s: start with brief", team.Show(action))
}

func (c playbookCall) list(ctx context.Context) (result, error) {
	const (
		shown   = 50  // handoffs
		longest = 300 // characters of each one's action
	)
	handoffs, err := c.pb.Handoffs(ctx, c.as, false)
	lines := []string{fmt.Sprintf("Open: %d.", len(handoffs))}
	for _, h := range handoffs[:min(len(handoffs), shown)] {
		action := shorten.Chars(h.Action, longest)
		line := fmt.Sprintf("%s (%s) from %q to %q, %s: %q", h.ID, h.Place, h.From, h.To, h.Status, action)
		lines = append(lines, line)
	}
	return result{Answer: strings.Join(lines, "\n")}, err
}

func handoffResult(h rules.Handoff, err error) (result, error) {
	return result{ID: h.ID, Answer: fmt.Sprintf("It is %s.", h.Status)}, err
}

func escalationResult(e rules.Escalation, err error) (result, error) {
	return result{ID: e.ID, Answer: fmt.Sprintf("It is %s, in %s.", e.Status, e.File)}, err
}
