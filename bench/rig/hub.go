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
	"huddle/internal/hub/member"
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
	return Start(r.Command(ctx, home, r.Binary, append([]string{"serve", "--json"}, flags...)...))
}

// Start runs a server whose first line of output gives its address and its token's
// file, if it has one, as Huddle's does.
func Start(cmd *exec.Cmd) (*Hub, error) {
	const mostCallers = 256
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	h := &Hub{
		Cmd:  cmd,
		HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: mostCallers, DisableCompression: true}},
	}
	var ready struct {
		Addr      string `json:"addr"`
		TokenFile string `json:"token_file"`
	}
	var token []byte
	if err = json.NewDecoder(out).Decode(&ready); err == nil && ready.TokenFile != "" {
		token, err = os.ReadFile(filepath.Join(filepath.Dir(ready.TokenFile), config.OwnerToken))
	}
	if err != nil {
		h.Kill()
		return nil, fmt.Errorf("start %s: %w", cmd, err)
	}
	h.URL, h.Token = "http://"+ready.Addr, strings.TrimSpace(string(token))
	return h, nil
}

// Kill ends the server as kill -9 does, and waits for that.
func (h *Hub) Kill() {
	_ = h.Cmd.Process.Kill() // it may have ended already
	_ = h.Cmd.Wait()
}

// Call calls a tool, whose arguments are JSON, as an agent of a team, or of the
// default team for "". It returns the whole response.
func (h *Hub) Call(ctx context.Context, teamName, agent, tool, args string) ([]byte, error) {
	return h.post(ctx, "/mcp", mcpHeader(teamName, agent), rpc(1, "tools/call", toolParams(tool, args)))
}

func mcpHeader(teamName, agent string) http.Header {
	return http.Header{
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
		"X-Huddle-Agent": {agent}, member.TeamHeader: {teamName},
	}
}

func (h *Hub) post(ctx context.Context, path string, header http.Header, body string) ([]byte, error) {
	resp, err := h.request(ctx, http.MethodPost, path, header, body)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

func (h *Hub) request(
	ctx context.Context,
	method, path string,
	header http.Header,
	body string,
) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, h.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+h.Token)
	return h.HTTP.Do(req)
}

// OK turns a tool's response that reports a failure into an error.
func OK(response []byte, err error) error {
	if err == nil && !bytes.Contains(response, []byte(`"ok":true`)) {
		return fmt.Errorf("the call failed: %s", response)
	}
	return err
}
