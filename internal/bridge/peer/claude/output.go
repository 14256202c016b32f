package claude

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// An output is a line from Claude Code. Its type says which fields are set.
type output struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Session string `json:"session_id"`
	Parent  string `json:"parent_tool_use_id"` // set on what a subagent says

	Command string `json:"command_uuid"`
	State   string `json:"state"`

	Event struct {
		Type    string                          `json:"type"`
		Message struct{ ID string }             `json:"message"`
		Block   struct{ Type string }           `json:"content_block"`
		Delta   struct{ Text, Thinking string } `json:"delta"`
	} `json:"event"`
	Message struct {
		ID      string  `json:"id"`
		Content content `json:"content"`
	} `json:"message"`
	Error string `json:"error"` // the message is Claude Code's report of a failure

	RequestID string   `json:"request_id"`
	Request   request  `json:"request"`
	Response  response `json:"response"`

	IsError bool                  `json:"is_error"`
	Result  string                `json:"result"`
	Errors  []string              `json:"errors"`
	Origin  struct{ Kind string } `json:"origin"` // what began a turn that no prompt did
	Prompts []string              `json:"user_message_uuids"`
	usageReport
}

// failure returns why a turn failed. The subtype can be "success" even then.
func (o output) failure() error {
	if !o.IsError {
		return nil
	}
	return fault.New(fault.Unavailable,
		"%s failed: %s", name, cmp.Or(o.Result, strings.Join(o.Errors, "; "), o.Subtype))
}

// content is a list of blocks, or a string that stands for one of text.
type content []struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Thinking  string          `json:"thinking"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	ToolUseID string          `json:"tool_use_id"`
	Content   content         `json:"content"`
	IsError   bool            `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = make(content, 1)
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	type blocks content
	_ = json.Unmarshal(data, (*blocks)(c)) // an error here would lose the rest of the line
	return nil
}

func (c content) text() string {
	var b strings.Builder
	for _, block := range c {
		b.WriteString(block.Text)
	}
	return b.String()
}

// repeats implements [child.Repeats]. It is true for the result of a turn whose reply has been passed
// on, and for the text of the message that has just been streamed. A message's keys come in whatever
// order the model's API gave them.
func (c *conversation) repeats(before []byte) bool {
	has := func(text string) bool { return bytes.Contains(before, []byte(text)) }
	switch {
	case has(`"input":`): // a tool's, where any key may occur
		return false
	case bytes.HasSuffix(before, []byte(`"result":`)):
		return c.replied
	}
	isText := bytes.HasPrefix(before, []byte(`{"type":"assistant"`)) && bytes.HasSuffix(before, []byte(`"text":`))
	sameMessage := has(`"id":"`+c.message+`"`) || !has(`"id":`)
	return c.streamed && isText && sameMessage
}

func (c *conversation) handle(line []byte) {
	// What does not fit is left unset: some types use a field's name for another thing.
	var o output
	_ = json.Unmarshal(line, &o)
	switch o.Type {
	case "control_response":
		if o.Response.RequestID == initialize {
			c.started(o.Response.failure())
		}
	case "control_request":
		c.answer(o.RequestID, o.Request)
	case "control_cancel_request":
		if withdraw, ok := c.asking[o.RequestID]; ok {
			withdraw()
		}
	case "result":
		c.started(o.failure()) // as when there is no such conversation to resume
		for id, withdraw := range c.asking {
			withdraw()
			delete(c.asking, id)
		}
	}
	t := c.follow(o)
	if t != nil {
		c.forward(o)
	}
	if o.Type == "result" {
		if t != nil {
			t.result <- turnResult{o.usage(c.spent), o.failure()}
		}
		c.spent = o.Spent
		c.message = ""
		c.streamed = false
		c.replied = false
	}
}

func (c *conversation) started(err error) {
	select {
	case c.ready <- err:
	default:
	}
}

// follow tracks the session and the turn, and returns the prompted turn if a line belongs to it. With
// a version of Claude Code that does not mark which prompt it answers, that is the next turn to begin.
func (c *conversation) follow(o output) *turn {
	c.mu.Lock()
	defer c.mu.Unlock()
	begins := o.Type == "system" && o.Subtype == "init"
	if begins {
		c.session = o.Session
	}
	t := c.turn
	switch {
	case t == nil:
	case o.Type == "command_lifecycle":
		startsNow := o.Command == t.id && o.State == "started"
		t.started = startsNow || t.started && c.marksTurns
		c.marksTurns = true
	case begins && !c.marksTurns:
		t.started = true
	case o.Type != "result":
	case c.isResultOf(t, o):
		c.turn = nil
		return t
	default:
		t.started = false
	}
	if t == nil || !t.started {
		return nil
	}
	return t
}

// isResultOf reports whether a result ends the prompted turn, and not one taken unasked.
func (c *conversation) isResultOf(t *turn, o output) bool {
	if t.started && c.marksTurns || slices.Contains(o.Prompts, t.id) {
		return true
	}
	unattributed := o.Origin.Kind == "" && len(o.Prompts) == 0
	return unattributed && (o.IsError || !c.marksTurns)
}

// forward gives the listener what a line adds.
func (c *conversation) forward(o output) {
	own := o.Parent == "" && o.Error == ""
	switch {
	case own && o.Event.Type == "message_start":
		c.message = o.Event.Message.ID
		c.relay.SetMessage(c.message)
		c.streamed = false
	case own && o.Event.Type == "content_block_start" && o.Event.Block.Type != "text":
		c.relay.EndMessage() // text on both sides of a tool call or a thought is not one sentence
	case own && o.Event.Type == "content_block_delta":
		c.streamed = true
		c.relay.Think(o.Event.Delta.Thinking)
		c.say(o.Event.Delta.Text)
	case o.Type == "result" && !o.IsError && !c.replied:
		c.say(o.Result)
	}
	alreadyStreamed := c.streamed && (c.message == "" || o.Message.ID == c.message)
	for _, b := range o.Message.Content {
		switch {
		case b.Type == "tool_use":
			c.relay.Tool(toolCall(b.ID, b.Name, b.Input))
		case b.Type == "tool_result" && b.IsError:
			c.relay.Tool(bridge.ToolCall{ID: b.ToolUseID, Status: bridge.ToolFailed, Output: b.Content.text()})
		case b.Type == "tool_result":
			c.relay.Tool(bridge.ToolCall{ID: b.ToolUseID, Status: bridge.ToolDone, Output: b.Content.text()})
		case own && o.Type == "assistant" && !alreadyStreamed:
			c.relay.SetMessage(o.Message.ID)
			c.relay.Think(b.Thinking)
			c.say(b.Text)
		}
	}
}

func (c *conversation) say(text string) {
	c.replied = c.replied || text != ""
	c.relay.Say(text)
}

// answer replies to a control request, without holding up what follows it.
func (c *conversation) answer(id string, r request) {
	ctx, withdraw := context.WithCancel(context.Background())
	c.asking[id] = withdraw
	c.process.Go(func() {
		defer withdraw()
		reply := response{Subtype: "error", RequestID: id, Error: "Huddle does not support " + r.Subtype}
		if r.Subtype == "can_use_tool" {
			reply = responseTo(id, r, c.relay.Permit(ctx, r.permission()))
		}
		if ctx.Err() == nil {
			// If the process has died, Prompt reports that.
			_ = c.process.Send(context.Background(), input{Type: "control_response", Response: &reply})
		}
	})
}
