package clients_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
)

func TestNamesAreDistinct(t *testing.T) {
	for _, c := range clients.All() {
		if found, err := clients.Find(c.Name()); err != nil || found != c {
			t.Errorf("Find(%s) = %v, %v", c.Name(), found, err)
		}
		if got := clients.FromMCPName(strings.ToUpper(string(c.Name())) + "-mcp-client"); got != c.Name() {
			t.Errorf("%s is taken for %q in MCP", c.Name(), got)
		}
	}
	if _, err := clients.Find("vim"); fault.KindOf(err) != fault.Invalid {
		t.Errorf("Find(vim): %v, want an invalid fault", err)
	}
}

// shellOf returns the client that is recognised in a shell with some variables set.
func shellOf(terminal bool, set ...string) hook.ClientName {
	getenv := func(name string) string {
		if slices.Contains(set, name) {
			return "1"
		}
		return ""
	}
	name, _ := clients.FromShell(getenv, func() bool { return terminal })
	return name
}

func TestShellIsRecognised(t *testing.T) {
	for _, c := range clients.All() {
		variables := c.Identity().ShellVariables
		if len(variables) == 0 {
			t.Errorf("%s has no shell variable, so its agents would be taken for the person", c.Name())
		}
		for _, v := range variables {
			if got := shellOf(false, v.Name); got != c.Name() {
				t.Errorf("%s shows %q, want %s", v.Name, got, c.Name())
			}
			if person := shellOf(true, v.Name) == ""; person != v.AlsoInTerminals {
				t.Errorf("in a terminal, %s is taken for the person: %t", v.Name, person)
			}
		}
	}
}

// The hook of a client that gives no ids names a call as the MCP server will, whatever the JSON's layout.
func TestCallsAreMatchedByTheirArguments(t *testing.T) {
	for _, c := range clients.All() {
		if c.Identity().Match != client.ByArguments {
			continue
		}
		_, _, payloads := transcript(t, c)
		ids := map[string]bool{}
		for _, payload := range payloads {
			e := parse(t, c, payload)
			if !e.OwnTool {
				continue
			}
			arguments := hook.Arguments[map[string]any](hook.Arguments[hook.Payload]([]byte(payload)).Input)
			sent, err := json.MarshalIndent(arguments, "", " ")
			if want := hook.CallDigest("update_intent", sent); err != nil || e.CallID != want {
				t.Errorf("%s: the hook gives %q, and the server %q (error %v)", c.Name(), e.CallID, want, err)
			}
			ids[e.CallID] = true
		}
		if len(ids) < 2 {
			t.Errorf("%s: the calls of an agent and its subagent have the ids %v", c.Name(), ids)
		}
	}
}

func TestMCPCallIsRecognised(t *testing.T) {
	for _, c := range clients.All() {
		identity := c.Identity()
		if identity.Match == client.BySession && identity.SessionKey == "" {
			t.Errorf("%s is matched by session, but its calls name none", c.Name())
		}
		session, call := clients.CallIDs(map[string]any{identity.SessionKey: "s", identity.CallKey: "c"})
		if (session == "s") != (identity.SessionKey != "") || (call == "c") != (identity.CallKey != "") {
			t.Errorf("%s: got session %q and call %q", c.Name(), session, call)
		}
		if identity.Workspace != nil && identity.Workspace("/r", noEnv)[0] != "/r" {
			t.Errorf("%s: the workspace does not start with the folder that --dir names", c.Name())
		}
	}
}
