package target

import (
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
)

func randomTarget(r *rand.Rand) Target {
	segments := []string{"a", "a", "A", "ab", "b", "b", "x.go", "y.ts", "[id]", "*", "**", "*.go", "a*", "?", "{a,b}"}
	parts := make([]string, 1+r.IntN(4))
	for i := range parts {
		parts[i] = segments[r.IntN(len(segments))]
	}
	roots := []string{"", "", "", "", "", "", "/", "https://"}
	return Parse(roots[r.IntN(len(roots))] + strings.Join(parts, "/"))
}

func TestTreeAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(30) {
		var (
			r     = rand.New(rand.NewPCG(seed, 0))
			tree  Tree[int]
			filed = make(map[int]Target)
		)
		check := func(what string, q Target, got []int, admits func(Target) bool) {
			for v, name := range filed {
				if found := slices.Contains(got, v); found != admits(name) {
					t.Fatalf("seed %d: %s(%q) yields %q: %v", seed, what, q, name, found)
				}
			}
			if slices.ContainsFunc(got, func(v int) bool {
				return filed[v] == ""
			}) || len(slices.Compact(slices.Clone(got))) != len(got) {
				t.Fatalf("seed %d: %s(%q) yields a value twice, or one that was removed: %v", seed, what, q, got)
			}
		}
		for v := range 120 {
			filed[v] = randomTarget(r)
			tree.Add(filed[v], v)
			if old := r.IntN(v + 1); r.IntN(2) == 0 && filed[old] != "" {
				tree.Remove(filed[old], old)
				delete(filed, old)
			}
			q := randomTarget(r)
			check("Overlapping", q, slices.Sorted(tree.Overlapping(q)), q.Overlaps)
			check("Named", "x.go", slices.Sorted(tree.Named("X.go")), func(name Target) bool {
				return !isGlob(name.Key()) && path.Base(name.Key()) == "x.go"
			})
		}
		for v, name := range filed {
			tree.Remove(name, v)
		}
		if n := len(tree.children) + len(tree.values) + len(tree.globs); n > 0 {
			t.Errorf("seed %d: an emptied tree holds %d things", seed, n)
		}
	}
}

func TestParseIsIdempotent(t *testing.T) {
	pieces := []string{
		"a", "b.go", ".", "..", "/", `\`, "`", `"`, " ", ":", "1", "#L2", "://", "*", "the ", "e",
		"\u0301", "\ufeff",
	}
	r := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		var s strings.Builder
		for range r.IntN(8) {
			s.WriteString(pieces[r.IntN(len(pieces))])
		}
		if once := Parse(s.String()); Parse(string(once)) != once {
			t.Fatalf("Parse(%q) = %q, which parses to %q", s.String(), once, Parse(string(once)))
		}
	}
}
