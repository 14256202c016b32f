package cache_test

import (
	"math/rand/v2"
	"testing"

	"huddle/internal/cache"
)

const kB = 1000

// newCache returns a Cache in which each value is its own size.
func newCache(maxBytes int) *cache.Cache[int, int] {
	return cache.New(maxBytes, func(_, size int) int { return size })
}

func TestEvictsTheLeastRecentlyUsed(t *testing.T) {
	c := newCache(100 * kB)
	c.Add(1, 40*kB)
	c.Add(2, 40*kB)
	c.Get(1)
	c.Add(3, 40*kB)
	c.Add(4, 200*kB) // too large, so it must evict nothing
	for key, want := range map[int]bool{1: true, 2: false, 3: true, 4: false} {
		if _, got := c.Get(key); got != want {
			t.Errorf("has key %d = %v; want %v", key, got, want)
		}
	}
}

func TestStaysWithinItsBytes(t *testing.T) {
	const keys, maxBytes = 20, 100 * kB
	c, rng := newCache(maxBytes), rand.New(rand.NewPCG(1, 0))
	for step := range 2000 {
		if step%100 == 0 {
			c.Clear()
		}
		key, size := rng.IntN(keys), rng.IntN(maxBytes/2)
		c.Add(key, size)
		if got, _ := c.Get(key); got != size {
			t.Fatalf("step %d: got %d just after adding %d", step, got, size)
		}
		total := 0
		for key := range keys {
			size, _ := c.Get(key)
			total += size
		}
		if total > maxBytes {
			t.Fatalf("step %d: the cache holds %d bytes", step, total)
		}
	}
}
