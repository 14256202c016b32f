package checkout_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"huddle/internal/station/checkout"
)

func TestWatcherKeepsToItsBudget(t *testing.T) {
	_, c := newCheckout(t, map[string]string{"a/b/f": "", "build/deep/out": ""})
	budget := checkout.NewBudget(3)
	first, second := checkout.NewWatcher(budget), checkout.NewWatcher(budget)
	defer second.Close()
	if first.Watch(c.Root, nil) {
		t.Error("five folders fit in a budget of three")
	}
	for range 2 {
		if !first.Watch(c.Root, []string{"build"}) {
			t.Error("three folders do not fit in a budget of three")
		}
	}
	if second.Watch(c.Root, []string{"build", "a"}) {
		t.Error("a budget that is spent has room")
	}
	first.Close()
	if !second.Watch(c.Root, []string{"build"}) {
		t.Error("a closed watcher keeps its share of the budget")
	}
}

func TestWatcherReportsAllButIgnoredFolders(t *testing.T) {
	bed, c := newCheckout(t, map[string]string{"a/f": "", "build/out": ""})
	w := checkout.NewWatcher(checkout.NewBudget(10))
	defer w.Close()
	if !w.Watch(c.Root, []string{"build"}) {
		t.Fatal("the checkout is not covered")
	}
	bed.Write(filepath.Join(c.Root, "build/out"), "x")
	bed.Write(filepath.Join(c.Root, "a/f"), "x")
	select {
	case <-w.Ready():
		if got := w.Take()[c.Root]; !slices.Equal(got.Paths, []string{"a/f"}) {
			t.Errorf("activity = %+v; want only a/f", got)
		}
	case <-time.After(time.Minute):
		t.Error("nothing was heard")
	}
}
