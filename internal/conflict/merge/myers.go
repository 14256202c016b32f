package merge

// maxEdits is how far the search for a shortest alignment goes before it
// settles for the best start that it has found.
const maxEdits = 512

// alignShortest aligns a window that has no rare line to anchor on, by the
// greedy algorithm of Myers, "An O(ND) Difference Algorithm and Its Variations".
func (al *aligner) alignShortest(w window) {
	a, b := al.a.ids, al.b.ids
	for !w.empty() && a[w.a0] == b[w.b0] {
		w.a0, w.b0 = w.a0+1, w.b0+1
	}
	for !w.empty() && a[w.a1-1] == b[w.b1-1] {
		w.a1, w.b1 = w.a1-1, w.b1-1
	}
	for al.search && !w.empty() {
		last := search(a[w.a0:w.a1], b[w.b0:w.b1])
		for p := last; p.from != nil; p = p.from {
			if p.x-p.y > p.from.x-p.from.y {
				al.a.changed[w.a0+p.from.x] = true
			} else {
				al.b.changed[w.b0+p.from.y] = true
			}
		}
		w.a0, w.b0 = w.a0+last.x, w.b0+last.y
	}
	al.replace(w)
}

// A path has aligned a[:x] with b[:y]: from its predecessor it drops one line
// of a or of b, and then passes all the lines that match.
type path struct {
	x, y int
	from *path
}

// search returns a shortest path through all of a and b, or else the one that
// gets furthest with maxEdits edits.
func search(a, b []int32) *path {
	advance := func(p path) *path {
		for p.x < len(a) && p.y < len(b) && a[p.x] == b[p.y] {
			p.x, p.y = p.x+1, p.y+1
		}
		return &p
	}
	best := advance(path{})
	front := []*path{best} // the furthest path on each diagonal, nil off the edge
	for len(front) <= maxEdits && best.x+best.y < len(a)+len(b) {
		front = step(front, len(a), len(b))
		for k, p := range front {
			if p == nil {
				continue
			}
			front[k] = advance(*p)
			if front[k].x+front[k].y > best.x+best.y {
				best = front[k]
			}
		}
	}
	return best
}

// step returns the furthest paths that make one edit more than those of front,
// before they pass any lines that match.
func step(front []*path, width, height int) []*path {
	next := make([]*path, len(front)+1)
	for k, p := range front {
		if p == nil {
			continue
		}
		if p.y < height && (next[k] == nil || next[k].x <= p.x) {
			next[k] = &path{p.x, p.y + 1, p}
		}
		if p.x < width {
			next[k+1] = &path{p.x + 1, p.y, p}
		}
	}
	return next
}
