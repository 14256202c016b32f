package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// newAgentPairWith is [newAgentPair] on a machine that is set up by before, and then, once it has the
// repository, by prepare.
func newAgentPairWith(t *testing.T, before func(*huddletest.Machine), prepare func(p *agentPair)) *agentPair {
	t.Helper()
	t.Parallel()
	p := &agentPair{Machine: huddletest.New(t), t: t}
	before(p.Machine)
	p.root = p.Repo("app", map[string]string{"f.txt": numbered(), "Docs/Caf\u00e9.md": numbered()})
	a, b := p.Worktree(p.root, "a"), p.Worktree(p.root, "b")
	prepare(p)
	p.Run(p.root, "huddle", "init")
	p.alice, p.bob = p.join("alice", a), p.join("bob", b)
	return p
}

// wantPrinted checks a command's exit code, and that it printed some text on either stream.
func wantPrinted(t *testing.T, got huddletest.Outcome, code int, text string) {
	t.Helper()
	if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
		t.Errorf("got %+v\nwant exit code %d and %q", got, code, text)
	}
}

// unwatched keeps a machine's hub from watching any checkout, as on macOS: a watcher
// needs a temporary file.
func unwatched(m *huddletest.Machine) { m.Setenv("TMPDIR", filepath.Join(m.Home, "none")) }

func TestSlowGitIsWaitedFor(t *testing.T) {
	p := newAgentPairWith(t, unwatched, func(p *agentPair) {
		p.Link("sleep")
		p.WrapGit(`case "$PWD $*" in *-b\ *status*) [ -e ~/slow ] && sleep 0.7;; esac`)
	})
	p.alice.Edit("f.txt", "line 05", "alice's five")
	p.put(p.Home, "slow", "")
	p.bob.Env = append(p.bob.Env, "HUDDLE_HOOK_TIMEOUT=10s") // git takes more than a tenth of what is its share of that
	p.put(p.Home, "script", "echo bob >f.txt\n")
	wantOnly(t, p.bob.Shell("sh ~/script"), "[conflict] alice")
}

func TestConflictIsToldBeforeTheTurnEnds(t *testing.T) {
	p := newAgentPairWith(t, unwatched, func(*agentPair) {})
	p.alice.Edit("f.txt", "line 05", "alice's five")
	p.put(p.bob.Dir, "f.txt", numbered("line 05", "bob's five"))
	wantOnly(t, p.bob.Stop(), "[conflict] alice", "You should yield")
	wantSilence(t, p.bob.Stop())
	wantSilence(t, p.alice.Stop()) // it is not hers to mend, so it waits for her next turn
	wantOnly(t, p.alice.Prompt("ok"), "[conflict]", "bob has stopped")
}

func TestFileNamedInAnotherCaseOrFormIsHeld(t *testing.T) {
	p := newAgentPairWith(t, unwatched, func(p *agentPair) { // as git sets these on macOS
		p.Git(p.root, "config", "core.ignoreCase", "true")
		p.Git(p.root, "config", "core.precomposeUnicode", "true")
	})
	p.alice.Edit("Docs/Caf\u00e9.md", "line 05", "alice's five")
	p.alice.Write("Docs/New.md", "alice's\n")
	wantHold(t, p.bob.Edit("docs/CAFE\u0301.md", "line 05", "bob's five"), "alice", "Docs/Caf")
	wantHold(t, p.bob.Write("DOCS/New.md", "bob's\n"), "alice", "Docs/New.md")
}

