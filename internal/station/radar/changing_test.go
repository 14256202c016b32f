package radar_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
	"huddle/internal/station/radar"
)

// TestChangingFileDoesNotFailItsPair rewrites two files between their being hashed and
// their being merged. They are too large to have been kept in memory.
func TestChangingFileDoesNotFailItsPair(t *testing.T) {
	large := numbered("a line of a large file", 50_000)
	w := newWorld(t, map[string]string{"f": numbered("line", 20), "tracked": large})
	a, b := w.branch("a"), w.branch("b")
	r, err := radar.Unmonitored(t.Context(), w.main+"/.git")
	w.must(err)
	defer r.Close()
	w.edit(a, "f", 5, "by a")
	w.edit(a, "tracked", 5, "by a")
	w.write(a, "log", "a\n"+large)
	w.must(r.Look(t.Context(), a))

	w.edit(a, "tracked", 5, "by a, again")
	w.write(a, "log", "a, again\n"+large)
	w.edit(b, "f", 5, "by b")
	w.edit(b, "tracked", 5, "by b")
	w.write(b, "log", "b\n")
	w.must(r.Look(t.Context(), b))
	w.expect(r.Report(), "f: content, a and b", "log: add/add, a and b")
	want := []conflict.Uncompared{{File: "tracked", Checkouts: []string{a, b}, Reason: conflict.Changing}}
	if diff := cmp.Diff(want, r.Report().Uncompared); diff != "" {
		t.Errorf("uncompared (-want +got):\n%s", diff)
	}

	w.must(r.Look(t.Context(), a, "tracked"))
	w.expect(r.Report(), "f: content, a and b", "log: add/add, a and b", "tracked: content, a and b")
	if got := r.Report().Uncompared; len(got) > 0 {
		t.Errorf("once the file is read again, %v is still not compared", got)
	}
}

// TestTryReportsTheEndOfAMerge matters because the hub holds no edit in a checkout that it
// believes to be unsettled.
func TestTryReportsTheEndOfAMerge(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20)})
	a, b := w.branch("a"), w.branch("b")
	editBoth("f", 5, 5)(w, a, b)
	w.commit(a, "Edit")
	w.commit(b, "Edit")
	w.stop(b, "merge", "a")
	r, err := radar.Unmonitored(t.Context(), w.main+"/.git")
	w.must(err)
	defer r.Close()
	w.must(r.Look(t.Context(), b))

	w.Git(b, "merge", "--abort")
	_, err = r.Try(t.Context(), b, "g", []byte("new\n"), false)
	w.must(err)
	if c, _ := r.Report().Checkout(b); c.Unsettled {
		t.Error("when Try returns, the report still has the checkout in the middle of its merge")
	}
}
