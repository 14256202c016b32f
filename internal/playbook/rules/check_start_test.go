package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"huddle/internal/playbook/rules"
)

func TestAgentsThatCouldNeverStartAreFoundBeforehand(t *testing.T) {
	peers := []rules.Peer{
		{Name: "claude", IsClaude: true},
		{Name: "codex"},
		{Name: "hermes", NoReadOnly: true},
		{Name: "gone", Problem: "its program is missing"},
	}
	for _, tt := range []struct{ peer, front, want string }{
		{"claude", "model: opus\ntools: Read, Bash(huddle playbook:*)", ""},
		{"codex", "tools: Bash", ""},
		{"ann/codex", "", ""},
		{"claude", "", "qa.md:1: qa lists no tools"},
		{"clod", "", `playbook.toml:3: there is no peer "clod"`},
		{"gone", "", "playbook.toml:3: peer gone cannot be called: its program is missing"},
		{"codex", "tools: Read, Bash(huddle playbook:*)", "qa.md:2: qa cannot start on codex: only Claude Code"},
		{"hermes", "tools: Read", "qa.md:2: qa needs a read-only mode"},
		{"codex", "tools: Read", "qa.md:2: qa approves DEVELOP, but"},
		{"claude", "tools: Read, Write", "qa.md:2: qa approves DEVELOP, but"},
		{"claude", "disallowedTools: Bash", "qa.md:1: qa approves DEVELOP, but"},
		{"codex", "model: sonnet", "qa.md:2: only Claude Code knows the model"},
	} {
		problems := newFolder(t, files{
			qaFile:                     "---\n" + tt.front + "\n---\n",
			".claude/agents/helper.md": "---\ntools: Edit\n---\n", // which the playbook does not use
			rules.PlanFile:             fmt.Sprintf("peer = 'codex'\n[schedule.qa]\npeer = %q", tt.peer),
		}).board().CheckStarts(peers, rules.Conflict)
		if got := fmt.Sprint(problems); len(problems) != min(len(tt.want), 1) || !strings.Contains(got, tt.want) {
			t.Errorf("%q on %s gave %s, want %q", tt.front, tt.peer, got, tt.want)
		}
	}
}
