package repo_test

import (
	"slices"
	"testing"

	"huddle/internal/repo"
	"huddle/internal/testbed"
)

func TestSubmodulesAreReadAsGitWritesThem(t *testing.T) {
	bed := testbed.New(t)
	root := bed.Repo("app", nil)
	want := []string{"lib", "third party/a=b", "c# tools", `say "hi"`, "naïve;"}
	for _, path := range append(slices.Clone(want), "../outside") {
		bed.Git(root, "config", "--file", ".gitmodules", "submodule."+path+".path", path)
		bed.Git(root, "config", "--file", ".gitmodules", "submodule."+path+".url", "../x")
	}
	c, _ := repo.Find(root)
	if got := c.Submodules(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
