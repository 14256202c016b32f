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

// newCodeYard is [newAgentPair], with some code and a changelog on the trunk.
func newCodeYard(t *testing.T) *agentPair {
	t.Helper()
	p := newAgentPair(t)
	p.put(p.root, "up.py", uploadSource)
	p.put(p.root, "CHANGELOG.md", "# Changes\n\n- First\n")
	p.Run(p.root, "sh", "-c", "git add . && git commit -qm Code")
	for _, s := range []*huddletest.Session{p.alice, p.bob} {
		p.Git(s.Dir, "merge", "-q", "--ff-only", "main")
		pulse(s)
	}
	return p
}

// lists checks that huddle conflicts prints a text, and exits as it does for any conflict.
func (p *agentPair) lists(text string, flags ...string) {
	p.t.Helper()
	got := p.Huddle(p.root, append([]string{"conflicts"}, flags...)...)
	if got.Code != 3 || !strings.Contains(got.Stdout, text) {
		p.t.Errorf("huddle conflicts ended with %+v\nwant exit code 3, and %q", got, text)
	}
}

func TestAddedLinesRaiseNothingButAreListed(t *testing.T) {
	p := newCodeYard(t)
	for name, s := range map[string]*huddletest.Session{"alice": p.alice, "bob": p.bob} {
		wantSilence(t,
			s.Edit("CHANGELOG.md", "- First\n", "- First\n- By "+name+"\n"),
			s.Edit("up.py", "import os\n", "import os\nimport "+name+"\n"),
			s.Edit("up.py", "limit)\n", "limit)\n\ndef "+name+"():\n    pass\n"))
	}
	wantSilence(t, pulse(p.alice), pulse(p.bob), p.bob.Stop(), p.alice.Stop())
	p.lists("CHANGELOG.md (content, easy)")
	p.lists(`"easy":true`, "--json")
	wantOutcome(t, p.Huddle(p.root, "status"), 0, "CHANGELOG.md  easy")
	wantSilence(t, p.bob.Shell("git checkout -q ."), pulse(p.bob), pulse(p.alice))
}

func TestConflictTurnsFromEasyToHardAndBack(t *testing.T) {
	p := newCodeYard(t)
	p.alice.Edit("up.py", "retries=3)", "retries=5, quiet=False)")
	wantOnly(t, p.bob.Edit("up.py", "(path, r", "(path, timeout, r"),
		`(in "upload") now "def upload(path, retries=5, quiet=False):"`, "easy to merge")
	wantOnly(t, pulse(p.alice), "[conflict] bob", "timeout", "easy to merge")
	wantSilence(t, p.bob.Edit("up.py", "timeout", "deadline"), pulse(p.alice))

	wantHold(t, p.bob.Edit("up.py", "retries=3", "retries=9"), "retries=5", "You should yield")
	wantSilence(t, p.bob.Edit("up.py", "retries=3", "retries=9"))
	wantOnly(t, pulse(p.alice), "[conflict] bob", "retries=9", "You were first")

	wantOnly(t, p.bob.Edit("up.py", "retries=9", "retries=3"), "[cleared]", "is now easy")
	wantOnly(t, pulse(p.alice), "[cleared]", "is now easy")
	wantSilence(t, p.bob.Edit("up.py", "deadline, ", ""), pulse(p.alice))
}

func TestHoldIsForOneRegion(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Edit("f.txt", "line 20", "alice's twenty")
	p.alice.Edit("f.txt", "line 25", "alice's twenty-five")
	p.collide()
	got := p.bob.Edit("f.txt", "line 20", "bob's twenty")
	wantHold(t, got, `this edit at line 20. Theirs: line 20 now "alice's twenty", was "line 20".`)
	wantSilence(t, p.bob.Edit("f.txt", "bob's five", "bob's 5"))
	wantHold(t, p.bob.Edit("f.txt", "line 25", "bob's twenty-five"), "at line 25")
	wantSilence(t, p.bob.Edit("f.txt", "line 20", "bob's reworked twenty"))
}

func TestRepeatGoesThroughAfterAThirdAgentHasWritten(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Edit("f.txt", "line 05", "alice's five")
	wantHold(t, p.bob.Edit("f.txt", "line 05", "bob's five"), "repeat it and it goes through")
	carol := p.join("carol", p.Worktree(p.root, "c"))
	wantHold(t, carol.Edit("f.txt", "line 05", "carol's five"))
	carol.Edit("f.txt", "line 05", "carol's five")
	wantOnly(t, p.bob.Edit("f.txt", "line 05", "bob's five"), "[conflict] carol", "with yours")
}

func TestCommandToBuildOnABranchWorks(t *testing.T) {
	for command, trunkMoves := range map[string]bool{"git rebase": false, "git merge": true} {
		t.Run(command, func(t *testing.T) {
			p := newAgentPair(t)
			p.alice.Edit("f.txt", "line 05", "alice's five")
			p.alice.Edit("f.txt", "line 20", "alice's twenty")
			uncommitted := p.bob.Edit("f.txt", "line 20", "bob's twenty")
			wantHold(t, uncommitted, "once they have committed it")
			if strings.Contains(uncommitted.Hold, "`") {
				t.Errorf("a command is offered for work that is not committed: %s", uncommitted.Hold)
			}

			p.alice.Shell("git commit -qam Five")
			if trunkMoves {
				p.Git(p.root, "commit", "-q", "--allow-empty", "-m", "Later")
				p.bob.Shell("git merge -q main")
			}
			p.bob.Edit("g.txt", "line 01", "not committed")
			held := p.bob.Edit("f.txt", "line 05", "bob's five")
			wantHold(t, held, "build on their branch (`"+command)
			p.Run(p.bob.Dir, "sh", "-c", strings.Split(held.Hold, "`")[1])
			p.Git(p.bob.Dir, "grep", "-q", "alice's five", "f.txt")
			p.Git(p.bob.Dir, "grep", "-q", "not committed", "g.txt")
		})
	}
}

func TestReformatterIsToldOnceAndOthersCarryOn(t *testing.T) {
	p := newCodeYard(t)
	p.alice.Edit("up.py", "'uploading', path", "path")
	formatted := strings.NewReplacer("'", `"`, "    ", "\t").Replace(uploadSource)
	wantOnly(t, p.bob.Write("up.py", formatted), "up.py only reformats", "format after the others land")
	carol := p.join("carol", p.Worktree(p.root, "c"))
	wantSilence(t, carol.Edit("up.py", "    limit = 10\n", ""), pulse(p.bob), pulse(p.alice), p.bob.Stop())
	p.lists("b (only reformats)")
	wantSilence(t, p.bob.Shell("git checkout -q ."), pulse(p.bob), pulse(p.alice), pulse(carol))
}

func TestEasyConflictCrossesMachines(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	ana.agent.Edit("f.txt", "line 05", "line five")
	ana.agent.Shell("git commit -qam Five")
	ben.sees(1)
	easy := func(want bool) {
		t.Helper()
		testbed.Eventually(t, "the conflict's grade reaches the hub", func() bool {
			return awaitConflictCount(t, r, 1).Conflicts[0].Easy == want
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
