// Package cache provides a least-recently-used cache that is bounded by bytes. A
// bound on the number of entries bounds nothing when one entry can be huge.
package cache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// entryOverhead is about what an entry takes besides its contents: a slot in the map,
// a node of the list, and a key of one or two hashes.
const entryOverhead = 256

// A Cache keeps the values that were used most recently. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	maxBytes int
	size     func(K, V) int

	mu      sync.Mutex
	entries *simplelru.LRU[K, V]
	bytes   int
}

// New returns a Cache that holds about maxBytes at most. Size returns the bytes that an
// entry refers to, and must always give the same answer for the same entry.
func New[K comparable, V any](maxBytes int, size func(K, V) int) *Cache[K, V] {
	c := &Cache[K, V]{maxBytes: maxBytes, size: size}
	evicted := func(key K, value V) { c.bytes -= c.cost(key, value) }
	c.entries, _ = simplelru.NewLRU(math.MaxInt, evicted) // fails only for a count that is not positive
	return c
}

func (c *Cache[K, V]) cost(key K, value V) int { return entryOverhead + c.size(key, value) }

// Get returns the value for a key, and whether the cache has one.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(key)
}

// Add stores a value, and evicts the least recently used ones to make room for it. A
// value that is larger than the whole cache is not stored.
func (c *Cache[K, V]) Add(key K, value V) {
	cost := c.cost(key, value)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	if cost > c.maxBytes {
		return
	}
	for c.bytes+cost > c.maxBytes {
		c.entries.RemoveOldest()
	}
	c.entries.Add(key, value)
	c.bytes += cost
}

// Clear removes every value.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Purge()
}
