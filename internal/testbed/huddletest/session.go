package huddletest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
)

// A Session plays one conversation of a client that uses [hook.Payload]: it sends
// "huddle hook" the events that the client would, and does what its tools would.
// Its fields may be changed between events. Paths are absolute, or relative to Dir.
type Session struct {
	Client   hook.ClientName
	ID       string
	Subagent string
	Dir      string
	Env      []string // added to the Machine's; a later entry beats an earlier one

	m *Machine
}

// Session returns a conversation in dir that has sent nothing yet. An empty name
// leaves the agent's name to the hub. The test's process stands in for the client.
// Its hooks wait for the hub however loaded the machine is.
func (m *Machine) Session(client hook.ClientName, name, dir string) *Session {
	s := &Session{Client: client, ID: rand.Text(), Dir: dir, m: m, Env: []string{
		"HUDDLE_AGENT=" + name,
		"HUDDLE_HOOK_TIMEOUT=" + testbed.Timeout.String(),
	}}
	if variable := clients.Identity(client).ProcessVariable; variable != "" {
		s.Env = append(s.Env, variable+"="+strconv.Itoa(os.Getpid()))
	}
	return s
}

// Said is what the hooks of one step told the client.
type Said struct {
	Context string // for the model
	Hold    string // why the tool call was refused
	Notice  string // for the user
}

