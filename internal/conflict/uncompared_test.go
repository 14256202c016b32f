package conflict_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
)

func TestWhatCannotBeMergedIsUncompared(t *testing.T) {
	pair := []string{"a", "b"}
	for _, tt := range []struct {
		name, path, theirs string
		failure            error
		conflicts          int
		want               []conflict.Uncompared
	}{
		{
			"a missing blob", "f", "b\n", conflict.ErrMissing, 0,
			[]conflict.Uncompared{{File: "f", Checkouts: pair, Reason: conflict.Missing}},
		},
		{
			"a failure", "f", "b\n", errors.New("no disk"), 0,
			[]conflict.Uncompared{{Checkouts: pair, Reason: conflict.Failed}},
		},
		{"equal hashes", "f", "a\n", conflict.ErrMissing, 0, nil},
		{"two new files", "new", "b\n", conflict.ErrMissing, 1, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			e := conflict.NewEngine(&flat{files: map[string]string{"f": "x\n"}, failure: tt.failure})
			_ = e.Set(t.Context(), work("a", tt.path, "a\n"), work("b", tt.path, tt.theirs)) // a failure shows below
			if diff := cmp.Diff(tt.want, e.Uncompared()); diff != "" || len(e.Conflicts()) != tt.conflicts {
				t.Errorf("conflicts %v; uncompared (-want +got):\n%s", e.Conflicts(), diff)
			}
			if len(tt.want) > 0 && len(e.Shared()) > 0 {
				t.Errorf("%v is said to merge cleanly", e.Shared())
			}
		})
	}
}
