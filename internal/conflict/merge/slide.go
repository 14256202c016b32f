package merge

// slide puts each run of changed lines in its canonical place. A run that ends
// as the line before it reads, or starts as the line after it reads, means the
// same when moved by a line. It goes as low as it can, joining the runs that it
// meets, unless it can face a run in the other text and so make one hunk of two.
func (t *text) slide(other *text) {
	for r := (run{t: t, other: other}); r.start <= len(t.ids); {
		r.end, r.otherEnd = t.runEnd(r.start), other.runEnd(r.otherStart)
		if r.end > r.start {
			r.settle()
		}
		r.start, r.otherStart = r.end+1, r.otherEnd+1
	}
}

// A run is the changed lines between two unchanged ones, with those that lie
// between their partners in the other text.
type run struct {
	t, other             *text
	start, end           int
	otherStart, otherEnd int
}

func (r *run) settle() {
	canFace := false
	for size := 0; size != r.end-r.start; {
		size = r.end - r.start
		for r.canMoveUp() {
			r.moveUp()
		}
		canFace = r.faces()
		for r.canMoveDown() {
			r.moveDown()
			canFace = canFace || r.faces()
		}
	}
	for canFace && !r.faces() {
		r.moveUp()
	}
}

// faces reports whether the other text has changed lines opposite this run.
func (r *run) faces() bool { return r.otherEnd > r.otherStart }

func (r *run) canMoveUp() bool { return r.start > 0 && r.t.ids[r.start-1] == r.t.ids[r.end-1] }

func (r *run) canMoveDown() bool { return r.end < len(r.t.ids) && r.t.ids[r.start] == r.t.ids[r.end] }

func (r *run) moveUp() {
	r.t.changed[r.start-1], r.t.changed[r.end-1] = true, false
	r.start, r.end = r.t.runStart(r.start), r.end-1
	r.otherStart, r.otherEnd = r.other.runStart(r.otherStart-1), r.otherStart-1
}

func (r *run) moveDown() {
	r.t.changed[r.start], r.t.changed[r.end] = false, true
	r.start, r.end = r.start+1, r.t.runEnd(r.end)
	r.otherStart, r.otherEnd = r.otherEnd+1, r.other.runEnd(r.otherEnd+1)
}
