//go:build slow

// Package slow runs the real clients that are too heavy for CI.
package slow

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/openclaw"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
	"huddle/internal/proc"
	"huddle/internal/testbed"
)

const token = "the-gateway-token"

const config = `{
  "update": {"checkOnStart": false},
  "logging": {"file": %s},
  "gateway": {"mode": "local", "bind": "loopback", "port": %s, "auth": {"mode": "token", "token": %s}},
  "tools": {"exec": {"mode": %s}},
  "agents": {"defaults": {"model": {"primary": "scripted/usual"}, "skipBootstrap": true, "heartbeat": {"every": "0m"}}},
  "models": {"catalogRefresh": {"enabled": false}, "providers": {"scripted": {
    "baseUrl": %s, "apiKey": "scripted-model", "api": "openai-completions",
    "models": [
      {"id": "usual", "name": "usual", "reasoning": true, "input": ["text", "image"],
				"contextWindow": 200000, "maxTokens": 4096},
      {"id": "another", "name": "another", "contextWindow": 200000, "maxTokens": 4096}
    ]}}}
}`

func TestOpenClaw(t *testing.T) {
	model := &chatModel{}
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	permissive, asking := startGateway(t, "full", server.URL), startGateway(t, "ask", server.URL)
	keyFile := filepath.Join(t.TempDir(), "device.pem")

	t.Run("WordsAroundATool", func(t *testing.T) {
		c, err := openclaw.New(permissive, token, keyFile).Open(t.Context(), bridge.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		model.Play(peertest.Step{Say: []string{"Before."}, Shell: "sleep 1"}, peertest.Step{Say: []string{"After."}})
		var out peertest.Recorder
		_, err = c.Prompt(t.Context(), peertest.Text("Work."), &out)
		if err != nil || strings.Count(out.Reply, "Before.") > 1 || strings.Count(out.Reply, "After.") != 1 ||
			len(out.Tools) != 1 {
			t.Errorf("got %q, %+v, %v; want each thing once", out.Reply, out.Tools, err)
		}
	})

	var taken sync.Mutex // the tests take turns at one model
	peertest.Core(t, peertest.Subject{
		New:       func(target []string) bridge.Peer { return openclaw.New(target[0], target[len(target)-1], keyFile) },
		Remote:    true,
		Asks:      true,
		Reports:   peertest.Reports{Output: true},
		Refuses:   []peerkit.Option{peerkit.ReadOnly, peerkit.Allow, peerkit.Deny},
		Model:     "scripted/another",
		LoggedOut: "token",
		Install: func(t *testing.T, s peertest.Setting) peertest.Rig {
			t.Helper()
			taken.Lock()
			t.Cleanup(taken.Unlock)
			rig := peertest.Rig{
				Target:  []string{permissive, token},
				Options: bridge.Options{Dir: t.TempDir()},
				Model:   model,
			}
			switch s {
			case peertest.Permissive:
			case peertest.Asking:
				rig.Target[0] = asking
			case peertest.LoggedOut:
				rig.Target[1] = "another"
			}
			return rig
		},
	})
}

func startGateway(t *testing.T, execMode, modelURL string) (url string) {
	t.Helper()
	bed := testbed.New(t)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program, err := filepath.Abs("node_modules/.bin/openclaw")
	check(err)
	bed.Link(program, "node", "env", "bash", "touch", "sleep")
	free := httptest.NewServer(nil)
	free.Close()
	port := free.Listener.Addr().(*net.TCPAddr)
	bed.Write(filepath.Join(bed.Home, ".openclaw", "openclaw.json"),
		peertest.JSON(config, filepath.Join(bed.Home, "openclaw.log"), port.Port, token, execMode, modelURL+"/v1"))

	output, err := os.Create(filepath.Join(bed.Home, "output"))
	check(err)
	cmd := bed.Command(bed.Home, "openclaw", "gateway")
	cmd.Env = append(cmd.Env, "OPENCLAW_NO_AUTO_UPDATE=1", "DO_NOT_TRACK=1", "OPENCLAW_DISABLE_BONJOUR=1",
		"OPENCLAW_NO_RESPAWN=1", "OPENCLAW_EXEC_SHELL_SNAPSHOT=0")
	cmd.Stdout, cmd.Stderr, cmd.Cancel = output, output, nil
	tree, err := proc.StartTree(cmd)
	check(err)
	t.Cleanup(func() {
		tree.Kill()
		_ = cmd.Wait()
		output.Close()
		if said, _ := os.ReadFile(output.Name()); t.Failed() {
			t.Logf("the gateway said:\n%s", said)
		}
	})

	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprintf("http://%s/readyz", port),
			nil)
		check(err)
		response, err := http.DefaultClient.Do(request)
		if err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
			return "ws://" + port.String()
		}
		if _, running := proc.Find(cmd.Process.Pid); !running {
			break
		}
	}
	t.Fatal("the gateway did not become ready")
	return ""
}
