package repo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/repo"
	"huddle/internal/testbed"
)

func TestShimIsResolvedOnce(t *testing.T) {
	bed := testbed.New(t)
	root, log := bed.Repo("shop", nil), filepath.Join(bed.Home, "log")
	git := bed.WrapGit("echo shim >>" + log)
	bed.Script(filepath.Join(bed.Bin, "xcrun"), `echo xcrun "$@" >>`+log+"; echo "+git)
	bed.Enter()
	for range 3 {
		_, err := repo.Git(t.Context(), root, "status")
		check(t, err)
	}
	if got, _ := os.ReadFile(log); string(got) != "xcrun --find git\n" {
		t.Errorf("three commands ran %q", got)
	}
}

func TestOnlyARealCommonFolderIsGivenToGit(t *testing.T) {
	bed := testbed.New(t)
	bed.Enter()
	root, bare := bed.Repo("shop", nil), filepath.Join(bed.Home, "shop.git")
	embedded := filepath.Join(root, "docs")
	bed.Git(root, "clone", "-q", "--bare", root, bare)
	bed.Git(root, "clone", "-q", "--bare", root, embedded)
	bed.Git(root, "config", "--global", "safe.bareRepository", "explicit")
	for dir, readable := range map[string]bool{filepath.Join(root, ".git"): true, bare: true, embedded: false} {
		if _, err := repo.Git(t.Context(), dir, "rev-parse", "HEAD"); (err == nil) != readable {
			t.Errorf("in %s: %v", dir, err)
		}
	}
}

func TestEnvironKeepsOnlySafeSettings(t *testing.T) {
	t.Setenv("GIT_CONFIG_COUNT", "2")
	for i, setting := range [][2]string{{"http.extraHeader", "hush"}, {"safe.directory", "/work"}} {
		t.Setenv(fmt.Sprint("GIT_CONFIG_KEY_", i), setting[0])
		t.Setenv(fmt.Sprint("GIT_CONFIG_VALUE_", i), setting[1])
	}
	env := repo.Environ()
	want := []string{"GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=/work", "GIT_CONFIG_COUNT=1"}
	if !slices.Equal(env[len(env)-len(want):], want) || strings.Contains(fmt.Sprint(env), "hush") {
		t.Errorf("Environ() = %q", env)
	}
}

func TestReftableAgreesWithGit(t *testing.T) {
	for name, settings := range map[string]string{
		"sha1":         "",
		"sha256":       "[init]\ndefaultObjectFormat = sha256\n",
		"small blocks": "[reftable]\nblockSize = 256\n[core]\nlogAllRefUpdates = false\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t)
			bed.UseCurrentGit()
			config := filepath.Join(bed.Home, ".config", "git", "config")
			bed.Write(config, "[init]\ndefaultRefFormat = reftable\n"+settings)
			root := bed.Repo("shop", map[string]string{"a": "1\n"})
			for _, dir := range []string{root, bed.Worktree(root, "fix")} {
				playReftable(t, bed, dir)
			}
		})
	}
}

func playReftable(t *testing.T, bed *testbed.Bed, dir string) {
	t.Helper()
	step := func(stopped bool, args ...string) {
		t.Helper()
		if err := bed.Command(dir, "git", args...).Run(); (err != nil) != stopped {
			t.Fatalf("git %s: %v", args, err)
		}
		c, branch := find(t, dir), bed.Git(dir, "branch", "--show-current")
		if c.Branch() != branch || (c.Underway() != "") != stopped {
			t.Errorf("after git %s: on %q with %q under way, want %q", args, c.Branch(), c.Underway(), branch)
		}
	}
	for i := range 12 { // these come before HEAD, and push it out of a small block
		bed.Git(dir, "update-ref", fmt.Sprintf("A%c_HEAD", 'A'+i), "HEAD")
	}
	step(false, "pack-refs")
	step(false, "switch", "-c", strings.Repeat("long/", 27)+filepath.Base(dir))
	for _, content := range []string{"2\n", "3\n"} {
		bed.Write(filepath.Join(dir, "a"), content)
		step(false, "commit", "-am", "Change a")
	}
	step(true, "cherry-pick", "HEAD~")
	step(false, "cherry-pick", "--abort")
	step(true, "revert", "HEAD~")
	step(false, "revert", "--abort")
	step(false, "switch", "--detach")
}
