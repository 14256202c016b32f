//go:build e2e || slow

package agent

import (
	"path/filepath"

	"huddle/internal/testbed"
)

type gemini struct{}

func (gemini) program() string { return ".bin/gemini" }

func (gemini) configure(bed *testbed.Bed) {
	bed.Write(filepath.Join(bed.Home, ".gemini", "settings.json"), `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "tools": {"useRipgrep": false}
}
`)
	// The yolo approval mode would grant MCP tools as well.
	bed.Write(filepath.Join(bed.Home, ".gemini", "policies", "work.toml"), `[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "invoke_agent"]
decision = "allow"
priority = 100
allowRedirection = true
`)
}

func (gemini) oneShot(modelURL, prompt string) invocation {
	return invocation{
		// Naming the model spares a request to choose one.
		args: []string{"--model", "gemini-2.5-flash", "--prompt", prompt},
		env: []string{
			"GOOGLE_GEMINI_BASE_URL=" + modelURL,
			"GEMINI_API_KEY=" + apiKey,
			"GEMINI_CLI_TRUST_WORKSPACE=true",
		},
	}
}
