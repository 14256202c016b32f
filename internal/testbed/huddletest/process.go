package huddletest

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"huddle/internal/config"
	"huddle/internal/testbed"
	"huddle/internal/testbed/mcptest"
)

// A Process is a command that runs beside the test, and ends with it.
type Process struct {
	Cmd *exec.Cmd

	m              *Machine
	stdout, stderr output
	done           chan struct{}
}

// An output may be read while it is being written.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Start starts a command made by [testbed.Bed.Command].
func (m *Machine) Start(cmd *exec.Cmd) *Process {
	m.tb.Helper()
	p := &Process{Cmd: cmd, m: m, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.stdout, &p.stderr, time.Second
	m.check(cmd.Start())
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // its outcome is in ProcessState
	}()
	m.tb.Cleanup(p.Kill)
	return p
}

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Await waits until the process has printed text, and returns all it has printed.
func (p *Process) Await(text string) string {
	p.m.tb.Helper()
	p.awaitMatch(regexp.MustCompile(regexp.QuoteMeta(text)))
	return p.stdout.String()
}

func (p *Process) awaitMatch(pattern *regexp.Regexp) {
	p.m.tb.Helper()
	printed := func() bool { return pattern.MatchString(p.stdout.String()) }
	testbed.Eventually(
		p.m.tb,
		p.Cmd.String()+" prints "+pattern.String(),
		func() bool { return p.Ended() || printed() },
	)
	if !printed() {
		p.m.tb.Fatalf("%s ended without printing %q: %+v", p.Cmd, pattern, p.Wait())
	}
}

// Wait waits for the process to end by itself.
func (p *Process) Wait() Outcome {
	p.m.tb.Helper()
	testbed.Eventually(p.m.tb, p.Cmd.String()+" ends", p.Ended)
	return Outcome{p.Cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// Kill ends the process as kill -9 does, and waits.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill() // it may have ended already
	<-p.done
}

// A Hub is "huddle serve" in the foreground.
type Hub struct {
	*Process
	Addr  string // HOST:PORT
	URL   string // of its MCP endpoint
	Token string // for the coordination tools
}

// Serve starts a hub with the flags, and waits until it is ready.
func (m *Machine) Serve(flags ...string) *Hub {
	m.tb.Helper()
	return m.ServeWith(m.Command(m.Home, "huddle", append([]string{"serve", "--json"}, flags...)...))
}

// ServeWith is [Machine.Serve] for any command that runs "huddle serve --json".
func (m *Machine) ServeWith(cmd *exec.Cmd) *Hub {
	m.tb.Helper()
	p := m.Start(cmd)
	var ready struct{ Addr string }
	m.check(json.Unmarshal([]byte(p.Await("\n")), &ready))
	return &Hub{p, ready.Addr, "http://" + ready.Addr + "/mcp", m.Read(config.MCPToken)}
}

// Agent returns an agent of the default team, over HTTP.
func (h *Hub) Agent(name string) *mcptest.Agent {
	h.m.tb.Helper()
	return h.AgentOf("", name)
}

// AgentOf returns an agent of the named team, over HTTP.
func (h *Hub) AgentOf(teamName, name string) *mcptest.Agent {
	h.m.tb.Helper()
	headers := map[string]string{
		"Authorization":  "Bearer " + h.Token,
		"X-Huddle-Agent": name,
		"X-Huddle-Team":  teamName,
	}
	return mcptest.Connect(h.m.tb, mcptest.HTTP(h.URL, headers), mcptest.Options{})
}
