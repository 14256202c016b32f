package conflict

import (
	"huddle/internal/cache"
	"huddle/internal/conflict/merge"
)

// caches keep results that are costly to compute from contents and commits. They are keyed by hashes,
// so they never go out of date.
type caches struct {
	diffs        *cache.Cache[[2]ID, diff]
	fingerprints *cache.Cache[ID, merge.Fingerprint]
	changes      *cache.Cache[[2]Commit, []Change]
}

func newCaches() caches {
	return caches{
		diffs:        cache.New(16<<20, diffBytes),
		fingerprints: cache.New(8<<20, func(_ ID, f merge.Fingerprint) int { return f.Bytes() }),
		changes:      cache.New(8<<20, changesBytes),
	}
}

func diffBytes(_ [2]ID, d diff) (total int) {
	const hunkBytes, stringBytes = 144, 16 // a hunk has a place too
	for _, h := range d.hunks {
		total += hunkBytes
		for _, span := range []merge.Span{h.Old, h.New} {
			for _, line := range span.Lines {
				total += stringBytes + len(line)
			}
		}
	}
	return total
}

func changesBytes(_ [2]Commit, changes []Change) (total int) {
	const changeBytes = 160 // with its two hashes
	for _, c := range changes {
		total += changeBytes + len(c.Path)
	}
	return total
}
