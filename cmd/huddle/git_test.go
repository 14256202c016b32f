package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// newYardWith is [newYard] on a machine that is set up by before, and then, once it has the
// repository, by prepare.
func newYardWith(t *testing.T, before func(*huddletest.Machine), prepare func(y *yard)) *yard {
	t.Helper()
	t.Parallel()
	y := &yard{Machine: huddletest.New(t), t: t}
	before(y.Machine)
	y.root = y.Repo("app", map[string]string{"f.txt": numbered(), "Docs/Caf\u00e9.md": numbered()})
	a, b := y.Worktree(y.root, "a"), y.Worktree(y.root, "b")
	prepare(y)
	y.Run(y.root, "huddle", "init")
	y.alice, y.bob = y.join("alice", a), y.join("bob", b)
	return y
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
	y := newYardWith(t, unwatched, func(y *yard) {
		y.Link("sleep")
		y.WrapGit(`case "$PWD $*" in *-b\ *status*) [ -e ~/slow ] && sleep 0.7;; esac`)
	})
	y.alice.Edit("f.txt", "line 05", "alice's five")
	y.put(y.Home, "slow", "")
	y.bob.Env = append(y.bob.Env, "HUDDLE_HOOK_TIMEOUT=10s") // git takes more than a tenth of what is its share of that
	y.put(y.Home, "script", "echo bob >f.txt\n")
	wantOnly(t, y.bob.Shell("sh ~/script"), "[conflict] alice")
}

func TestConflictIsToldBeforeTheTurnEnds(t *testing.T) {
	y := newYardWith(t, unwatched, func(*yard) {})
	y.alice.Edit("f.txt", "line 05", "alice's five")
	y.put(y.bob.Dir, "f.txt", numbered("line 05", "bob's five"))
	wantOnly(t, y.bob.Stop(), "[conflict] alice", "You should yield")
	wantSilence(t, y.bob.Stop())
	wantSilence(t, y.alice.Stop()) // it is not hers to mend, so it waits for her next turn
	wantOnly(t, y.alice.Prompt("ok"), "[conflict]", "bob has stopped")
}

func TestFileNamedInAnotherCaseOrFormIsHeld(t *testing.T) {
	y := newYardWith(t, unwatched, func(y *yard) { // as git sets these on macOS
		y.Git(y.root, "config", "core.ignoreCase", "true")
		y.Git(y.root, "config", "core.precomposeUnicode", "true")
	})
	y.alice.Edit("Docs/Caf\u00e9.md", "line 05", "alice's five")
	y.alice.Write("Docs/New.md", "alice's\n")
	wantHold(t, y.bob.Edit("docs/CAFE\u0301.md", "line 05", "bob's five"), "alice", "Docs/Caf")
	wantHold(t, y.bob.Write("DOCS/New.md", "bob's\n"), "alice", "Docs/New.md")
}

func TestGitsSafetySettingsAreMet(t *testing.T) {
	// With this, git takes every repository for another user's.
	foreign := func(y *yard) { y.WrapGit("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1") }
	for name, prepare := range map[string]func(y *yard){
		"safe.bareRepository": func(y *yard) { y.Git(y.root, "config", "--global", "safe.bareRepository", "explicit") },
		"safe.directory": func(y *yard) {
			for _, suffix := range []string{"", "-a", "-b"} {
				y.Git(y.root, "config", "--global", "--add", "safe.directory", y.root+suffix)
			}
			foreign(y)
		},
		"safe.directory in variables": func(y *yard) {
			y.Env = append(y.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*")
			foreign(y)
		},
	} {
		for version, choose := range map[string]func(*huddletest.Machine){
			"system":  func(*huddletest.Machine) {},
			"current": func(m *huddletest.Machine) { m.UseCurrentGit() },
		} {
			t.Run(name+"/"+version, func(t *testing.T) {
				y := newYardWith(t, choose, prepare)
				y.collide()
				wantPrinted(t, y.Huddle(y.root, "conflicts"), 3, "f.txt")
			})
		}
	}
}

func TestUnreadableRepositoryClearsNothing(t *testing.T) {
	y := newYard(t)
	y.collide()
	teamName, refs := y.Git(y.root, "config", "huddle.team"), filepath.Join(y.root, ".git", "packed-refs")
	y.Write(refs, "damaged\n")
	testbed.Eventually(t, "the hub says that it cannot compare the checkouts", func() bool {
		return strings.Contains(y.Run(y.Home, "huddle", "status", "--team", teamName), "cannot read")
	})
	y.Write(refs, "")
	y.wantConflictKept()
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
	y := newYardWith(t, func(m *huddletest.Machine) {
		m.UseCurrentGit()
		m.Git(m.Home, "config", "--global", "init.defaultRefFormat", "reftable")
		unwatched(m)
	}, func(*yard) {})
	y.collide()
	if status := y.Run(y.root, "huddle", "status", "--json"); !strings.Contains(status, `"branch":"a"`) {
		t.Errorf("the status has no branch: %s", status)
	}

	// Bob's conflict is not over while a cherry-pick that would end it has stopped.
	y.Git(y.bob.Dir, "commit", "-qam", "Change line 5")
	y.put(y.root, "g.txt", "main\n")
	y.Git(y.root, "add", "g.txt")
	y.Git(y.root, "commit", "-qm", "Add g")
	y.put(y.bob.Dir, "g.txt", "b\n")
	y.bob.Shell("git add g.txt; git commit -qm g; git cherry-pick main; git checkout main -- f.txt g.txt")
	wantSilence(t, pulse(y.alice))
	y.Git(y.bob.Dir, "cherry-pick", "--abort")

	// With no hook, and no file or index changed, only the reftable shows this.
	y.Git(y.alice.Dir, "commit", "-qam", "Change line 5")
	pulse(y.alice)
	y.Git(y.alice.Dir, "branch", "-m", "renamed")
	testbed.Eventually(t, "the new branch is noticed", func() bool {
		return strings.Contains(y.Run(y.root, "huddle", "status"), "renamed")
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
