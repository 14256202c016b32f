package exchange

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

// A shelf holds manifests, and each of their contents for as long as one needs it.
type shelf struct {
	manifests map[Key]*Manifest
	contents  Contents
	users     map[conflict.ID]int
}

func newShelf() shelf { return shelf{map[Key]*Manifest{}, Contents{}, map[conflict.ID]int{}} }

// gather returns a manifest's contents, from the shelf or else from the given
// places, and the ids of those that are in none.
func (s shelf) gather(m *Manifest, places ...Contents) (found Contents, missing []conflict.ID) {
	found, places = Contents{}, append([]Contents{s.contents}, places...)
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

// put shelves a manifest with just what [shelf.gather] found for it. A nil one
// only removes the last.
func (s shelf) put(k Key, m *Manifest, contents Contents) {
	for id, content := range contents {
		s.contents[id] = content
		s.users[id]++
	}
	for _, id := range s.manifests[k].Contents() {
		if s.users[id]--; s.users[id] == 0 {
			delete(s.users, id)
			delete(s.contents, id)
		}
	}
	if s.manifests[k] = m; m == nil {
		delete(s.manifests, k)
	}
}

func (c Contents) size() (n int) {
	for _, content := range c {
		n += len(content)
	}
	return n
}
