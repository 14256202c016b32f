package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"huddle/internal/testbed/huddletest"
)

// commit sets a file of a checkout to the numbered lines with some replaced, and commits it with no hook.
func commit(m *huddletest.Machine, dir, file string, replacements ...string) {
	m.Write(filepath.Join(dir, file), numbered(replacements...))
	m.Git(dir, "add", file)
	m.Git(dir, "commit", "-qm", "Change "+file)
}

// scanned returns the names of the checkouts that huddle conflicts compares, and its direct conflicts, each as
// "FILE: A B".
func scanned(t *testing.T, m *huddletest.Machine, dir string) (names, conflicts []string) {
	t.Helper()
	var report struct {
		Checkouts []struct{ Name string }
		Conflicts []struct {
			File      string
			Between   []string
			Inherited bool
		}
	}
	check(t, json.Unmarshal([]byte(m.Huddle(dir, "conflicts", "--json").Stdout), &report))
	for _, c := range report.Checkouts {
		names = append(names, c.Name)
	}
	for _, c := range report.Conflicts {
		if !c.Inherited {
			slices.Sort(c.Between)
			conflicts = append(conflicts, c.File+": "+strings.Join(c.Between, " "))
		}
	}
	slices.Sort(names)
	slices.Sort(conflicts)
	return names, conflicts
}

func wantConflicts(t *testing.T, m *huddletest.Machine, dir string, want ...string) {
	t.Helper()
	if _, got := scanned(t, m, dir); !slices.Equal(got, want) {
		t.Fatalf("the conflicts are %q, want %q", got, want)
	}
}

func TestBranchCountsWithNoWorktreeAndNoHub(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("app", map[string]string{"f.txt": numbered(), "g.txt": numbered()})
	a, b := m.Worktree(root, "a"), m.Worktree(root, "b")
	commit(m, a, "f.txt", "line 05", "alice's five")
	commit(m, b, "f.txt", "line 05", "bob's five")
	m.Git(root, "worktree", "remove", a)
	wantConflicts(t, m, root, "f.txt: a b")
	if got := m.Huddle(root, "conflicts"); got.Code != 3 {
		t.Errorf("got %+v, want exit code 3", got)
	}
	m.Git(root, "branch", "-D", "a")
	wantOutcome(t, m.Huddle(root, "conflicts"), 0, "No conflicts")
}

func TestOldMergedAndBackupBranchesSayAndCostNothing(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("app", map[string]string{"f.txt": numbered(), "g.txt": numbered()})
	for _, name := range []string{"squashed", "merged", "turned-down"} {
		m.Git(root, "switch", "-qc", name, "main")
		commit(m, root, name+".txt")
	}
	m.Git(root, "remote", "add", "origin", root)
	m.Git(root, "config", "branch.turned-down.remote", "origin")
	m.Git(root, "config", "branch.turned-down.merge", "refs/heads/turned-down")
	m.Git(root, "switch", "-q", "main")
	m.Git(root, "merge", "-q", "merged")
	m.Git(root, "merge", "-q", "--squash", "squashed")
	m.Git(root, "commit", "-qm", "Squash")
	commit(m, root, "squashed.txt", "line 05", "changed again")

	a := m.Worktree(root, "a")
	commit(m, a, "f.txt", "line 05", "first try")
	m.Run(a, "sh", "-c", "git branch backup && git branch --copy copy && git switch -qc safe && git switch -q a")
	m.Write(filepath.Join(a, "f.txt"), numbered("line 05", "second try"))
	m.Git(a, "commit", "-qa", "--amend", "--no-edit")

	calls := filepath.Join(m.Home, "git-calls")
	m.WrapGit("echo >>'" + calls + "'")
	countCalls := func() int {
		m.Write(calls, "")
		if names, conflicts := scanned(t, m, root); !slices.Equal(names, []string{"a", "main"}) || conflicts != nil {
			t.Fatalf("compared %q and found %q, want only a and main, and nothing", names, conflicts)
		}
		data, err := os.ReadFile(calls)
		check(t, err)
		return len(data)
	}
	before := countCalls()

	var stream strings.Builder
	for i := range 300 {
		const format = "commit refs/heads/old/%d\ncommitter T <t@example.com> %d +0000\ndata 0\n" +
			"from refs/heads/main\nM 644 inline f.txt\ndata 4\n%03d\n\n"
		fmt.Fprintf(&stream, format, i, time.Now().AddDate(0, 0, -8-i).Unix(), i)
	}
	wantOutcome(t, m.Feed(stream.String(), m.Command(root, "git", "fast-import", "--quiet")), 0)
	if after := countCalls(); after > before+2 { // a read that is repeated for a fresh file adds a few
		t.Errorf("300 old branches raised the number of git processes from %d to %d", before, after)
	}
}

