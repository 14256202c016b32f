package rules_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/view"
)

// graded is [clash] in f.go between a and b, with a severity.
func graded(severity conflict.Severity) conflict.Conflict {
	c := clash("f.go", "a", "b")
	c.Regions = []conflict.Region{{Start: 2, End: 3, Severity: severity}}
	return c
}

func TestEasyConflictIsMentionedOnceAndAsksNothing(t *testing.T) {
	w, alice, bob := rivals(t)
	easy := graded(conflict.SameStatement)
	equal(t, "hold", bob.write("f.go", easy).Hold, "")
	w.find(easy)
	r := bob.poll()
	r.says(`[conflict] alice…"x = a"…easy to merge`)
	lacks(t, r.Alerts[0], "yield")
	w.find()
	bob.poll().silent()
	w.find(easy)
	bob.poll().silent()
	alice.poll().says("[conflict] bob…easy to merge")
	alice.intend("").silent()

	alice.become(team.Idle)
	bob.become(team.Idle)
	equal(t, "easy in the status", view.Status(w.team.At(w.now)).Conflicts[0].Easy, true)
	equal(t, "why it needs a person", view.Dashboard(w.team.At(w.now)).Conflicts[0].Neglect, "")
}

func TestOnlyThoseWhoHeardAreToldThatItIsEasy(t *testing.T) {
	w, alice, bob := rivals(t)
	w.find(graded(conflict.Hard))
	bob.poll().says("You should yield")
	alice.become(team.Idle)
	w.find(graded(conflict.Separate))
	bob.poll().says("[cleared] Your conflict with alice in f.go is now easy")
	alice.poll().silent()

	w.team = replay(t, w.events)
	w.find(graded(conflict.Separate))
	bob.poll().silent()
	w.find(graded(conflict.Hard))
	bob.poll().says("You should yield")
	alice.poll().says("You were first")
}

func TestBriefSpellOfEaseIsNotTold(t *testing.T) {
	w, _, bob := warned(t)
	w.find(graded(conflict.SameStatement))
	w.find(graded(conflict.Hard))
	bob.poll().silent()
	w.find()
	bob.poll().says("[cleared] Your work no longer conflicts")
}

func TestUndeliveredMentionGivesWayToOneHardAlert(t *testing.T) {
	w, alice, _ := rivals(t)
	w.find(graded(conflict.SameStatement))
	alice.become(team.Idle)
	w.find(graded(conflict.Hard))
	alice.poll().says("You were first")
	alice.poll().silent()
	w.find()
	alice.poll().says("[cleared]")
}

func TestHardConflictQuotesTheWordsThatDiffer(t *testing.T) {
	w, _, bob := rivals(t)
	var base []string
	for i := range 14 {
		base = append(base, fmt.Sprintf("step%d(old)", i))
	}
	padding := strings.Repeat("far away ", 8)
	base[9] = padding + `connect(port=80, password="hunter2-Zx81-Qq77") ` + padding
	c := graded(conflict.Hard)
	for side, port := range []string{"81", "82"} {
		lines := slices.Clone(base)
		lines[9] = strings.Replace(lines[9], "80", port, 1)
		c.Sides[side].Hunks = []conflict.Hunk{{Start: 3, End: 16, Lines: lines, Base: base, Function: "dial"}}
	}
	for i, line := range c.Sides[0].Hunks[0].Lines {
		c.Sides[0].Hunks[0].Lines[i] = strings.Replace(line, "old", "new", 1)
	}
	w.find(c)
	r := bob.poll()
	r.says(`Theirs: line 12 (in "dial") now …port=81…was …port=80`)
	lacks(t, r.Alerts[0], "step", "hunter2", padding)
	stored, err := json.Marshal(w.events)
	if err != nil {
		t.Fatal(err)
	}
	lacks(t, string(stored), "port=", "dial")
}

func TestNoCommandIsOfferedForAnUnsafeBranchName(t *testing.T) {
	for _, name := range []string{"a;b", "$(a)", "--a"} {
		_, _, bob := rivals(t)
		c := graded(conflict.Hard)
		c.Sides[0].Name = name
		c.Sides[0].BuildOn = conflict.GitRebase
		lacks(t, bob.write("f.go", c).Hold, "git rebase")
	}
}

func TestEasyConflictIsNotMentionedAgainWhenItLands(t *testing.T) {
	for line, isNews := range map[string]bool{"x = a": false, "x = other": true} {
		w, _, bob := rivals(t)
		easy := graded(conflict.SameStatement)
		w.find(easy)
		bob.poll().says("easy to merge")
		w.team = replay(t, w.events)

		landed := clash("f.go", "main", "b")
		landed.Regions = easy.Regions
		landed.Sides[0].Hunks[0].Lines = []string{line}
		w.find(landed)
		equal(t, "told of "+line, len(bob.poll().Alerts) > 0, isNews)
	}
}

// An autostash that cannot be applied stays in the stash that all worktrees share.
func TestAutostashIsOfferedOnlyIfTheWrittenWorkMerges(t *testing.T) {
	attempt := graded(conflict.Hard)
	attempt.Sides[0].BuildOn = conflict.GitRebase
	_, _, bob := rivals(t)
	contains(t, bob.write("f.go", attempt).Hold, "`git rebase --autostash a`")

	w, _, bob := rivals(t)
	changelog := clash("CHANGELOG.md", "a", "b")
	changelog.Regions = graded(conflict.Separate).Regions
	w.find(changelog)
	contains(t, bob.write("f.go", attempt).Hold, "commit, run `git rebase a`")
}

func TestConflictWithUnattendedBranchOffersToBuildOnIt(t *testing.T) {
	w, _, bob := rivals(t)
	c := clash("f.go", "c", "b")
	c.Sides[1].BuildOn = conflict.GitRebase
	w.find(c)
	bob.poll().says("[conflict] Work left in…undo your change there…commit, run `git rebase c`…or go on")
}

func TestEndIsToldWhenItOvertakesTheReceipt(t *testing.T) {
	for _, after := range [][]conflict.Conflict{nil, {graded(conflict.SameStatement)}} {
		w, alice, _ := rivals(t)
		w.find(graded(conflict.Hard))
		r := alice.lease(team.Call{})
		r.says("You were first")
		w.find(after...)
		alice.settle(r.Receipt, true)
		alice.poll().says("[cleared]")
	}
}
