package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed/huddletest"
)

// A bind mount stands in for a file system that ignores case: each gives a folder two
// paths, neither of which is a link.
func TestRepositoryIsKnownInAnotherSpelling(t *testing.T) {
	if exec.CommandContext(t.Context(), "unshare", "-rm", "true").Run() != nil {
		t.Skip("this system gives a test no mounts of its own")
	}
	p := newAgentPair(t)
	p.Link("unshare", "mount")
	p.bob.Edit("f.txt", "line 05", "bob's five")
	for _, dir := range []string{p.root, p.alice.Dir} {
		typed := filepath.Join(p.Home, strings.ToUpper(filepath.Base(dir)))
		if err := os.Mkdir(typed, 0o700); err != nil {
			t.Fatal(err)
		}
		p.alice.Dir = typed
		edit := huddletest.Fields{"file_path": filepath.Join(typed, "f.txt"), "content": "alice's\n"}
		payload := p.alice.Payload("PreToolUse", huddletest.Fields{"tool_name": "Write", "tool_input": edit})
		const script = `mount --bind "$1" "$2" && exec huddle hook claude`
		cmd := p.Command(p.Home, "unshare", "-rm", "sh", "-c", script, "sh", dir, typed)
		cmd.Env = append(cmd.Env, p.alice.Env...)
		if got := p.Feed(payload, cmd); !strings.Contains(got.Stdout, "Huddle held the edit") {
			t.Errorf("in %s, the hook ended with %+v", typed, got)
		}
	}
}
