package land

import (
	"context"
	"slices"
)

// judge decides a step that has failed once, where the tests pass without it. The work is refused only after a second
// failure, so that one flaky run does not keep it out.
func (p *planner) judge(ctx context.Context, s step) (step, error) {
	if len(s.Combined) > 0 {
		reversed, err := p.mergeStep(ctx, s.base, s.piece, workFirst)
		if err != nil {
			return s, err
		}
		ok, err := p.stepPasses(ctx, reversed, p.describe(s)+", combined in the other order")
		if ok || err != nil {
			return reversed, err
		}
	}
	failsAlone, err := p.failsAlone(ctx, s)
	if err != nil {
		return s, err
	}
	if failsAlone { // that was its second failure
		return p.refusedByTests(s, Failed), nil
	}
	s.Flaky, err = p.passesOnRetry(ctx, s.merged, p.describe(s))
	if s.Flaky || err != nil {
		return s, err
	}
	if s.combinesCode() {
		s.Files = s.Combined
		return p.refusedByTests(s, Conflict), nil
	}
	s.With, err = p.failsWith(ctx, s.piece)
	return p.refusedByTests(s, Failed), err
}

// refusedByTests returns a step that has failed, with its output and with nothing merged.
func (p *planner) refusedByTests(s step, outcome Outcome) step {
	s.TestsFailed = true
	s.Output = p.tests[s.merged.tree].Output
	if outcome == Failed { // the combining is not to blame
		s.Combined = nil
	}
	return s.refused(outcome)
}

// stepPasses reports whether a step merges and passes.
func (p *planner) stepPasses(ctx context.Context, s step, what string) (bool, error) {
	if s.Outcome != Landed {
		return false, nil
	}
	return p.passes(ctx, s.merged, what)
}

// failsAlone reports whether the work of a step also fails without the work before it. It reports false if
// there is no such work, or if combining could be to blame.
func (p *planner) failsAlone(ctx context.Context, s step) (bool, error) {
	alone, err := p.mergeStep(ctx, p.start, s.piece, targetFirst)
	if err != nil || alone.Outcome != Landed || alone.combinesCode() || alone.merged.tree == s.merged.tree {
		return false, err
	}
	ok, err := p.passes(ctx, alone.merged, p.targetName()+" + "+s.Name+" alone")
	return !ok, err
}

// failsWith returns the name of the first decided step after which a piece of work fails. It returns nothing
// if the work has all those steps in its own history.
func (p *planner) failsWith(ctx context.Context, work *piece) ([]string, error) {
	others := slices.DeleteFunc(
		landed(p.steps),
		func(s step) bool { return !s.changesTree() || work.includes(s.piece) },
	)
	if len(others) == 0 {
		return nil, nil
	}
	first, err := bisect(len(others)-1, func(i int) (bool, error) {
		s, err := p.mergeStep(ctx, others[i].merged, work, targetFirst)
		if err != nil {
			return false, err
		}
		return p.stepPasses(ctx, s, p.targetName()+" + "+names(others[:i+1])+", "+work.Name)
	})
	return []string{others[first].Name}, err
}
