package cli

import (
	"os"
	"path/filepath"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/repo"
)

func TestResolverMayEditOnlyTheScratchTree(t *testing.T) {
	root := repo.Resolve(t.TempDir())
	if err := os.Symlink(t.TempDir(), filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	call := func(kind bridge.ToolKind, paths ...string) bridge.ToolCall {
		for i := range paths {
			paths[i] = filepath.Join(root, paths[i])
		}
		return bridge.ToolCall{Kind: kind, Paths: paths}
	}
	if !usesOnlyFilesIn(root, call(bridge.ToolEdit, "a.go", "new/b.go")) {
		t.Error("an edit in the tree was not allowed")
	}
	for _, c := range []bridge.ToolCall{
		call(bridge.ToolEdit),
		call(bridge.ToolEdit, "a.go", "../b.go"),
		call(bridge.ToolEdit, "link/a.go"),
		call(bridge.ToolEdit, ".git/config"),
		call(bridge.ToolOther, "a.go"),
	} {
		if usesOnlyFilesIn(root, c) {
			t.Errorf("%+v was allowed", c)
		}
	}
}
