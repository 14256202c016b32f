package conflict_test

import (
	"testing"

	"huddle/internal/conflict"
)

// TestSwapMatchesTheOtherOrder matters between machines, where each station orders the
// sides by its own names and the hub must see one conflict.
func TestSwapMatchesTheOtherOrder(t *testing.T) {
	find := func(first, second string) conflict.Conflict {
		e := conflict.NewEngine(newCounting(nil))
		set(t, e, work("a", first, "x\n"), work("b", second, "y\n"))
		found := e.Conflicts()
		if len(found) != 1 {
			t.Fatalf("%s and %s make the conflicts %v", first, second, found)
		}
		return found[0]
	}
	for _, paths := range [][2]string{{"db/01_a.sql", "db/01_b.sql"}, {"specs/01-a/x", "specs/01-b/deep/y"}} {
		got, want := find(paths[0], paths[1]), find(paths[1], paths[0])
		if got.Swap(); got.File != want.File {
			t.Errorf("swapped, the conflict is in %s; want %s", got.File, want.File)
		}
	}
}
