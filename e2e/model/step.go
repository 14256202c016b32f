//go:build e2e || slow

package model

import "context"

// A Step is one thing that the model does, in whichever tool calls the client
// at hand offers for it. Paths are relative to the agent's folder, or absolute.
// Copilot CLI takes only absolute ones.
type Step struct {
	do     func(context.Context) // if set, the step sends nothing
	action action
}

// An action is one reply. Each is one of the types below.
type action interface{ isAction() }

type (
	say      struct{ text string }
	prefaced struct {
		text string
		call action
	}
	fail   struct{}
	recite struct {
		thought string
		pieces  []string
		pause   func()
	}
	read    struct{ path string }
	write   struct{ path, content string }
	replace struct{ path, from, to string }
	patch   struct{ text string }
	shell   struct{ command string }
	spawn   struct{ steps []Step }
	join    struct{}
	call    struct {
		server, tool string
		args         Object
	}
)

func (say) isAction()      {}
func (prefaced) isAction() {}
func (recite) isAction()   {}
func (fail) isAction()     {}
func (read) isAction()     {}
func (write) isAction()    {}
func (replace) isAction()  {}
func (patch) isAction()    {}
func (shell) isAction()    {}
func (spawn) isAction()    {}
func (join) isAction()     {}
func (call) isAction()     {}

// An Object is a JSON object.
type Object = map[string]any

// Say ends the turn with text.
func Say(text string) Step { return Step{action: say{text}} }

// SayThen says text, and in the same response makes the tool call of a step.
func SayThen(text string, call Step) Step { return Step{action: prefaced{text, call.action}} }

// split returns the actions that make up one response.
func split(a action) []action {
	if p, ok := a.(prefaced); ok {
		return []action{say{p.text}, p.call}
	}
	return []action{a}
}

// Recite ends the turn with a thought, unless that is empty, and then text in
// pieces. It calls pause once each piece has been sent.
func Recite(thought string, pieces []string, pause func()) Step {
	return Step{action: recite{thought, pieces, pause}}
}

// Fail ends the turn with an error from the model's API.
func Fail() Step { return Step{action: fail{}} }

// Read reads a file. Claude Code changes only files that it has read.
func Read(path string) Step { return Step{action: read{path}} }

// Write gives a file its whole content.
func Write(path, content string) Step { return Step{action: write{path, content}} }

// Replace replaces text that occurs once in a file. Codex edits by line, so from
// and to must be whole lines, given without the last line break.
func Replace(path, from, to string) Step { return Step{action: replace{path, from, to}} }

// Patch applies a patch in Codex's format. Only Codex can, and OpenCode and Copilot CLI
// with [DirectModel].
func Patch(text string) Step { return Step{action: patch{text}} }

// Shell runs a shell command.
func Shell(command string) Step { return Step{action: shell{command}} }

// Call calls a tool of an MCP server.
func Call(server, tool string, args Object) Step {
	if args == nil {
		args = Object{}
	}
	return Step{action: call{server, tool, args}}
}

// Spawn has a subagent take steps, and waits for it to finish.
func Spawn(steps ...Step) Step { return Step{action: spawn{steps}} }

// Do runs f when the client asks for the next step, so after the steps before
// it have taken effect. The context ends if the client hangs up. As f does not
// run on the test's goroutine, it must not call Fatal.
func Do(f func(context.Context)) Step { return Step{do: f} }

// Signal returns a pair of steps that order two scripts: the one that reaches
// wait goes no further until the other has reached send.
func Signal() (send, wait Step) {
	sent := make(chan struct{})
	send = Do(func(context.Context) { close(sent) })
	wait = Do(func(ctx context.Context) {
		select {
		case <-sent:
		case <-ctx.Done():
		}
	})
	return send, wait
}
