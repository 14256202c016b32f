package conflict

import (
	"cmp"
	"slices"
	"strings"

	"huddle/internal/conflict/merge"
)

// Git's thresholds and limits for taking a new file to be a deleted one, renamed.
const (
	minSimilarity         = 0.5
	minSameNameSimilarity = 0.75        // to be chosen for its name, ahead of any better match
	maxComparisons        = 7000 * 7000 // merge.renameLimit, squared
	sameNameBonus         = 1e-9        // only breaks a tie
	maxEqualSources       = 100         // how many equal files are searched for one of the same name
	maxSimilarSources     = 4           // how many of the most similar files each new one may be paired with
)

// renames are the result of a search for the files that a work has moved, with enough
// of its inputs to tell whether a later change to the work could alter it.
type renames struct {
	wanted     []string          // sorted; empty if there was no search
	moved      map[string]string // the new paths, by old path
	incomplete Reason            // why the search may have missed one, if it may

	deleted      map[string]bool // by path
	deletedIDs   map[ID]bool
	deletedNames map[string]bool // without their folders
	sources      []Entry         // the deleted files that were compared with every new one
	considered   map[string]bool // the paths of the new files that had a bearing on the result
}

// searchRenames finds the files that w has moved since a commit. Like git, it pairs equal
// contents first, then files of one name, then the most alike; and past the first step it
// looks only for the files that are wanted, which must be sorted.
func (r *reader) searchRenames(from Commit, w *work, wanted []string) renames {
	m := renameMatcher{reader: r, taken: map[string]bool{}, renames: renames{
		wanted:       wanted,
		moved:        map[string]string{},
		deleted:      map[string]bool{},
		deletedIDs:   map[ID]bool{},
		deletedNames: map[string]bool{},
		considered:   map[string]bool{},
	}}
	m.sources, m.targets = r.deletedAndAdded(from, w)
	slices.SortFunc(m.sources, byPath)
	for _, e := range m.sources {
		m.deleted[e.Name] = true
		m.deletedIDs[e.ID] = true
		m.deletedNames[baseName(e)] = true
	}
	misses := r.misses
	m.matchEqual()
	m.matchSameName()
	m.sources = slices.DeleteFunc(m.sources, func(e Entry) bool { return !m.isWanted(e) })
	m.matchSimilar()
	if r.misses > misses {
		m.incomplete = r.missed
	}
	return m.renames
}

// affectsRenames reports whether a change to w at path may alter the result of an earlier search.
func (r *reader) affectsRenames(found renames, from Commit, w *work, path string) bool {
	now := Entry{path, r.file(w, path)}
	if r.version(from, path).IsFile() {
		return found.deleted[path] == now.IsFile()
	}
	if found.considered[path] || !now.IsFile() {
		return found.considered[path]
	}
	if found.deletedIDs[now.ID] || found.deletedNames[baseName(now)] {
		return true
	}
	digest, known := r.digest(now.ID)
	return slices.ContainsFunc(found.sources, func(source Entry) bool {
		return !known || digest.MayResemble(r.fingerprint(source.ID), minSimilarity)
	})
}

// differences returns the paths that must be merged again because this search differs from an old one:
// both ends of each rename that has appeared or disappeared, and the source of each rename whose new
// file has changed.
func (n renames) differences(old renames, changed []string) (paths []string) {
	for _, from := range differingKeys(old.moved, n.moved) {
		paths = append(paths, from, cmp.Or(old.moved[from], from), cmp.Or(n.moved[from], from))
	}
	changed = sortedSet(slices.Clone(changed))
	for from, to := range n.moved {
		if _, ok := slices.BinarySearch(changed, to); ok {
			paths = append(paths, from)
		}
	}
	return paths
}

// A renameMatcher pairs deleted files with added ones. Its entries are named by their whole
// paths. Its sources and targets are the files that may still be paired.
type renameMatcher struct {
	*reader
	renames
	targets []Entry
	taken   map[string]bool // the values of moved
}

func (m *renameMatcher) isWanted(e Entry) bool {
	_, wanted := slices.BinarySearch(m.wanted, e.Name)
	return wanted
}

func (m *renameMatcher) pair(from, to Entry) {
	if _, done := m.moved[from.Name]; !done && !m.taken[to.Name] {
		m.moved[from.Name] = to.Name
		m.taken[to.Name] = true
	}
}

