//go:build e2e || slow

package agent

import (
	"fmt"
	"path/filepath"

	"huddle/e2e/model"
)

// Peer returns the command and the whole environment with which the bridge is to
// start this agent on a model.
func (a *Agent) Peer(m *model.Server) (command, env []string) {
	command = []string{filepath.Join(a.bed.Bin, string(a.Kind.Client()))}
	switch d := a.driver.(type) {
	case codex:
		command = append(command,
			"--config", fmt.Sprintf("model=%q", d.model),
			"--config", fmt.Sprintf("model_providers.scripted.base_url=%q", m.URL+"/v1"))
	case gemini:
		command = append(command, "--acp", "--model", "gemini-2.5-flash")
	}
	return command, a.command("", a.driver.oneShot(m.URL, "")).Env
}
