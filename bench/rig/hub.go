package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"huddle/internal/config"
	"huddle/internal/member"
)

// A Hub is a server under test.
type Hub struct {
	Cmd   *exec.Cmd
	URL   string // with no path
	Token string // the owner's
	HTTP  *http.Client
}

// Serve starts "huddle serve" on a home inside the rig, and waits until it is ready.
func (r *Rig) Serve(ctx context.Context, home string, flags ...string) (*Hub, error) {
	h, err := Start(r.Command(ctx, home, r.Binary, append([]string{"serve", "--json"}, flags...)...))
	if err != nil {
		return nil, err
	}
	token, err := os.ReadFile(filepath.Join(r.Dir, home, config.OwnerToken))
	if err != nil {
		h.Kill()
		return nil, err
	}
	h.Token = strings.TrimSpace(string(token))
	return h, nil
}

// Start runs a server whose first line of output gives its address, as Huddle's does.
func Start(cmd *exec.Cmd) (*Hub, error) {
	const mostCallers = 256
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	h := &Hub{Cmd: cmd, HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: mostCallers, DisableCompression: true}}}
	var ready struct{ Addr string }
	if err := json.NewDecoder(out).Decode(&ready); err != nil {
		h.Kill()
		return nil, fmt.Errorf("start %s: %w", cmd, err)
	}
	h.URL = "http://" + ready.Addr
	return h, nil
}

// Kill ends the server as kill -9 does, and waits for that.
func (h *Hub) Kill() {
	_ = h.Cmd.Process.Kill() // it may have ended already
	_ = h.Cmd.Wait()
}

// ToolCall returns the line that calls an MCP tool, whose arguments are JSON.
func ToolCall(id int, tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", id, tool, args)
}

// Call calls a tool as an agent of a team, or of the default team for "", and
// returns the whole response.
func (h *Hub) Call(ctx context.Context, teamName, agent, tool, args string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL+"/mcp", strings.NewReader(ToolCall(1, tool, args)))
	if err != nil {
		return nil, err
	}
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
		"Authorization": {"Bearer " + h.Token}, "X-Huddle-Agent": {agent}, member.TeamHeader: {teamName},
	}
	resp, err := h.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

// OK turns a tool's response that reports a failure into an error.
func OK(response []byte, err error) error {
	if err == nil && !bytes.Contains(response, []byte(`"ok":true`)) {
		return fmt.Errorf("the call failed: %s", response)
	}
	return err
}
