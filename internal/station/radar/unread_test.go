package radar_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar"
)

// A stuckRead keeps the reads of some checkouts from ending until it is released.
type stuckRead struct {
	roots    []string
	released chan struct{}
}

func (s stuckRead) Changed(c repo.Checkout, _ checkout.State) {
	if slices.Contains(s.roots, c.Root) {
		<-s.released
	}
}

func (stuckRead) Removed(repo.Checkout) {}

// advanceTrunk adds empty commits to the trunk.
func (w *world) advanceTrunk(commits int) {
	var stream strings.Builder
	for n := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Test <test@example.com> %d +0000\ndata 0\n",
			time.Now().Unix()+int64(n))
		if n == 0 {
			stream.WriteString("from refs/heads/main^0\n")
		}
	}
	cmd := w.Command(w.main, "git", "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream.String())
	w.must(cmd.Run())
}

// leaveIdle makes it seem that git last worked in a worktree a month ago.
func (w *world) leaveIdle(root string) {
	c, _ := repo.Find(root)
	then := time.Now().AddDate(0, -1, 0)
	w.must(os.Chtimes(filepath.Join(c.GitDir, "index"), then, then))
}

func TestCheckoutsInUseAreAnsweredBeforeStaleOnesAreRead(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20)})
	behind, own, occupied := w.branch("behind"), w.branch("own"), w.branch("occupied")
	w.advanceTrunk(300)
	idle, recent := w.branch("idle"), w.branch("recent")
	w.edit(occupied, "f", 5, "by occupied")
	w.edit(recent, "f", 5, "by recent")
	w.edit(behind, "f", 15, "by behind")
	w.edit(idle, "f", 15, "by idle")
	w.leaveIdle(idle)
	stuck := stuckRead{roots: []string{behind, idle}, released: make(chan struct{})}
	w.opts.Observer = stuck
	w.opts.InUse = func(root string) bool { return root == occupied }
	r, news := w.follow()
	release := sync.OnceFunc(func() { close(stuck.released) })
	t.Cleanup(release)

	created, err := r.Try(t.Context(), own, "f", []byte(w.edited(own, "f", 5, "by own")), false)
	w.must(err)
	w.expect(radar.Report{Conflicts: created}, "f: content, occupied and own", "f: content, own and recent")
	w.commit(w.main, "Land")
	w.must(r.Look(t.Context(), own))
	report := r.Report()
	w.expect(report, "f: content, occupied and recent")
	want := []conflict.Uncompared{
		{Checkouts: []string{behind}, Reason: conflict.Unread},
		{Checkouts: []string{idle}, Reason: conflict.Unread},
	}
	if diff := cmp.Diff(want, report.Uncompared); diff != "" {
		t.Errorf("what was not compared (-want +got):\n%s", diff)
	}

	release()
	w.runAndPublish(r, news, "f: content, behind and idle", "f: content, occupied and recent")
	if left := r.Report().Uncompared; len(left) > 0 {
		t.Errorf("after every read, %v is not compared", left)
	}
}

func TestLandedWorkIsKnownAsTheTrunkMovesOn(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20)})
	a := w.branch("a")
	w.edit(a, "f", 5, "by a")
	r, _ := w.follow()
	for _, step := range []struct {
		line string
		want []string
	}{
		{"first", []string{"f: content, trunk and a"}},
		{"second", []string{"f: content, trunk and a"}},
		{"by a", nil},
		{"changed again", nil},
	} {
		w.edit(w.main, "f", 5, step.line)
		w.commit(w.main, "Change f")
		w.commit(w.main, "Change nothing")
		w.must(r.Look(t.Context(), a))
		w.expect(r.Report(), step.want...)
	}
}
