package a2awire

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"huddle/internal/bridge"
)

// Hints are what a caller may set in the metadata of a request or its message.
type Hints struct {
	Format  bridge.Format `json:"return_format,omitempty"`
	Dir     string        `json:"huddle.dir,omitempty"`
	Chain   []string      `json:"huddle.chain,omitempty"`
	Permits *bool         `json:"huddle.permits,omitempty"` // nil means true
}

// Notes are the fields that the protocol has no place for. They go in the metadata of a task or a
// status update.
type Notes struct {
	Thought    string             `json:"huddle.thought,omitempty"`
	Tool       *bridge.ToolCall   `json:"huddle.tool,omitempty"`
	Permission *bridge.Permission `json:"huddle.permission,omitempty"`
	Usage      Usage              `json:"huddle.usage,omitzero"`
}

// Usage is [bridge.Usage] in camelCase, as the protocol wants all names.
type Usage struct {
	InputTokens  *int64   `json:"inputTokens,omitempty"`
	OutputTokens *int64   `json:"outputTokens,omitempty"`
	CostUSD      *float64 `json:"costUsd,omitempty"`
}

// Metadata returns hints or notes in the form that the SDK takes, or nil for none.
func Metadata[T Hints | Notes](v T) map[string]any {
	if reflect.ValueOf(v).IsZero() {
		return nil
	}
	var fields map[string]json.RawMessage
	data, _ := json.Marshal(v) // the gateway lets no broken JSON into a tool's input
	_ = json.Unmarshal(data, &fields)
	return toAnyMap(fields)
}

// toAnyMap returns an object's fields as the SDK takes them, their bytes unchanged.
func toAnyMap(fields map[string]json.RawMessage) map[string]any {
	loose := make(map[string]any, len(fields))
	for name, value := range fields {
		loose[name] = value
	}
	return loose
}

// ReadMetadata sets what the metadata has of v. It reports a value of the wrong
// type, and still sets the rest.
func ReadMetadata[T Hints | Notes](metadata map[string]any, v *T) error {
	if len(metadata) == 0 {
		return nil
	}
	data, _ := json.Marshal(metadata) // it was decoded from JSON
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(data, v)); ok {
		return fmt.Errorf(
			"the metadata's %s cannot hold a %s: it takes %s",
			wrong.Field,
			wrong.Value,
			wrong.Type.Kind(),
		)
	}
	return nil
}
