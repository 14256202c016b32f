package codex

import (
	"context"
	"encoding/json"

	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

// A message is a line from Codex: JSON-RPC without the version. Each side numbers
// its own requests, so only the method tells a request from an answer.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params params          `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *rpcError       `json:"error"`
}

// An outgoing is a line to Codex.
type outgoing struct {
	ID     any       `json:"id,omitempty"`
	Method string    `json:"method,omitempty"`
	Params any       `json:"params,omitempty"`
	Result any       `json:"result,omitempty"`
	Error  *rpcError `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

const methodNotFound = -32601

// call makes a request, and decodes its answer into result unless that is nil.
func (c *conversation) call(ctx context.Context, method string, params, result any) error {
	answered := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.calls[id] = answered
	c.mu.Unlock()

	if err := c.process.Send(ctx, outgoing{ID: id, Method: method, Params: params}); err != nil {
		return err
	}
	answer, err := peerkit.Await(ctx, c.process, answered)
	switch {
	case err != nil:
		return err
	case answer.Error != nil:
		return fault.New(fault.Unavailable, "%s refused %s: %s", name, method, answer.Error.Message)
	case result == nil:
		return nil
	}
	if err := json.Unmarshal(answer.Result, result); err != nil {
		return fault.New(fault.Unavailable,
			"cannot read %s's answer to %s (%w): update it or Huddle", name, method, err)
	}
	return nil
}

func (c *conversation) handle(line []byte) {
	// What does not fit is left unset: some methods use a field's name for another thing.
	var m message
	_ = json.Unmarshal(line, &m)
	switch {
	case m.ID == nil:
		c.handleNotification(m.Method, m.Params)
	case m.Method != "":
		c.answer(m)
	default:
		var id int
		_ = json.Unmarshal(m.ID, &id) // no request has the id 0
		c.mu.Lock()
		defer c.mu.Unlock()
		if answered, ok := c.calls[id]; ok {
			c.setTurnIDLocked(m.Result)
			answered <- m
			delete(c.calls, id)
		}
	}
}

// setTurnIDLocked takes the turn's id from the answer to turn/start. The reading goroutine must do
// that, since the goroutine that made the call could be too late for the notifications that follow.
func (c *conversation) setTurnIDLocked(result json.RawMessage) {
	var started struct{ Turn struct{ ID string } }
	if t := c.turn; t != nil && t.id == "" && json.Unmarshal(result, &started) == nil {
		t.id = started.Turn.ID
	}
}
