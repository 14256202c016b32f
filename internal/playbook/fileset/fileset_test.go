package fileset_test

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"

	"huddle/internal/playbook/fileset"
	"huddle/internal/playbook/gitcmd"
	"huddle/internal/repo"
	"huddle/internal/testbed"
)

// Approvals that were given of a folder, also by released versions, must hold for the same files in a commit.
func TestAFolderAndItsCommitAgree(t *testing.T) {
	bed := testbed.New(t)
	bed.Enter()
	root := bed.Repo("work", map[string]string{
		"outside": "x", "team/a.b": "1", "team/a/b": "2", "team/a0": "1", "team/empty": "", "team/unwanted": "3",
	})
	sum := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	want := sum(fmt.Sprintf("\"a.b\" %s\n\"a/b\" %s\n\"a0\" %[1]s\n\"empty\" %[3]s\n", sum("1"), sum("2"), sum("")))
	checkout, _ := repo.Find(root)
	for _, set := range []fileset.Set{
		fileset.Folder(filepath.Join(root, "team")),
		fileset.Tree{Git: gitcmd.Git{Checkout: checkout}, ID: "HEAD", Folder: "team", Cache: fileset.NewCache()},
	} {
		got, err := set.Digest(t.Context(), func(file string) bool { return file != "unwanted" })
		if err != nil || got != want {
			t.Errorf("the digest of a %T is %s, %v; want %s", set, got, err, want)
		}
		if !set.Exists(t.Context(), []string{"a/*"}) || set.Exists(t.Context(), []string{"empty", "outside", "a"}) {
			t.Errorf("a %T is wrong about what exists", set)
		}
	}
}
