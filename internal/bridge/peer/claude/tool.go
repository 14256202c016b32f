package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// A request is a control request, in either direction.
type request struct {
	Subtype string          `json:"subtype"`
	Tool    string          `json:"tool_name,omitempty"`
	ToolUse string          `json:"tool_use_id,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Reason  string          `json:"decision_reason,omitempty"`
}

// A response answers a [request].
type response struct {
	Subtype   string   `json:"subtype"`
	RequestID string   `json:"request_id"`
	Error     string   `json:"error,omitempty"`
	Decision  decision `json:"response,omitzero"`
}

type decision struct {
	Behavior string          `json:"behavior"`
	Input    json.RawMessage `json:"updatedInput,omitempty"`
	Message  string          `json:"message,omitempty"`
}

func (r response) failure() error {
	if r.Subtype != "error" {
		return nil
	}
	return fault.New(fault.Unavailable, "%s failed: %s", name, r.Error)
}

func (r request) permission() bridge.Permission {
	return bridge.Permission{Tool: toolCall(r.ToolUse, r.Tool, r.Input), Reason: r.Reason}
}

func responseTo(id string, r request, allowed bool) response {
	d := decision{Behavior: "deny", Message: "The caller did not allow this."}
	if allowed {
		d = decision{Behavior: "allow", Input: r.Input}
	}
	return response{Subtype: "success", RequestID: id, Decision: d}
}

func toolCall(id, tool string, input json.RawMessage) bridge.ToolCall {
	call := bridge.ToolCall{ID: id, Title: tool, Kind: bridge.ToolOther, Status: bridge.ToolRunning, Input: input}
	switch tool {
	case "Read", "Grep", "Glob":
		call.Kind = bridge.ToolRead
	case "Write", "Edit", "NotebookEdit":
		call.Kind = bridge.ToolEdit
	case "Bash", "PowerShell":
		call.Kind = bridge.ToolExecute
	default:
		return call
	}
	var args struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Command  string `json:"command"`
		Pattern  string `json:"pattern"`
	}
	_ = json.Unmarshal(input, &args) // a model may get them wrong, and the call then fails
	path := cmp.Or(args.File, args.Notebook)
	if filepath.IsAbs(path) {
		call.Paths = []string{path}
	}
	if subject := cmp.Or(path, args.Command, args.Pattern); subject != "" {
		call.Title += " " + subject
	}
	return call
}
