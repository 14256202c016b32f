package main

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/config"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

type serverEntry struct {
	Command, URL string
	Args         []string
	Headers      map[string]string
}

// printedConfigs picks the two configs and the line of shell out of what serve
// prints, as a person would.
func printedConfigs(
	t *testing.T,
	m *huddletest.Machine,
	p *huddletest.Process,
) (stdio, http serverEntry, export string) {
	t.Helper()
	text := p.Await("export ")
	var entries []serverEntry
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var c struct{ MCPServers map[string]serverEntry }
		if json.Unmarshal([]byte(paragraph), &c) == nil {
			entries = append(entries, c.MCPServers["huddle"])
		} else if strings.HasPrefix(paragraph, "export ") {
			export = strings.TrimSpace(paragraph)
		}
	}
	if len(entries) != 2 || entries[0].Command == "" || entries[1].URL == "" {
		t.Fatalf("want a config for stdio and then one for HTTP:\n%s", text)
	}
	if strings.Contains(text, m.Read(config.OwnerToken)) || strings.Contains(text, m.Read(config.MCPToken)) {
		t.Errorf("a token was printed:\n%s", text)
	}
	return entries[0], entries[1], export
}

// paste starts a stdio config as a client that passes on almost no variables does.
func paste(t *testing.T, m *huddletest.Machine, dir string, entry serverEntry) *mcptest.Agent {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), entry.Command, entry.Args...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + m.Home, "PATH=" + m.Bin, "HUDDLE_ADDR=127.0.0.1:0"}
	return mcptest.Connect(t, &sdk.CommandTransport{Command: cmd}, mcptest.Options{})
}

func TestPrintedConfigsWorkAsPasted(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Link("cat")
	m.Setenv("HUDDLE_HOME", filepath.Join(m.Home, `it's "$my" état`))
	root := m.Repo("shop", nil)
	stdio, remote, export := printedConfigs(t, m, m.Start(m.Command(root, "huddle", "serve")))
	for name, value := range remote.Headers {
		remote.Headers[name] = m.Run(root, "sh", "-c", export+`; echo "`+value+`"`)
	}

	a, b := paste(t, m, root, stdio), mcptest.Connect(t, mcptest.HTTP(remote.URL, remote.Headers), mcptest.Options{})
	a.Edit("src/checkout.py")
	if second, first := b.Edit(
		"src/checkout.py",
	), a.Collect(); !second.Told("[overlap]") ||
		!first.Told("[overlap] "+remote.Headers["X-Huddle-Agent"]) {
		t.Errorf("the first was told %q and the second %q", first.Alerts, second.Alerts)
	}
}

func TestConfigPrintedUnderGoRunOutlastsIt(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	onBed := "env -i '" + strings.Join(m.Env, "' '") + "'"
	p := m.Start(huddletest.Go(t.Context(), "run", "-ldflags=-s -w", "-exec", onBed, ".", "serve", "--team", "shop"))
	stdio, _, _ := printedConfigs(t, m, p)
	m.Run(m.Home, "huddle", "stop")
	if out := p.Wait(); out.Code != 0 || filepath.Dir(stdio.Command) != string(m.State()) {
		t.Errorf("go run ended with %+v; the config runs %s, want a copy in the state folder", out, stdio.Command)
	}
	paste(t, m, m.Home, stdio).Edit("a.go")
}

func TestServeTakesOverFromABackgroundHubOnly(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	a := m.Stdio(m.Home, "--agent", "alice")
	a.Edit("a.go")
	if info, _ := m.Info(); !info.Background {
		t.Fatalf("the client started %+v", info)
	}

	h := m.Serve()
	second := h.Agent("bob").Edit("a.go")
	first := a.Collect()
	if !second.Told("[overlap] alice") || !first.Told("[overlap] bob") {
		t.Errorf("across the takeover, alice was told %q and bob %q", first.Alerts, second.Alerts)
	}
	wantOutcome(t, m.Huddle(m.Home, "serve"), 1, "already running", h.Addr, "huddle stop")
	if info, _ := m.Info(); info.PID != h.Cmd.Process.Pid {
		t.Errorf("the hub is %+v, want pid %d", info, h.Cmd.Process.Pid)
	}
	check(t, h.Cmd.Process.Signal(syscall.SIGTERM))
	wantOutcome(t, h.Wait(), 0)
}

