package worksync_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict/merge"
	"huddle/internal/hub/worksync"
)

func TestMaskedTextsMergeAsTheOriginalsDo(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		line := func(n int) string {
			if n%3 == 0 {
				return fmt.Sprintf("url = postgres://app:canary%d@localhost\n", n)
			}
			return fmt.Sprintf("line %d\n", n)
		}
		var base []string
		for n := range 8 {
			base = append(base, line(n))
		}
		var plain, masked [3][]byte
		for i := range plain {
			lines := slices.Clone(base)
			if i > 0 {
				lines[rng.IntN(len(lines))] = line(10 + rng.IntN(4))
			}
			plain[i] = []byte(strings.Join(lines, ""))
			var ok bool
			if masked[i], ok = worksync.MaskLines(plain[i]); !ok || strings.Contains(string(masked[i]), "canary") {
				t.Fatalf("seed %d: masked as %q, %t", seed, masked[i], ok)
			}
		}
		conflicts := func(t [3][]byte) int {
			return len(merge.Conflicts(merge.Diff(t[0], t[1]), merge.Diff(t[0], t[2])))
		}
		if got, want := conflicts(masked), conflicts(plain); got != want {
			t.Errorf("seed %d: %d conflicts once masked, want %d, in %q", seed, got, want, plain)
		}
	}
}

func TestEveryLineOfAKeyIsMasked(t *testing.T) {
	text := "before\n-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat("canary", 10) +
		"\ncanary\n-----END PRIVATE KEY-----\nafter"
	got, ok := worksync.MaskLines([]byte(text))
	lines := strings.Split(string(got), "\n")
	if !ok || len(lines) != 6 || lines[5] != "after" || strings.Contains(string(got), "canary") {
		t.Errorf("got %q, %t", got, ok)
	}
}
