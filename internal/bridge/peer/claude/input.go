package claude

import (
	"encoding/base64"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
)

// initialize is the subtype of the first control request. Each request uses its subtype as its id.
const initialize = "initialize"

// An input is a line to Claude Code.
type input struct {
	Type string `json:"type"`

	UUID    string       `json:"uuid,omitempty"`
	Message *userMessage `json:"message,omitempty"`
	// Verbatim keeps "/clear" from being a command, and "@path" from attaching a file.
	Verbatim bool `json:"client_composed,omitempty"`

	RequestID string    `json:"request_id,omitempty"`
	Request   *request  `json:"request,omitempty"`
	Response  *response `json:"response,omitempty"`
}

func control(subtype string) input {
	return input{Type: "control_request", RequestID: subtype, Request: &request{Subtype: subtype}}
}

type userMessage struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// A block is part of a prompt, as in the Messages API.
type block struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Title  string `json:"title,omitempty"`
	Source source `json:"source,omitzero"`
}

// mayBeInterpreted reports whether Claude Code might find a command or a file to attach
// in a block. Only then is a prompt marked verbatim, since that also costs it the
// context that Claude Code adds to a turn.
func (b block) mayBeInterpreted() bool {
	return strings.HasPrefix(strings.TrimSpace(b.Text), "/") || strings.Contains(b.Text, "@")
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

func blocks(prompt []bridge.Part) ([]block, error) {
	content := make([]block, len(prompt))
	for i, p := range prompt {
		if peerkit.IsImage(p) {
			content[i] = block{Type: "image", Source: sourceOf(p)}
		} else if peerkit.MediaType(p) == "application/pdf" && p.Bytes != nil {
			content[i] = block{Type: "document", Title: p.Name, Source: sourceOf(p)}
		} else if text, ok := peerkit.Text(p); ok {
			content[i] = block{Type: "text", Text: text}
		} else {
			return nil, peerkit.RefusePart(name, p)
		}
	}
	return content, nil
}

func sourceOf(p bridge.Part) source {
	return source{Type: "base64", MediaType: peerkit.MediaType(p), Data: base64.StdEncoding.EncodeToString(p.Bytes)}
}
