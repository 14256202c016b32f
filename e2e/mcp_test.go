//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/server/mcp"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// A collision is what testdata/collide.mjs prints.
type collision struct {
	Version string
	Tools   []string
	Results []struct {
		Text, Structured mcptest.Result
		IsError          bool
	}
	Request any
}

func decodeJSON[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return v
}

func decodeFile[T any](t *testing.T, path string) T {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return decodeJSON[T](t, string(data))
}

// collide has two TypeScript clients use the config that serve prints for a transport.
func collide(t *testing.T, generation, transport string) collision {
	t.Helper()
	m := huddletest.New(t)
	m.Link("node")
	root := m.Repo("shop", map[string]string{"src/checkout.py": "pass\n"})
	h := m.ServeWith(m.Command(root, "huddle", "serve", "--json"))
	m.Setenv("HUDDLE_MCP_TOKEN", h.Token)
	printed := decodeJSON[map[string]json.RawMessage](t, h.Await("\n"))[transport]
	entry := string(decodeJSON[map[string]map[string]json.RawMessage](t, string(printed))["mcpServers"]["huddle"])
	script, err := filepath.Abs("testdata/collide.mjs")
	if err != nil {
		t.Fatal(err)
	}
	return decodeJSON[collision](t,
		m.Run(root, "node", script, generation, entry, strings.Replace(entry, `"alice"`, `"bob"`, 1)))
}

func TestTypeScriptClientsAreBothTold(t *testing.T) {
	for _, tc := range []struct{ generation, transport, version string }{
		{"old", "stdio", ""}, {"old", "http", ""}, {"new", "stdio", "2026-07-28"}, {"new", "http", "2026-07-28"},
	} {
		t.Run(tc.generation+"/"+tc.transport, func(t *testing.T) {
			t.Parallel()
			got := collide(t, tc.generation, tc.transport)
			if got.Version != tc.version ||
				!slices.Equal(slices.Sorted(slices.Values(got.Tools)), slices.Sorted(slices.Values(mcp.ToolNames()))) {
				t.Errorf("version %q, tools %q", got.Version, got.Tools)
			}
			for _, r := range got.Results {
				if diff := cmp.Diff(r.Text, r.Structured); diff != "" || r.IsError == r.Text.OK {
					t.Errorf("ok %t, isError %t (-text +structured):\n%s", r.Text.OK, r.IsError, diff)
				}
			}
			first, second, next, misuse := got.Results[0].Text, got.Results[1].Text, got.Results[2].Text,
				got.Results[3].Text
			if len(first.Alerts) > 0 || !second.Told("[overlap]", "src/checkout.py") ||
				!next.Told("[overlap]", "src/checkout.py") {
				t.Errorf("the first was told %q and then %q; the second %q", first.Alerts, next.Alerts, second.Alerts)
			}
			if !strings.Contains(next.Answer, "src/checkout.py") ||
				!strings.Contains(misuse.Error, "target is required") {
				t.Errorf("answer %q; error %q", next.Answer, misuse.Error)
			}
			if tc.transport == "http" {
				wantRecorded(t, tc.generation, got.Request)
			}
		})
	}
}

// wantRecorded checks that a client still sends the request with which package
// mcp tests that the client takes its shortcut.
func wantRecorded(t *testing.T, generation string, sent any) {
	t.Helper()
	const recording = "../internal/server/mcp/testdata/typescript.json"
	if !cmp.Equal(decodeFile[map[string]any](t, recording)[generation], sent) {
		text, _ := json.Marshal(sent)
		t.Errorf("%s is out of date: the %s client sends %s", recording, generation, text)
	}
}
