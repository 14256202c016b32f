package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"huddle/internal/bridge"
)

func (it item) toolCall() (call bridge.ToolCall, ok bool) {
	call = bridge.ToolCall{ID: it.ID, Kind: bridge.ToolOther, Status: bridge.ToolRunning}
	switch it.Type {
	case "commandExecution":
		call.Kind = bridge.ToolExecute
		call.Title = it.Command
		call.Output = it.AggregatedOutput
	case "fileChange":
		call.Kind = bridge.ToolEdit
		call.Input = it.Changes
		call.Paths = paths(it.Changes)
		call.Title = "Edit " + strings.Join(call.Paths, ", ")
	case "mcpToolCall":
		call.Title = it.Server + "." + it.Tool
		call.Input = it.Arguments
		call.Output = it.Error.Message
		for _, block := range it.Result.Content {
			call.Output += block.Text
		}
	case "webSearch":
		call.Title = "Search the web: " + it.Query
	case "collabAgentToolCall":
		call.Title = it.Tool
	default:
		return call, false
	}
	return call, true
}

func paths(changes json.RawMessage) []string {
	var list []struct {
		Path string
		Kind struct {
			To string `json:"move_path"`
		}
	}
	_ = json.Unmarshal(changes, &list) // the call's input has them in any case
	var all []string
	for _, change := range list {
		all = append(all, change.Path)
		if change.Kind.To != "" {
			all = append(all, change.Kind.To)
		}
	}
	return all
}

// An approval answers a request for one. Each kind of request reads one field.
type approval struct {
	Decision    string          `json:"decision,omitempty"`
	Action      string          `json:"action,omitempty"`
	Permissions json.RawMessage `json:"permissions,omitempty"`
}

// answer replies to a request, without holding up what follows it.
func (c *conversation) answer(m message) {
	ask, yes, no := c.permissionRequest(m.Method, m.Params)
	c.process.Go(func() {
		ctx := context.Background()
		reply := outgoing{ID: m.ID, Result: no}
		switch {
		case ask == nil:
			reply = outgoing{ID: m.ID, Error: &rpcError{methodNotFound, "Huddle cannot answer " + m.Method}}
		case !c.readOnly && c.relay.Permit(ctx, *ask):
			reply.Result = yes
		}
		_ = c.process.Send(ctx, reply) // Prompt reports a dead process
	})
}

// permissionRequest returns what a request asks permission for, if it does, and its two
// answers. A grant is for this once.
func (c *conversation) permissionRequest(method string, p params) (ask *bridge.Permission, yes, no approval) {
	ask = &bridge.Permission{Tool: c.tools[p.ItemID], Reason: p.Reason}
	ask.Tool.ID = p.ItemID
	yes, no = approval{Decision: "accept"}, approval{Decision: "decline"}
	switch {
	case method == "item/commandExecution/requestApproval":
		ask.Tool.Kind = bridge.ToolExecute
		ask.Tool.Title = cmp.Or(p.Command, ask.Tool.Title)
	case method == "item/fileChange/requestApproval":
		ask.Tool.Kind = bridge.ToolEdit
	case method == "item/permissions/requestApproval":
		ask.Tool.Kind = bridge.ToolOther
		ask.Tool.Title = "Widen the sandbox for this turn"
		ask.Tool.Input = p.Permissions
		yes, no = approval{Permissions: p.Permissions}, approval{Permissions: json.RawMessage("{}")}
	case method == "mcpServer/elicitation/request" && p.Meta.Kind == "mcp_tool_call":
		ask.Tool = bridge.ToolCall{ID: p.ServerName, Kind: bridge.ToolOther, Title: p.Message, Input: p.Meta.Input}
		yes, no = approval{Action: "accept"}, approval{Action: "decline"}
	default:
		ask = nil
	}
	return ask, yes, no
}
