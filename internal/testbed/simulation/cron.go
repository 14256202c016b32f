package simulation

import (
	"context"
	"slices"
	"testing/fstest"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// A cronHost starts the agents as PA·co does: the builder and QA every hour, and the others once a day.
// Each reads its brief, and stops if that has nothing for it. In cron's favour, there is no budget, and
// no agent forgets to pass on its turn or to advance its product.
type cronHost struct {
	*memoryHost
	next time.Time
}

func (c *cronHost) look(ctx context.Context) (time.Time, error) {
	if c.now().Before(c.next) {
		return c.next, nil
	}
	c.next = c.next.Add(time.Hour)
	for _, p := range c.board().Products {
		if !slices.ContainsFunc(p.Gates(), rules.Gate.ForPerson) {
			continue
		}
		if _, err := c.advance(p.Name); unlessRefused(err) != nil {
			return time.Time{}, err
		}
	}
	agents := []string{"builder", "qa"}
	if c.now().Hour() == 9 {
		agents = append(agents, "researcher", "auditor", "security")
	}
	for _, agent := range agents {
		if err := c.startAgent(ctx, agent); err != nil {
			return time.Time{}, err
		}
	}
	return c.next, nil
}

// startAgent begins a run in the one checkout, whose files it changes at once.
func (c *cronHost) startAgent(ctx context.Context, agent string) error {
	brief, err := c.board().Brief(agent, "")
	if err != nil {
		return err
	}
	return c.begin(ctx, agent, c.workspace(c.files, fstest.MapFS{}), func(_ playbook.Reply, failure error) error {
		if failure == nil {
			return unlessRefused(c.closeWork(brief))
		}
		return nil
	})
}

// closeWork does what a brief ends with: it passes on the turn, and advances the product if its gates hold.
func (c *cronHost) closeWork(brief rules.Brief) error {
	p, _ := c.board().Product(brief.Product) // a brief with no work names none
	forPhase := brief.Reason == rules.ReasonPhase || brief.Reason == rules.ReasonTurn
	if !forPhase || p.Phase != brief.Phase {
		return nil
	}
	if brief.Reason == rules.ReasonTurn {
		take := func(b *rules.Board) (rules.Turn, error) { return b.TakeTurn(brief.Agent, p.Name, 0) }
		if _, err := change(c.memoryHost, take); err != nil {
			return err
		}
		finish := func(b *rules.Board) (rules.Turn, error) { return b.FinishTurn(brief.Agent, p.Name) }
		if _, err := change(c.memoryHost, finish); err != nil {
			return err
		}
	}
	_, err := c.advance(p.Name)
	return err
}

// unlessRefused drops a refusal, which means only that a bug or another agent has come between.
func unlessRefused(err error) error {
	if fault.KindOf(err) == fault.Refused {
		return nil
	}
	return err
}

// needs asks the person for an approval once it is the only gate that does not hold.
func (c *cronHost) needs(context.Context) ([]playbook.Need, error) {
	b := c.board()
	needs := answerNeeds(b)
	for _, p := range b.Products {
		if shut := c.shutGates(b, p); len(shut) == 1 && slices.ContainsFunc(shut, rules.Gate.ForPerson) {
			needs = append(needs, approvalNeed(p.Name))
		}
	}
	return needs, b.Err()
}
