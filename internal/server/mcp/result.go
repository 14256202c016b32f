package mcp

import (
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/segmentio/encoding/json"

	"huddle/internal/bridge"
	"huddle/internal/team"
)

// A result is the one object that every tool returns.
type result struct {
	OK     bool        `json:"ok"`
	Error  string      `json:"error,omitempty"`
	Answer string      `json:"answer,omitempty"`
	ID     string      `json:"id,omitempty"`
	To     []team.Name `json:"to,omitempty"`
	Queued bool        `json:"queued,omitempty"`

	Context string        `json:"context,omitempty"`
	State   bridge.State  `json:"state,omitempty"` // of a task whose turn is over
	Usage   *bridge.Usage `json:"usage,omitempty"`
	Next    string        `json:"next,omitempty"` // what the model is to do

	Alerts  []string `json:"alerts"`
	Waiting int      `json:"waiting,omitempty"`

	question *sdk.CallToolResult // if set, the client must answer this and call again
}

// An outcome is an encoded [result].
type outcome struct {
	object json.RawMessage
	failed bool
}

// forSDK gives the result in both forms, since clients differ in which one they
// show their model.
func (o outcome) forSDK() *sdk.CallToolResult {
	return &sdk.CallToolResult{
		Content:           []sdk.Content{&sdk.TextContent{Text: string(o.object)}},
		StructuredContent: o.object,
		IsError:           o.failed,
	}
}

func render(reply team.Reply, err error) outcome {
	const namedRecipients = 10
	to := reply.To[:min(len(reply.To), namedRecipients)]
	return result{Answer: reply.Answer, ID: reply.ID, Queued: reply.Queued, To: to}.encode(reply, err)
}

// encode completes the result with a reply's alerts, and any error.
func (r result) encode(reply team.Reply, err error) outcome {
	r.OK = err == nil
	r.Alerts = append([]string{}, reply.Alerts...) // never nil, which would encode as null
	r.Waiting = reply.Waiting
	if err != nil {
		r.Error = err.Error()
	}
	text, _ := json.Append(bufferFor(len(r.Answer)), r, 0) // a result always encodes; "<" and "&" stay as they are
	return outcome{text, err != nil}
}

// bufferFor returns an empty buffer with room for so many bytes of text as JSON. A long answer would
// otherwise be copied several times as its buffer grew.
func bufferFor(textBytes int) []byte {
	const envelope, bytesPerEscape = 256, 8
	return make([]byte, 0, envelope+textBytes+textBytes/bytesPerEscape)
}
