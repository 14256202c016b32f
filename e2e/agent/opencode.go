//go:build e2e || slow

package agent

import (
	"fmt"
	"path/filepath"

	"huddle/internal/testbed"
)

type opencode struct{ model string }

// program returns the platform's own package, since the launcher in opencode-ai needs an install script.
func (opencode) program() string { return "opencode-*/bin/opencode" }

// configure makes OpenCode's plugin library look installed. It would otherwise download that at each start.
func (opencode) configure(bed *testbed.Bed) {
	folder := filepath.Join(bed.Home, ".config", "opencode")
	bed.Write(filepath.Join(folder, "node_modules", ".keep"), "")
	bed.Write(filepath.Join(folder, "package-lock.json"),
		`{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`)
}

const openCodeConfig = `{"share": "disabled", "enabled_providers": ["scripted"], "model": "scripted/%[1]s",
  "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"%[1]s": {}},
    "options": {"baseURL": "%[2]s/v1", "apiKey": "%[3]s"}}}}`

func (o opencode) env(modelURL string) []string {
	return []string{
		"OPENCODE_CONFIG_CONTENT=" + fmt.Sprintf(openCodeConfig, o.model, modelURL, apiKey),
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
	}
}

func (o opencode) oneShot(modelURL, prompt string) invocation {
	return invocation{args: []string{"run", prompt}, env: o.env(modelURL)}
}

func (o opencode) interactive(_ *Agent, _, modelURL, prompt string) invocation {
	return invocation{args: []string{"--prompt", prompt}, env: o.env(modelURL)}
}
