package worksync

import "huddle/internal/conflict"

// A Source is one clone of a repository on one machine, with all its worktrees.
type Source struct {
	Member     string `json:"member,omitempty"` // stamped by the adapter; "" for the owner
	Repository string `json:"repository"`       // as its station names it to the hub
}

// A Key identifies a checkout within a team.
type Key struct {
	Source
	Checkout string `json:"checkout"`
}

// A shelf holds parcels, and one copy of each content for as long as any of them needs it.
type shelf struct {
	parcels  map[Key]SharedWork
	contents Contents
	users    map[conflict.ID]int
	sizes    map[Key]int
	bytes    int // the sum of sizes
}

func newShelf() shelf {
	return shelf{parcels: map[Key]SharedWork{}, contents: Contents{}, users: map[conflict.ID]int{}, sizes: map[Key]int{}}
}

// gather returns a manifest's contents, each from the first place that has it, and the
// ids of those that are in none.
func gather(m *Manifest, places ...Contents) (found Contents, missing []conflict.ID) {
	found = Contents{}
next:
	for _, id := range m.Contents() {
		for _, place := range places {
			if content, ok := place[id]; ok {
				found[id] = content
				continue next
			}
		}
		missing = append(missing, id)
	}
	return found, missing
}

// put adds or replaces a parcel, which has just the contents that [gather] found.
func (s *shelf) put(k Key, p SharedWork) {
	for id, content := range p.Contents {
		s.contents[id] = content
		s.users[id]++
	}
	s.remove(k)
	s.parcels[k], s.sizes[k] = p, p.size()
	s.bytes += s.sizes[k]
}

func (s *shelf) remove(k Key) {
	for id := range s.parcels[k].Contents {
		if s.users[id]--; s.users[id] == 0 {
			delete(s.users, id)
			delete(s.contents, id)
		}
	}
	s.bytes -= s.sizes[k]
	delete(s.parcels, k)
	delete(s.sizes, k)
}

func (c Contents) size() (n int) {
	for _, content := range c {
		n += len(content)
	}
	return n
}