func TestServeRefuses(t *testing.T) {
	t.Parallel()
	m, neighbour := huddletest.New(t), huddletest.New(t)
	wantOutcome(t, m.Huddle(m.Home, "serve", "--addr", neighbour.Serve().Addr), 1, "--addr")
	for _, addr := range []string{"0.0.0.0:0", ":0"} {
		wantOutcome(t, m.Start(m.Command(m.Home, "huddle", "serve", "--no-auth", "--addr", addr)).Wait(), 2, "loopback")
	}
	wantOutcome(t, m.Huddle(m.Home, "serve", "--db", neighbour.State().Path("huddle.db")), 1, "another hub")

	hubtest.Exec(t, m.State().Path("huddle.db"), `PRAGMA user_version = 999`)
	wantOutcome(t, m.Huddle(m.Home, "serve"), 1, "newer", "upgrade")
	question := mcptest.Args{"question": "anyone?"}
	if r := m.Stdio(m.Home).Refused("query", question); !strings.Contains(r.Error, "upgrade") {
		t.Errorf("a client that starts the hub is told %q", r.Error)
	}

	file := m.State().Path("config.toml")
	m.Write(file, "# settings\n\nintent_tll = \"5m\"\n")
	for _, command := range []string{"serve", "tickets"} {
		wantOutcome(t, m.Huddle(m.Home, command), 1, file+":3:", "intent_tll")
	}
}

func statusCode(t *testing.T, method, url, token string) int {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("{}"))
	check(t, err)
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(r)
	check(t, err)
	resp.Body.Close()
	return resp.StatusCode
}

func TestServeIsGuarded(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	check(t, os.Mkdir(string(m.State()), 0o755))
	h := m.Serve()
	info := "http://" + h.Addr + "/v1/info"
	got := []int{
		statusCode(t, http.MethodGet, "http://"+h.Addr+"/healthz", ""),
		statusCode(t, http.MethodPost, h.URL, ""),
		statusCode(t, http.MethodPost, info, h.Token),
		statusCode(t, http.MethodPost, info, m.Read(config.OwnerToken)),
	}
	if want := []int{200, 401, 403, 200}; !slices.Equal(got, want) {
		t.Errorf("statuses = %v, want %v", got, want)
	}
	for _, name := range []string{".", config.OwnerToken, config.MCPToken, "huddle.db"} {
		if stat, err := os.Stat(m.State().Path(name)); err != nil || stat.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", name, stat, err)
		}
	}
}

func TestNoAuthTakesPACLsConfig(t *testing.T) {
	t.Parallel()
	h := huddletest.New(t).Serve("--no-auth")
	mcptest.Connect(t, mcptest.HTTP(h.URL, map[string]string{"X-PACL-Agent": "alice"}), mcptest.Options{}).Edit("a.go")
	unnamed := mcptest.Connect(t, mcptest.HTTP(h.URL, nil), mcptest.Options{Version: "2025-06-18"})
	edit := mcptest.Args{"agent_id": "bob", "action": "edit", "target": "a.go"}
	if r := unnamed.Call("report_activity", edit); !r.Told("[overlap] alice") {
		t.Errorf("bob was told %q", r.Alerts)
	}
	if code := statusCode(t, http.MethodPost, "http://"+h.Addr+"/v1/stop", ""); code != http.StatusUnauthorized {
		t.Errorf("stopping the hub without a token: %d", code)
	}
}

func TestAVeryLongHome(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Setenv("HUDDLE_HOME", filepath.Join(m.Home, strings.Repeat("deep", 30), strings.Repeat("deeper", 30)))
	m.Stdio(m.Home).Edit("a.go")
	if agents := teamStatus(m, m.Home).Agents; len(agents) != 1 {
		t.Errorf("agents = %+v", agents)
	}
	socket, err := filepath.EvalSymlinks(m.State().Path("hub.sock"))
	check(t, err)
	if stat, err := os.Stat(filepath.Dir(socket)); err != nil || stat.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder is open to others: %v, %v", stat, err)
	}
	wantOutcome(t, m.Huddle(m.Home, "stop"), 0, "Stopped")
	if _, err := os.Stat(filepath.Dir(socket)); err == nil {
		t.Errorf("%s was left behind", filepath.Dir(socket))
	}
}

func TestNotifyCommand(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Write(m.State().Path("config.toml"),
		`notify_command = 'echo "$HUDDLE_TEAM $HUDDLE_TICKET $HUDDLE_TEXT key=$API_KEY" >> "$HOME/notices"'`)
	m.Setenv("API_KEY", "the client's own")
	m.Stdio(m.Home, "--agent", "alice").Call("ticket", mcptest.Args{"action": "open", "text": "approve the refund"})
	var notices []byte
	testbed.Eventually(t, "the person is notified", func() bool {
		notices, _ = os.ReadFile(filepath.Join(m.Home, "notices"))
		return bytes.HasSuffix(notices, []byte("\n"))
	})
	if want := `default t1 alice opened t1 for person: "approve the refund" key=` + "\n"; string(notices) != want {
		t.Errorf("notices = %q, want %q", notices, want)
	}
}
