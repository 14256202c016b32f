package modeltest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// responses is OpenAI's Responses API, for a conversation that it does not store.
type responses struct{ openAI }

func (responses) read(h http.Header, r *Request) error {
	var body struct {
		Model, Instructions string
		MaxOutputTokens     int `json:"max_output_tokens"`
		Store               *bool
		Include             []string
		Input               []struct {
			Type, Role, Name, Arguments, Output string

			Content   any
			Summary   []object
			CallID    string `json:"call_id"`
			Encrypted string `json:"encrypted_content"`
		}
		Tools []struct {
			Type, Name, Description string
			Parameters              object
			Strict                  *bool
		}
	}
	err := strictly([]byte(r.Body), &body)
	r.Key = strings.TrimPrefix(h.Get("Authorization"), "Bearer ")
	r.Model = body.Model
	r.System = body.Instructions
	r.MaxTokens = body.MaxOutputTokens
	err = cmp.Or(err,
		require(body.Store != nil && !*body.Store, "store turned off"),
		require(slices.Contains(body.Include, "reasoning.encrypted_content"), "the reasoning included"))
	for _, t := range body.Tools {
		loose := t.Type == "function" && t.Strict != nil && !*t.Strict
		err = cmp.Or(err, require(loose, "functions that are not strict"), r.declare(t.Name, t.Parameters))
	}
	var (
		unanswered []string
		reasoned   bool
	)
	for _, item := range body.Input {
		switch item.Type {
		case "reasoning":
			reasoned = item.Encrypted == signature
			r.Results = nil
		case "function_call":
			err = cmp.Or(err, require(reasoned, "the reasoning that came with a call"))
			unanswered = append(unanswered, item.CallID)
		case "function_call_output":
			unanswered = slices.DeleteFunc(unanswered, func(id string) bool { return id == item.CallID })
			r.Results = append(r.Results, item.Output)
		default:
			text, _ := item.Content.(string)
			r.Prompt = cmp.Or(r.Prompt, text)
		}
	}
	return cmp.Or(err, require(len(unanswered) == 0, "an output for each call"))
}

func (responses) reply(s Step, turn int) object {
	output := []object{{"type": "reasoning", "summary": []object{}, "encrypted_content": signature}}
	part := object{"type": "output_text", "text": s.Text}
	if s.Refused {
		part = object{"type": "refusal", "refusal": "I cannot help with that."}
	}
	if s.Text != "" || s.Refused {
		output = append(output, object{"type": "message", "role": "assistant", "content": []object{part}})
	}
	for i, c := range s.Calls {
		call := object{"type": "function_call", "call_id": callID(turn, i), "name": c.Name, "arguments": c.Arguments}
		output = append(output, call)
	}
	answer := object{
		"object": "response", "status": "completed", "error": nil, "incomplete_details": nil, "output": output,
		"usage": object{"input_tokens": InputTokens, "output_tokens": OutputTokens},
	}
	if s.Truncated {
		answer["status"], answer["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	return answer
}
