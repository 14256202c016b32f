package rules_test

import (
	"testing"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/team"
)

// removeWorktree has alice leave, and her branch go on without its worktree at a place that sorts after bob's.
func removeWorktree(w *world, alice actor, lastChange time.Time) {
	alice.become(team.Gone)
	c := clash("f.go", "a", "b")
	c.Sides[0].Checkout = "/refs/a"
	c.Swap()
	w.survey(team.Survey{
		Checkouts: []team.Checkout{
			{Root: "/b", Name: "b"},
			{Root: "/refs/a", Name: "a", NoWorktree: true, LastChange: lastChange},
		},
		Conflicts: []conflict.Conflict{c},
	})
}

func TestConflictFollowsABranchOutOfAHalfRemovedWorktree(t *testing.T) {
	w, alice, bob := warned(t)
	w.survey(
		team.Survey{Checkouts: []team.Checkout{{Root: "/a", Name: "folder", Quiet: true}, {Root: "/b", Name: "b"}}},
	)
	removeWorktree(w, alice, w.now)
	bob.poll().silent()
	w.survey(team.Survey{Checkouts: []team.Checkout{{Root: "/b", Name: "b"}}})
	bob.poll().says("[cleared] Your work no longer conflicts with branch a in f.go.")
}

func TestBranchThatAgesOutHasNotCleared(t *testing.T) {
	w, alice, bob := warned(t)
	removeWorktree(w, alice, w.now.Add(-team.Abandonment+30*time.Minute))
	w.wait(31 * time.Minute)
	w.survey(team.Survey{Checkouts: []team.Checkout{{Root: "/b", Name: "b"}}})
	bob.poll().silent()
}
