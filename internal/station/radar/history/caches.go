package history

import (
	"huddle/internal/cache"
	"huddle/internal/conflict"
)

// idBytes is about what a hash takes as a string.
const idBytes = 64

// caches hold a [Store]'s answers, which never go out of date.
type caches struct {
	commits      *cache.Cache[conflict.Commit, *Commit]
	trees        *cache.Cache[conflict.ID, []conflict.Entry]
	bases        *cache.Cache[[2]conflict.Commit, []conflict.Commit]
	firstParents *cache.Cache[[2]conflict.Commit, []conflict.Commit]
	revisions    *cache.Cache[fileRange, []conflict.Version]
	ranges       *cache.Cache[commitRange, []conflict.Commit]
	lastChanges  *cache.Cache[location, *Commit]
}

func newCaches() caches {
	return caches{
		commits:      cache.New(8<<20, func(_ conflict.Commit, c *Commit) int { return c.bytes() }),
		trees:        cache.New(32<<20, treeBytes),
		bases:        cache.New(2<<20, commitsBytes),
		firstParents: cache.New(2<<20, commitsBytes),
		revisions:    cache.New(4<<20, revisionsBytes),
		ranges: cache.New(
			2<<20,
			func(_ commitRange, commits []conflict.Commit) int { return idBytes * len(commits) },
		),
		lastChanges: cache.New(1<<20, func(at location, c *Commit) int { return len(at.path) + c.bytes() }),
	}
}

func (c *Commit) bytes() int { return len(c.Author) + len(c.Subject) + idBytes*(3+len(c.parents)) }

func commitsBytes(_ [2]conflict.Commit, commits []conflict.Commit) int { return idBytes * len(commits) }

func revisionsBytes(key fileRange, versions []conflict.Version) int {
	return len(key.path) + idBytes*len(versions)
}

func treeBytes(_ conflict.ID, entries []conflict.Entry) (total int) {
	const entryBytes = 32 + idBytes
	for _, e := range entries {
		total += entryBytes + len(e.Name)
	}
	return total
}
