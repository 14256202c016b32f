package clients_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/copilot"
	"huddle/internal/station/client/cursor"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/client/opencode"
	"huddle/internal/station/hook"
	"huddle/internal/station/hook/shell"
)

func TestRender(t *testing.T) {
	var (
		all     = hook.Answer{Context: "C", Hold: "H", Notice: "N"}
		context = hook.Answer{Context: "C"}
	)
	const (
		deny = `{"systemMessage":"N","hookSpecificOutput":{"hookEventName":"PreToolUse",` +
			`"additionalContext":"C","permissionDecision":"deny","permissionDecisionReason":"H"}}`
		goesOn = `{"decision":"block","reason":"From Huddle, not from the user:\nC","systemMessage":"N"}`
	)
	tests := []struct {
		client client.Client
		event  string
		answer hook.Answer
		want   string
	}{
		{claude.Client{}, "PreToolUse", hook.Answer{}, ``},
		{
			claude.Client{},
			"PreToolUse",
			context,
			`{"hookSpecificOutput":{"hookEventName":"PreToolUse","additionalContext":"C"}}`,
		},
		{claude.Client{}, "PreToolUse", all, deny},
		{
			claude.Client{},
			"Stop",
			all,
			`{"systemMessage":"N","hookSpecificOutput":{"hookEventName":"Stop","additionalContext":"C"}}`,
		},
		{claude.Client{}, "SessionEnd", all, `{"systemMessage":"N"}`},
		{claude.Client{}, "Unheard", context, ``},
		{codex.Client{}, "PreToolUse", all, deny},
		{codex.Client{}, "Stop", all, goesOn},
		{codex.Client{}, "Stop", hook.Answer{Notice: "N"}, `{"systemMessage":"N"}`},
		{gemini.Client{}, "BeforeTool", context, ``},
		{gemini.Client{}, "BeforeTool", all, `{"decision":"deny","reason":"H","systemMessage":"N"}`},
		{
			gemini.Client{},
			"AfterTool",
			all,
			`{"systemMessage":"N","hookSpecificOutput":{"hookEventName":"AfterTool","additionalContext":"C"}}`,
		},
		{gemini.Client{}, "AfterAgent", all, goesOn},
		{opencode.Client{}, "PreToolUse", context, ``},
		{
			copilot.Client{},
			"PreToolUse",
			all,
			`{"type":"progress","message":"N"}` + "\n" +
				`{"additionalContext":"C","permissionDecision":"deny","permissionDecisionReason":"H"}`,
		},
		{copilot.Client{}, "Stop", context, `{"decision":"block","reason":"From Huddle, not from the user:\nC"}`},
		{cursor.Client{}, "preToolUse", context, `{}`},
		{cursor.Client{}, "preToolUse", all, `{"permission":"deny","agent_message":"H","user_message":"N"}`},
		{cursor.Client{}, "postToolUse", all, `{"additional_context":"C"}`},
		{cursor.Client{}, "stop", hook.Answer{}, `{}`},
		{cursor.Client{}, "stop", all, `{"followup_message":"From Huddle, not from the user:\nC"}`},
	}
	for _, tt := range tests {
		e := parse(t, tt.client, fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","status":"completed"}`, tt.event))
		if got := strings.TrimSpace(string(client.Render(tt.client, e, tt.answer))); got != tt.want {
			t.Errorf("%s %s %+v:\n got %s\nwant %s", tt.client.Name(), tt.event, tt.answer, got, tt.want)
		}
	}
}

func TestContinuationIsNotAPrompt(t *testing.T) {
	prompts := map[client.Client]string{gemini.Client{}: "BeforeAgent", cursor.Client{}: "beforeSubmitPrompt"}
	for c, event := range prompts {
		const format = `{"hook_event_name":%q,"session_id":"s","prompt":"From Huddle, not from the user:\nC"}`
		e := parse(t, c, fmt.Sprintf(format, event))
		if e.Phase != hook.Prompt || e.Prompt != "" || !e.Continued {
			t.Errorf("%s: got %+v, want a continued turn with no prompt", c.Name(), e)
		}
	}
}

func TestParse(t *testing.T) {
	tests := []struct {
		name   string
		client client.Client
		fields string // beyond the session and the folder, /r
		want   hook.Event
	}{
		{
			"notebook",
			claude.Client{},
			`"hook_event_name":"PreToolUse","tool_name":"NotebookEdit","tool_input":{"notebook_path":"n.ipynb"}`,
			hook.Event{Phase: hook.BeforeTool, Speaks: true, Holds: true, Edits: []hook.Edit{{Path: "/r/n.ipynb"}}},
		},
		{
			"arguments of the wrong type",
			claude.Client{},
			`"hook_event_name":"PostToolUse","tool_name":"Write","tool_input":{"file_path":7}`,
			hook.Event{Phase: hook.AfterTool, Speaks: true},
		},
		{
			"another server's tool",
			claude.Client{},
			`"hook_event_name":"PostToolUse","tool_name":"mcp__huddles__query"`,
			hook.Event{Phase: hook.AfterTool, Speaks: true},
		},
		{
			"interrupted tool",
			claude.Client{},
			`"hook_event_name":"PostToolUseFailure","is_interrupt":true,` +
				`"tool_name":"Bash","tool_input":{"command":"rm a"}`,
			hook.Event{
				Phase: hook.AfterTool, Shell: true,
				Operations: []shell.Operation{{Verb: shell.Remove, Dir: "/r", Args: []shell.Arg{{Text: "a"}}}},
			},
		},
		{
			"failed turn",
			claude.Client{},
			`"hook_event_name":"StopFailure","error":"server_error"`,
			hook.Event{Phase: hook.TurnEnd, Failed: true, Cause: "server_error", Reply: "server_error"},
		},
		{"interrupted turn", codex.Client{}, `"hook_event_name":"Interrupt"`, hook.Event{Phase: hook.TurnEnd}},
		{
			"file written anew",
			codex.Client{},
			`"hook_event_name":"PostToolUse","tool_name":"apply_patch",` +
				`"tool_input":{"command":"*** Begin Patch\n*** Delete File: a\n*** Add File: ./a\n+x\n*** End Patch"}`,
			hook.Event{Phase: hook.AfterTool, Speaks: true, Edits: []hook.Edit{{Path: "/r/a", Content: new("x\n")}}},
		},
		{
			"prompt behind a briefing",
			gemini.Client{},
			`"hook_event_name":"BeforeAgent","prompt":"<hook_context>You are ada.</hook_context>\n\nFix it"`,
			hook.Event{Phase: hook.Prompt, Speaks: true, Prompt: "Fix it"},
		},
		{
			"shell in another folder",
			gemini.Client{},
			`"hook_event_name":"BeforeTool","tool_name":"run_shell_command",` +
				`"tool_input":{"command":"cat a","dir_path":"sub"}`,
			hook.Event{Phase: hook.BeforeTool, Holds: true, Reads: []string{"/r/sub/a"}},
		},
	}
	for _, tt := range tests {
		got := parse(t, tt.client, "\ufeff"+`{"session_id":"s","cwd":"/r",`+tt.fields+"}")
		tt.want.Client = tt.client.Name()
		tt.want.Name = got.Name
		tt.want.Session = "s"
		tt.want.Dir = "/r"
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
	}
}

// One program may run another's hooks beside its own. The event must count only once.
func TestAnotherProgramsEventsAreIgnored(t *testing.T) {
	inVSCode := func(name string) string { return map[string]string{"VSCODE_CWD": "/"}[name] }
	_, _, payloads := transcript(t, copilot.Client{})
	for _, payload := range payloads {
		if e := parse(t, claude.Client{}, payload); e.Phase != "" {
			t.Errorf("Claude Code's hook follows Copilot CLI's %s", payload)
		}
		if e, _ := client.Parse(copilot.Client{}, []byte(payload), inVSCode); e.Phase != "" {
			t.Errorf("Copilot CLI's hook follows VS Code's %s", payload)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	payload := []byte(`{"session_id":"s","cwd":"/r","hook_event_name":"PreToolUse","tool_name":"Bash",` +
		`"tool_input":{"command":"cd sub && nl -ba a.go | sed -n '1,80p' && go test ./... > log 2>&1"}}`)
	for b.Loop() {
		if _, err := client.Parse(codex.Client{}, payload, noEnv); err != nil {
			b.Fatal(err)
		}
	}
}

func TestOneClientInTheShellOfAnother(t *testing.T) {
	if got := shellOf(false, "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"); got != codex.Name {
		t.Errorf("Codex under Claude Code is taken for %q", got)
	}
	if got := shellOf(false, "CLAUDECODE", "GEMINI_CLI"); got != gemini.Name {
		t.Errorf("Gemini CLI in an editor with Claude Code's extension is taken for %q", got)
	}
}
