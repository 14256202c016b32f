package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
)

// The shapes of OpenAI's chat completions.
type (
	chatRequest struct {
		Model               string            `json:"model"`
		Messages            []json.RawMessage `json:"messages"`
		Tools               []chatTool        `json:"tools,omitempty"`
		MaxTokens           int               `json:"max_tokens,omitempty"`
		MaxCompletionTokens int               `json:"max_completion_tokens,omitempty"`
		ReasoningEffort     string            `json:"reasoning_effort,omitempty"`
	}
	chatMessage struct {
		Role       string     `json:"role"`
		Content    string     `json:"content"`
		Refusal    string     `json:"refusal,omitempty"`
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
		Extra json.RawMessage `json:"extra_content,omitempty"` // Gemini's thought signature
	}
	chatTool struct {
		Type     string `json:"type"`
		Function Tool   `json:"function"`
	}
	chatResponse struct {
		Choices []chatChoice `json:"choices"`
		Usage   chatUsage    `json:"usage"`
	}
	chatChoice struct {
		Message      json.RawMessage `json:"message"` // Gemini leaves it out when a filter stops the reply
		FinishReason string          `json:"finish_reason"`
		Error        *errorBody      `json:"error"` // OpenRouter's, when its provider failed in mid-reply
	}
	chatUsage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
	}
)

func (o *openAI) chat(ctx context.Context, r Request, maxTokensRenamed, reasoningOff bool) (Reply, error) {
	body := chatRequest{Model: o.config.Name, Messages: chatMessages(r), MaxTokens: r.MaxTokens}
	if maxTokensRenamed {
		body.MaxTokens = 0
		body.MaxCompletionTokens = r.MaxTokens
	}
	if reasoningOff {
		body.ReasoningEffort = "none"
	}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, chatTool{"function", t})
	}
	resp, err := post[chatResponse](ctx, o.web, o.config.URL, "/chat/completions", body)
	if err != nil {
		return Reply{}, err
	}
	return resp.reply()
}

func chatMessages(r Request) (messages []json.RawMessage) {
	if r.System != "" {
		messages = append(messages, encode(chatMessage{Role: "system", Content: r.System}))
	}
	for _, m := range r.Messages {
		for _, result := range m.Results {
			answer := chatMessage{Role: "tool", ToolCallID: result.Call.ID, Content: result.textWithErrorMark()}
			messages = append(messages, encode(answer))
		}
		switch {
		case m.Text == "" && len(m.Calls) == 0:
		case m.native != nil:
			messages = append(messages, m.native...)
		default:
			messages = append(messages, encode(chatMessage{Role: m.role(), Content: m.Text}))
		}
	}
	return messages
}

func (r chatResponse) reply() (Reply, error) {
	if len(r.Choices) == 0 {
		return Reply{}, errNoTurn
	}
	choice := r.Choices[0]
	if choice.Error != nil || choice.FinishReason == "error" {
		return Reply{}, choice.Error.asError()
	}
	var (
		turn   chatMessage
		fields map[string]json.RawMessage // all of the turn: each server adds its own form of reasoning
	)
	if len(choice.Message) > 0 {
		if err := cmp.Or(json.Unmarshal(choice.Message, &turn), json.Unmarshal(choice.Message, &fields)); err != nil {
			return Reply{}, unreadable(err)
		}
	}
	output := max(r.Usage.Completion, r.Usage.Total-r.Usage.Prompt) // some count thinking only in the total
	reply := Reply{
		Stop:   chatStop(choice.FinishReason),
		Reason: choice.FinishReason,
		Usage:  Usage{r.Usage.Prompt, output},
	}
	reply.Text = turn.Content
	if turn.Refusal != "" {
		reply.Stop = Refused
		reply.Reason = "refusal"
		reply.Text = turn.Refusal
	}
	if fields == nil {
		return reply, nil
	}
	for i := range turn.ToolCalls {
		reply.Calls = append(reply.Calls, turn.ToolCalls[i].repair())
	}
	fields["role"], fields["content"] = encode("assistant"), encode(turn.Content)
	delete(fields, "tool_calls") // OpenAI refuses the empty list that local servers send
	if len(turn.ToolCalls) > 0 {
		fields["tool_calls"] = encode(turn.ToolCalls)
	}
	reply.native = []json.RawMessage{encode(fields)}
	return reply, nil
}

// chatStop reads a finish_reason. Gemini adds its own after a colon, as in "content_filter: RECITATION".
func chatStop(reason string) Stop {
	reason, _, _ = strings.Cut(strings.ToLower(reason), ":")
	switch reason {
	case "content_filter":
		return Refused
	case "length":
		return Truncated
	case "function_call_filter", "malformed_function_call":
		return Malformed
	default: // local servers say "stop" after tool calls too
		return Finished
	}
}

// repair returns the call, and leaves it fit to send back. Local servers may omit
// its id, or pass on arguments that are not JSON, and then refuse both in a request.
func (c *chatCall) repair() Call {
	c.ID = cmp.Or(c.ID, "call_"+rand.Text())
	c.Type = "function"
	var text string
	if json.Unmarshal(c.Function.Arguments, &text) != nil { // an object, and not a string that holds one
		text = string(c.Function.Arguments)
	}
	call := Call{ID: c.ID, Name: c.Function.Name, Arguments: json.RawMessage(cmp.Or(text, "{}"))}
	if !json.Valid([]byte(text)) {
		text = "{}"
	}
	c.Function.Arguments = encode(text)
	return call
}
