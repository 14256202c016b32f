package repo_test

import (
	"path/filepath"
	"testing"

	"huddle/internal/repo"
	"huddle/internal/testbed"
)

func TestOriginIgnoresHowTheURLIsSpelled(t *testing.T) {
	bed := testbed.New(t)
	bed.Enter()
	root, other := bed.Repo("shop", nil), bed.Repo("other", nil)
	bare := filepath.Join(bed.Home, "served.git")
	bed.Git(bed.Home, "clone", "-q", "--bare", other, bare)
	bed.Git(other, "remote", "add", "origin", "git@example.com:acme/other.git")
	bed.Git(root, "config", "url.git@example.com:.insteadOf", "ex:")
	for want, urls := range map[string][]string{
		"example.com/acme/shop": {
			"https://example.com/acme/shop", "https://ann:p@ss%zz@www.Example.com:443/Acme/Shop.git/", "ex:acme/shop",
			"git@example.com:acme/shop.git", "example.com:/acme/shop", "ssh://git@ssh.example.com:443/acme/shop.git",
		},
		"example.org/acme/shop": {"git://example.org/acme/shop"},
		"dev.azure.com/acme/a b/shop": {
			"https://acme@dev.azure.com/acme/a%20b/_git/shop", "git@ssh.dev.azure.com:v3/acme/a%20b/shop",
		},
		"example.com/acme/other":    {other, "../other", "file://" + filepath.ToSlash(other) + "/.git/"},
		bare:                        {bare, "../served", "file://" + filepath.ToSlash(bare)},
		filepath.Join(root, ".git"): {"."},
	} {
		for _, url := range urls {
			bed.Git(root, "config", "remote.origin.url", url)
			if got := find(t, root).Origin(t.Context()); got != repo.Origin(want) {
				t.Errorf("the origin %s is taken for %s, want %s", url, got, want)
			}
		}
	}
}
