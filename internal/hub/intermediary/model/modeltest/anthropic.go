package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// anthropic is the Messages API.
type anthropic struct{}

type anthropicBlock struct {
	Type, Text, Thinking, Signature, ID, Name, Content string

	Input     object
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
}

func (anthropic) read(h http.Header, r *Request) error {
	var body struct {
		Model, System string
		MaxTokens     int `json:"max_tokens"`
		Messages      []struct {
			Role    string
			Content []anthropicBlock
		}
		Tools []struct {
			Name, Description string
			Schema            object `json:"input_schema"`
		}
	}
	err := strictly([]byte(r.Body), &body)
	r.Key = h.Get("X-Api-Key")
	r.Model = body.Model
	r.System = body.System
	r.MaxTokens = body.MaxTokens
	err = cmp.Or(err, require(h.Get("Anthropic-Version") == "2023-06-01", "the anthropic-version header"),
		require(r.Model != "" && r.MaxTokens > 0 && len(body.Messages) > 0, "model, max_tokens and messages"))
	for _, t := range body.Tools {
		err = cmp.Or(err, r.declare(t.Name, t.Schema))
	}
	var unanswered []string
	for i, m := range body.Messages {
		err = cmp.Or(err, require(len(m.Content) > 0 && (m.Role == "user" ||
			m.Role == "assistant" && i < len(body.Messages)-1), "turns with content, the user's last"))
		var answered, asked []string
		r.Results = nil
		for j, b := range m.Content {
			switch b.Type {
			case "text":
				r.Prompt = cmp.Or(r.Prompt, b.Text)
				err = cmp.Or(err, require(strings.TrimSpace(b.Text) != "", "no empty text"))
			case "tool_use":
				asked = append(asked, b.ID)
				err = cmp.Or(err, require(b.Input != nil &&
					m.Content[0].Signature == signature, "the thinking that came with a tool_use"))
			case "tool_result":
				err = cmp.Or(err, require(j == len(answered), "tool_result blocks first"))
				answered = append(answered, b.ToolUseID)
				r.Results = append(r.Results, b.Content)
			default:
				err = cmp.Or(err, require(b.Type == "thinking", "blocks of known types"))
			}
		}
		err = cmp.Or(err, require(slices.Equal(answered, unanswered), "a tool_result straight after each tool_use"))
		unanswered = asked
	}
	return err
}

func (anthropic) reply(s Step, turn int) object {
	content := []object{{"type": "thinking", "thinking": "Hm.", "signature": signature}}
	stop := "end_turn"
	if s.Text != "" {
		content = append(content, object{"type": "text", "text": s.Text})
	}
	for i, c := range s.Calls {
		var input object
		// Its input is always an object, but need not fit the schema.
		if json.Unmarshal([]byte(c.Arguments), &input) != nil {
			input = object{"input": c.Arguments}
		}
		content = append(content, object{"type": "tool_use", "id": callID(turn, i), "name": c.Name, "input": input})
		stop = "tool_use"
	}
	if s.Truncated {
		stop = "max_tokens"
	} else if s.Refused {
		content = []object{}
		stop = "refusal"
	}
	return object{
		"id": "msg_" + strconv.Itoa(turn), "type": "message", "role": "assistant", "content": content,
		"stop_reason": stop, "stop_sequence": nil,
		"usage": object{
			"input_tokens": InputTokens - 30, "cache_creation_input_tokens": 10,
			"cache_read_input_tokens": 20, "output_tokens": OutputTokens,
		},
	}
}

func (anthropic) failure(h http.Header, s Step) any {
	retryHeader(h, s)
	return object{"type": "error", "error": object{"type": "api_error", "message": s.Text}, "request_id": "req_1"}
}

func retryHeader(h http.Header, s Step) {
	if s.RetryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(s.RetryAfter))
	}
}
