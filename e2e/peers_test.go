//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/acp"
	"huddle/internal/bridge/peer/claude"
	"huddle/internal/bridge/peer/codex"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
	"huddle/internal/testbed"
)

func TestPeerClaude(t *testing.T) {
	t.Parallel()
	peertest.Core(t, peertest.Subject{
		New: claude.New, Asks: true, Reports: peertest.Reports{Input: true, Output: true, Cost: true},
		Model: "claude-sonnet-4-5", WriteTool: "Write", ShellTool: "Bash", LoggedOut: "Not logged in",
		Install: installPeer(agent.Claude, func(bed *testbed.Bed, s peertest.Setting, r *peertest.Rig) {
			switch s {
			case peertest.Permissive:
			case peertest.Asking:
				bed.Write(filepath.Join(bed.Home, ".claude", "settings.json"), "{}")
			case peertest.LoggedOut:
				unsetVariable(r, "ANTHROPIC_API_KEY")
			}
		}),
	})
}

func TestPeerCodex(t *testing.T) {
	t.Parallel()
	peertest.Core(t, peertest.Subject{
		New:       codex.New,
		Asks:      true,
		Reports:   peertest.Reports{Input: true, Output: true},
		Refuses:   []peerkit.Option{peerkit.Allow, peerkit.Deny},
		Model:     "gpt-6.1-sol",
		LoggedOut: "codex login",
		Install: installPeer(agent.Codex, func(bed *testbed.Bed, s peertest.Setting, r *peertest.Rig) {
			switch s {
			case peertest.Permissive: // a rule runs its command outside any sandbox
				bed.Write(filepath.Join(agent.CodexHome(bed), "rules", "default.rules"),
					`prefix_rule(pattern=["touch"], decision="allow")`)
			case peertest.Asking:
				r.Target = append(r.Target, "--config", `sandbox_mode="read-only"`)
			case peertest.LoggedOut:
				r.Target = append(r.Target, "--config", "model_providers.scripted.requires_openai_auth=true")
			}
		}),
	})
}

func TestPeerGemini(t *testing.T) {
	t.Parallel()
	peertest.Core(t, peertest.Subject{
		New: acp.New, Asks: true, Reports: peertest.Reports{Input: true, Output: true},
		Model: "gemini-2.5-pro", WriteTool: "write_file", ShellTool: "run_shell_command", LoggedOut: "not logged in",
		Install: installPeer(agent.Gemini, func(bed *testbed.Bed, s peertest.Setting, r *peertest.Rig) {
			switch s {
			case peertest.Permissive:
			case peertest.Asking:
				bed.Write(filepath.Join(bed.Home, ".gemini", "policies", "work.toml"), "")
			case peertest.LoggedOut:
				unsetVariable(r, "GEMINI_API_KEY")
			}
		}),
	})
}

func installPeer(
	kind agent.Kind,
	set func(*testbed.Bed, peertest.Setting, *peertest.Rig),
) func(*testing.T, peertest.Setting) peertest.Rig {
	return func(t *testing.T, s peertest.Setting) peertest.Rig {
		t.Helper()
		bed, m := testbed.New(t), model.New(t)
		command, env := agent.Install(t, bed, kind).Peer(m)
		bed.Link("sleep")
		dir := filepath.Join(bed.Home, "work")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		rig := peertest.Rig{
			Target:  command,
			Options: bridge.Options{Dir: dir, Env: env},
			Model:   m.Contract(t.Context()),
		}
		set(bed, s, &rig)
		return rig
	}
}

func unsetVariable(r *peertest.Rig, name string) {
	r.Options.Env = slices.DeleteFunc(r.Options.Env,
		func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}
