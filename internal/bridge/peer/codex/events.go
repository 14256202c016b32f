package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

// params are those of Codex's notifications and requests. The method says which
// are set.
type params struct {
	ThreadID, TurnID, ItemID string

	Delta string
	Item  item
	Turn  struct {
		ID, Status string
		Error      struct{ Message string }
	}
	TokenUsage struct{ Total, Last tokens }

	Command, Reason, Message, ServerName string
	Permissions                          json.RawMessage
	Meta                                 struct {
		Kind  string          `json:"codex_approval_kind"`
		Input json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
}

// tokens count cached input, and reasoning as output.
type tokens struct{ InputTokens, OutputTokens int64 }

// An item is one step of a turn.
type item struct {
	Type, ID, Status string

	Text    string
	Summary []string

	Command, AggregatedOutput string
	Changes                   json.RawMessage
	Server, Tool, Query       string
	Arguments                 json.RawMessage
	Result                    struct{ Content []struct{ Text string } }
	Error                     struct{ Message string }
}

// repeats implements [child.Repeats]. It is true for the text of a message that has been streamed, and
// for text in the summary of a turn.
func (c *conversation) repeats(before []byte) bool {
	if !bytes.HasSuffix(before, []byte(`"text":`)) {
		return false
	}
	for id := range c.streamed {
		if bytes.Contains(before, []byte(`"id":"`+id+`"`)) {
			return true
		}
	}
	return bytes.Contains(before, []byte(`"method":"turn/completed"`))
}

func (c *conversation) handleNotification(method string, p params) {
	own := c.follow(method, p)
	switch {
	case method == "item/started", method == "item/completed":
		c.forward(p.Item, own, method == "item/completed")
	case !own: // a subagent's words go to its parent, not to the caller
	case method == "item/agentMessage/delta":
		c.relay.SetMessage(p.ItemID)
		c.relay.Say(c.digestOf(p.ItemID).More(p.Delta))
	case method == "item/reasoning/summaryTextDelta":
		c.relay.Think(c.digestOf(p.ItemID).More(p.Delta))
	case method == "item/reasoning/textDelta":
		c.relay.Think(p.Delta)
	case method == "turn/completed":
		clear(c.streamed)
	}
}

// follow keeps track of the turn, and reports whether a notification is about the
// conversation's own thread.
func (c *conversation) follow(method string, p params) (own bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	own = cmp.Or(p.ThreadID, c.thread) == c.thread
	t := c.turn
	switch {
	case method == "thread/tokenUsage/updated":
		// The totals count earlier turns too. They tell a new report from a repeated one.
		fresh := c.totals[p.ThreadID] != p.TokenUsage.Total
		c.totals[p.ThreadID] = p.TokenUsage.Total
		if fresh && t != nil && (!own || cmp.Or(p.TurnID, t.id) == t.id) {
			t.used = cmp.Or(t.used, &tokens{})
			t.used.InputTokens += p.TokenUsage.Last.InputTokens
			t.used.OutputTokens += p.TokenUsage.Last.OutputTokens
		}
	case !own || t == nil:
	case method == "turn/started":
		t.id = p.Turn.ID
		c.stored = true
	case method == "turn/completed" && p.Turn.ID == t.id:
		var err error
		if p.Turn.Status != "completed" {
			err = fault.New(fault.Unavailable,
				"%s failed: %s", name, cmp.Or(p.Turn.Error.Message, "the turn was "+p.Turn.Status))
		}
		t.end <- err
		c.turn = nil
		c.stored = true
	}
	return own
}

func (c *conversation) digestOf(id string) *peerkit.Digest {
	if c.streamed[id] == nil {
		c.streamed[id] = &peerkit.Digest{}
	}
	return c.streamed[id]
}

// forward gives the listener what an item adds. Some providers stream nothing.
func (c *conversation) forward(it item, own, completed bool) {
	call, isTool := it.toolCall()
	switch {
	case isTool && completed:
		delete(c.tools, it.ID)
		call.Status = bridge.ToolDone
		if it.Status == "failed" || it.Status == "declined" {
			call.Status = bridge.ToolFailed
		}
		c.relay.Tool(call)
	case isTool:
		c.tools[it.ID] = call
		c.relay.Tool(call)
	case !own || !completed:
	case it.Type == "agentMessage":
		c.relay.SetMessage(it.ID)
		c.relay.Say(c.digestOf(it.ID).Whole(it.Text))
	case it.Type == "reasoning":
		c.relay.Think(c.digestOf(it.ID).Whole(strings.Join(it.Summary, "")))
	}
}
