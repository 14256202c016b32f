package rules_test

import (
	"testing"

	"huddle/internal/conflict"
)

// renamed returns a break in which a checkout has renamed a function of f.go, and checkout b has then
// added a use of it to the same file.
func renamed(name, definer string) conflict.Conflict {
	c := clash("f.go", definer, "b")
	c.Kind = conflict.Broken
	c.Definition = conflict.Definition{Name: name, NewName: name + "All"}
	for i := range c.Sides {
		c.Sides[i].Defines = c.Sides[i].Name == definer
	}
	return c
}

func failingTogether(first, second string) conflict.Conflict {
	c := clash("", first, second)
	c.Kind = conflict.FailingTests
	c.Sides[0].Hunks, c.Sides[1].Hunks = nil, nil
	c.Tests = conflict.TestFailure{Command: "go test ./...", Output: "--- FAIL: TestLimit\nFAIL\n"}
	return c
}

func TestABreakIsToldOnceAndThenCleared(t *testing.T) {
	w, alice, bob := rivals(t)
	w.find(renamed("Load", "a"))
	bob.poll().says(`[broken] alice (on a; "raise the limit") renamed "Load" to "LoadAll" in f.go, ` +
		`and your work adds a use of it at f.go:3.…To mend it`)
	alice.poll().says(`[broken] Your work renamed "Load" to "LoadAll" in f.go, and bob (on b) added a use of it ` +
		`at f.go:3 ("x = b").…bob should mend it`)
	w.find(renamed("Load", "a"))
	bob.poll().silent()
	w.find()
	bob.poll().says("[cleared] Your work no longer breaks with alice in f.go.")
}

func TestEachBrokenNameIsNewsBesideAConflictInItsFile(t *testing.T) {
	w, _, bob := warned(t)
	merge := clash("f.go", "a", "b")
	w.find(merge, renamed("Load", "a"))
	bob.poll().says(`[broken] …"Load"`)
	w.find(merge, renamed("Save", "a"))
	bob.poll().says(`[broken] …"Save"`)
	w.find(merge)
	bob.poll().says("[cleared] Your work no longer breaks with alice in f.go.")
}

func TestABreakThatMovesToTheTrunkHasNotCleared(t *testing.T) {
	w, _, bob := rivals(t)
	w.find(renamed("Load", "a"))
	bob.poll().says("[broken]")
	w.find(renamed("Load", "main"))
	bob.poll().says("[broken] Work that has landed on main renamed…`git rebase --autostash main`")
	bob.poll().silent()
}

func TestTestsThatFailTogetherAreToldWithTheirOutput(t *testing.T) {
	w, alice, bob := rivals(t)
	w.find(failingTogether("a", "b"))
	bob.poll().says(`[broken] …alice…fail them once merged…"go test ./..."…"--- FAIL: TestLimit\nFAIL"…Mend it`)
	alice.poll().says("[broken] …bob should mend it")
	w.find()
	bob.poll().says("[cleared] Your work no longer fails the tests together with alice.")
}
