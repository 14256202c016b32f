package main

import (
	"strings"
	"testing"

	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

const uploadSource = `import os

def upload(path, retries=3):
    limit = 10
    log('uploading', path)
    return send(path, limit)
`

// newCodeYard is [newYard], with some code and a changelog on the trunk.
func newCodeYard(t *testing.T) *yard {
	t.Helper()
	y := newYard(t)
	y.put(y.root, "up.py", uploadSource)
	y.put(y.root, "CHANGELOG.md", "# Changes\n\n- First\n")
	y.Run(y.root, "sh", "-c", "git add . && git commit -qm Code")
	for _, s := range []*huddletest.Session{y.alice, y.bob} {
		y.Git(s.Dir, "merge", "-q", "--ff-only", "main")
		pulse(s)
	}
	return y
}

// lists checks that huddle conflicts prints a text, and exits as it does for any conflict.
func (y *yard) lists(text string, flags ...string) {
	y.t.Helper()
	got := y.Huddle(y.root, append([]string{"conflicts"}, flags...)...)
	if got.Code != 3 || !strings.Contains(got.Stdout, text) {
		y.t.Errorf("huddle conflicts ended with %+v\nwant exit code 3, and %q", got, text)
	}
}

func TestAddedLinesRaiseNothingButAreListed(t *testing.T) {
	y := newCodeYard(t)
	for name, s := range map[string]*huddletest.Session{"alice": y.alice, "bob": y.bob} {
		wantSilence(t,
			s.Edit("CHANGELOG.md", "- First\n", "- First\n- By "+name+"\n"),
			s.Edit("up.py", "import os\n", "import os\nimport "+name+"\n"),
			s.Edit("up.py", "limit)\n", "limit)\n\ndef "+name+"():\n    pass\n"))
	}
	wantSilence(t, pulse(y.alice), pulse(y.bob), y.bob.Stop(), y.alice.Stop())
	y.lists("CHANGELOG.md (content, easy)")
	y.lists(`"easy":true`, "--json")
	wantOutcome(t, y.Huddle(y.root, "status"), 0, "CHANGELOG.md  easy")
	wantSilence(t, y.bob.Shell("git checkout -q ."), pulse(y.bob), pulse(y.alice))
}

func TestConflictTurnsFromEasyToHardAndBack(t *testing.T) {
	y := newCodeYard(t)
	y.alice.Edit("up.py", "retries=3)", "retries=5, quiet=False)")
	wantOnly(t, y.bob.Edit("up.py", "(path, r", "(path, timeout, r"),
		`(in "upload") now "def upload(path, retries=5, quiet=False):"`, "easy to merge")
	wantOnly(t, pulse(y.alice), "[conflict] bob", "timeout", "easy to merge")
	wantSilence(t, y.bob.Edit("up.py", "timeout", "deadline"), pulse(y.alice))

	wantHold(t, y.bob.Edit("up.py", "retries=3", "retries=9"), "retries=5", "You should yield")
	wantSilence(t, y.bob.Edit("up.py", "retries=3", "retries=9"))
	wantOnly(t, pulse(y.alice), "[conflict] bob", "retries=9", "You were first")

	wantOnly(t, y.bob.Edit("up.py", "retries=9", "retries=3"), "[cleared]", "is now easy")
	wantOnly(t, pulse(y.alice), "[cleared]", "is now easy")
	wantSilence(t, y.bob.Edit("up.py", "deadline, ", ""), pulse(y.alice))
}

func TestHoldIsForOneRegion(t *testing.T) {
	y := newYard(t)
	y.alice.Edit("f.txt", "line 20", "alice's twenty")
	y.alice.Edit("f.txt", "line 25", "alice's twenty-five")
	y.collide()
	got := y.bob.Edit("f.txt", "line 20", "bob's twenty")
	wantHold(t, got, `this edit at line 20. Theirs: line 20 now "alice's twenty", was "line 20".`)
	wantSilence(t, y.bob.Edit("f.txt", "bob's five", "bob's 5"))
	wantHold(t, y.bob.Edit("f.txt", "line 25", "bob's twenty-five"), "at line 25")
	wantSilence(t, y.bob.Edit("f.txt", "line 20", "bob's reworked twenty"))
}

func TestRepeatGoesThroughAfterAThirdAgentHasWritten(t *testing.T) {
	y := newYard(t)
	y.alice.Edit("f.txt", "line 05", "alice's five")
	wantHold(t, y.bob.Edit("f.txt", "line 05", "bob's five"), "repeat it and it goes through")
	carol := y.join("carol", y.Worktree(y.root, "c"))
	wantHold(t, carol.Edit("f.txt", "line 05", "carol's five"))
	carol.Edit("f.txt", "line 05", "carol's five")
	wantOnly(t, y.bob.Edit("f.txt", "line 05", "bob's five"), "[conflict] carol", "with yours")
}

func TestCommandToBuildOnABranchWorks(t *testing.T) {
	for command, trunkMoves := range map[string]bool{"git rebase": false, "git merge": true} {
		t.Run(command, func(t *testing.T) {
			y := newYard(t)
			y.alice.Edit("f.txt", "line 05", "alice's five")
			y.alice.Edit("f.txt", "line 20", "alice's twenty")
			uncommitted := y.bob.Edit("f.txt", "line 20", "bob's twenty")
			wantHold(t, uncommitted, "once they have committed it")
			if strings.Contains(uncommitted.Hold, "`") {
				t.Errorf("a command is offered for work that is not committed: %s", uncommitted.Hold)
			}

			y.alice.Shell("git commit -qam Five")
			if trunkMoves {
				y.Git(y.root, "commit", "-q", "--allow-empty", "-m", "Later")
				y.bob.Shell("git merge -q main")
			}
			y.bob.Edit("g.txt", "line 01", "not committed")
			held := y.bob.Edit("f.txt", "line 05", "bob's five")
			wantHold(t, held, "build on their branch (`"+command)
			y.Run(y.bob.Dir, "sh", "-c", strings.Split(held.Hold, "`")[1])
			y.Git(y.bob.Dir, "grep", "-q", "alice's five", "f.txt")
			y.Git(y.bob.Dir, "grep", "-q", "not committed", "g.txt")
		})
	}
}

func TestReformatterIsToldOnceAndOthersCarryOn(t *testing.T) {
	y := newCodeYard(t)
	y.alice.Edit("up.py", "'uploading', path", "path")
	formatted := strings.NewReplacer("'", `"`, "    ", "\t").Replace(uploadSource)
	wantOnly(t, y.bob.Write("up.py", formatted), "up.py only reformats", "format after the others land")
	carol := y.join("carol", y.Worktree(y.root, "c"))
	wantSilence(t, carol.Edit("up.py", "    limit = 10\n", ""), pulse(y.bob), pulse(y.alice), y.bob.Stop())
	y.lists("b (only reformats)")
	wantSilence(t, y.bob.Shell("git checkout -q ."), pulse(y.bob), pulse(y.alice), pulse(carol))
}

func TestEasyConflictCrossesMachines(t *testing.T) {
	r := newOffice(t)
	ana, ben := seat(t, r.Member("ana")), seat(t, r.Member("ben"))
	ana.sees(0)
	ana.agent.Edit("f.txt", "line 05", "line five")
	ana.agent.Shell("git commit -qam Five")
	ben.sees(1)
	easy := func(want bool) {
		t.Helper()
		testbed.Eventually(t, "the conflict's grade reaches the hub", func() bool {
			return standing(t, r, 1).Conflicts[0].Easy == want
		})
	}
	if got := ben.agent.Edit("f.txt", "line 05", "row 05"); got.Hold != "" {
		t.Fatalf("an easy conflict held an edit: %s", got.Hold)
	}
	easy(true)
	ana.hears("[conflict] ben/dev", `now "row 05"`, "easy to merge")
	pulse(ben.agent)

	wantHold(t, ben.agent.Edit("f.txt", "row 05", "row 5"), "once they have pushed it")
	wantSilence(t, ben.agent.Edit("f.txt", "row 05", "row 5"))
	easy(false)
	ana.hears("[conflict] ben/dev", "You were first")
	ben.agent.Edit("f.txt", "row 5", "row 05")
	ana.hears("[cleared]", "is now easy")
	if n := len(logged(r, team.Conflicted)); n != 3 {
		t.Errorf("the conflict was recorded %d times, want 3", n)
	}
}
