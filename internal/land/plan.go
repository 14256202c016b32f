package land

import (
	"context"
	"slices"
)

// A planner decides which work lands. It only adds git objects.
type planner struct {
	*lander
	target *target
	start  commit // stands for the target in trial merges

	steps []step // those that are decided, in order
	tip   commit // the target with those steps; it has passed, unless its tree is still the target's
}

// plan decides every piece of work. It merges all that is left and tests that once. If the tests fail, it
// keeps the steps before the first that fails, judges that one, and starts again with the rest.
func (p *planner) plan(ctx context.Context, pending []*piece) error {
	for len(pending) > 0 {
		steps, err := p.mergeAll(ctx, pending)
		if err != nil {
			return err
		}
		good, err := p.countPassing(ctx, steps)
		if err != nil {
			return err
		}
		p.decide(steps[:good]...)
		if good == len(steps) {
			return nil
		}
		pending = pending[good+1:]
		targetFails, err := p.targetFails(ctx, pending)
		if err != nil {
			return err
		}
		if targetFails {
			p.leaveUnjudged(steps[good:])
			return nil
		}
		judged, err := p.judge(ctx, steps[good])
		if err != nil {
			return err
		}
		if judged.TestsFailed && !p.tests[p.tip.tree].Passed {
			// The target may fail too, and be fixed by the rest. Only the run with the rest shows this work's failure.
			judged.Output = p.tests[steps[len(steps)-1].merged.tree].Output
		}
		p.decide(judged)
	}
	return nil
}

// decide makes steps final.
func (p *planner) decide(steps ...step) {
	for _, s := range steps {
		if s.Outcome == Conflict && s.With == nil {
			s.With = namesChanging(p.steps, s.Files)
		}
		p.steps = append(p.steps, s)
		p.tip = s.merged
	}
}

// landed returns those of some steps that land their work.
func landed(steps []step) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.Outcome != Landed })
}

// describe names the target with the decided steps and some more.
func (p *planner) describe(more ...step) string {
	return p.targetName() + " + " + names(landed(slices.Concat(p.steps, more)))
}

// mergeAll merges each piece of work onto the one before, starting at the tip.
func (p *planner) mergeAll(ctx context.Context, pieces []*piece) ([]step, error) {
	var steps []step
	base := p.tip
	for _, work := range pieces {
		s, err := p.mergeStep(ctx, base, work, targetFirst)
		if err != nil {
			return nil, err
		}
		if other, clashes := work.clash(slices.Concat(p.steps, steps)); clashes && s.Outcome == Landed {
			s = s.refused(Conflict)
			s.With = []string{other}
			s.Files = work.Clashes[other]
			s.Combined = nil
		}
		steps = append(steps, s)
		base = s.merged
	}
	return steps, nil
}

// countPassing returns how many of the first steps pass together. If that is not all, the next one fails.
func (p *planner) countPassing(ctx context.Context, steps []step) (int, error) {
	var candidates []int
	for i, s := range steps {
		if s.changesTree() {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) == 0 {
		return len(steps), nil
	}
	passesUpTo := func(n int) (bool, error) {
		i := candidates[n]
		return p.passes(ctx, steps[i].merged, p.describe(steps[:i+1]...))
	}
	last := len(candidates) - 1
	if ok, err := passesUpTo(last); ok || err != nil {
		return len(steps), err
	}
	first, err := bisect(last, passesUpTo)
	return candidates[first], err
}

// bisect returns an index up to last that fails, and that is 0 or follows one that passes. Last is known to
// fail.
func bisect(last int, passes func(int) (bool, error)) (int, error) {
	first := 0
	for first < last {
		middle := (first + last) / 2
		ok, err := passes(middle)
		if err != nil {
			return 0, err
		}
		if ok {
			first = middle + 1
		} else {
			last = middle
		}
	}
	return first, nil
}

// targetFails reports whether the target itself is to blame for a step that has failed on the tip. It is not if
// the tests pass without that step: on the tip, or on the tip with the rest of the work. The rest comes before
// the bare target, because it would have to be tested next anyway.
func (p *planner) targetFails(ctx context.Context, rest []*piece) (bool, error) {
	if p.tests[p.tip.tree].Passed {
		return false, nil
	}
	steps, err := p.mergeAll(ctx, rest)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(steps, step.changesTree) {
		if ok, err := p.passes(ctx, steps[len(steps)-1].merged, p.describe(steps...)); ok || err != nil {
			return false, err
		}
	}
	ok, err := p.passesOnRetry(ctx, p.tip, p.targetName()+" itself")
	return !ok, err
}

// leaveUnjudged decides the remaining steps when the target itself fails.
func (p *planner) leaveUnjudged(steps []step) {
	for _, s := range steps {
		left := step{Result: s.piece.result(AlreadyLanded), piece: s.piece, base: p.tip, merged: p.tip}
		if !s.piece.landedBefore() {
			left.Outcome = TargetFails
			left.TestsFailed = true
			left.Output = p.tests[p.tip.tree].Output
		}
		p.decide(left)
	}
}