func TestGitsSafetySettingsAreMet(t *testing.T) {
	// With this, git takes every repository for another user's.
	foreign := func(p *agentPair) { p.WrapGit("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1") }
	for name, prepare := range map[string]func(p *agentPair){
		"safe.bareRepository": func(p *agentPair) {
			p.Git(p.root, "config", "--global", "safe.bareRepository", "explicit")
		},
		"safe.directory": func(p *agentPair) {
			for _, suffix := range []string{"", "-a", "-b"} {
				p.Git(p.root, "config", "--global", "--add", "safe.directory", p.root+suffix)
			}
			foreign(p)
		},
		"safe.directory in variables": func(p *agentPair) {
			p.Env = append(p.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*")
			foreign(p)
		},
	} {
		for version, choose := range map[string]func(*huddletest.Machine){
			"system":  func(*huddletest.Machine) {},
			"current": func(m *huddletest.Machine) { m.UseCurrentGit() },
		} {
			t.Run(name+"/"+version, func(t *testing.T) {
				p := newAgentPairWith(t, choose, prepare)
				p.collide()
				wantPrinted(t, p.Huddle(p.root, "conflicts"), 3, "f.txt")
			})
		}
	}
}

func TestUnreadableRepositoryClearsNothing(t *testing.T) {
	p := newAgentPair(t)
	p.collide()
	teamName, refs := p.Git(p.root, "config", "huddle.team"), filepath.Join(p.root, ".git", "packed-refs")
	p.Write(refs, "damaged\n")
	testbed.Eventually(t, "the hub says that it cannot compare the checkouts", func() bool {
		return strings.Contains(p.Run(p.Home, "huddle", "status", "--team", teamName), "cannot read")
	})
	p.Write(refs, "")
	p.wantConflictKept()
}

func TestOldGitFetchesNothingIntoAPartialClone(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	origin, root := m.Repo("origin", map[string]string{"f.txt": numbered()}), filepath.Join(m.Home, "app")
	m.Git(origin, "config", "uploadpack.allowFilter", "true")
	m.Git(m.Home, "clone", "-q", "--filter=blob:none", "file://"+origin, root)
	m.Write(filepath.Join(origin, "f.txt"), numbered("line 05", "theirs"))
	m.Git(origin, "commit", "-qam", "Change line 5")
	m.Git(root, "fetch", "-q")
	m.Write(filepath.Join(root, "f.txt"), numbered("line 05", "ours"))

	before := m.Git(root, "count-objects", "-v")
	m.WrapGit("unset GIT_NO_LAZY_FETCH")
	m.Huddle(root, "conflicts")
	if after := m.Git(root, "count-objects", "-v"); after != before {
		t.Errorf("the objects were\n%s\nand are now\n%s", before, after)
	}
}

func TestInitAndDoctorFailWhereGitDoes(t *testing.T) {
	for want, lines := range map[string]string{
		"dubious ownership": "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1",
		"2.31 or later":     `case "$*" in *version) echo git version 2.30.9; exit;; esac`,
		"index":             "echo damaged >.git/index",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			m := huddletest.New(t)
			root := m.Repo("app", nil)
			m.WrapGit(lines)
			for _, command := range []string{"init", "doctor"} {
				wantPrinted(t, m.Huddle(root, command), 1, want)
			}
		})
	}
}

func TestReftable(t *testing.T) {
	p := newAgentPairWith(t, func(m *huddletest.Machine) {
		m.UseCurrentGit()
		m.Git(m.Home, "config", "--global", "init.defaultRefFormat", "reftable")
		unwatched(m)
	}, func(*agentPair) {})
	p.collide()
	if status := p.Run(p.root, "huddle", "status", "--json"); !strings.Contains(status, `"branch":"a"`) {
		t.Errorf("the status has no branch: %s", status)
	}

	// Bob's conflict is not over while a cherry-pick that would end it has stopped.
	p.Git(p.bob.Dir, "commit", "-qam", "Change line 5")
	p.put(p.root, "g.txt", "main\n")
	p.Git(p.root, "add", "g.txt")
	p.Git(p.root, "commit", "-qm", "Add g")
	p.put(p.bob.Dir, "g.txt", "b\n")
	p.bob.Shell("git add g.txt; git commit -qm g; git cherry-pick main; git checkout main -- f.txt g.txt")
	wantSilence(t, pulse(p.alice))
	p.Git(p.bob.Dir, "cherry-pick", "--abort")

	// With no hook, and no file or index changed, only the reftable shows this.
	p.Git(p.alice.Dir, "commit", "-qam", "Change line 5")
	pulse(p.alice)
	p.Git(p.alice.Dir, "branch", "-m", "renamed")
	testbed.Eventually(t, "the new branch is noticed", func() bool {
		return strings.Contains(p.Run(p.root, "huddle", "status"), "renamed")
	})
}

func TestOnlyTheUsersFileSystemMonitorIsRun(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root, log := m.Repo("app", map[string]string{"f.txt": "x\n"}), filepath.Join(m.Home, "log")
	monitor := func(path string) string {
		m.Script(path, "echo ran >"+log+"; exit 1") // on a failure, git looks for itself
		return path
	}
	users := monitor(filepath.Join(m.Home, "monitor"))
	monitor(filepath.Join(root, "monitor"))
	for _, step := range []struct {
		scope, value string
		runs         bool
	}{
		{"--global", "./monitor", false},
		{"--global", "sh monitor", false},
		{"--global", users, true},
		{"--local", "false", false},
		{"--local", filepath.Join(root, "monitor"), false},
	} {
		m.Git(root, "config", step.scope, "core.fsmonitor", step.value)
		m.Run(root, "huddle", "conflicts")
		if ran := os.Remove(log) == nil; ran != step.runs {
			t.Errorf("with %s core.fsmonitor %s, a monitor ran: %t", step.scope, step.value, ran)
		}
	}
}
