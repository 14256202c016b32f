package checkout_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// TestReadWithinTheIndexSecond puts every file in the same second as the index,
// as in a new worktree. A clean filter shows which of them git then hashes.
func TestReadWithinTheIndexSecond(t *testing.T) {
	files := map[string]string{"edited": "old\n", "deleted": "", "executable": ""}
	for i := range 300 {
		files[fmt.Sprint("dir/", i)] = "clean\n"
	}
	bed, c := newCheckout(t, files)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	second := time.Now().Add(-time.Hour).Truncate(time.Second)
	date := func(path string, offset time.Duration) {
		t.Helper()
		check(os.Chtimes(filepath.Join(c.Root, path), time.Time{}, second.Add(offset)))
	}
	for path := range files {
		date(path, 100*time.Millisecond)
	}
	bed.Git(c.Root, "update-index", "--refresh")
	date(".git/index", 200*time.Millisecond)

	bed.Write(filepath.Join(c.Root, "edited"), "new\n")
	date("edited", 300*time.Millisecond)
	check(os.Remove(filepath.Join(c.Root, "deleted")))
	check(os.Chmod(filepath.Join(c.Root, "executable"), 0o700))
	hashed := filepath.Join(bed.Home, "hashed")
	bed.Write(filepath.Join(c.GitDir, "info/attributes"), "dir/7 filter=spy\n")
	bed.Git(c.Root, "config", "filter.spy.clean", "echo >"+hashed)

	store := history.New(c.CommonDir)
	defer store.Close()
	state, err := checkout.NewReader(c, store).Read(t.Context(), checkout.OneCore)
	check(err)
	dirty := slices.Sorted(maps.Keys(state.Dirty))
	if diff := cmp.Diff([]string{"deleted", "edited", "executable"}, dirty); diff != "" {
		t.Errorf("dirty files (-want +got):\n%s", diff)
	}
	if _, err := os.Stat(hashed); err == nil {
		t.Error("git hashed a file that cannot have changed")
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}

// TestReadAsAWorktreeIsFilled has the index appear just as git status ends, as it
// may during git worktree add.
func TestReadAsAWorktreeIsFilled(t *testing.T) {
	bed, c := newCheckout(t, map[string]string{"a": "a\n"})
	git, err := exec.LookPath("git")
	index, shim := filepath.Join(c.GitDir, "index"), filepath.Join(t.TempDir(), "git")
	bed.Write(shim, fmt.Sprintf(`#!/bin/sh
%q "$@" || exit
case "$*" in *" status "*) %[1]q read-tree HEAD ;; esac
`, git))
	if err := errors.Join(err, os.Chmod(shim, 0o700), os.Remove(index)); err != nil {
		t.Fatal(err)
	}
	path := os.Getenv("PATH")
	t.Setenv("PATH", filepath.Dir(shim)+string(os.PathListSeparator)+path)

	store := history.New(c.CommonDir)
	defer store.Close()
	reader := checkout.NewReader(c, store)
	state, err := reader.Read(t.Context(), checkout.OneCore)
	if err != nil || !state.Unsettled || len(state.Dirty) > 0 || !reader.Moved() {
		t.Fatalf(
			"as it is filled: unsettled %v, dirty %v, due again %v, error %v",
			state.Unsettled,
			reader.Dirty(),
			reader.Moved(),
			err,
		)
	}
	t.Setenv("PATH", path)
	if state, err = reader.Read(t.Context(), checkout.OneCore); err != nil || state.Unsettled || len(state.Dirty) > 0 {
		t.Errorf("once it is filled: unsettled %v, dirty %v, error %v", state.Unsettled, reader.Dirty(), err)
	}
}