// prune drops the files that are paired, or that could only be paired if equal.
func (m *renameMatcher) prune() {
	m.sources = slices.DeleteFunc(m.sources, func(e Entry) bool { return m.moved[e.Name] != "" || !e.IsRegular() })
	m.targets = slices.DeleteFunc(m.targets, func(e Entry) bool { return m.taken[e.Name] || !e.IsRegular() })
}

// consider returns, in order, the targets that pass a test, and records that the result depends on
// them.
func (m *renameMatcher) consider(test func(Entry) bool) (targets []Entry) {
	for _, to := range m.targets {
		if test(to) {
			targets = append(targets, to)
			m.considered[to.Name] = true
		}
	}
	slices.SortFunc(targets, byPath)
	return targets
}

func (m *renameMatcher) matchEqual() {
	sources := map[ID][]Entry{}
	for _, from := range m.sources {
		if !isEmpty(from.ID) {
			sources[from.ID] = append(sources[from.ID], from)
		}
	}
	for _, to := range m.consider(func(to Entry) bool { return sources[to.ID] != nil }) {
		equal := sources[to.ID]
		if len(equal) == 0 {
			continue
		}
		hasSameName := func(from Entry) bool { return baseName(from) == baseName(to) }
		i := max(0, slices.IndexFunc(equal[:min(len(equal), maxEqualSources)], hasSameName))
		m.pair(equal[i], to)
		copy(equal[1:], equal[:i]) // closes the gap from the front, which is the short side
		sources[to.ID] = equal[1:]
	}
	m.prune()
}

func (m *renameMatcher) matchSameName() {
	sources := byName(m.sources)
	targets := byName(m.consider(func(to Entry) bool { return sources[baseName(to)] != nil }))
	for name, to := range targets {
		from := sources[name]
		if len(from) != 1 || len(to) != 1 || !m.isWanted(from[0]) {
			continue
		}
		if m.fingerprint(from[0].ID).Similarity(m.fingerprint(to[0].ID)) >= minSameNameSimilarity {
			m.pair(from[0], to[0])
		}
	}
	m.prune()
}

// A candidate is a possible rename.
type candidate struct {
	from, to Entry
	score    float64
}

func byScore(a, b candidate) int { return cmp.Compare(b.score, a.score) }

func (m *renameMatcher) matchSimilar() {
	if len(m.sources) == 0 || len(m.sources)*len(m.targets) > maxComparisons {
		m.sources = nil
		return
	}
	if len(m.targets) == 0 {
		return
	}
	sourcePrints := make([]merge.Fingerprint, len(m.sources))
	for i, from := range m.sources {
		sourcePrints[i] = m.fingerprint(from.ID)
	}
	// A digest rules out nearly every new file without its being read.
	mayResemble := func(to Entry) bool {
		digest, known := m.digest(to.ID)
		return !known || slices.ContainsFunc(sourcePrints, func(f merge.Fingerprint) bool {
			return digest.MayResemble(f, minSimilarity)
		})
	}
	var candidates []candidate
	for _, to := range m.consider(mayResemble) {
		candidates = append(candidates, m.bestSources(to, sourcePrints)...)
	}
	slices.SortStableFunc(candidates, byScore)
	for _, c := range candidates {
		m.pair(c.from, c.to)
	}
}

// bestSources returns the sources that a new file is most like, given their fingerprints.
func (m *renameMatcher) bestSources(to Entry, sourcePrints []merge.Fingerprint) (best []candidate) {
	target := m.fingerprint(to.ID)
	for i, from := range m.sources {
		if score := sourcePrints[i].Similarity(target); score >= minSimilarity {
			if baseName(from) == baseName(to) {
				score += sameNameBonus
			}
			best = append(best, candidate{from: from, to: to, score: score})
		}
	}
	slices.SortStableFunc(best, byScore)
	return best[:min(len(best), maxSimilarSources)]
}

func byPath(a, b Entry) int { return strings.Compare(a.Name, b.Name) }

func baseName(e Entry) string {
	_, name := split(e.Name)
	return name
}

func byName(entries []Entry) map[string][]Entry {
	groups := map[string][]Entry{}
	for _, e := range entries {
		groups[baseName(e)] = append(groups[baseName(e)], e)
	}
	return groups
}

// isEmpty reports whether id is that of the empty file, under SHA-1 or SHA-256.
// One empty file is not taken for another, renamed.
func isEmpty(id ID) bool {
	return id == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391" ||
		id == "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
}
