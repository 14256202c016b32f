package conflict_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/layered"
)

// flat is a history of one commit, without folders, in which a content is its
// own ID. It shows that the engine needs no repository. The results themselves
// are held against git in the radar's tests.
type flat struct {
	files     map[string]string
	questions int
	failure   error
}

func version(content string) conflict.Version {
	return conflict.Version{ID: conflict.ID(content), Mode: conflict.Regular}
}

func (h *flat) Bases(context.Context, conflict.Commit, conflict.Commit) ([]conflict.Commit, error) {
	return []conflict.Commit{"root"}, nil
}

func (h *flat) Version(_ context.Context, _ conflict.Commit, path string) (conflict.Version, error) {
	h.questions++
	if content, ok := h.files[path]; ok {
		return version(content), nil
	}
	return conflict.Version{}, nil
}

func (h *flat) List(context.Context, conflict.Commit, string) ([]conflict.Entry, error) {
	return nil, errors.New("only renames and numbered files call for a listing")
}

func (h *flat) Revisions(context.Context, conflict.Commit, conflict.Commit, string) ([]conflict.Version, error) {
	return nil, errors.New("the trunk has not moved")
}

func (h *flat) Content(_ context.Context, id conflict.ID) ([]byte, bool, error) {
	h.questions++
	return []byte(id), h.failure == nil, h.failure
}

func work(checkout, path, content string) conflict.Work {
	files := map[string]conflict.File{path: {Version: version(content)}}
	return conflict.Work{Checkout: checkout, Head: "root", Fork: "root", Files: layered.Of(files)}
}

func set(t *testing.T, e *conflict.Engine, works ...conflict.Work) {
	t.Helper()
	if err := e.Set(t.Context(), works...); err != nil {
		t.Fatal(err)
	}
}

func TestEditCostIgnoresUnrelatedCheckouts(t *testing.T) {
	cost := func(bystanders int) int {
		h := &flat{files: map[string]string{"f": "x\n", "g": "x\n"}}
		e := conflict.NewEngine(h)
		set(t, e, work("a", "f", "a\n"), work("b", "f", "a\n"))
		for i := range bystanders {
			set(t, e, work(fmt.Sprint(i), "g", "same\n"))
		}
		h.questions = 0
		set(t, e, work("b", "f", "b\n"))
		if got := len(e.Conflicts()); got != 1 {
			t.Fatalf("%d conflicts; want 1", got)
		}
		return h.questions
	}
	if alone, crowded := cost(0), cost(100); alone != crowded {
		t.Errorf(
			"an edit asks %d questions alone, and %d among checkouts that have not changed the file",
			alone,
			crowded,
		)
	}
}

func TestFailureKeepsTheResult(t *testing.T) {
	h := &flat{files: map[string]string{"f": "1\n2\n3\n"}}
	e := conflict.NewEngine(h)
	set(t, e, work("a", "f", "a\n2\n3\n"), work("b", "f", "b\n2\n3\n"))

	h.failure = errors.New("no disk")
	if err := e.Set(t.Context(), work("b", "f", "1\n2\nb\n")); !errors.Is(err, h.failure) || len(e.Conflicts()) != 1 {
		t.Errorf("Set = %v, leaving %v; want the failure and the old conflict", err, e.Conflicts())
	}
	h.failure = nil
	set(t, e)
	shared := []conflict.Shared{{File: "f", Checkouts: []string{"a", "b"}}}
	if diff := cmp.Diff(shared, e.Shared()); diff != "" || len(e.Conflicts()) > 0 {
		t.Errorf("after a retry: conflicts %v, shared (-want +got):\n%s", e.Conflicts(), diff)
	}
	if e.Remove("a"); len(e.Shared()) > 0 {
		t.Errorf("after Remove: shared %v", e.Shared())
	}
}

func TestQuoteIsBounded(t *testing.T) {
	var before, after strings.Builder
	for i := range 2 * conflict.MaxHunks {
		fmt.Fprintln(&before, i)
		fmt.Fprint(
			&after,
			strings.Repeat("x"+strings.Repeat("é", conflict.MaxLineBytes)+"\r\n", 2*conflict.MaxLines),
			i,
			"\n",
		)
	}
	hunks := conflict.Quote(merge.Diff([]byte(before.String()), []byte(after.String())))
	if len(hunks) != conflict.MaxHunks || len(hunks[0].Lines) != conflict.MaxLines ||
		hunks[0].End != 2*conflict.MaxLines {
		t.Fatalf("%d hunks, the first quoting %d lines up to line %d", len(hunks), len(hunks[0].Lines), hunks[0].End)
	}
	if got, want := hunks[0].Lines[0], "x"+strings.Repeat("é", conflict.MaxLineBytes/2-1)+"…"; got != want {
		t.Errorf("a long line is cut to %q; want %q", got, want)
	}
}
