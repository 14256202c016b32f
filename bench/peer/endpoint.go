package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	mcpVersion    = "2025-06-18"
	sessionHeader = "Mcp-Session-Id"
)

// An endpoint is a server's URL, as one caller uses it.
type endpoint struct {
	client     *http.Client
	url, token string

	agent   string // set if the caller speaks MCP
	session string // set if the server keeps MCP sessions
}

// openSession makes MCP's handshake. It also has the server hear of the agent, so that others can write to it.
func (e *endpoint) openSession(ctx context.Context, agent string) error {
	const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + mcpVersion +
		`","capabilities":{},"clientInfo":{"name":"load","version":"1"}}}`
	e.agent = agent
	header, err := e.post(ctx, initialize, `"protocolVersion"`)
	if err != nil {
		return err
	}
	e.session = header.Get(sessionHeader)
	if _, err := e.post(ctx, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, ""); err != nil {
		return err
	}
	_, err = e.post(ctx, toolCall(0, "query", fmt.Sprintf(`"agent_id":%q,"question":"who is here?"`, agent)), "")
	return err
}

// post sends a request, and fails unless the whole response holds some text.
func (e *endpoint) post(ctx context.Context, body, want string) (http.Header, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if e.token != "" {
		req.Header.Set("Authorization", "Bearer "+e.token)
	}
	if e.agent != "" {
		req.Header.Set("Mcp-Protocol-Version", mcpVersion)
		req.Header.Set("X-PACL-Agent", e.agent) // Huddle reads it too
	}
	if e.session != "" {
		req.Header.Set(sessionHeader, e.session)
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices || !bytes.Contains(answer, []byte(want)) {
		return nil, fmt.Errorf("the server answered %s: %.500s", resp.Status, answer)
	}
	return resp.Header, nil
}
