package team

import (
	"slices"

	"huddle/internal/fault"
	"huddle/internal/team/quote"
)

const (
	// MaxVanished is how many losses one call may report.
	MaxVanished = 8
	// MaxVanishedPaths is how many files of one loss are named.
	MaxVanishedPaths = 20
)

// Vanished says that some of the caller's uncommitted changes are gone from a working tree, and that its
// station has a snapshot of them.
type Vanished struct {
	Snapshot string   `json:"snapshot"`
	Paths    []string `json:"paths"` // the first few
	Count    int      `json:"count"`
	Only     bool     `json:"only,omitempty"` // the snapshot holds no other files
	By       Name     `json:"by,omitempty"`   // the one other agent whose tool call was running then

	Stashed   bool `json:"stashed,omitempty"`
	Removed   bool `json:"removed,omitempty"`   // the whole worktree is gone
	Elsewhere bool `json:"elsewhere,omitempty"` // it is not the checkout that the caller is in
}

// VanishedDetail is the detail of a [LostAlert].
type VanishedDetail struct {
	Vanished *Vanished `json:"vanished,omitempty"`
}

func (d VanishedDetail) storeIn(j *AlertJSON) { j.VanishedDetail = d }

func (k *cleaner) vanished(all []Vanished) {
	malformed := func(v Vanished) bool {
		badID := len(v.Snapshot) > MaxName || !quote.IsPlain(v.Snapshot, "")
		badCount := len(v.Paths) == 0 || len(v.Paths) > min(v.Count, MaxVanishedPaths)
		return badID || badCount || slices.ContainsFunc(v.Paths, func(p string) bool { return len(p) > MaxTarget })
	}
	if len(all) > MaxVanished || slices.ContainsFunc(all, malformed) {
		k.fail(fault.Invalid, "the report of vanished changes is malformed")
	}
}
