package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

// A run is a prompt that awaits its end.
type run struct {
	id    string
	end   chan error
	usage bridge.Usage

	// These belong to the goroutine that reads.
	reply  peerkit.Digest
	detail string // what the model's provider said, which the run's error leaves out
}

// An event is the payload of one of the gateway's events. The event's name says which fields are set.
type event struct {
	RunID string

	State, DeltaText, ErrorMessage string
	Message                        content

	Stream string
	Data   struct {
		Delta, Phase, Name, ToolCallID string
		Args                           json.RawMessage
		Result                         content
		IsError                        bool
		OutputTokens                   *int64 // of the run so far
		FallbackStepFromFailureDetail  string
	}

	ID      string
	Request struct{ SessionKey, ToolCallID, Command, Title, Description string }
}

type content struct {
	Content []struct{ Text string }
}

func (c content) text() string {
	var b strings.Builder
	for _, block := range c.Content {
		b.WriteString(block.Text)
	}
	return b.String()
}

// handle takes in an event. The gateway sends those of every session.
func (c *conversation) handle(kind string, payload json.RawMessage) {
	// What does not fit is left unset: some events use a field's name for another thing.
	var e event
	_ = json.Unmarshal(payload, &e)
	c.state.Lock()
	r := c.run
	session := c.session
	c.state.Unlock()
	switch topic, asks := strings.CutSuffix(kind, ".approval.requested"); {
	case r == nil:
	case asks && e.Request.SessionKey == session:
		c.tasks.Go(func() { c.approve(topic, e) })
	case e.RunID != r.id:
	case kind == "chat":
		c.chat(r, e)
	case kind == "agent" && e.Stream == "thinking":
		c.relay.Think(e.Data.Delta)
	case kind == "agent" && e.Stream == "tool":
		c.tool(e)
	case kind == "agent" && e.Stream == "usage":
		c.state.Lock()
		defer c.state.Unlock()
		r.usage.OutputTokens = e.Data.OutputTokens
	case e.Data.FallbackStepFromFailureDetail != "":
		r.detail = " (" + e.Data.FallbackStepFromFailureDetail + ")"
	}
}

func (c *conversation) chat(r *run, e event) {
	// The gateway drops pieces for a slow reader, but each event has the whole so far.
	if whole := e.Message.text(); whole != "" && e.State != "error" {
		added := r.reply.Whole(whole)
		if added == whole { // it does not continue the text so far
			c.relay.EndMessage()
		}
		c.relay.Say(added)
	} else {
		c.relay.Say(r.reply.More(e.DeltaText))
	}
	var err error
	switch e.State {
	case "final":
	case "error", "aborted":
		err = fault.New(fault.Unavailable,
			"%s failed: %s%s", name, cmp.Or(e.ErrorMessage, "the run ended as "+e.State), r.detail)
	default:
		return
	}
	c.state.Lock()
	defer c.state.Unlock()
	c.run = nil
	r.end <- err
}

func (c *conversation) tool(e event) {
	call := bridge.ToolCall{
		ID:     e.Data.ToolCallID,
		Title:  e.Data.Name,
		Kind:   bridge.ToolOther,
		Input:  e.Data.Args,
		Output: e.Data.Result.text(),
	}
	switch e.Data.Name {
	case "read":
		call.Kind = bridge.ToolRead
	case "write", "edit", "apply_patch":
		call.Kind = bridge.ToolEdit
	case "exec":
		call.Kind = bridge.ToolExecute
	}
	switch {
	case e.Data.Phase == "start":
		c.relay.EndMessage()
		call.Status = bridge.ToolRunning
	case e.Data.Phase != "result":
		return
	case e.Data.IsError:
		call.Status = bridge.ToolFailed
	default:
		call.Status = bridge.ToolDone
	}
	c.relay.Tool(call)
}

// approve answers a request to run a command or a plugin's tool, for this once.
func (c *conversation) approve(topic string, e event) {
	r := e.Request
	ask := bridge.Permission{
		Tool: bridge.ToolCall{
			ID:    cmp.Or(r.ToolCallID, e.ID),
			Title: cmp.Or(r.Command, r.Title),
			Kind:  bridge.ToolOther,
		},
		Reason: r.Description,
	}
	if topic == "exec" {
		ask.Tool.Kind = bridge.ToolExecute
	}
	answer := struct {
		ID       string `json:"id"`
		Decision string `json:"decision"`
	}{e.ID, "deny"}
	if c.relay.Permit(context.Background(), ask) {
		answer.Decision = "allow-once"
	}
	// This fails if another operator has answered first.
	_ = c.call(context.Background(), topic+".approval.resolve", answer, nil)
}
