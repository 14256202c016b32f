package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// openAI is chat completions. Its calls are signed as Gemini's are, its turns as
// OpenRouter's are, and it refuses arguments that are not JSON, as local servers do.
type openAI struct{}

type openAIMessage struct {
	Role, Content string
	CallID        string `json:"tool_call_id"`
	Refusal       *string
	Annotations   []object
	Reasoning     json.RawMessage `json:"reasoning_details"`
	Calls         []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		Extra    json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
}

func (openAI) read(h http.Header, r *Request) error {
	var body struct {
		Model         string
		MaxTokens     int    `json:"max_tokens"`
		MaxCompletion int    `json:"max_completion_tokens"`
		Effort        string `json:"reasoning_effort"`
		Messages      []openAIMessage
		Tools         []struct {
			Type     string
			Function struct {
				Name, Description string
				Parameters        object
			}
		}
	}
	err := strictly([]byte(r.Body), &body)
	r.Key = strings.TrimPrefix(h.Get("Authorization"), "Bearer ")
	r.Model = body.Model
	r.MaxTokens = body.MaxTokens + body.MaxCompletion
	err = cmp.Or(err, require(r.Model != "" && len(body.Messages) > 0, "model and messages"),
		require(body.MaxTokens == 0 || body.MaxCompletion == 0, "only one of max_tokens and max_completion_tokens"))
	for _, t := range body.Tools {
		err = cmp.Or(err, require(t.Type == "function", "tools of the type function"),
			r.declare(t.Function.Name, t.Function.Parameters))
	}
	var unanswered []string
	for _, m := range body.Messages {
		if m.Role == "tool" {
			err = cmp.Or(err, require(slices.Contains(unanswered, m.CallID), "a tool call for each tool message"))
			unanswered = slices.DeleteFunc(unanswered, func(id string) bool { return id == m.CallID })
			r.Results = append(r.Results, m.Content)
			continue
		}
		err = cmp.Or(err, require(len(unanswered) == 0, "tool messages straight after their calls"))
		r.Results = nil
		switch m.Role {
		case "system":
			r.System = m.Content
		case "user":
			r.Prompt = cmp.Or(r.Prompt, m.Content)
		default:
			err = cmp.Or(err, require(m.Role == "assistant" &&
				(m.Content != "" || len(m.Calls) > 0), "known roles, and no empty turn"))
		}
		for _, c := range m.Calls {
			unanswered = append(unanswered, c.ID)
			err = cmp.Or(err, require(c.ID != "" && c.Type == "function" &&
				json.Valid([]byte(c.Function.Arguments)), "whole tool calls"),
				require(strings.Contains(string(m.Calls[0].Extra), signature),
					"the signature that came with a tool call"),
				require(strings.Contains(string(m.Reasoning), signature), "the reasoning that came with a tool call"))
		}
	}
	return cmp.Or(err, require(len(unanswered) == 0, "a tool message for each call"))
}

func (openAI) reply(s Step, turn int) object {
	message := object{"role": "assistant", "content": nil, "refusal": nil, "annotations": []object{}}
	reason := "stop"
	if s.Text != "" {
		message["content"] = s.Text
	}
	message["reasoning_details"] = []object{{"type": "reasoning.encrypted", "data": signature}}
	var calls []object
	for i, c := range s.Calls {
		calls = append(calls, object{
			"id": callID(turn, i), "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments},
			"extra_content": object{"google": object{"thought_signature": signature}},
		})
		message["tool_calls"], reason = calls, "tool_calls"
	}
	if s.Truncated {
		reason = "length"
	} else if s.Refused {
		message["refusal"] = "I cannot help with that."
	}
	return object{
		"object": "chat.completion", "choices": []object{{"index": 0, "message": message, "finish_reason": reason}},
		"usage": object{
			"prompt_tokens": InputTokens, "completion_tokens": OutputTokens,
			"total_tokens": InputTokens + OutputTokens,
		},
	}
}

func (openAI) failure(h http.Header, s Step) any {
	retryHeader(h, s)
	return object{"error": object{"message": s.Text, "type": "invalid_request_error", "param": nil, "code": nil}}
}

// readEmbeddings reads a request's texts, and returns how to answer with their vectors.
func readEmbeddings(body string) ([]string, func([][]float32) object, error) {
	var r struct {
		Model string
		Input []string
	}
	err := strictly([]byte(body), &r)
	return r.Input, func(vectors [][]float32) object {
		var data []object
		for i, vector := range slices.Backward(vectors) { // each has its index, so their order is free
			data = append(data, object{"object": "embedding", "index": i, "embedding": vector})
		}
		return object{
			"object": "list", "data": data,
			"usage": object{"prompt_tokens": len(data), "total_tokens": len(data)},
		}
	}, cmp.Or(err, require(r.Model != "", "a model"))
}
