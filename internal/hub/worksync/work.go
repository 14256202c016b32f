package worksync

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"huddle/internal/conflict"
)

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

// SharedWork is one checkout's manifest with all of its contents. It must not be changed.
type SharedWork struct {
	Manifest *Manifest
	Contents Contents
	Offline  bool // its station is out of reach, and may have changed it since
}

// size is roughly the memory that it takes.
func (p SharedWork) size() int {
	if p.Manifest == nil {
		return 0
	}
	return p.Manifest.size() + p.Contents.size()
}

// Contents are the versions of files, by the hashes that git gives them.
type Contents map[conflict.ID][]byte

func (c Contents) size() (n int) {
	for _, content := range c {
		n += len(content)
	}
	return n
}

// collectContents returns a manifest's contents, each from the first place that has it, and the
// ids of those that are in none.
func collectContents(m *Manifest, places ...Contents) (found Contents, missing []conflict.ID) {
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

// Hash returns the id that git gives to a content, with the algorithm that made like.
func Hash(content []byte, like conflict.ID) conflict.ID {
	h := sha1.New()
	if len(like) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", len(content))
	h.Write(content)
	return conflict.ID(hex.EncodeToString(h.Sum(nil)))
}
