package model

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
)

// anthropic speaks the Messages API, which has no embeddings.
type anthropic struct {
	config Config
	web    *http.Client
}

type (
	messagesRequest struct {
		Model     string         `json:"model"`
		MaxTokens int            `json:"max_tokens"`
		System    string         `json:"system,omitempty"`
		Messages  []messagesTurn `json:"messages"`
		Tools     []messagesTool `json:"tools,omitempty"`
	}
	messagesTurn struct {
		Role    string          `json:"role"`
		Content json.RawMessage `json:"content"` // of blocks
	}
	messagesTool struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		InputSchema json.RawMessage `json:"input_schema"`
	}
	block struct {
		Type string `json:"type"`
		Text string `json:"text,omitempty"`

		ID    string          `json:"id,omitempty"` // these are of a tool_use
		Name  string          `json:"name,omitempty"`
		Input json.RawMessage `json:"input,omitempty"`

		ToolUseID string `json:"tool_use_id,omitempty"` // and these of a tool_result
		Content   string `json:"content,omitempty"`
		IsError   bool   `json:"is_error,omitempty"`
	}
	messagesResponse struct {
		Content    json.RawMessage `json:"content"`
		StopReason string          `json:"stop_reason"`
		Usage      struct {
			Input        int `json:"input_tokens"`
			CacheWritten int `json:"cache_creation_input_tokens"`
			CacheRead    int `json:"cache_read_input_tokens"`
			Output       int `json:"output_tokens"`
		} `json:"usage"`
	}
)

func (a *anthropic) complete(ctx context.Context, r Request) (Reply, error) {
	body := messagesRequest{Model: a.config.Name, MaxTokens: r.MaxTokens, System: r.System}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, messagesTool{Name: t.Name, Description: t.Description, InputSchema: t.Schema})
	}
	for _, m := range r.Messages {
		if !m.empty() {
			body.Messages = append(body.Messages, turnOf(m))
		}
	}
	base := strings.TrimSuffix(strings.TrimSuffix(a.config.URL, "/"), "/v1") // gateways publish it either way
	resp, err := post[messagesResponse](ctx, a.web, base, "/v1/messages", body)
	if err != nil {
		return Reply{}, err
	}
	return resp.reply()
}

func turnOf(m Message) messagesTurn {
	if m.native != nil {
		return messagesTurn{m.role(), m.native[0]}
	}
	var blocks []block
	for _, r := range m.Results { // results must come before any text
		blocks = append(blocks, block{Type: "tool_result", ToolUseID: r.Call.ID, Content: r.Text, IsError: r.Failed})
	}
	if m.Text != "" {
		blocks = append(blocks, block{Type: "text", Text: m.Text})
	}
	return messagesTurn{m.role(), encode(blocks)}
}

func (r messagesResponse) reply() (Reply, error) {
	var blocks []block
	if json.Unmarshal(r.Content, &blocks) != nil {
		return Reply{}, errNoTurn
	}
	input := r.Usage.Input + r.Usage.CacheWritten + r.Usage.CacheRead
	reply := Reply{Stop: Finished, Reason: r.StopReason, Usage: Usage{Input: input, Output: r.Usage.Output}}
	switch r.StopReason {
	case "max_tokens", "model_context_window_exceeded":
		reply.Stop = Truncated
	case "refusal":
		reply.Stop = Refused
	}
	reply.native = []json.RawMessage{r.Content}
	for _, b := range blocks {
		reply.Text += b.Text
		if b.Type == "tool_use" {
			reply.Calls = append(reply.Calls, Call{ID: b.ID, Name: b.Name, Arguments: b.Input})
		}
	}
	return reply, nil
}
