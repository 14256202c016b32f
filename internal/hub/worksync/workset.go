package worksync

import "huddle/internal/conflict"

// A workSet holds the work of several checkouts. It keeps one copy of each content, for as long as any
// of them needs it.
type workSet struct {
	works    map[Key]SharedWork
	contents Contents
	refs     map[conflict.ID]int
	sizes    map[Key]int
	bytes    int // the sum of sizes
}

func newWorkSet() workSet {
	return workSet{works: map[Key]SharedWork{}, contents: Contents{}, refs: map[conflict.ID]int{}, sizes: map[Key]int{}}
}

// put adds or replaces a checkout's work, which must have exactly the contents that [collectContents] found.
func (s *workSet) put(k Key, p SharedWork) {
	for id, content := range p.Contents {
		s.contents[id] = content
		s.refs[id]++
	}
	s.remove(k)
	s.works[k] = p
	s.sizes[k] = p.size()
	s.bytes += s.sizes[k]
}

func (s *workSet) remove(k Key) {
	for id := range s.works[k].Contents {
		s.refs[id]--
		if s.refs[id] == 0 {
			delete(s.refs, id)
			delete(s.contents, id)
		}
	}
	s.bytes -= s.sizes[k]
	delete(s.works, k)
	delete(s.sizes, k)
}
