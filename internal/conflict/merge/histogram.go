package merge

// maxRepeats is how often a line may occur in a window and still anchor it.
const maxRepeats = 64

// An effort bounds the work of one alignment.
type effort struct {
	// budget is how many lines may be scanned for anchors. Evenly spread changes make the search quadratic.
	budget int
	// search is set if a window without an anchor is searched for its shortest alignment, as git does.
	// Otherwise all of it counts as changed, apart from its equal ends.
	search bool
}

// Lines must be aligned as git aligns them. For words, a coarse alignment only makes a conflict hard.
var (
	lineEffort = effort{budget: 1 << 27, search: true}
	wordEffort = effort{budget: 1 << 18}
)

// A window is a range of lines in each text: [a0, a1) and [b0, b1).
type window struct{ a0, a1, b0, b1 int }

func (w window) empty() bool { return w.a0 == w.a1 || w.b0 == w.b1 }

// An aligner marks the changed lines of two texts by histogram diff: it anchors
// a window on the matching block that holds its rarest line, and does the same
// on either side of the block.
type aligner struct {
	a, b *text
	effort

	// The histogram of a's lines in the current window.
	count []int32 // by line id
	first []int32 // by line id: where it first occurs
	next  []int32 // by position: where the same line next occurs, or -1
}

func newAligner(a, b *text, distinct int, limit effort) *aligner {
	return &aligner{
		a: a, b: b, effort: limit,
		count: make([]int32, distinct),
		first: make([]int32, distinct),
		next:  make([]int32, len(a.ids)),
	}
}

func (al *aligner) align(w window) {
	for !w.empty() {
		al.budget -= w.a1 - w.a0 + w.b1 - w.b0
		best, common := al.anchor(w)
		if !common {
			break
		}
		if best.rarity > maxRepeats || al.budget < 0 {
			al.alignShortest(w)
			return
		}
		al.align(window{w.a0, best.a0, w.b0, best.b0})
		w.a0, w.b0 = best.a1, best.b1
	}
	al.replace(w)
}

func (al *aligner) replace(w window) {
	al.a.mark(w.a0, w.a1)
	al.b.mark(w.b0, w.b1)
}

// A block is a window whose two ranges read the same.
type block struct {
	window
	rarity int32 // how often its rarest line occurs
}

// anchor returns the block to split w on, and whether w has any line in common.
// A later block displaces an earlier one by being rarer or longer.
func (al *aligner) anchor(w window) (best block, common bool) {
	al.countLines(w)
	best.rarity = maxRepeats + 1
	for j := w.b0; j < w.b1; {
		id, after := al.b.ids[j], j+1
		common = common || al.count[id] > 0
		if al.count[id] == 0 || al.count[id] > best.rarity {
			j = after
			continue
		}
		for i := int(al.first[id]); i >= 0; {
			found := al.grow(w, i, j)
			if found.rarity < best.rarity || found.a1-found.a0 > max(best.a1-best.a0, 1) {
				best = found
			}
			after = max(after, found.b1)
			for i >= 0 && i < found.a1 {
				i = int(al.next[i])
			}
		}
		j = after
	}
	for _, id := range al.a.ids[w.a0:w.a1] {
		al.count[id] = 0
	}
	return best, common
}

func (al *aligner) countLines(w window) {
	for i := w.a1 - 1; i >= w.a0; i-- {
		id := al.a.ids[i]
		al.next[i] = -1
		if al.count[id] > 0 {
			al.next[i] = al.first[id]
		}
		al.first[id] = int32(i)
		al.count[id]++
	}
}

// grow returns the largest block in w that pairs line i of a with line j of b.
func (al *aligner) grow(w window, i, j int) block {
	a, b := al.a.ids, al.b.ids
	m := block{window{i, i + 1, j, j + 1}, al.count[a[i]]}
	for m.a0 > w.a0 && m.b0 > w.b0 && a[m.a0-1] == b[m.b0-1] {
		m.a0, m.b0 = m.a0-1, m.b0-1
		m.rarity = min(m.rarity, al.count[a[m.a0]])
	}
	for m.a1 < w.a1 && m.b1 < w.b1 && a[m.a1] == b[m.b1] {
		m.rarity = min(m.rarity, al.count[a[m.a1]])
		m.a1, m.b1 = m.a1+1, m.b1+1
	}
	return m
}
