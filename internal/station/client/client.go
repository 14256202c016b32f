// Package client defines what Huddle needs from a program that runs agents.
//
// Each supported program implements [Client] in a folder below this one, and package
// clients lists them. No other code names a client: it asks for its [Capabilities]
// and its [Identity] instead.
package client

import (
	"bytes"

	"huddle/internal/fault"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/edit"
	"huddle/internal/station/install"
)

// A Client is a program that runs agents and calls hooks. Its methods run on every hook
// event, so they do no I/O.
type Client interface {
	// The embedded interface gives the client's name and describes its configuration files.
	install.Client

	// Title returns the product's name, as its users write it.
	Title() string

	// Capabilities says what the client lets Huddle do.
	Capabilities() Capabilities

	// Identity says how to recognise the client's process, shell and MCP calls.
	Identity() Identity

	// Decode translates the payload of a hook, whose environment getenv looks up. An event
	// that Huddle does not follow has no Phase. Callers use [Parse].
	Decode(payload []byte, getenv func(string) string) (hook.Event, error)

	// Encode returns what a hook prints for an answer, or nil for silence. It never approves
	// a call, since that would skip the user's own permission prompt. Callers use [Render].
	Encode(hook.Event, hook.Answer) []byte

	// EndPayload returns the payload with which the client ends a session in dir.
	// "huddle doctor" uses it to try the installed hook.
	EndPayload(session, dir string) []byte
}

// Parse decodes and checks the payload that a client gave a hook. Even with an error,
// the event can be passed to [Render].
func Parse(c Client, payload []byte, getenv func(string) string) (hook.Event, error) {
	name := c.Name()
	payload = bytes.TrimLeft(payload, "\ufeff") // On Windows, a client may send byte order marks.
	e, err := c.Decode(payload, getenv)
	switch {
	case err != nil:
		return hook.Event{Client: name}, fault.New(fault.Invalid, "read %s hook event: %w", name, err)
	case e.Phase == "":
		return hook.Event{Client: name, Name: e.Name}, nil
	case e.Session == "":
		return hook.Event{Client: name}, fault.New(fault.Invalid, "%s hook event %s names no session", name, e.Name)
	}
	e.Client = name
	e.Holds = e.Phase == hook.BeforeTool && c.Capabilities().Holds
	e.Edits = edit.Combine(e.Edits)
	return e, nil
}

// Render returns what the hook should print, less the parts of the answer that this event
// cannot carry. It is nil if there is nothing to say and the client accepts silence.
func Render(c Client, e hook.Event, a hook.Answer) []byte {
	if !e.Speaks {
		a.Context = ""
	}
	if !e.Holds {
		a.Hold = ""
	}
	return c.Encode(e, a)
}
