package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestLargeFileIsHeld(t *testing.T) {
	y := newYard(t)
	var large strings.Builder
	for row := 0; large.Len() < 5<<20; row++ {
		fmt.Fprintf(&large, "row %d, of a table that is too large to read\n", row)
	}
	y.put(y.root, "table.csv", large.String())
	y.Git(y.root, "add", "table.csv")
	y.Git(y.root, "commit", "-qm", "Add a table")
	y.Git(y.alice.Dir, "merge", "-q", "main")
	y.Git(y.bob.Dir, "merge", "-q", "main")

	wantSilence(t, y.alice.Edit("table.csv", "row 500,", "alice's row,"))
	wantSilence(t, y.bob.Edit("table.csv", "row 900,", "bob's row,"))
	wantHold(t, y.bob.Edit("table.csv", "row 500,", "bob's row,"), "alice", "table.csv", "line 501")
}

func TestNumberedFolderIsHeldOnce(t *testing.T) {
	y := newYard(t)
	wantSilence(t, y.alice.Write("specs/002-login/spec.md", "Log in\n"))
	wantHold(t, y.bob.Write("specs/002-search/spec.md", "Search\n"), "alice", "specs/002-login", "take another number")
	wantSilence(t, y.bob.Write("specs/002-search/spec.md", "Search\n"))
	wantOnly(t, pulse(y.alice), "[conflict] bob", "specs/002-search")

	wantSilence(t, y.bob.Write("specs/002-search/plan.md", "A plan\n"))
	wantSilence(t, y.alice.Write("specs/002-login/plan.md", "A plan\n"))
	wantOnly(t, y.bob.Shell("git add specs && git mv specs/002-search specs/003-search"), "[cleared]")
}

// TestStaleOutlastsTheKeptContents reads more than is kept for one agent, so that the
// first file is known only by its hash.
func TestStaleOutlastsTheKeptContents(t *testing.T) {
	y := newYard(t)
	y.alice.Read("f.txt")
	for i := range 9 {
		name := fmt.Sprint("long", i)
		y.put(y.alice.Dir, name, strings.Repeat(name+"\n", 40_000))
		y.alice.Read(name)
	}
	y.put(y.alice.Dir, "f.txt", numbered())
	wantSilence(t, y.alice.Edit("g.txt", "line 05", "five"))
	y.put(y.alice.Dir, "f.txt", numbered("line 05", "someone's five"))
	wantOnly(t, y.alice.Edit("g.txt", "line 15", "fifteen"), "[stale]", "f.txt")
}
