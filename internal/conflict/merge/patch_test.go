package merge_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"huddle/internal/conflict/merge"
)

func TestPatchRestoresTheTextAndFollowsTheChange(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var before []byte
		for line := range rng.IntN(500) {
			before = fmt.Appendf(before, "line %d\n", line)
		}
		after, edits := slices.Clone(before), rng.IntN(4)
		for range edits {
			start := rng.IntN(len(after) + 1)
			end := min(start+rng.IntN(12), len(after))
			after = slices.Replace(after, start, end, []byte("new\ntext")[:rng.IntN(9)]...)
		}
		patch := merge.NewPatch(before, after)
		if got, err := patch.Apply(before); err != nil || !bytes.Equal(got, after) || patch.Size() > 100*edits {
			t.Fatalf("seed %d: %d edits gave a patch of %d bytes, and %q, %v", seed, edits, patch.Size(), got, err)
		}
	}
}

func TestPatchOutsideItsTextIsRefused(t *testing.T) {
	for _, e := range []merge.Edit{{Keep: -1}, {Skip: -1}, {Keep: 5}, {Keep: 2, Skip: 3}} {
		if got, err := (merge.Patch{e}).Apply([]byte("text")); err == nil {
			t.Errorf("%+v gave %q", e, got)
		}
	}
}
