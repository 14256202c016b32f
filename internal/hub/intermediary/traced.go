package intermediary

import (
	"encoding/json"

	"huddle/internal/hub/intermediary/model"
	"huddle/internal/hub/trace"
)

// traced returns a request as a span records it.
func (c *round) traced(r model.Request) trace.Request {
	out := trace.Request{
		Provider: c.settings.Provider,
		Model:    c.settings.Name,
		Messages: []trace.Message{{Role: "system", Content: r.System}},
	}
	if c.client.Provider() == model.Gemini {
		out.Provider = "google"
	}
	for _, t := range r.Tools {
		schema, _ := json.Marshal(t) // its schema is JSON already
		out.Tools = append(out.Tools, string(schema))
	}
	for _, m := range r.Messages {
		for _, result := range m.Results {
			out.Messages = append(out.Messages,
				trace.Message{Role: "tool", Content: result.Text, CallID: result.Call.ID})
		}
		if len(m.Results) == 0 {
			out.Messages = append(out.Messages, tracedMessage(m))
		}
	}
	return out
}

func tracedReply(r model.Reply) trace.Response {
	return trace.Response{Message: tracedMessage(r.Message), InputTokens: r.Usage.Input, OutputTokens: r.Usage.Output}
}

func tracedMessage(m model.Message) trace.Message {
	out := trace.Message{Role: "user", Content: m.Text}
	if m.FromModel {
		out.Role = "assistant"
	}
	for _, call := range m.Calls {
		out.Calls = append(out.Calls, tracedCall(call))
	}
	return out
}

func tracedCall(c model.Call) trace.Call {
	return trace.Call{ID: c.ID, Name: c.Name, Arguments: string(c.Arguments)}
}
