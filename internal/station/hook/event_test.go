package hook_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/station/hook"
)

var update = flag.Bool("update", false, "rewrite the events in testdata")

func noEnv(string) string { return "" }

// transcript returns a client's file in testdata, where each payload is on a
// line that starts with ">" and its event on the next, which starts with "<".
func transcript(tb testing.TB, client hook.Client) (path, text string, payloads []string) {
	tb.Helper()
	path = filepath.Join("testdata", string(client)+".txt")
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if payload, ok := strings.CutPrefix(line, "> "); ok {
			payloads = append(payloads, payload)
		}
	}
	return path, string(data), payloads
}

func parse(t *testing.T, client hook.Client, payload string) hook.Event {
	t.Helper()
	e, err := hook.Parse(client, []byte(payload), noEnv)
	if err != nil {
		t.Fatalf("%s: %v", payload, err)
	}
	return e
}

func TestParseTranscripts(t *testing.T) {
	for _, client := range hook.Clients() {
		t.Run(string(client), func(t *testing.T) {
			path, want, payloads := transcript(t, client)
			var got strings.Builder
			heading, _, _ := strings.Cut(want, "\n")
			fmt.Fprintln(&got, heading)
			for _, payload := range payloads {
				event, err := json.Marshal(parse(t, client, payload))
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(&got, "\n> %s< %s\n", payload, event)
			}
			if *update {
				if err := os.WriteFile(path, []byte(got.String()), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(want, got.String()); diff != "" {
				t.Errorf("%s (-want +got):\n%s", path, diff)
			}
		})
	}
}

// Every subscription is understood, and its matcher lets through each call that
// Huddle must see beforehand.
func TestSubscriptions(t *testing.T) {
	for _, client := range hook.Clients() {
		matchers := map[string]string{}
		for _, s := range hook.Subscriptions(client) {
			matchers[s.Event] = s.Matcher
			if parse(t, client, fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s"}`, s.Event)).Phase == "" {
				t.Errorf("%s: %s has no phase", client, s.Event)
			}
		}
		_, _, payloads := transcript(t, client)
		for _, payload := range payloads {
			var call struct {
				Tool string `json:"tool_name"`
			}
			if err := json.Unmarshal([]byte(payload), &call); err != nil {
				t.Fatal(err)
			}
			if e := parse(t, client, payload); e.Phase == hook.BeforeTool {
				want := call.Tool == "Bash" || e.Shell || e.OwnTool || len(e.Edits) > 0
				if got := regexp.MustCompile(matchers[e.Name]).MatchString(call.Tool); got != want {
					t.Errorf("%s: matches %s = %t, want %t", client, call.Tool, got, want)
				}
			}
		}
	}
}

func TestParse(t *testing.T) {
	tests := []struct {
		name   string
		client hook.Client
		fields string // beyond the session and the folder, /r
		want   hook.Event
	}{
		{
			"notebook", hook.Claude,
			`"hook_event_name":"PreToolUse","tool_name":"NotebookEdit","tool_input":{"notebook_path":"n.ipynb"}`,
			hook.Event{Phase: hook.BeforeTool, Speaks: true, Holds: true, Edits: []hook.Edit{{Path: "/r/n.ipynb"}}},
		},
		{
			"arguments of the wrong type", hook.Claude,
			`"hook_event_name":"PostToolUse","tool_name":"Write","tool_input":{"file_path":7}`,
			hook.Event{Phase: hook.AfterTool, Speaks: true},
		},
		{
			"another server's tool", hook.Claude,
			`"hook_event_name":"PostToolUse","tool_name":"mcp__huddles__query"`,
			hook.Event{Phase: hook.AfterTool, Speaks: true},
		},
		{
			"interrupted tool", hook.Claude,
			`"hook_event_name":"PostToolUseFailure","is_interrupt":true,"tool_name":"Bash","tool_input":{"command":"rm a"}`,
			hook.Event{Phase: hook.AfterTool, Shell: true},
		},
		{"failed turn", hook.Claude, `"hook_event_name":"StopFailure","error":"server_error"`, hook.Event{Phase: hook.TurnEnd}},
		{"interrupted turn", hook.Codex, `"hook_event_name":"Interrupt"`, hook.Event{Phase: hook.TurnEnd}},
		{
			"file written anew", hook.Codex,
			`"hook_event_name":"PostToolUse","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Delete File: a\n*** Add File: ./a\n+x\n*** End Patch"}`,
			hook.Event{Phase: hook.AfterTool, Speaks: true, Edits: []hook.Edit{{Path: "/r/a", Content: new("x\n")}}},
		},
		{
			"prompt behind a briefing", hook.Gemini,
			`"hook_event_name":"BeforeAgent","prompt":"<hook_context>You are ada.</hook_context>\n\nFix it"`,
			hook.Event{Phase: hook.Prompt, Speaks: true, Prompt: "Fix it"},
		},
		{
			"shell in another folder", hook.Gemini,
			`"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"cat a","dir_path":"sub"}`,
			hook.Event{Phase: hook.BeforeTool, Holds: true, Reads: []string{"/r/sub/a"}},
		},
	}
	for _, tt := range tests {
		got := parse(t, tt.client, "\ufeff"+`{"session_id":"s","cwd":"/r",`+tt.fields+"}")
		tt.want.Client, tt.want.Name, tt.want.Session, tt.want.Dir = tt.client, got.Name, "s", "/r"
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tt.name, diff)
		}
	}
}

