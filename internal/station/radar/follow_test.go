package radar_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar"
)

func TestLook(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20), ".gitignore": "*.log\n"})
	w.opts.Watches = checkout.NewBudget(0)
	r, _ := w.follow()
	look := func(root string, paths ...string) radar.Report {
		t.Helper()
		w.must(r.Look(t.Context(), root, paths...))
		return r.Report()
	}
	first := look(w.main)

	a, b := w.branch("a"), w.branch("b")
	editBoth("f", 5, 5)(w, a, b)
	look(a, "f")
	second := look(b, "f")
	w.expect(second, "f: content, a and b")
	if again := look(b, "./f"); second.Version <= first.Version || again.Version != second.Version {
		t.Errorf("versions are %d, %d after a change, %d after none", first.Version, second.Version, again.Version)
	}

	w.edit(b, "f", 5, "by a") // as long as before, and within a tick of the clock
	w.expect(look(b, "f"))

	writeBoth("x.log", "a\n", "x.log", "b\n")(w, a, b)
	look(a, "x.log")
	w.expect(look(b, "x.log"))

	w.edit(w.main, "f", 6, "landed")
	w.commit(w.main, "Land")
	w.expect(look(w.main), "f: content, trunk and a", "f: content, trunk and b")

	w.Git(w.main, "worktree", "remove", "--force", b)
	w.Git(a, "branch", "-m", "renamed")
	w.expect(look(a), "f: content, trunk and renamed")

	if err := r.Look(t.Context(), b); fault.KindOf(err) != fault.NotFound {
		t.Errorf("Look at a removed worktree = %v; want not found", err)
	}
	if err := r.Look(t.Context(), a, "../f"); fault.KindOf(err) != fault.Invalid {
		t.Errorf("Look outside the checkout = %v; want an invalid request", err)
	}
	r.Close()
	if err := r.Look(t.Context(), a); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("Look after Close = %v; want unavailable", err)
	}
}

func TestLookFindsAnUnreportedEditInAnotherCheckout(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20)})
	a, b := w.branch("a"), w.branch("b")
	r, err := radar.Unmonitored(t.Context(), w.main+"/.git")
	w.must(err)
	defer r.Close()
	w.must(r.Look(t.Context(), b))
	editBoth("f", 5, 5)(w, a, b)
	w.must(r.Look(t.Context(), b, "f"))
	w.expect(r.Report(), "f: content, a and b")
}

func TestConcurrentLooks(t *testing.T) {
	w := newWorld(t, nil)
	a, b := w.branch("a"), w.branch("b")
	r, _ := w.follow()
	w.must(r.Look(t.Context(), a))
	var looks errgroup.Group
	for _, name := range []string{"p", "q", "r", "s", "t", "u"} {
		w.write(a, name, "a\n")
		w.must(r.Look(t.Context(), a, name))
		w.write(b, name, "b\n")
		looks.Go(func() error {
			err := r.Look(t.Context(), b, name)
			if !slices.Contains(summary(r.Report().Conflicts), name+": add/add, a and b") {
				t.Errorf("the report lacks %s when Look returns", name)
			}
			return err
		})
	}
	w.must(looks.Wait())
}

// runAndPublish waits for a notification that brings the wanted conflicts.
func (w *world) runAndPublish(r *radar.Radar, news <-chan struct{}, want ...string) {
	w.t.Helper()
	for giveUp := time.After(time.Minute); ; {
		select {
		case <-news:
			if slices.Equal(summary(r.Report().Conflicts), want) {
				return
			}
		case <-giveUp:
			w.t.Fatalf("conflicts are %q; want %q", summary(r.Report().Conflicts), want)
		}
	}
}

func TestLookOutlivesItsDeadline(t *testing.T) {
	w, a, _ := newClash(t)
	r, news := w.follow()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.Look(ctx, a, "f"); !errors.Is(err, context.Canceled) {
		t.Errorf("Look = %v; want it cancelled", err)
	}
	w.runAndPublish(r, news, "f: content, a and b")
}

func TestUnhookedEdits(t *testing.T) {
	for name, folders := range map[string]int{"watched": 100, "polled": 0} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{"f": numbered("line", 20)})
			w.opts.Watches = checkout.NewBudget(folders)
			a := w.branch("a")
			r, news := w.follow()
			w.runAndPublish(r, news)

			b := w.branch("b")
			editBoth("f", 5, 5)(w, a, b)
			w.runAndPublish(r, news, "f: content, a and b")

			w.edit(b, "f", 5, "line 5")
			writeBoth("new/deep/n", "a\n", "new/deep/n", "b\n")(w, a, b)
			w.runAndPublish(r, news, "new/deep/n: add/add, a and b")

			w.move(b, "new", "moved")
			w.write(a, "moved/deep/m", "a\n")
			w.runAndPublish(r, news)
			w.write(b, "moved/deep/m", "b\n")
			w.runAndPublish(r, news, "moved/deep/m: add/add, a and b")
		})
	}
}

func TestTry(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20), ".gitignore": "*.log\n"})
	a, b := w.branch("a"), w.branch("b")
	w.edit(a, "f", 5, "by a")
	w.write(a, "1_a.sql", "a\n")
	w.write(a, "x.log", "a\n")
	w.Git(a, "add", "-f", "x.log")
	r, _ := w.follow()
	try := func(path, content string, deleted bool, want ...string) {
		t.Helper()
		conflicts, err := r.Try(t.Context(), b, path, []byte(content), deleted)
		w.must(err)
		w.expect(radar.Report{Conflicts: conflicts}, want...)
	}
	try("f", w.edited(b, "f", 15, "by b"), false)
	try("f", w.edited(b, "f", 5, "by b"), false, "f: content, a and b")
	try("f", "", false, "f: content, a and b")
	try("f", "", true, "f: modify/delete, a and b")
	try("1_b.sql", "b\n", false, "1_a.sql: sequence, a and b")
	try("x.log", "b\n", false)
	w.expect(r.Report())

	w.edit(b, "f", 5, "by b")
	w.must(r.Look(t.Context(), b, "f"))
	try("f", w.edited(b, "f", 5, "by b again"), false)
}

func TestTrunk(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20), "g": "x\n"})
	a := w.branch("a")
	r, _ := w.follow()
	expect := func(path string, want radar.TrunkChange) {
		t.Helper()
		got, behind, err := r.Trunk(t.Context(), a, path)
		w.must(err)
		diff := cmp.Diff(want, got, cmpopts.IgnoreFields(got, "Time"))
		if diff != "" || behind != (want.Commit != "") || behind == got.Time.IsZero() {
			t.Errorf("Trunk(%s): behind = %v at %v (-want +got):\n%s", path, behind, got.Time, diff)
		}
	}
	expect("f", radar.TrunkChange{})

	w.edit(w.main, "f", 5, "landed")
	w.commit(w.main, "Change f")
	w.commit(w.main, "Change nothing")
	expect("g", radar.TrunkChange{})
	expect("f", radar.TrunkChange{
		Trunk:   "main",
		Blob:    conflict.ID(w.Git(a, "rev-parse", "main:f")),
		Commit:  conflict.Commit(w.Git(a, "rev-parse", "main^")),
		Author:  "Test",
		Subject: "Change f",
		Hunks:   []conflict.Hunk{{Start: 5, End: 5, Lines: []string{"landed"}, Base: []string{"line 5"}}},
	})

	w.edit(a, "f", 5, "landed")
	w.edit(a, "f", 15, "by a")
	w.must(r.Look(t.Context(), a, "f"))
	expect("f", radar.TrunkChange{})
}
