package model

import (
	"cmp"
	"context"
	"encoding/json"
)

// The shapes of OpenAI's Responses API.
type (
	responsesRequest struct {
		Model           string            `json:"model"`
		Instructions    string            `json:"instructions,omitempty"`
		Input           []json.RawMessage `json:"input"`
		Tools           []responsesTool   `json:"tools,omitempty"`
		MaxOutputTokens int               `json:"max_output_tokens"`
		Store           bool              `json:"store"` // true by default, which leaves the conversation with OpenAI
		Include         []string          `json:"include"`
	}
	responsesTool struct {
		Type string `json:"type"`
		Tool
		Strict bool `json:"strict"` // true by default, which makes every argument required
	}
	responsesOutput struct {
		Type   string `json:"type"`
		CallID string `json:"call_id"`
		Output string `json:"output"`
	}
	responsesItem struct {
		Type      string `json:"type"`
		CallID    string `json:"call_id"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Content   []struct {
			Text    string `json:"text"`
			Refusal string `json:"refusal"`
		} `json:"content"`
	}
	responsesResponse struct {
		Status     string            `json:"status"`
		Output     []json.RawMessage `json:"output"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		} `json:"usage"`
	}
)

func (o *openAI) respond(ctx context.Context, r Request) (Reply, error) {
	body := responsesRequest{
		Model:           o.config.Name,
		Instructions:    r.System,
		MaxOutputTokens: r.MaxTokens,
		Include:         []string{"reasoning.encrypted_content"}, // since it is not stored, it must be sent back
	}
	for _, t := range r.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", Tool: t})
	}
	for _, m := range r.Messages {
		for _, result := range m.Results {
			output := responsesOutput{
				Type:   "function_call_output",
				CallID: result.Call.ID,
				Output: result.textWithErrorMark(),
			}
			body.Input = append(body.Input, encode(output))
		}
		switch {
		case m.Text == "" && len(m.Calls) == 0:
		case m.native != nil:
			body.Input = append(body.Input, m.native...)
		default:
			body.Input = append(body.Input, encode(chatMessage{Role: m.role(), Content: m.Text}))
		}
	}
	resp, err := post[responsesResponse](ctx, o.web, o.config.URL, "/responses", body)
	if err != nil {
		return Reply{}, err
	}
	return resp.reply()
}

func (r responsesResponse) reply() (Reply, error) {
	reply := Reply{Reason: cmp.Or(r.Incomplete.Reason, r.Status), Usage: Usage(r.Usage)}
	switch reply.Reason {
	case "completed":
		reply.Stop = Finished
	case "max_output_tokens":
		reply.Stop = Truncated
	case "content_filter":
		reply.Stop = Refused
	default:
		return Reply{}, errNoTurn
	}
	reply.native = r.Output
	for _, raw := range r.Output {
		var item responsesItem
		if err := json.Unmarshal(raw, &item); err != nil {
			return Reply{}, unreadable(err)
		}
		switch item.Type {
		case "function_call":
			arguments := json.RawMessage(cmp.Or(item.Arguments, "{}"))
			reply.Calls = append(reply.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: arguments})
		case "message":
			for _, part := range item.Content {
				reply.Text += part.Text + part.Refusal
				if part.Refusal != "" {
					reply.Stop = Refused
					reply.Reason = "refusal"
				}
			}
		}
	}
	return reply, nil
}
