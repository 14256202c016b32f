//go:build unix

package codex_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"huddle/internal/repo"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/install"
	"huddle/internal/station/install/installtest"
)

func TestCodexFingerprints(t *testing.T) {
	const handler = `{"type": "command",
		"command": "'/opt/a&b/huddle' hook codex --home /nonexistent/state", "timeout": 5}`
	m := installtest.New(t, installtest.Files{".codex/hooks.json": `{"hooks": {
		"PreToolUse": [{"matcher": "^(apply_patch|Bash|mcp__huddle__.*)$", "hooks": [` + handler + `]}],
		"Stop": [{"hooks": [{"type": "command", "command": "true"}]}, {"hooks": [` + handler + `]}]}}`})
	// These are the fingerprints that Codex 0.169.0 gave the two hooks.
	trust := fmt.Sprintf(`
[hooks.state."%[1]s:pre_tool_use:0:0"]
trusted_hash = "sha256:fcbfadf3d78c71a423b5bb69ac50280ad490d482ddf31451f53ecaa0a923af0a"
[hooks.state."%[1]s:stop:1:0"]
trusted_hash = "sha256:ae56b1eae49b3974da9b2596088e6253ae3c005a45d15df6ce2ac921ab0d0573"
`, m.Path(".codex/hooks.json"))

	for config, want := range map[string]bool{
		trust:                       true,
		"":                          false,
		trust + "enabled = false\n": false,
		strings.Replace(trust, "sha256:", "sha256:0", 1): false,
	} {
		m.Write(".codex/config.toml", config)
		trusted := install.Finding{What: "Codex trusts the hooks", OK: true}
		if got := slices.Contains(m.Check(codex.Client{}), trusted); got != want {
			t.Errorf("trusted = %t, want %t, with:%s", got, want, config)
		}
	}
}

func TestCodexTrustStepOnlyWhileNeeded(t *testing.T) {
	m := installtest.New(t, installtest.Files{"dotfiles/config.toml": ""})
	m.Must(os.Symlink("dotfiles", m.Path("link")))
	m.Env["CODEX_HOME"] = m.Path("link")
	if steps := m.Install(codex.Client{}).Steps; len(steps) != 1 || !strings.Contains(steps[0], "trust") {
		t.Errorf("for new hooks, Steps = %q", steps)
	}

	config, err := os.ReadFile(m.Path("dotfiles/config.toml"))
	m.Must(err)
	trust := ""
	m.Check(auditSpy{audit: func(d *install.Draft, at install.Place) {
		trust, err = codex.Trust(d, at, repo.Resolve(m.Path("dotfiles/hooks.json")))
	}})
	m.Must(err)
	m.Write("dotfiles/config.toml", string(config)+trust)
	if steps := m.Install(codex.Client{}).Steps; len(steps) != 0 {
		t.Errorf("for trusted hooks, Steps = %q", steps)
	}

	m.StateDir += "2"
	if steps := m.Install(codex.Client{}).Steps; len(steps) != 1 {
		t.Errorf("for changed hooks, Steps = %q", steps)
	}
}

func TestRemovalSaysWhenCodexMustTrustAgain(t *testing.T) {
	m := installtest.New(t, installtest.Files{".codex/hooks.json": `{"hooks":{"Stop":[{"hooks":[]}]}}`})
	m.Install(codex.Client{})
	if steps := m.Remove(codex.Client{}).Steps; len(steps) != 0 {
		t.Errorf("with the user's hook first, Steps = %q", steps)
	}
	m.Install(codex.Client{})
	m.Edit(".codex/hooks.json", `}]}],`, `}]},{"hooks":[]}],`)
	if steps := m.Remove(codex.Client{}).Steps; len(steps) != 1 {
		t.Errorf("with the user's hook last, Steps = %q", steps)
	}
}

// An auditSpy is Codex, with an audit that gives the test the draft.
type auditSpy struct {
	codex.Client
	audit func(*install.Draft, install.Place)
}

func (s auditSpy) Profile(at install.Place) install.Profile {
	profile := s.Client.Profile(at)
	profile.Audit = func(d *install.Draft) ([]install.Finding, error) {
		s.audit(d, at)
		return nil, nil
	}
	return profile
}