func TestBranchesPastTheLimitGiveNoAllClear(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("app", nil)
	var stream strings.Builder
	for i := range 51 {
		const format = "commit refs/heads/try-%[1]d\ncommitter T <t@example.com> %[2]d +0000\ndata 0\n" +
			"from refs/heads/main\nM 644 inline f%[1]dx.txt\ndata 2\nx\n\n"
		fmt.Fprintf(&stream, format, i, time.Now().Add(-time.Duration(i)*time.Minute).Unix())
	}
	importer := m.Command(root, "git", "-c", "core.logAllRefUpdates=false", "fast-import", "--quiet")
	wantOutcome(t, m.Feed(stream.String(), importer), 0)
	wantPrinted(t, m.Huddle(root, "conflicts"), 1, "try-50: 50 newer branches")
	m.Git(root, "branch", "-D", "try-0")
	wantOutcome(t, m.Huddle(root, "conflicts"), 0, "No conflicts")
}

func TestBranchStopsCountingAfterSevenDays(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("app", map[string]string{"f.txt": numbered()})
	for name, days := range map[string]int{"six": 6, "eight": 8} {
		m.Git(root, "switch", "-qc", name, "main")
		m.Write(filepath.Join(root, "f.txt"), numbered("line 05", name))
		date := time.Now().AddDate(0, 0, -days).Format(time.RFC3339)
		m.Run(root, "sh", "-c", "GIT_COMMITTER_DATE="+date+" git commit -qam Five")
	}
	m.Git(root, "switch", "-qc", "today", "main")
	commit(m, root, "f.txt", "line 05", "today")
	wantConflicts(t, m, root, "f.txt: six today")
}

func TestRemovingAWorktreeClearsNothing(t *testing.T) {
	p := newAgentPair(t)
	p.collide()
	wantSilence(t, p.alice.Shell("git commit -qam Five"), p.alice.End())
	p.Git(p.root, "worktree", "remove", p.alice.Dir)
	wantSilence(t, pulse(p.bob), pulse(p.bob))
	p.conflicting("f.txt")

	carol := p.join("carol", p.Worktree(p.root, "c"))
	wantOnly(t, p.bob.Edit("f.txt", "bob's five", "line 05"), "[cleared]", "f.txt")
	wantOnly(t, carol.Edit("f.txt", "line 05", "carol's five"), "[conflict]", "branch a", "alice's five")

	// Checking it out again is no news either, but deleting it is.
	p.Git(p.root, "worktree", "add", "-q", p.alice.Dir+"-again", "a")
	wantSilence(t, pulse(carol))
	p.Git(p.root, "worktree", "remove", p.alice.Dir+"-again")
	wantSilence(t, pulse(carol))
	p.Git(p.root, "branch", "-D", "a")
	p.hears(carol, "[cleared]", "branch a", "f.txt")
	p.conflicting()
}

func TestSwitchingBranchClearsNothing(t *testing.T) {
	p := newAgentPair(t)
	p.collide()
	wantSilence(t, p.alice.Shell("git commit -qam Five && git branch -m team/a"), pulse(p.bob))
	wantSilence(t, p.alice.Shell("git switch -qc next main"), pulse(p.bob), pulse(p.alice))
	p.conflicting("f.txt")
	p.Git(p.root, "branch", "-D", "team/a")
	p.hears(p.bob, "[cleared]", "f.txt")
}
