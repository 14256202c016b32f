package rig

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
)

// A Session is a JSON-RPC conversation, with one request at a time.
type Session struct {
	send  func(line string) error
	in    *bufio.Reader
	last  int // id
	Close func()
}

// Converse starts a program that speaks JSON-RPC on its standard streams.
func Converse(cmd *exec.Cmd) (*Session, error) {
	in, err1 := cmd.StdinPipe()
	out, err2 := cmd.StdoutPipe()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return &Session{
		send:  func(line string) error { _, err := io.WriteString(in, line); return err },
		in:    bufio.NewReader(out),
		Close: func() { in.Close(); _ = cmd.Wait() }, // its answers have been checked
	}, cmd.Start()
}

// SSE opens an MCP session on the older transport, as an agent of a team.
func (h *Hub) SSE(ctx context.Context, teamName, agent string) (*Session, error) {
	header := mcpHeader(teamName, agent)
	resp, err := h.request(ctx, http.MethodGet, "/sse", header, "") //nolint:bodyclose // the session does
	if err != nil {
		return nil, err
	}
	s := &Session{in: bufio.NewReader(resp.Body), Close: func() { resp.Body.Close() }}
	endpoint, err := s.await("/sse?")
	if err != nil {
		s.Close()
		return nil, err
	}
	s.send = func(line string) error {
		_, err := h.post(ctx, string(endpoint), header, line)
		return err
	}
	return s, nil
}

// await returns the next message that holds some text.
func (s *Session) await(text string) ([]byte, error) {
	for {
		line, err := s.in.ReadBytes('\n')
		if err != nil || bytes.Contains(line, []byte(text)) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data:"))), err
		}
	}
}

// Ask sends a request, whose parameters are JSON, and returns the whole response.
func (s *Session) Ask(method, params string) ([]byte, error) {
	s.last++
	if err := s.send(rpc(s.last, method, params)); err != nil {
		return nil, err
	}
	return s.await(fmt.Sprintf(`"id":%d,`, s.last))
}

// Initialize makes MCP's first request.
func (s *Session) Initialize() error {
	_, err := s.Ask("initialize",
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	return err
}

// Call is as [Hub.Call].
func (s *Session) Call(tool, args string) ([]byte, error) {
	return s.Ask("tools/call", toolParams(tool, args))
}

func rpc(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
}

func toolParams(tool, args string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, args)
}

// Stream runs a task to its end over a version of A2A, and passes on each chunk of the
// reply. It parses as little as it can, since it shares the machine with the hub.
func (h *Hub) Stream(ctx context.Context, version, peer, prompt string, chunk func(string)) error {
	method, role, completed := "SendStreamingMessage", "ROLE_USER", `"TASK_STATE_COMPLETED"`
	if version == "0.3" {
		method, role, completed = "message/stream", "user", `"completed"`
	}
	params := fmt.Sprintf(`{"message":{"messageId":%q,"role":%q,"parts":[{"kind":"text","text":%q}]}}`, rand.Text(),
		role, prompt)
	resp, err := h.request(ctx, http.MethodPost, "/a2a/"+peer,
		http.Header{"Accept": {"text/event-stream"}, "A2a-Version": {version}}, rpc(1, method, params))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var last []byte
	lines := bufio.NewScanner(resp.Body)
	for lines.Scan() {
		if line := lines.Bytes(); bytes.Contains(line, []byte(`"artifactId"`)) {
			_, text, _ := bytes.Cut(line, []byte(`"text":"`))
			chunk(string(text[:bytes.IndexByte(text, '"')]))
		} else if len(line) > 0 {
			last = append(last[:0], line...)
		}
	}
	if !bytes.Contains(last, []byte(completed)) {
		return cmp.Or(lines.Err(), fmt.Errorf("the task ended with %s", last))
	}
	return nil
}

// Echo has the built-in peer repeat a prompt, which must need no escaping in JSON.
func (h *Hub) Echo(ctx context.Context, version, prompt string) error {
	var reply strings.Builder
	err := h.Stream(ctx, version, "echo", prompt, func(text string) { reply.WriteString(text) })
	if err == nil && reply.String() != prompt {
		return fmt.Errorf("%q was echoed as %q", prompt, &reply)
	}
	return err
}
