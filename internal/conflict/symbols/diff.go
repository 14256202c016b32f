package symbols

import "slices"

// A Diff is how the definitions of two versions of a file differ.
type Diff struct {
	Removed, Added []Placed
	Changed        []Change // those that take other numbers of arguments
}

// A Placed is a definition that only one version has, with its position among the shared ones, which both have. A
// run is the definitions that lie between the same two shared ones.
type Placed struct {
	Definition
	after int // how many shared definitions come before it
	nth   int // its index in its run
	run   int // the length of its run
}

// A Change is a definition in both versions.
type Change struct{ Old, New Definition }

// Compare returns how a file's definitions have changed.
func Compare(before, after []Definition) Diff {
	old, now := byName(before), byName(after)
	diff := Diff{Removed: onlyIn(before, now), Added: onlyIn(after, old)}
	diff.Removed = slices.DeleteFunc(diff.Removed, func(p Placed) bool { return p.overrides || p.Name == "_" })
	for _, d := range before {
		next := now[[2]string{d.Owner, d.Name}]
		if next != nil && d.Arities != nil && next.Arities != nil && !slices.Equal(d.Arities, next.Arities) {
			diff.Changed = append(diff.Changed, Change{Old: d, New: *next})
		}
	}
	return diff
}

func byName(all []Definition) map[[2]string]*Definition {
	index := make(map[[2]string]*Definition, len(all))
	for i, d := range all {
		index[[2]string{d.Owner, d.Name}] = &all[i]
	}
	return index
}

// onlyIn returns the definitions of one version that the other lacks.
func onlyIn(all []Definition, others map[[2]string]*Definition) (only []Placed) {
	for i, d := range all {
		if others[[2]string{d.Owner, d.Name}] == nil {
			only = append(only, Placed{Definition: d, after: i - len(only)})
		}
	}
	for start, end := 0, 0; start < len(only); start = end {
		for end < len(only) && only[end].after == only[start].after {
			end++
		}
		for i := start; i < end; i++ {
			only[i].nth, only[i].run = i-start, end-start
		}
	}
	return only
}

// SameBody reports whether two definitions are long enough to tell by, and differ only in their names.
func SameBody(a, b Placed) bool { return a.body != 0 && a.body == b.body }

// Replacement returns the added definition that a removed one was renamed to, and whether there is one. Each must
// be the other's closest match.
func (d *Diff) Replacement(of Definition) (best Placed, ok bool) {
	i := slices.IndexFunc(d.Removed, func(p Placed) bool { return p.Name == of.Name && p.Owner == of.Owner })
	if i < 0 {
		return best, false
	}
	bestScore := enoughResemblance - 1
	for _, added := range d.Added {
		score := resemblance(d.Removed[i], added)
		isCloser := func(other Placed) bool { return resemblance(other, added) > score }
		if score > bestScore && !slices.ContainsFunc(d.Removed, isCloser) {
			best, bestScore, ok = added, score, true
		}
	}
	return best, ok
}

// The weights in a [resemblance]. It is enough to have the same body, or to be at the same position and to have
// either the same first line or a word of the same name.
const (
	enoughResemblance  = 6
	sameRunWeight      = 2
	samePositionWeight = 2
	sameHeaderWeight   = 2
	maxNameWeight      = 3
)

// resemblance says how much a definition that a file has gained is like one that it has lost.
func resemblance(removed, added Placed) (score int) {
	if removed.Owner != added.Owner || (removed.Kind == Type) != (added.Kind == Type) {
		return 0
	}
	if SameBody(removed, added) {
		score += enoughResemblance
	}
	if removed.after == added.after {
		score += sameRunWeight
		if removed.nth == added.nth && removed.run == added.run {
			score += samePositionWeight
		}
	}
	if removed.header == added.header {
		score += sameHeaderWeight
	}
	newWords := wordsIn(added.Name)
	isDropped := func(word string) bool { return !slices.Contains(newWords, word) }
	shared := slices.DeleteFunc(wordsIn(removed.Name), isDropped)
	if len(shared) > 0 {
		score += min(1+len(shared), maxNameWeight)
	}
	return score
}