func TestParseClaudeEnvironment(t *testing.T) {
	tests := []struct {
		name     string
		fields   string
		env      map[string]string
		phase    hook.Phase
		attended bool
	}{
		{"terminal", ``, map[string]string{"CLAUDE_CODE_SESSION_ATTENDED": "1"}, hook.TurnEnd, true},
		{"one-shot", ``, map[string]string{"CLAUDE_CODE_SESSION_ATTENDED": "0"}, hook.TurnEnd, false},
		{"inside Cursor's terminal", ``, map[string]string{"CURSOR_VERSION": "2"}, hook.TurnEnd, false},
		{"sent by Cursor", `,"conversation_id":"s"`, nil, "", false},
		{"sent by Copilot", `,"timestamp":1798876011`, map[string]string{"CLAUDE_CODE_SESSION_ID": "other"}, "", false},
		{"sent by VS Code", `,"timestamp":"2027-01-02T07:46:54Z"`, nil, "", false},
		{"Claude Code with a timestamp", `,"timestamp":1`, map[string]string{"CLAUDE_CODE_SESSION_ID": "s"}, hook.TurnEnd, false},
	}
	for _, tt := range tests {
		payload := `{"hook_event_name":"Stop","session_id":"s"` + tt.fields + "}"
		e, err := hook.Parse(hook.Claude, []byte(payload), func(name string) string { return tt.env[name] })
		if err != nil || e.Phase != tt.phase || e.Attended != tt.attended {
			t.Errorf("%s: got %+v and error %v, want phase %q and attended %t", tt.name, e, err, tt.phase, tt.attended)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, tt := range []struct {
		client  hook.Client
		payload string
	}{
		{"vim", `{}`},
		{hook.Claude, ``},
		{hook.Codex, `[]`},
		{hook.Gemini, `{"hook_event_name":"SessionStart"}`},
		{hook.Cursor, `{"hook_event_name":`},
	} {
		if e, err := hook.Parse(tt.client, []byte(tt.payload), noEnv); fault.KindOf(err) != fault.Invalid || e.Phase != "" {
			t.Errorf("Parse(%s, %q) = %+v, %v; want an invalid fault", tt.client, tt.payload, e, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, client := range hook.Clients() {
		_, _, payloads := transcript(f, client)
		for _, payload := range payloads {
			f.Add(string(client), payload)
		}
	}
	f.Fuzz(func(t *testing.T, client, payload string) {
		e, _ := hook.Parse(hook.Client(client), []byte(payload), noEnv)
		for _, edit := range e.Edits {
			if edit.Apply([]byte(payload)); !filepath.IsAbs(edit.Path) {
				t.Errorf("%q is not absolute", edit.Path)
			}
		}

		var sent hook.Event
		data, err := json.Marshal(e)
		e.Reply = "" // which must not cross it
		if err != nil || json.Unmarshal(data, &sent) != nil || !cmp.Equal(e, sent) {
			t.Errorf("%+v crossed a socket as %+v (error %v)", e, sent, err)
		}

		out := hook.Render(e, hook.Answer{Context: "C", Hold: "H", Notice: "N"})
		if out != nil && !json.Valid(out) || strings.Contains(string(out), "allow") {
			t.Errorf("rendered %s", out)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	payload := []byte(`{"session_id":"s","cwd":"/r","hook_event_name":"PreToolUse","tool_name":"Bash",` +
		`"tool_input":{"command":"cd sub && nl -ba a.go | sed -n '1,80p' && go test ./... > log 2>&1"}}`)
	for b.Loop() {
		if _, err := hook.Parse(hook.Codex, payload, noEnv); err != nil {
			b.Fatal(err)
		}
	}
}

func TestCursorPath(t *testing.T) {
	for _, tt := range []struct{ path, goos, want string }{
		{"/c:/Users/ana/app", "windows", "C:/Users/ana/app"},
		{`D:\work\app`, "windows", `D:\work\app`},
		{"src/a.go", "windows", "src/a.go"},
		{"/c:/odd", "linux", "/c:/odd"},
	} {
		if got := hook.CursorPath(tt.path, tt.goos); got != tt.want {
			t.Errorf("%q on %s is %q, want %q", tt.path, tt.goos, got, tt.want)
		}
	}
}
