package simulation_test

import (
	"testing"

	"huddle/internal/playbook/rules"
	"huddle/internal/testbed"
	"huddle/internal/testbed/simulation"
)

// play plays a story, and fails the test for each promise that the scheduler broke.
func play(t *testing.T, opts simulation.Options) simulation.Result {
	t.Helper()
	opts.Dir = t.TempDir()
	result, err := simulation.Play(t.Context(), opts)
	if err != nil {
		t.Fatalf("seed %d: %v", opts.Seed, err)
	}
	for _, violation := range result.Violations {
		t.Errorf("seed %d: %s", opts.Seed, violation)
	}
	if result.Approvals == 0 || result.Failed == 0 {
		t.Errorf("seed %d proves nothing: %+v", opts.Seed, result)
	}
	return result
}

func TestThreeProductsForAMonth(t *testing.T) {
	testbed.New(t).Enter()
	opts := simulation.Options{Mode: simulation.Memory, Days: 30, Products: []string{"blog", "shop", "wiki"}}
	var total simulation.Result
	for opts.Seed = 1; opts.Seed <= 3; opts.Seed++ {
		total.Add(play(t, opts))
	}
	if total.IdleShare() > simulation.MaxIdleShare || total.Kills == 0 {
		t.Errorf("%d of %d runs did nothing, and there were %d kills", total.Idle, total.Runs, total.Kills)
	}
}

func TestPAcosOwnPlan(t *testing.T) {
	testbed.New(t).Enter()
	play(t, simulation.Options{
		Mode: simulation.Memory, Seed: 4, Days: 12, Products: []string{"blog", "shop"}, Plan: rules.DefaultPlan,
	})
}

func TestOnARealRepository(t *testing.T) {
	testbed.New(t).Enter()
	result := play(t, simulation.Options{Mode: simulation.Git, Seed: 8, Days: 3, Products: []string{"blog", "shop"}})
	if result.Kills == 0 {
		t.Errorf("the story has no kill, so choose another seed: %+v", result)
	}
}
