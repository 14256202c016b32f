package conflict_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"huddle/internal/conflict"
)

// randomPaths are few, and nest, so that random changes meet in every way that there is.
var randomPaths = []string{
	"a", "b", "d/a", "d/b", "d/s/c", "e/a", "e/b", "e/s/c", "n", "n/a", "d/new/a",
	"d/01_a", "d/01_b", "02-a/a", "02-a/b", "02-b/a",
}

// TestUpdatesMatchAFreshEngine changes three checkouts at random, and sometimes leaves the
// backlog half done. The engine must foretell, and then find, what a fresh one finds.
func TestUpdatesMatchAFreshEngine(t *testing.T) {
	base := map[string]string{"a": text("a"), "d/a": text("da"), "d/b": text("db"), "d/s/c": text("dsc")}
	for seed := range uint64(60) {
		rng, h := rand.New(rand.NewPCG(seed, 0)), newCounting(base)
		trees := []map[string]string{maps.Clone(base), maps.Clone(base), maps.Clone(base)}
		works := func() (all []conflict.Work) {
			for i, tree := range trees {
				all = append(all, workFrom(fmt.Sprint(i), base, tree))
			}
			return all
		}
		e, fresh := conflict.NewEngine(h), conflict.NewEngine(h)
		set(t, e, works()...)
		for step := range 20 {
			i := rng.IntN(len(trees))
			path, content := randomChange(rng, base, trees[i])
			file := workOf("", map[string]string{path: content}).Files.Get(path)
			foretold, err := e.Try(t.Context(), fmt.Sprint(i), path, file, []byte(content))
			if err != nil {
				t.Fatal(err)
			}
			trees[i][path] = content
			before := fresh.Conflicts()
			fresh = conflict.NewEngine(h)
			set(t, fresh, works()...)
			if diff := cmp.Diff(gained(before, fresh.Conflicts()), foretold, cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("seed %d, step %d, at %s: (-made +foretold):\n%s", seed, step, path, diff)
			}

			if err := e.Put(t.Context(), works()[i]); err != nil || e.Step(t.Context()) != nil {
				t.Fatal("the engine failed")
			}
			if rng.IntN(2) == 0 {
				continue
			}
			set(t, e)
			if diff := cmp.Diff(fresh.Conflicts(), e.Conflicts()) + cmp.Diff(fresh.Shared(), e.Shared()); diff != "" {
				t.Fatalf("seed %d, step %d, at %s: (-fresh +updated):\n%s", seed, step, path, diff)
			}
		}
	}
}

// workFrom returns how a tree differs from the base. An empty content is no file.
func workFrom(checkout string, base, tree map[string]string) conflict.Work {
	changed := maps.Clone(tree)
	maps.DeleteFunc(changed, func(path, content string) bool { return base[path] == content })
	return workOf(checkout, changed)
}

// randomChange returns a path that is free to hold a file, and what to put there: nothing,
// or one of the base's files with or without an edit.
func randomChange(rng *rand.Rand, base, tree map[string]string) (path, content string) {
	blocks := func(other string) bool {
		return tree[other] != "" && (strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/"))
	}
	for path == "" || slices.ContainsFunc(randomPaths, blocks) {
		path = randomPaths[rng.IntN(len(randomPaths))]
	}
	if tree[path] != "" && rng.IntN(3) > 0 {
		return path, ""
	}
	content = base[strings.Replace(path, "e/", "d/", 1)]
	if content == "" {
		content = base[slices.Sorted(maps.Keys(base))[rng.IntN(len(base))]]
	}
	return path, strings.Replace(content, fmt.Sprintf("line %d\n", 3*rng.IntN(4)-3), fmt.Sprintln(rng.IntN(2)), 1)
}

// gained returns the conflicts that are about something that none of the earlier ones was.
func gained(before, after []conflict.Conflict) []conflict.Conflict {
	subject := func(c conflict.Conflict) [4]string {
		return [4]string{c.File, string(c.Kind), c.Sides[0].Checkout, c.Sides[1].Checkout}
	}
	return slices.DeleteFunc(after, func(c conflict.Conflict) bool {
		return slices.ContainsFunc(before, func(old conflict.Conflict) bool { return subject(old) == subject(c) })
	})
}
