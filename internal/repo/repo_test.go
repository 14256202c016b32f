package repo_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/repo"
	"huddle/internal/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(t *testing.T, dir string) repo.Checkout {
	t.Helper()
	c, ok := repo.Find(dir)
	if !ok {
		t.Fatalf("%s is in no checkout", dir)
	}
	return c
}

func TestFindAgreesWithGit(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	root := bed.Repo("my shop", map[string]string{"src/a.go": ""})
	bed.Git(
		root,
		"clone",
		"-q",
		"--separate-git-dir",
		filepath.Join(root, ".git", "library"),
		bed.Repo("library", nil),
		"vendor/library",
	)
	bed.Write(filepath.Join(root, "vendor", "library", ".git"), "gitdir: ../../.git/library\n") // as a submodule has it
	detached, link := bed.Worktree(root, "old"), filepath.Join(bed.Home, "link")
	bed.Git(detached, "checkout", "-q", "--detach")
	check(t, os.Symlink(filepath.Join(root, "src"), link))

	for _, dir := range []string{
		root, link, bed.Worktree(root, "fix/tax"), detached, filepath.Join(root, "vendor", "library"),
	} {
		paths := strings.Split(
			bed.Git(dir, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"),
			"\n",
		)
		want, branch := repo.Checkout{
			Root:      paths[0],
			GitDir:    paths[1],
			CommonDir: paths[2],
		}, bed.Git(
			dir,
			"branch",
			"--show-current",
		)
		for _, from := range []string{dir, filepath.Join(dir, "not", "yet")} {
			if got := find(t, from); got != want || got.Branch() != branch {
				t.Errorf("Find(%s) = %+v on %q, want %+v on %q", from, got, got.Branch(), want, branch)
			}
		}
	}
	if c, ok := repo.Find(bed.Home); ok {
		t.Errorf("outside any repository, found %+v", c)
	}
}

func TestRel(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	root := bed.Repo("shop", nil)
	check(t, os.Symlink(root, filepath.Join(bed.Home, "link")))
	check(t, os.Symlink(bed.Home, filepath.Join(root, "out")))
	for path, want := range map[string]string{
		"shop/src/new.go": "src/new.go", "link/a.go": "a.go",
		"shop/.github/ci.yml": ".github/ci.yml", "shop/..a": "..a",
		"shop/.git/config": "", "shop-2/a.go": "", "shop/out/a.go": "",
	} {
		if got, ok := find(t, root).Rel(filepath.Join(bed.Home, path)); ok != (want != "") || ok && got != want {
			t.Errorf("Rel(%s) = %q, %t; want %q", path, got, ok, want)
		}
	}
}

func TestFirstCommitTeam(t *testing.T) {
	bed := testbed.New(t)
	bed.Enter()
	teamOf := func(dir string) string {
		t.Helper()
		name, err := find(t, dir).FirstCommitTeam(t.Context())
		check(t, err)
		return name
	}
	root, other, clone := bed.Repo("shop", nil), bed.Repo("blog", nil), filepath.Join(bed.Home, "clone")
	shop := teamOf(root)
	bed.Git(root, "pull", "-q", "--no-rebase", "--no-edit", "--allow-unrelated-histories", other, "main")
	bed.Git(bed.Home, "clone", "-q", root, clone)
	orphan := bed.Worktree(root, "site")
	bed.Git(orphan, "checkout", "-q", "--orphan", "pages")
	bed.Git(orphan, "commit", "-q", "--allow-empty", "-m", "Start the site")
	t.Setenv("GIT_DIR", filepath.Join(other, ".git")) // as in one of git's own hooks
	for _, dir := range []string{root, clone, orphan} {
		if got := teamOf(dir); got != shop {
			t.Errorf("%s is in team %s, want %s", dir, got, shop)
		}
	}

	names := map[string]bool{shop: true, teamOf(other): true}
	for _, name := range []string{"empty", "empty-too"} {
		bed.Git(bed.Home, "init", "-q", name)
		names[teamOf(filepath.Join(bed.Home, name))] = true
	}
	if len(names) != 4 {
		t.Errorf("four repositories are in teams %v", names)
	}

	check(t, find(t, root).RecordTeam(t.Context(), "payments"))
	if name, err := find(t, orphan).RecordedTeam(t.Context()); name != "payments" {
		t.Errorf("after naming the team, a worktree is in %q: %v", name, err)
	}
}
