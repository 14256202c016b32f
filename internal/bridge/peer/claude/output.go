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
	bill
}

// failure returns why a turn failed. The subtype can be "success" even then.
func (o output) failure() error {
	if !o.IsError {
		return nil
	}
	return fault.New(fault.Unavailable, "%s failed: %s", name, cmp.Or(o.Result, strings.Join(o.Errors, "; "), o.Subtype))
}

// content is a list of blocks, or a string that stands for one of text.
type content []struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Thinking string          `json:"thinking"`
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Input    json.RawMessage `json:"input"`
	Answers  string          `json:"tool_use_id"`
	Content  content         `json:"content"`
	IsError  bool            `json:"is_error"`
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

// repeats holds for the result of a turn that has spoken, and for the text of the
// message that has just been streamed.
// A message's keys come in whatever order the model's API gave them.
func (c *conversation) repeats(before []byte) bool {
	has := func(text string) bool { return bytes.Contains(before, []byte(text)) }
	switch {
	case has(`"input":`): // a tool's, where any key may occur
		return false
	case bytes.HasSuffix(before, []byte(`"result":`)):
		return c.spoke
	}
	return c.streamed && bytes.HasPrefix(before, []byte(`{"type":"assistant"`)) && bytes.HasSuffix(before, []byte(`"text":`)) &&
		(has(`"id":"`+c.message+`"`) || !has(`"id":`))
}

func (c *conversation) handle(line []byte) {
	// What does not fit is left unset: some types use a field's name for another thing.
	var o output
	_ = json.Unmarshal(line, &o)
	switch o.Type {
	case "control_response":
		if o.Response.RequestID == greeting {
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
		c.pass(o)
	}
	if o.Type == "result" {
		if t != nil {
			t.result <- ending{o.usage(c.spent), o.failure()}
		}
		c.spent, c.message, c.streamed, c.spoke = o.Spent, "", false, false
	}
}

func (c *conversation) started(err error) {
	select {
	case c.ready <- err:
	default:
	}
}

// follow keeps track of the conversation, and returns the turn that was asked for if
// a line belongs to it. Under a version that does not mark which prompt it answers,
// that is the next turn to begin.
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
		t.started = t.started && c.marks || o.Command == t.id && o.State == "started"
		c.marks = true
	case begins && !c.marks:
		t.started = true
	case o.Type != "result":
	case t.started && c.marks, slices.Contains(o.Prompts, t.id), (o.IsError || !c.marks) && o.Origin.Kind == "" && len(o.Prompts) == 0:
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

// pass gives the listener what a line adds.
func (c *conversation) pass(o output) {
	own := o.Parent == "" && o.Error == ""
	switch {
	case own && o.Event.Type == "message_start":
		c.message, c.streamed = o.Event.Message.ID, false
	case own && o.Event.Type == "content_block_delta":
		c.streamed = true
		c.gate.Think(o.Event.Delta.Thinking)
		c.say(o.Event.Delta.Text)
	case o.Type == "result" && !o.IsError && !c.spoke:
		c.say(o.Result)
	}
	for _, b := range o.Message.Content {
		switch {
		case b.Type == "tool_use":
			c.gate.Tool(toolCall(b.ID, b.Name, b.Input))
		case b.Type == "tool_result" && b.IsError:
			c.gate.Tool(bridge.ToolCall{ID: b.Answers, Status: bridge.ToolFailed, Output: b.Content.text()})
		case b.Type == "tool_result":
			c.gate.Tool(bridge.ToolCall{ID: b.Answers, Status: bridge.ToolDone, Output: b.Content.text()})
		case own && o.Type == "assistant" && (!c.streamed || c.message != "" && o.Message.ID != c.message):
			c.gate.Think(b.Thinking)
			c.say(b.Text)
		}
	}
}

func (c *conversation) say(text string) {
	c.spoke = c.spoke || text != ""
	c.gate.Say(text)
}

// answer replies to a control request, without holding up what follows it.
func (c *conversation) answer(id string, r request) {
	ctx, withdraw := context.WithCancel(context.Background())
	c.asking[id] = withdraw
	c.process.Go(func() {
		defer withdraw()
		reply := response{Subtype: "error", RequestID: id, Error: "Huddle does not support " + r.Subtype}
		if r.Subtype == "can_use_tool" {
			reply = responseTo(id, r, c.gate.Permit(ctx, r.permission()))
		}
		if ctx.Err() == nil {
			_ = c.process.Send(context.Background(), input{Type: "control_response", Response: &reply}) // Prompt reports a dead process
		}
	})
}
