package autotest

import (
	"context"
	"os"
	"slices"

	"huddle/internal/bridge"
	"huddle/internal/conflict"
	"huddle/internal/land"
	"huddle/internal/land/scratch"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// An outcome is what a round found for one piece of work.
type outcome struct {
	team.Tested
	failure *conflict.Conflict // set if it passes alone and fails with another side
}

// Environ returns the environment in which the hub runs a test command. It has the PATH that the person had
// when they set the command, and none of the keys that the hub may have been given.
func Environ(command enrol.TestCommand) []string {
	env := repo.Environ()
	for _, name := range bridge.Basics() {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	if command.Path != "" {
		env = append(env, "PATH="+command.Path) // of a variable that is given twice, os/exec passes on the last
	}
	return env
}

// run tests the plan's work, and returns the outcomes by root.
func (p *plan) run(ctx context.Context, tree *scratch.Tree) (map[string]outcome, error) {
	req := land.Request{
		Dir: p.commonDir, Start: string(p.start), DryRun: true,
		Scratch: tree, Test: scratch.Command{Line: p.command.Line, Env: Environ(p.command)},
	}
	if p.source.Root != "" {
		req.Dir = p.source.Root // whose attributes say how to merge
	}
	for _, w := range p.work {
		piece := land.Work{Name: w.Name, Commit: string(w.Head)}
		if !w.NoWorktree {
			piece.Checkout = w.Root
		}
		req.Work = append(req.Work, piece)
	}
	report, err := land.Run(ctx, req)
	if err != nil {
		return nil, err
	}
	outcomes := make(map[string]outcome)
	for _, r := range report.Results {
		w := p.named(r.Name)
		o := p.outcomeOf(w, r)
		if o.State == team.TestsFailAlone && w.Fork != p.start {
			// It was tested on the trunk, which it has yet to catch up with.
			alone, err := tree.Test(ctx, r.Tip, req.Test)
			if err != nil {
				return nil, err
			}
			if alone.Passed {
				o = p.failsTogether(w, trunkSide(p.report), r.Output)
			}
		}
		outcomes[w.Root] = o
	}
	return outcomes, nil
}

// named returns the work with a name, which is unique.
func (p *plan) named(name string) work {
	return p.work[slices.IndexFunc(p.work, func(w work) bool { return w.Name == name })]
}

// outcomeOf translates the result of a dry run.
func (p *plan) outcomeOf(w work, r land.Result) outcome {
	with := p.report.Trunk.Branch
	if len(r.With) > 0 {
		with = r.With[0]
	}
	switch {
	case r.Outcome == land.AlreadyLanded:
		return outcome{}
	case r.Outcome == land.Landed:
		return outcome{Tested: team.Tested{State: team.TestsPass}}
	case r.Outcome == land.TargetFails:
		return outcome{Tested: team.Tested{State: team.TestsFailOnTrunk, With: with}}
	case r.Outcome != land.Failed:
		return outcome{Tested: team.Tested{State: team.TestsUnmerged, With: with}}
	case len(r.With) == 0:
		return outcome{Tested: team.Tested{State: team.TestsFailAlone}}
	}
	return p.failsTogether(w, p.named(with).side(), r.Output)
}

func (p *plan) failsTogether(w work, other conflict.Side, output string) outcome {
	c := &conflict.Conflict{
		Kind:  conflict.FailingTests,
		Sides: [2]conflict.Side{other, w.side()},
		Tests: conflict.TestFailure{Command: p.command.Line, Output: team.LastLines(output, team.MaxRefusalOutput)},
	}
	if c.Sides[0].Checkout > c.Sides[1].Checkout {
		c.Swap()
	}
	return outcome{Tested: team.Tested{State: team.TestsFailTogether, With: other.Name}, failure: c}
}

func (w work) side() conflict.Side {
	return conflict.Side{Checkout: w.Root, Name: w.Name, Changed: w.LastChange}
}

func trunkSide(report radar.Report) conflict.Side {
	return conflict.Side{Checkout: conflict.Trunk, Name: report.Trunk.Branch}
}

// notRun returns the outcomes of a round that ended in an error.
func (p *plan) notRun() map[string]outcome {
	outcomes := make(map[string]outcome)
	for _, w := range p.work {
		outcomes[w.Root] = outcome{Tested: team.Tested{State: team.TestsNotRun}}
	}
	return outcomes
}
