//go:build e2e || slow

package agent

import "huddle/internal/testbed"

type copilot struct{ model string }

func (copilot) program() string { return ".bin/copilot" }

func (copilot) configure(*testbed.Bed) {}

func (c copilot) oneShot(modelURL, prompt string) invocation {
	return invocation{
		// Nothing in its settings can grant an MCP tool, so every tool is allowed.
		args: []string{"--allow-all-tools", "--prompt", prompt},
		env: []string{
			"COPILOT_OFFLINE=true",
			"COPILOT_AUTO_UPDATE=false",
			"COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1",
			"COPILOT_MODEL=" + c.model,
		},
	}
}
