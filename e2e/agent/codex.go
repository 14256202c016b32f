//go:build e2e || slow

package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"huddle/internal/testbed"
)

const codeModeModel = "gpt-6.1-sol"

type codex struct{ model string }

func (codex) program() string { return ".bin/codex" }

// configure turns the sandbox off, since containers seldom allow it, and the
// features that would call OpenAI.
func (codex) configure(bed *testbed.Bed) {
	bed.Write(filepath.Join(CodexHome(bed), "config.toml"), `model_provider = "scripted"
sandbox_mode = "danger-full-access"
approval_policy = "on-request"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
apps = false
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:0/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`)
}

func (c codex) oneShot(modelURL, prompt string) invocation {
	return invocation{args: []string{
		"exec", "--dangerously-bypass-hook-trust", "--model", c.model,
		"--config", fmt.Sprintf("model_providers.scripted.base_url=%q", modelURL+"/v1"),
		prompt,
	}}
}

// interactive names the model's address in the configuration, which the daemon
// reads for each new thread: a terminal given flags would run without it.
func (c codex) interactive(a *Agent, _, modelURL, prompt string) invocation {
	a.tb.Helper()
	path := filepath.Join(CodexHome(a.bed), "config.toml")
	config, err := os.ReadFile(path)
	a.check(err)
	baseURL := regexp.MustCompile(`(?m)^base_url = .*$`)
	a.bed.Write(path, baseURL.ReplaceAllString(string(config), fmt.Sprintf("base_url = %q", modelURL+"/v1")))
	c.serve(a)
	return invocation{
		args:    []string{"--model", c.model, prompt},
		choices: []string{"Trust and continue", "Trust all and continue", "Use existing model"},
	}
}

// serve starts the Bed's daemon, unless it is running. Left to itself, Codex
// would start one that outlives the test, from a 400 MB copy, with an updater.
func (codex) serve(a *Agent) {
	a.tb.Helper()
	listening := func() bool {
		_, err := os.Stat(filepath.Join(CodexHome(a.bed), "app-server-control", "app-server-control.sock"))
		return err == nil
	}
	if listening() {
		return
	}
	daemon := a.start(a.command(a.bed.Home, invocation{args: []string{"app-server", "--listen", "unix://"}}))
	if !eventually(listening) {
		a.tb.Fatalf("the Codex daemon did not start:\n%s", daemon.Stop())
	}
}

// CodexHome returns the folder of Codex's configuration and its daemon's socket.
func CodexHome(bed *testbed.Bed) string { return filepath.Join(bed.Home, ".codex") }
