package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestLargeFileIsHeld(t *testing.T) {
	p := newAgentPair(t)
	var large strings.Builder
	for row := 0; large.Len() < 5<<20; row++ {
		fmt.Fprintf(&large, "row %d, of a table that is too large to read\n", row)
	}
	p.put(p.root, "table.csv", large.String())
	p.Git(p.root, "add", "table.csv")
	p.Git(p.root, "commit", "-qm", "Add a table")
	p.Git(p.alice.Dir, "merge", "-q", "main")
	p.Git(p.bob.Dir, "merge", "-q", "main")

	wantSilence(t, p.alice.Edit("table.csv", "row 500,", "alice's row,"))
	wantSilence(t, p.bob.Edit("table.csv", "row 900,", "bob's row,"))
	wantHold(t, p.bob.Edit("table.csv", "row 500,", "bob's row,"), "alice", "table.csv", "line 501")
}

func TestNumberedFolderIsHeldOnce(t *testing.T) {
	p := newAgentPair(t)
	wantSilence(t, p.alice.Write("specs/002-login/spec.md", "Log in\n"))
	wantHold(t, p.bob.Write("specs/002-search/spec.md", "Search\n"), "alice", "specs/002-login", "take another number")
	wantSilence(t, p.bob.Write("specs/002-search/spec.md", "Search\n"))
	wantOnly(t, pulse(p.alice), "[conflict] bob", "specs/002-search")

	wantSilence(t, p.bob.Write("specs/002-search/plan.md", "A plan\n"))
	wantSilence(t, p.alice.Write("specs/002-login/plan.md", "A plan\n"))
	wantOnly(t, p.bob.Shell("git add specs && git mv specs/002-search specs/003-search"), "[cleared]")
}

// TestStaleOutlastsTheKeptContents reads more than is kept for one agent, so that the
// first file is known only by its hash.
func TestStaleOutlastsTheKeptContents(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Read("f.txt")
	for i := range 9 {
		name := fmt.Sprint("long", i)
		p.put(p.alice.Dir, name, strings.Repeat(name+"\n", 40_000))
		p.alice.Read(name)
	}
	p.put(p.alice.Dir, "f.txt", numbered())
	wantSilence(t, p.alice.Edit("g.txt", "line 05", "five"))
	p.put(p.alice.Dir, "f.txt", numbered("line 05", "someone's five"))
	wantOnly(t, p.alice.Edit("g.txt", "line 15", "fifteen"), "[stale]", "f.txt")
}
