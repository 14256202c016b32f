package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// openAI speaks chat completions.
type openAI struct {
	config Config
	web    *http.Client

	// renamed is set once the endpoint has asked for max_completion_tokens, as
	// OpenAI's newer models do. max_tokens is tried first since a server that
	// knows only that name, as Ollama does, ignores the other without a word.
	renamed atomic.Bool
}

type (
	chatRequest struct {
		Model               string        `json:"model"`
		Messages            []chatMessage `json:"messages"`
		Tools               []chatTool    `json:"tools,omitempty"`
		MaxTokens           int           `json:"max_tokens,omitempty"`
		MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
	}
	chatMessage struct {
		Role       string     `json:"role"`
		Content    string     `json:"content"`
		Refusal    string     `json:"refusal,omitempty"`
		Reasoning  string     `json:"reasoning_content,omitempty"`
		ToolCalls  []chatCall `json:"tool_calls,omitempty"`
		ToolCallID string     `json:"tool_call_id,omitempty"`
	}
	chatCall struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"` // a string of JSON
		} `json:"function"`
		Extra json.RawMessage `json:"extra_content,omitempty"` // Gemini's thought signature, on its compatible endpoint
	}
	chatTool struct {
		Type     string       `json:"type"`
		Function chatFunction `json:"function"`
	}
	chatFunction struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	chatResponse struct {
		Choices []struct {
			Message      chatMessage `json:"message"`
			FinishReason string      `json:"finish_reason"`
		} `json:"choices"`
		Usage chatUsage `json:"usage"`
	}
	chatUsage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
	}
)

func (o *openAI) complete(ctx context.Context, r Request) (Reply, error) {
	messages, err := chatMessages(r)
	if err != nil {
		return Reply{}, err
	}
	body := chatRequest{Model: o.config.Name, Messages: messages, MaxTokens: r.MaxTokens}
	if o.renamed.Load() {
		body.MaxTokens, body.MaxCompletionTokens = 0, r.MaxTokens
	}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, chatTool{"function", chatFunction{t.Name, t.Description, t.Schema}})
	}
	resp, err := post[chatResponse](ctx, o.web, o.config.URL, "/chat/completions", body)
	if e, ok := errors.AsType[*Error](err); ok && body.MaxTokens > 0 && e.Status == http.StatusBadRequest && strings.Contains(e.Message, "max_completion_tokens") {
		o.renamed.Store(true)
		return o.complete(ctx, r)
	}
	if err != nil {
		return Reply{}, err
	}
	return resp.reply()
}

func chatMessages(r Request) (messages []chatMessage, err error) {
	if r.System != "" {
		messages = append(messages, chatMessage{Role: "system", Content: r.System})
	}
	for _, m := range r.Messages {
		for _, result := range m.Results {
			if result.Failed {
				result.Text = "Error: " + result.Text
			}
			messages = append(messages, chatMessage{Role: "tool", ToolCallID: result.Call.ID, Content: result.Text})
		}
		turn := chatMessage{Role: "user", Content: m.Text}
		if m.FromModel {
			turn.Role = "assistant"
		}
		if m.native != nil {
			if err := json.Unmarshal(m.native, &turn); err != nil {
				return nil, err
			}
		}
		if turn.Content != "" || len(turn.ToolCalls) > 0 {
			messages = append(messages, turn)
		}
	}
	return messages, nil
}

func (r chatResponse) reply() (reply Reply, err error) {
	if len(r.Choices) == 0 {
		return reply, errNoTurn
	}
	turn := r.Choices[0].Message
	reply.Text, reply.Reason = turn.Content, r.Choices[0].FinishReason
	reply.Usage = Usage{r.Usage.Prompt, max(r.Usage.Completion, r.Usage.Total-r.Usage.Prompt)} // some count thinking only in the total
	switch {
	case turn.Refusal != "":
		reply.Stop, reply.Reason, reply.Text = Refused, "refusal", turn.Refusal
	case reply.Reason == "content_filter":
		reply.Stop = Refused
	case reply.Reason == "length":
		reply.Stop = Truncated
	default: // local servers say "stop" after tool calls too
		reply.Stop = Finished
	}
	for i := range turn.ToolCalls {
		reply.Calls = append(reply.Calls, turn.ToolCalls[i].mend())
	}
	turn.Role = "assistant"
	reply.native, err = json.Marshal(turn)
	return reply, err
}

// mend returns the call, and leaves it fit to send back. Local servers may omit
// its id, or pass on arguments that are not JSON, and then refuse both in a request.
func (c *chatCall) mend() Call {
	c.ID, c.Type = cmp.Or(c.ID, "call_"+rand.Text()), "function"
	var text string
	if json.Unmarshal(c.Function.Arguments, &text) != nil { // an object, and not a string that holds one
		text = string(c.Function.Arguments)
	}
	call := Call{c.ID, c.Function.Name, json.RawMessage(cmp.Or(text, "{}"))}
	if !json.Valid([]byte(text)) {
		text = "{}"
	}
	c.Function.Arguments, _ = json.Marshal(text) // a string always encodes
	return call
}

func (o *openAI) embed(ctx context.Context, texts []string) (vectors [][]float32, tokens int, err error) {
	type (
		request struct {
			Model string   `json:"model"`
			Input []string `json:"input"`
		}
		embedding struct {
			Index  int       `json:"index"`
			Vector []float32 `json:"embedding"`
		}
		response struct {
			Data  []embedding `json:"data"`
			Usage chatUsage   `json:"usage"`
		}
	)
	resp, err := post[response](ctx, o.web, o.config.URL, "/embeddings", request{o.config.Embedding, texts})
	slices.SortStableFunc(resp.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
	for _, e := range resp.Data {
		vectors = append(vectors, e.Vector)
	}
	return vectors, resp.Usage.Prompt, err
}
