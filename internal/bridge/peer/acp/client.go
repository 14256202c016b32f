package acp

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/acpwire"
)

// update takes in one session/update.
func (c *conversation) update(raw json.RawMessage) {
	var u sdk.SessionUpdate
	if json.Unmarshal(raw, &u) != nil {
		return // of a kind newer than the SDK
	}
	switch {
	case u.AgentMessageChunk != nil:
		c.relay.SetMessage(string(acpwire.Value(u.AgentMessageChunk.MessageId)))
		c.relay.Reply(part(u.AgentMessageChunk.Content))
	case u.AgentThoughtChunk != nil:
		c.relay.Think(part(u.AgentThoughtChunk.Content).Text)
	case u.ToolCall != nil, u.ToolCallUpdate != nil:
		if u.ToolCall != nil { // few agents give their messages ids
			c.relay.EndMessage()
		}
		var call sdk.ToolCallUpdate // the fields of both
		if json.Unmarshal(raw, &call) == nil {
			c.relay.Tool(c.toolCall(call))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.updates++
	if cost := acpwire.Value(u.UsageUpdate).Cost; cost != nil && cost.Currency == "USD" {
		c.cost = &cost.Amount
	}
	if u.AvailableCommandsUpdate != nil {
		c.commands = u.AvailableCommandsUpdate.AvailableCommands
	}
}

// serve answers the agent's requests. A grant is for this once: an option that
// would outlast the call is never chosen.
func (c *conversation) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var r sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &r); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	c.relay.EndMessage() // Gemini CLI announces such a tool call only by this request
	want := sdk.PermissionOptionKindRejectOnce
	if c.relay.Permit(ctx, bridge.Permission{Tool: c.toolCall(r.ToolCall)}) {
		want = sdk.PermissionOptionKindAllowOnce
	}
	outcome := sdk.NewRequestPermissionOutcomeCancelled()
	if i := slices.IndexFunc(r.Options, func(o sdk.PermissionOption) bool { return o.Kind == want }); i >= 0 {
		outcome = sdk.NewRequestPermissionOutcomeSelected(r.Options[i].OptionId)
	}
	return sdk.RequestPermissionResponse{Outcome: outcome}, nil
}

func (c *conversation) toolCall(u sdk.ToolCallUpdate) bridge.ToolCall {
	call := bridge.ToolCall{
		ID:    string(u.ToolCallId),
		Title: acpwire.Value(u.Title.Ptr()),
		Input: acpwire.Value(u.RawInput.Ptr()),
	}
	switch acpwire.Value(u.Kind.Ptr()) {
	case "":
	case sdk.ToolKindRead, sdk.ToolKindSearch:
		call.Kind = bridge.ToolRead
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		call.Kind = bridge.ToolEdit
	case sdk.ToolKindExecute:
		call.Kind = bridge.ToolExecute
	default:
		call.Kind = bridge.ToolOther
	}
	switch acpwire.Value(u.Status.Ptr()) {
	case "":
	case sdk.ToolCallStatusCompleted:
		call.Status = bridge.ToolDone
	case sdk.ToolCallStatusFailed:
		call.Status = bridge.ToolFailed
	default:
		call.Status = bridge.ToolRunning
	}
	addPath := func(path string) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.dir, path)
		}
		if !slices.Contains(call.Paths, path) {
			call.Paths = append(call.Paths, path)
		}
	}
	for _, location := range acpwire.Value(u.Locations.Ptr()) {
		addPath(location.Path)
	}
	for _, content := range acpwire.Value(u.Content.Ptr()) {
		if content.Diff != nil {
			addPath(content.Diff.Path)
		}
		call.Output += part(acpwire.Value(content.Content).Content).Text
	}
	return call
}
