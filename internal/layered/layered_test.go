package layered_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"huddle/internal/layered"
)

// A version is a Map, and the plain map that it should equal.
type version struct {
	layered.Map[int]
	want map[string]int
}

// revised returns v with some random keys set or removed. Some get the zero value.
func (v version) revised(rng *rand.Rand) version {
	want := map[string]int{}
	maps.Copy(want, v.want)
	var keys []string
	for range rng.IntN(40) {
		key := strconv.Itoa(rng.IntN(600))
		keys = append(keys, key)
		want[key] = rng.IntN(3)
		if rng.IntN(3) == 0 {
			delete(want, key)
		}
	}
	return version{v.Replace(keys, want), want}
}

func TestBehavesAsCopiesOfAPlainMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	versions := []version{{}}
	for range 300 {
		recent := versions[max(0, len(versions)-3):]
		versions = append(versions, recent[rng.IntN(len(recent))].revised(rng))
	}
	for i, v := range versions {
		if got := maps.Collect(v.All()); !maps.Equal(got, v.want) || v.Len() != len(v.want) {
			t.Fatalf("version %d has %d keys: %v, want %v", i, v.Len(), got, v.want)
		}
		other := versions[max(0, i-rng.IntN(8))]
		var differing []string
		for n := range 600 {
			key := strconv.Itoa(n)
			want, has := v.want[key]
			if got, ok := v.Lookup(key); got != want || ok != has || v.Get(key) != want || v.Has(key) != has {
				t.Fatalf("version %d has %d, %t at %s, want %d, %t", i, got, ok, key, want, has)
			}
			if before, had := other.want[key]; before != want || had != has {
				differing = append(differing, key)
			}
		}
		slices.Sort(differing)
		if got := slices.Sorted(slices.Values(v.Differing(other.Map))); !slices.Equal(got, differing) {
			t.Fatalf("version %d differs at %v, want %v", i, got, differing)
		}
	}
}
