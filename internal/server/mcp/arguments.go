package mcp

import (
	"maps"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/target"
)

// agentID is the argument, taken by every tool, with which a caller that cannot
// set a header names itself.
const agentID = "agent_id"

// The kinds of parameter, by their types in JSON Schema.
const (
	textParam = "string"
	listParam = "array"
	flagParam = "boolean"
)

// A param describes one argument, both to the model and to [tool.decode].
type param struct {
	name, description string
	kind              string // "" means textParam
	enum              []string
	required          bool
}

// arguments are those of one call. Each is held as a list of texts.
type arguments struct {
	values map[string][]string
	locate func(target.Target) target.Target // may be nil
}

// decode checks a call's arguments, with errors that tell a model how to put them right. What it
// returns is usable even with an error.
func (t tool) decode(raw []byte) (args arguments, err error) {
	given := map[string]json.RawMessage{} // for a nil one, the library makes room for 64
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return args, t.usageError("the arguments must be an object")
	}
	args.values = make(map[string][]string, len(given))
	for _, p := range append([]param{{name: agentID}}, t.params...) {
		value, ok := given[p.name]
		delete(given, p.name)
		if !ok || string(value) == "null" {
			if p.required {
				err = t.usageError(p.name + " is required")
			}
		} else if args.values[p.name], ok = p.decode(value); !ok {
			err = t.usageError(p.name + " must be " + p.expectation())
		}
	}
	if len(given) > 0 {
		err = t.usageError("there is no argument " + team.Show(slices.Sorted(maps.Keys(given))[0]))
	}
	return args, err
}

// decode accepts a model's near misses: one string for a list of them, a list encoded in a string, or
// a number for an id.
func (p param) decode(raw json.RawMessage) (values []string, ok bool) {
	var one string
	switch first := raw[0]; {
	case p.kind == flagParam:
		one = strings.Trim(string(raw), `"`)
		return []string{one}, one == "true" || one == "false"
	case first == '"':
		err := json.Unmarshal(raw, &one)
		if p.kind == listParam && strings.HasPrefix(one, "[") && json.Unmarshal([]byte(one), &values) == nil {
			return values, true
		}
		return []string{one}, err == nil
	case first == '[' && p.kind == listParam:
		err := json.Unmarshal(raw, &values)
		return values, err == nil
	}
	return []string{string(raw)}, p.name == "id" && strings.Trim(string(raw), "0123456789") == ""
}

func (p param) expectation() string {
	switch p.kind {
	case listParam:
		return "a list of strings"
	case flagParam:
		return "true or false"
	}
	return "a string"
}

func (t tool) usageError(problem string) error {
	var names []string
	for _, p := range t.params {
		name := p.name
		if !p.required {
			name += "?"
		}
		names = append(names, name)
	}
	return fault.New(fault.Invalid, "%s: call %s(%s)", problem, t.name, strings.Join(names, ", "))
}

func (a arguments) text(name string) string { return strings.Join(a.values[name], "") }

func (a arguments) flag(name string) bool { return slices.Contains(a.values[name], "true") }

func (a arguments) target(name string) target.Target { return a.targets(name)[0] }

func (a arguments) targets(name string) []target.Target {
	targets := make([]target.Target, len(a.values[name]))
	for i, value := range a.values[name] {
		targets[i] = target.Target(value)
		if a.locate != nil && i < team.MaxTargets {
			targets[i] = a.locate(targets[i])
		}
	}
	return targets
}
