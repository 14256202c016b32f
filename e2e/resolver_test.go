//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
)

// TestClaudeResolvesAConflictForLand has Claude Code ask for each edit. Only those in the scratch tree are granted.
func TestClaudeResolvesAConflictForLand(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Claude)
	p.Write(filepath.Join(p.Home, ".claude", "settings.json"), "{}")
	for branch, size := range map[string]string{"a": "2\n", "b": "3\n"} {
		dir := p.Worktree(p.root, branch)
		p.Write(filepath.Join(dir, "size"), size)
		p.Git(dir, "add", "size")
		p.Git(dir, "commit", "-qm", "Set the size")
	}
	outside := filepath.Join(p.root, "outside")
	m := model.New(t, model.Write(outside, "no\n"), model.Read("size"), model.Write("size", "5\n"))
	command, env := p.clients[0].Peer(m)
	commandList, _ := json.Marshal(command)
	envList, _ := json.Marshal(env)
	p.Write(p.State().Settings(), fmt.Sprintf("[peers.claude]\ncommand = %s\nenv = %s\n", commandList, envList))

	p.Run(p.root, "huddle", "land", "--resolver", "claude", "--test", "true")
	if size := p.Git(p.root, "show", "main:size"); size != "5" || !m.Saw("<<<<<<<") {
		t.Errorf("main has the size %s. The model was last sent:\n%s", size, latest(m).Text)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("the resolver wrote outside the scratch tree")
	}
}
