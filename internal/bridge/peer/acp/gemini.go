package acp

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/pelletier/go-toml/v2"

	"huddle/internal/bridge"
	"huddle/internal/fault"
)

// gemini is the name of Gemini CLI's program.
const gemini = "gemini"

// geminiID returns the id by which to load a session. Gemini CLI first starts an
// empty one, in a file named for the minute and the id. That erases the session at
// once within its first minute, and otherwise loses it by the next start. A space
// before the id changes the file's name, and is trimmed for the search.
func geminiID(id sdk.SessionId) sdk.SessionId { return " " + id }

// A rule is one of Gemini CLI's policy engine. Of those that match a call, the one
// of the highest priority decides.
type rule struct {
	Tools    []string `toml:"toolName"`
	Decision string   `toml:"decision"`
	Priority int      `toml:"priority"`
	Redirect bool     `toml:"allowRedirection,omitempty"`
}

// The priorities of the rules that Huddle writes.
const (
	priorityDenyAll    = 100
	priorityAllowReads = 200
	priorityAllow      = 300
	priorityDeny       = 400
)

// restrictGemini applies the options through an administrator's policy, which outranks all that the
// user has allowed. Gemini CLI's plan mode would not.
func (l launch) restrictGemini(opts bridge.Options) (launch, error) {
	rules, err := geminiRules(opts)
	if err != nil || len(rules) == 0 {
		return l, err
	}
	if managed, _ := filepath.Glob(filepath.Join(geminiSystemDir(), "policies", "*.toml")); len(managed) > 0 {
		err := fault.New(fault.Refused,
			"gemini cannot honour read-only or a list of tools: it takes no policy beside %s", managed[0])
		return l, &bridge.ReadOnlyError{Err: err}
	}
	policy, err := toml.Marshal(map[string][]rule{"rule": rules})
	if err != nil {
		return l, err
	}
	if l.tempDir, err = os.MkdirTemp("", "huddle-gemini-"); err != nil {
		return l, err
	}
	if err := os.WriteFile(filepath.Join(l.tempDir, "huddle.toml"), policy, 0o600); err != nil {
		l.clean()
		return l, err
	}
	l.command = slices.Concat(l.command, []string{"--admin-policy=" + l.tempDir})
	return l, nil
}

func geminiRules(opts bridge.Options) ([]rule, error) {
	var rules []rule
	if opts.ReadOnly {
		reads := []string{"read_file", "read_many_files", "list_directory", "glob", "grep_search"}
		for _, tool := range opts.Allow {
			if !slices.Contains(reads, tool) {
				return nil, fault.New(fault.Refused,
					"gemini cannot be both read-only and allowed %s: leave one out", tool)
			}
		}
		rules = append(rules,
			rule{Tools: []string{"*"}, Decision: "deny", Priority: priorityDenyAll},
			rule{Tools: reads, Decision: "allow", Priority: priorityAllowReads})
	}
	if len(opts.Allow) > 0 {
		rules = append(rules, rule{Tools: opts.Allow, Decision: "allow", Priority: priorityAllow, Redirect: true})
	}
	if len(opts.Deny) > 0 {
		rules = append(rules, rule{Tools: opts.Deny, Decision: "deny", Priority: priorityDeny})
	}
	return rules, nil
}

func geminiSystemDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/GeminiCli"
	case "windows":
		return `C:\ProgramData\gemini-cli`
	}
	return "/etc/gemini-cli"
}
