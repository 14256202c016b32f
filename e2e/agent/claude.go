//go:build e2e || slow

package agent

import (
	"encoding/json"
	"os"
	"path/filepath"

	"huddle/e2e/model"
	"huddle/internal/testbed"
)

// apiKey is what the clients present to the scripted model, which ignores it.
const apiKey = "scripted-model"

type claude struct{}

func (claude) program() string { return "@anthropic-ai/claude-code-*/claude" }

func (claude) configure(bed *testbed.Bed) {
	bed.Write(filepath.Join(bed.Home, ".claude", "settings.json"), `{
  "permissions": {
    "allow": ["Read", "Write", "Edit", "Bash"]
  }
}
`)
	bed.Write(filepath.Join(bed.Home, ".claude.json"), `{
  "hasCompletedOnboarding": true,
  "theme": "dark",
  "customApiKeyResponses": {"approved": ["`+apiKey+`"], "rejected": []}
}
`)
}

func (c claude) oneShot(modelURL, prompt string) invocation {
	return invocation{args: []string{"-p", prompt}, env: c.env(modelURL)}
}

func (claude) env(modelURL string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + modelURL,
		"ANTHROPIC_API_KEY=" + apiKey,
		"CLAUDE_CODE_MAX_RETRIES=0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"DISABLE_ERROR_REPORTING=1",
		"DISABLE_TELEMETRY=1",
	}
}

// interactive records trust in dir beforehand, since the dialog that asks for it
// can reset its choice between two keys.
func (c claude) interactive(a *Agent, dir, modelURL, prompt string) invocation {
	a.tb.Helper()
	path := filepath.Join(a.bed.Home, ".claude.json")
	data, err := os.ReadFile(path)
	a.check(err)
	var state model.Object
	a.check(json.Unmarshal(data, &state))
	projects, ok := state["projects"].(model.Object)
	if !ok {
		projects = model.Object{}
		state["projects"] = projects
	}
	projects[dir] = model.Object{"hasTrustDialogAccepted": true}
	data, err = json.Marshal(state)
	a.check(err)
	a.bed.Write(path, string(data))

	// In auto mode, which a terminal starts in, the model would judge each call.
	return invocation{args: []string{"--permission-mode", "default", prompt}, env: c.env(modelURL)}
}
