package merge

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

// A numbering gives equal lines of two texts the same id. It is a hash table that holds
// only positions: a map of strings takes several times the memory and time on a large file.
type numbering struct {
	seed   maphash.Seed
	slots  []int32 // each is 0, or one more than an id
	a, b   *text
	firsts []int32 // by id, the first line that has it: i for a's, and ^i for b's
}

// number fills in the ids of both texts, and returns how many distinct lines they have.
func number(a, b *text) int {
	// The lines of b that match a's at either end take their ids without being hashed.
	shorter := min(len(a.ids), len(b.ids))
	head, tail := 0, 0
	for head < shorter && bytes.Equal(a.line(head), b.line(head)) {
		head++
	}
	for head+tail < shorter && bytes.Equal(a.line(len(a.ids)-1-tail), b.line(len(b.ids)-1-tail)) {
		tail++
	}

	hashed := len(a.ids) + len(b.ids) - head - tail
	n := numbering{
		seed:   maphash.MakeSeed(),
		slots:  make([]int32, 1<<bits.Len(uint(2*hashed))),
		a:      a,
		b:      b,
		firsts: make([]int32, 0, hashed),
	}
	for i := range a.ids {
		a.ids[i] = n.id(int32(i))
	}
	copy(b.ids, a.ids[:head])
	copy(b.ids[len(b.ids)-tail:], a.ids[len(a.ids)-tail:])
	for i := head; i < len(b.ids)-tail; i++ {
		b.ids[i] = n.id(^int32(i))
	}
	return len(n.firsts)
}

// id returns the id of the line at a position, which is given as in firsts.
func (n *numbering) id(position int32) int32 {
	line, mask := n.line(position), uint64(len(n.slots)-1)
	for slot := maphash.Bytes(n.seed, line) & mask; ; slot = (slot + 1) & mask {
		id := n.slots[slot] - 1
		if id < 0 {
			n.firsts = append(n.firsts, position)
			n.slots[slot] = int32(len(n.firsts))
			return n.slots[slot] - 1
		}
		if bytes.Equal(n.line(n.firsts[id]), line) {
			return id
		}
	}
}

func (n *numbering) line(position int32) []byte {
	if position < 0 {
		return n.b.line(int(^position))
	}
	return n.a.line(int(position))
}
