package main

import (
	"crypto/sha1"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/hub"
	"huddle/internal/hub/worksync"
	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/huddletest"
)

// says waits until huddle conflicts ends with a code, and prints some text.
func (d agentClone) says(code int, part string) {
	d.t.Helper()
	testbed.Eventually(d.t, fmt.Sprintf("huddle conflicts exits %d and says %q", code, part), func() bool {
		got := d.Huddle(d.Root, "conflicts")
		return got.Code == code && strings.Contains(got.Stdout, part)
	})
}

// wantUncomparedStatus waits until the hub's status names something for a reason.
func wantUncomparedStatus(t *testing.T, r *huddletest.Remote, why conflict.Reason) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprint("the status names something as ", why), func() bool {
		status := huddletest.JSON[hub.Status](r.Machine, r.Home, "status", "--team", huddletest.RemoteTeam)[0]
		return slices.ContainsFunc(status.Uncompared, func(u team.UncomparedStatus) bool { return u.Reason == why })
	})
}

func TestUntrackedFilesCrossAsHashes(t *testing.T) {
	const env, compose = "export REGION=canary-west\n", "docker-compose.override.yml"
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	other := ana.Session(claude.Name, "other", ana.Worktree(ana.Root, "other"))
	other.Start()
	ben.sees(0, 0)
	wantSilence(t, ana.agent.Write("env.sh", env), ana.agent.Write(compose, "image: canary\n"))
	ben.sees(0, 2)

	// Between machines, the hashes decide.
	wantSilence(t, ben.agent.Write("env.sh", env))
	wantHold(t, ben.agent.Write(compose, "image: canary-two\n"), "ana/dev", "also created "+compose, "another name")
	wantSilence(t, ben.agent.Write(compose, "image: canary-two\n"))
	ana.hears("[conflict] ben/dev", "also created "+compose, "add/add")
	ben.says(3, "1 conflict in 1 file")

	// Nor do the lines leave in a hold, a conflict or a stale file on one machine.
	wantHold(t, other.Write("env.sh", "export REGION=canary-east\n"), "also created env.sh")
	other.Write("env.sh", "export REGION=canary-east\n")
	ana.hears("[conflict] ana/other")
	other.Read("env.sh")
	ana.Write(filepath.Join(other.Dir, "env.sh"), "export REGION=canary-east\nexport ZONE=canary\n")
	if got := other.Edit("f.txt", "line 01", "one"); !got.Told("[stale]", "env.sh", "line 2") {
		t.Errorf("a stale untracked file gave %+v", got)
	}
	gitHash := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(env), env)))
	wantUnsent(t, sentBy(ana.Laptop)+sentBy(ben.Laptop), "canary", gitHash)

	// Once it is staged it is work like any other.
	ana.put("new.txt", "this one may leave\n")
	ana.Git(ana.Root, "add", "new.txt")
	testbed.Eventually(t, "a staged file is sent", func() bool {
		return strings.Contains(sentBy(ana.Laptop), "this one may leave")
	})
}

func TestClutterErasesNoConflict(t *testing.T) {
	for name, clutter := range map[string]struct {
		files, size int
		commit      bool
	}{
		"many files":           {files: worksync.MaxFiles + 100, size: 1},
		"many committed bytes": {files: 11, size: worksync.MaxContent / 20, commit: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRemoteTeam(t)
			ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
			ben.sees(0)
			wantSilence(t, ana.agent.Edit("f.txt", "line 05", "ana's five"))
			for i := range clutter.files {
				ana.put(fmt.Sprintf("dist/%d.js", i), strings.Repeat(fmt.Sprintf("var v%010d=1;\n", i), clutter.size))
			}
			if clutter.commit {
				ana.Git(ana.Root, "add", "dist")
				ana.Git(ana.Root, "commit", "-qm", "Build")
			}
			ben.sees(min(clutter.files+1, worksync.MaxFiles))
			wantHold(t, ben.agent.Edit("f.txt", "line 05", "ben's five"), `now "ana's five"`)
			wantSilence(t, ben.agent.Edit("f.txt", "line 05", "ben's five"))
			awaitConflictCount(t, r, 1)

			ben.agent.Shell("git commit -qm Five f.txt") // or overwriting it would be reported as lost work
			ben.put("f.txt", numbered("line 20", "moved"))
			ben.hears("[cleared]")
			ben.says(0, "No conflicts")
		})
	}
}

func TestWhatCannotCrossIsNamedAndNotCleared(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")

	// Each has the other's line, but neither can send its file.
	filler := strings.Repeat("filler\n", worksync.MaxContent/6)
	ana.put("f.txt", numbered("line 05", "first five")+filler)
	ben.put("f.txt", numbered("line 05", "second five")+filler)
	ben.says(1, "Not compared: f.txt, between ")
	ana.says(1, "too large")
	wantUncomparedStatus(t, r, conflict.TooLarge)
	ana.put("f.txt", numbered("line 05", "first five"))
	ben.put("f.txt", numbered("line 05", "second five"))
	ana.says(3, "1 conflict")

	ben.Cable.Set(cable.Cut)
	wantUncomparedStatus(t, r, conflict.Offline)
	ana.put("f.txt", numbered("line 20", "moved"))
	ana.says(1, "Skipped ben:main: offline")
	ben.says(3, "hub does not answer")
	wantOneRecord(t, r, 0)

	ben.Cable.Set(cable.Sound)
	ana.says(0, "No conflicts")
	awaitConflictCount(t, r, 0)
	wantOneRecord(t, r, 1)

	ben.Write(filepath.Join(ben.Root, ".git", "MERGE_HEAD"), ben.Git(ben.Root, "rev-parse", "HEAD"))
	ana.says(1, "Skipped ben:main: it is in the middle of a merge")
	ana.Huddle(ana.Root, "stop")
	ana.says(1, "other clones (ben:main): no hub is running")
}

func TestLargeSurveysAreNotSentAgain(t *testing.T) {
	const files, edits = 1000, 10
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	for i := range files {
		ana.put(fmt.Sprintf("dist/a-rather-long-name-of-chunk-%d.js", i), fmt.Sprintln(i))
	}
	ben.sees(files)
	ana.agent.Write("first.txt", "text\n")
	ben.sees(files + 1)
	before, _ := ana.Cable.Sent()
	for i := range edits {
		ana.agent.Write(fmt.Sprintf("new-%d.txt", i), "text\n")
	}
	ben.sees(files + 1 + edits)
	after, _ := ana.Cable.Sent()
	// The list of files takes 40 kB in a survey, and five times that in a manifest.
	if sent := len(after) - len(before); sent > edits*15_000 {
		t.Errorf("%d edits beside %d files sent %d bytes", edits, files, sent)
	}
}