// Told reports whether one line of what the model reads holds all of the parts.
func (s Said) Told(parts ...string) bool {
	return slices.ContainsFunc(strings.Split(s.Context+"\n"+s.Hold, "\n"), func(line string) bool {
		return line != "" &&
			!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}

// Fields are members of an event's payload, or of a tool's input.
type Fields = map[string]any

// Start begins the conversation.
func (s *Session) Start() Said { return s.Send("SessionStart", Fields{"source": "startup"}) }

// Prompt sends what the user typed.
func (s *Session) Prompt(text string) Said {
	return s.Send(s.eventName(hook.Prompt), Fields{"prompt": text})
}

// Stop ends the turn.
func (s *Session) Stop() Said { return s.Send(s.eventName(hook.TurnEnd), nil) }

// End ends the conversation.
func (s *Session) End() Said { return s.Send("SessionEnd", Fields{"reason": "other"}) }

// Read reads a file.
func (s *Session) Read(path string) Said {
	input := Fields{"file_path": s.abs(path)}
	tool := s.toolName(input, "Read", "read_file")
	if tool == "" {
		return s.shell("cat "+path, func() {})
	}
	return s.Send(s.eventName(hook.AfterTool), Fields{"tool_name": tool, "tool_input": input})
}

// Write writes a whole file, unless the call is held.
func (s *Session) Write(path, content string) Said {
	write := func() { s.m.Write(s.abs(path), content) }
	input := Fields{"file_path": s.abs(path), "content": content}
	tool := s.toolName(input, "Write", "write_file")
	if tool == "" {
		return s.patch("*** Add File: "+path+"\n"+marked("+", content), write)
	}
	return s.Tool(tool, input, write)
}

// Edit replaces text in a file, unless the call is held. For a client that edits by
// patch, the texts must be whole lines.
func (s *Session) Edit(path, old, replacement string) Said {
	write := func() {
		data, err := os.ReadFile(s.abs(path))
		s.m.check(err)
		if !strings.Contains(string(data), old) {
			s.m.tb.Fatalf("%s does not hold %q", path, old)
		}
		s.m.Write(s.abs(path), strings.Replace(string(data), old, replacement, 1))
	}
	input := Fields{"file_path": s.abs(path), "old_string": old, "new_string": replacement}
	tool := s.toolName(input, "Edit", "replace")
	if tool == "" {
		return s.patch("*** Update File: "+path+"\n@@\n"+marked("-", old)+marked("+", replacement), write)
	}
	return s.Tool(tool, input, write)
}

// Shell runs a command that must succeed, unless the call is held.
func (s *Session) Shell(command string) Said {
	return s.shell(command, func() { s.m.Run(s.Dir, "sh", "-c", command) })
}

func (s *Session) shell(command string, run func()) Said {
	tool := s.toolName(Fields{"command": "cat file"}, "Bash", "run_shell_command")
	return s.Tool(tool, Fields{"command": command}, run)
}

// Tool sends the events before and after any tool, and between them calls run.
// A call that is held goes no further.
func (s *Session) Tool(name string, input Fields, run func()) Said {
	call := Fields{"tool_name": name, "tool_input": input, "tool_use_id": rand.Text()}
	before := s.Send(s.eventName(hook.BeforeTool), call)
	if before.Hold != "" {
		return before
	}
	run()
	after := s.Send(s.eventName(hook.AfterTool), call)
	return Said{Context: strings.TrimSpace(before.Context + "\n" + after.Context), Notice: before.Notice + after.Notice}
}

// Send sends one event. The hook must exit 0, print no error and grant nothing.
func (s *Session) Send(event string, fields Fields) Said {
	s.m.tb.Helper()
	got := s.m.Feed(s.Payload(event, fields), s.Command("hook", string(s.Client)))
	var out struct {
		Reason, SystemMessage string
		HookSpecificOutput    struct{ AdditionalContext, PermissionDecisionReason string }
	}
	if got.Code != 0 || got.Stderr != "" || strings.Contains(got.Stdout, `"allow"`) ||
		json.Unmarshal([]byte(cmp.Or(got.Stdout, "{}")), &out) != nil {
		s.m.tb.Fatalf("the hook for %s ended with %+v", event, got)
	}
	said := Said{
		out.HookSpecificOutput.AdditionalContext,
		out.HookSpecificOutput.PermissionDecisionReason,
		out.SystemMessage,
	}
	if s.parse(event, nil).Holds && out.Reason != "" {
		said.Hold = out.Reason
	} else {
		said.Context += out.Reason
	}
	return said
}

// Payload returns what the client would give a hook.
func (s *Session) Payload(event string, fields Fields) string {
	all := Fields{"hook_event_name": event, "session_id": s.ID, "agent_id": s.Subagent, "cwd": s.Dir}
	maps.Copy(all, fields)
	data, err := json.Marshal(all)
	s.m.check(err)
	return string(data)
}

// Command returns a huddle command as the client would start it.
func (s *Session) Command(args ...string) *exec.Cmd {
	cmd := s.m.Command(s.Dir, "huddle", args...)
	cmd.Env = slices.Concat(cmd.Env, s.Env)
	return cmd
}

func (s *Session) patch(body string, run func()) Said {
	return s.Tool("apply_patch", Fields{"command": "*** Begin Patch\n" + body + "*** End Patch\n"}, run)
}

func marked(mark, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}

func (s *Session) client() client.Client {
	c, err := clients.Find(s.Client)
	s.m.check(err)
	return c
}

// parse returns what the client makes of an event, which has no phase if it is not understood.
func (s *Session) parse(event string, fields Fields) hook.Event {
	e, _ := client.Parse(s.client(), []byte(s.Payload(event, fields)), func(string) string { return "" })
	return e
}

// eventName returns the client's name for the first of its events in a phase.
func (s *Session) eventName(phase hook.Phase) string {
	for _, subscription := range s.client().Subscriptions() {
		if s.parse(subscription.Event, nil).Phase == phase {
			return subscription.Event
		}
	}
	s.m.tb.Fatalf("%s has no event in phase %s", s.Client, phase)
	return ""
}

// toolName returns the first of some usual names for a tool that the client has, or "".
func (s *Session) toolName(input Fields, names ...string) string {
	event := s.eventName(hook.BeforeTool)
	for _, name := range names {
		e := s.parse(event, Fields{"tool_name": name, "tool_input": input})
		if len(e.Reads)+len(e.Edits) > 0 {
			return name
		}
	}
	return ""
}

func (s *Session) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}
