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
func (p *agentPair) stack() *huddletest.Session {
	p.t.Helper()
	wantSilence(p.t, p.alice.Edit("f.txt", "line 05", "alice's five"), p.alice.Shell("git commit -qam Five"))
	p.Git(p.root, "worktree", "add", "-qb", "c", p.root+"-c", "a")
	carol := p.join("carol", p.root+"-c")
	wantSilence(p.t, carol.Edit("f.txt", "line 20", "carol's twenty"), carol.Shell("git commit -qam Twenty"))
	return carol
}

func TestChildIsNotBlamedForItsParentsLines(t *testing.T) {
	p := newAgentPair(t)
	carol := p.stack()
	held := p.bob.Edit("f.txt", "line 05", "bob's five")
	wantHold(t, held, "alice")
	if strings.Contains(held.Hold, "carol") {
		t.Errorf("carol is blamed: %s", held.Hold)
	}
	wantSilence(t, p.bob.Edit("f.txt", "line 05", "bob's five"), pulse(carol))
	wantOnly(t, pulse(p.alice), "[conflict] bob")
	wantConflicts(t, p.Machine, p.root, "f.txt: a b")

	// Her own lines in that file are hers.
	wantHold(t, p.bob.Edit("f.txt", "line 20", "bob's twenty"), "carol")
}

func TestParentNeverYieldsToItsChild(t *testing.T) {
	p := newAgentPair(t)
	carol := p.stack()
	wantSilence(t, p.alice.Edit("f.txt", "line 20", "alice's twenty"), p.alice.Stop())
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
			p := newAgentPair(t)
			carol := p.stack()
			wantSilence(t, carol.Edit("f.txt", "line 25", "not committed"))
			for _, step := range [][2]string{{p.root, c.inRoot}, {p.alice.Dir, c.inParent}, {p.root, c.thenInRoot}} {
				if step[1] != "" {
					p.Run(step[0], "sh", "-c", step[1])
				}
			}
			wantSilence(t, pulse(p.bob))
			if got := p.Huddle(p.root, "conflicts"); !strings.Contains(got.Stdout, "git rebase --onto "+c.onto) {
				t.Errorf("huddle conflicts gives no step: %+v", got)
			}
			got := pulse(carol)
			wantOnly(t, got, "[stale]", "git rebase --onto "+c.onto+" ")
			wantSilence(t, pulse(carol), carol.Edit("f.txt", "line 28", "nor this"))

			command := regexp.MustCompile("`(git rebase .*?)`").FindStringSubmatch(got.Context)[1]
			wantSilence(t, carol.Shell(command), pulse(carol))
			want := numbered("line 05", c.line, "line 20", "carol's twenty", "line 25", "not committed", "line 28",
				"nor this")
			content, err := os.ReadFile(filepath.Join(carol.Dir, "f.txt"))
			check(t, err)
			if string(content) != want {
				t.Errorf("after the rebase, f.txt is:\n%s", content)
			}
			if own := p.Git(carol.Dir, "log", "--format=%s", c.onto+"..c"); strings.TrimSpace(own) != "Twenty" {
				t.Errorf("after the rebase, the child's commits are %q", own)
			}
			wantConflicts(t, p.Machine, p.root)
		})
	}
}

// A rebase would drop the commit, which is now only on the child.
func TestChildOfAResetParentIsNotToldToRebase(t *testing.T) {
	p := newAgentPair(t)
	carol := p.stack()
	wantSilence(t, p.alice.Shell("git reset -q --hard main"), pulse(carol))
	wantSilence(t, p.alice.Edit("g.txt", "line 05", "other work"), p.alice.Shell("git commit -qam Other"), pulse(carol))
	wantHold(t, p.bob.Edit("f.txt", "line 05", "bob's five"), "carol")
}
