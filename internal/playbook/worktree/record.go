package worktree

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"huddle/internal/atomicfile"
	"huddle/internal/playbook/rules"
	"huddle/internal/repo"
)

// A Record describes the latest run in a worktree, for the processes that did not start it. It is stored as JSON
// beside the worktree.
type Record struct {
	Run  rules.Run   `json:"run"`
	Turn *rules.Turn `json:"turn,omitempty"`
	Bugs []string    `json:"bugs,omitempty"` // see [rules.Start]

	Opened time.Time `json:"opened"` // by the system's clock, which also dates the files that the run writes

	Base  string `json:"base"`  // the landed commit from which the run began
	Kept  string `json:"kept"`  // the commit of any kept work that it was given
	Given string `json:"given"` // if kept work was merged into that, the tree that resulted
	Saved bool   `json:"saved"` // the run has ended, and its work has landed or is on a branch
}

func recordPath(root string) string { return filepath.Join(filepath.Dir(root), "huddle-run.json") }

func readRecord(root string) (r Record, ok bool) {
	data, err := os.ReadFile(recordPath(root))
	return r, err == nil && json.Unmarshal(data, &r) == nil
}

// Record returns the worktree's record, if it has one.
func (t *Tree) Record() (Record, bool) { return readRecord(t.Root) }

// SetRecord stores the worktree's record.
func (t *Tree) SetRecord(r Record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomicfile.Write(recordPath(t.Root), data, 0o600)
}

// RunIn returns the run that is under way in the worktree that holds dir, if there is one.
func RunIn(dir string) (rules.Run, bool) {
	c, inCheckout := repo.Find(dir)
	if !inCheckout {
		return rules.Run{}, false
	}
	r, ok := readRecord(c.Root)
	return r.Run, ok && !r.Saved
}
