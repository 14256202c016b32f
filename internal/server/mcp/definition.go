package mcp

import (
	"cmp"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A schema is the little of JSON Schema that every client's model accepts.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

func (t tool) definition() *sdk.Tool {
	input := schema{Type: "object", Properties: map[string]schema{agentID: {Type: textParam}}}
	for _, p := range t.params {
		s := schema{Type: cmp.Or(p.kind, textParam), Description: p.description, Enum: p.enum}
		if p.kind == listParam {
			s.Items = &schema{Type: textParam}
		}
		input.Properties[p.name] = s
		if p.required {
			input.Required = append(input.Required, p.name)
		}
	}
	raw, _ := json.Marshal(input) // a schema always encodes
	// Codex asks the user before each call of a tool that lacks these hints.
	hints := &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)}
	return &sdk.Tool{
		Name: t.name, Description: t.description, InputSchema: json.RawMessage(raw), Annotations: hints,
		Meta: sdk.Meta{"anthropic/alwaysLoad": true}, // or Claude Code shows its model only the name
	}
}
