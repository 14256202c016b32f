package claude_test

import (
	"testing"

	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/hook"
)

func TestParseEnvironment(t *testing.T) {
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
		{
			"Claude Code with a timestamp",
			`,"timestamp":1`,
			map[string]string{"CLAUDE_CODE_SESSION_ID": "s"},
			hook.TurnEnd,
			false,
		},
	}
	for _, tt := range tests {
		payload := `{"hook_event_name":"Stop","session_id":"s"` + tt.fields + "}"
		e, err := client.Parse(claude.Client{}, []byte(payload), func(name string) string { return tt.env[name] })
		if err != nil || e.Phase != tt.phase || e.Attended != tt.attended {
			t.Errorf("%s: got %+v and error %v, want phase %q and attended %t", tt.name, e, err, tt.phase, tt.attended)
		}
	}
}
