package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"huddle/internal/testbed/huddletest"
)

// stack has alice commit a change to line 5 of f.txt, and returns carol, who has committed a change to line 20
// on the branch c, which is stacked on alice's.
func (y *yard) stack() *huddletest.Session {
	y.t.Helper()
	wantSilence(y.t, y.alice.Edit("f.txt", "line 05", "alice's five"), y.alice.Shell("git commit -qam Five"))
	y.Git(y.root, "worktree", "add", "-qb", "c", y.root+"-c", "a")
	carol := y.join("carol", y.root+"-c")
	wantSilence(y.t, carol.Edit("f.txt", "line 20", "carol's twenty"), carol.Shell("git commit -qam Twenty"))
	return carol
}

func TestChildIsNotBlamedForItsParentsLines(t *testing.T) {
	y := newYard(t)
	carol := y.stack()
	held := y.bob.Edit("f.txt", "line 05", "bob's five")
	wantHold(t, held, "alice")
	if strings.Contains(held.Hold, "carol") {
		t.Errorf("carol is blamed: %s", held.Hold)
	}
	wantSilence(t, y.bob.Edit("f.txt", "line 05", "bob's five"), pulse(carol))
	wantOnly(t, pulse(y.alice), "[conflict] bob")
	wantConflicts(t, y.Machine, y.root, "f.txt: a b")

	// Her own lines in that file are hers.
	wantHold(t, y.bob.Edit("f.txt", "line 20", "bob's twenty"), "carol")
}

func TestParentNeverYieldsToItsChild(t *testing.T) {
	y := newYard(t)
	carol := y.stack()
	wantSilence(t, y.alice.Edit("f.txt", "line 20", "alice's twenty"), y.alice.Stop())
	wantOnly(t, pulse(carol), "[conflict] alice", "You should yield")
}

func TestChildIsToldTheRebaseToRun(t *testing.T) {
	const (
		squash = "git merge -q --squash a && git commit -qm Squash"
		moveOn = "echo more >>g.txt && git commit -qam More"
	)
	amend := `printf %s "` + numbered("line 05", "alice's 5") + `" >f.txt && git commit -qa --amend --no-edit`
	for name, c := range map[string]struct{ inRoot, inParent, thenInRoot, onto, line string }{
		"amended":            {inParent: amend, onto: "a", line: "alice's 5"},
		"rebased":            {inRoot: moveOn, inParent: "git rebase -q main", onto: "a", line: "alice's five"},
		"squashed":           {inRoot: squash, onto: "main", line: "alice's five"},
		"amended and landed": {inParent: amend, thenInRoot: squash, onto: "main", line: "alice's 5"},
		"squashed and deleted": {
			inRoot: squash + " && git worktree remove ../app-a && git branch -qD a", onto: "main", line: "alice's five",
		},
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			carol := y.stack()
			wantSilence(t, carol.Edit("f.txt", "line 25", "not committed"))
			for _, step := range [][2]string{{y.root, c.inRoot}, {y.alice.Dir, c.inParent}, {y.root, c.thenInRoot}} {
				if step[1] != "" {
					y.Run(step[0], "sh", "-c", step[1])
				}
			}
			wantSilence(t, pulse(y.bob))
			if got := y.Huddle(y.root, "conflicts"); !strings.Contains(got.Stdout, "git rebase --onto "+c.onto) {
				t.Errorf("huddle conflicts gives no step: %+v", got)
			}
			got := pulse(carol)
			wantOnly(t, got, "[stale]", "git rebase --onto "+c.onto+" ")
			wantSilence(t, pulse(carol), carol.Edit("f.txt", "line 28", "nor this"))

			command := regexp.MustCompile("`(git rebase .*?)`").FindStringSubmatch(got.Context)[1]
			wantSilence(t, carol.Shell(command), pulse(carol))
			want := numbered(
				"line 05",
				c.line,
				"line 20",
				"carol's twenty",
				"line 25",
				"not committed",
				"line 28",
				"nor this",
			)
			content, err := os.ReadFile(filepath.Join(carol.Dir, "f.txt"))
			check(t, err)
			if string(content) != want {
				t.Errorf("after the rebase, f.txt is:\n%s", content)
			}
			if own := y.Git(carol.Dir, "log", "--format=%s", c.onto+"..c"); strings.TrimSpace(own) != "Twenty" {
				t.Errorf("after the rebase, the child's commits are %q", own)
			}
			wantConflicts(t, y.Machine, y.root)
		})
	}
}

// A rebase would drop the commit, which is now only on the child.
func TestChildOfAResetParentIsNotToldToRebase(t *testing.T) {
	y := newYard(t)
	carol := y.stack()
	wantSilence(t, y.alice.Shell("git reset -q --hard main"), pulse(carol))
	wantSilence(t, y.alice.Edit("g.txt", "line 05", "other work"), y.alice.Shell("git commit -qam Other"), pulse(carol))
	wantHold(t, y.bob.Edit("f.txt", "line 05", "bob's five"), "carol")
}
