package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/testbed/huddletest"
)

// newFounder returns an empty repository on a machine whose Claude Code is a script, and whose
// notify_command appends to a file.
func newFounder(t *testing.T) book {
	t.Helper()
	t.Parallel()
	m := huddletest.New(t)
	script, err := filepath.Abs("testdata/scripted-claude.sh")
	if err != nil {
		t.Fatal(err)
	}
	m.Link("mkdir", "cat")
	// It is about noon there, so that no day ends and no schedule fires during the test.
	m.Setenv("TZ", fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12))
	m.Write(m.State().Settings(),
		fmt.Sprintf("notify_command = 'cat >>~/notices'\n[peers.claude]\ncommand = ['sh', %q]\n", script))
	return book{t, m, m.Repo("company", nil)}
}

// wantNotices checks that notify_command has run once for each text, in order, and for nothing else.
func (b book) wantNotices(texts ...string) {
	b.Helper()
	data, _ := os.ReadFile(filepath.Join(b.m.Home, "notices")) // there may be none yet
	var got []string
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, "In "+b.dir+", run: huddle playbook ") {
			got = append(got, line)
		}
	}
	ok := len(got) == len(texts)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.Contains(got[i], texts[i])
	}
	if !ok {
		b.Fatalf("the person was told:\n%s\nwant %q", data, texts)
	}
}

func TestPlaybookWalkthrough(t *testing.T) {
	b := newFounder(t)
	w := huddletest.Walkthrough{Machine: b.m, Dir: b.dir}
	w.Run("../../docs/walkthrough-playbook.md")
	b.wantNotices("leave CEO_GATE", "leave DEPLOY")
	if status := b.m.Run(b.dir, "huddle", "status"); !strings.Contains(status, " 0 agents") {
		t.Errorf("the runs have left agents behind:\n%s", status)
	}
	if changes := b.m.Git(b.dir, "status", "--porcelain"); changes != "" {
		t.Errorf("work was left uncommitted:\n%s", changes)
	}
}

func TestPlaybookTellsThePersonOnceOfEachThing(t *testing.T) {
	b := newFounder(t)
	b.says(0, "Committed", "init")
	b.says(0, "RESEARCH", "product", "add", "shop", "Pre-orders for bakeries")
	b.says(0, "Accepted", "accept", "--yes")

	// An agent that the person started by hand needs neither a scheduler nor a hub to reach them.
	id := b.idOf(b.agent(0, "", "escalation", "add", "--from", "qa", "--to", "person", "--json", "Cards or cash?"))
	b.agent(0, "Added", "handoff", "add", "--from", "qa", "--to", "person", "Buy the domain")
	b.wantNotices("Cards or cash?", "Buy the domain")
	b.expect(b.m.Huddle(b.dir, "status"), 0, "huddle playbook escalation answer "+id)

	loggedOut := filepath.Join(b.m.Home, "logged-out")
	b.m.Write(loggedOut, "")
	b.says(1, "Not logged in", "run", "--once")
	b.says(1, "Not logged in", "run", "researcher")
	b.says(0, "shop waits: researcher has failed 2 times", "status")
	b.wantNotices("Cards or cash?", "Buy the domain", "Log in to claude")
	type report struct{ Playbook []playbook.Need }
	if needs := huddletest.JSON[report](b.m, b.dir, "status")[0].Playbook; len(needs) != 3 {
		t.Errorf("huddle status has the needs %+v, want three", needs)
	}

	if err := os.Remove(loggedOut); err != nil {
		t.Fatal(err)
	}
	b.says(0, "researcher ok", "run", "researcher")
	b.m.Write(loggedOut, "")
	b.says(1, "Not logged in", "run", "--once")
	b.wantNotices("Cards or cash?", "Buy the domain", "Log in to claude", "Log in to claude")
}
