package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/team"
	"huddle/internal/testbed/manual"
	"huddle/internal/testbed/mcptest"
)

func TestEveryToolEveryWay(t *testing.T) {
	eachWay(t, func(t *testing.T, over transport, opts mcptest.Options) {
		t.Helper()
		h := newHub(t)
		alice, bob := mcptest.Connect(t, over(t, h, "alice"), opts), mcptest.Connect(t, over(t, h, "bob"), opts)
		if got := alice.Session.InitializeResult(); got.ProtocolVersion != opts.Version ||
			got.Instructions != instructions {
			t.Errorf("agreed on %s, with instructions %q", got.ProtocolVersion, got.Instructions)
		}
		wantOnly := func(r mcptest.Result, parts ...string) {
			t.Helper()
			if len(r.Alerts) != 1 || !r.Told(parts...) {
				t.Fatalf("alerts = %q, want one with %q", r.Alerts, parts)
			}
		}
		alice.Call("update_intent", mcptest.Args{"intent": "refactor the payment flow", "domain": []string{"src/pay"}})
		wantOnly(bob.Edit("./src/pay/card.go"), "[overlap] alice", "refactor the payment flow")
		wantOnly(
			alice.Call(
				"share_context",
				mcptest.Args{"content": "amounts are <cents> & never floats", "about": []string{"src/pay"}},
			),
			"[overlap] bob",
		)
		wantOnly(
			bob.Call("send_message", mcptest.Args{"to": "alice", "text": "you go first"}),
			"[context] alice",
			"amounts are <cents> & never floats",
		)
		opened := alice.Call(
			"ticket",
			mcptest.Args{"action": "open", "text": "rotate the keys", "to": "bob", "urgent": true},
		)
		wantOnly(opened, "[message] bob", "you go first")
		answer := bob.Ask("what is alice doing?")
		wantOnly(answer, "[ticket] alice", opened.ID, "urgent")
		if !strings.Contains(answer.Answer, "refactor the payment flow") {
			t.Errorf("answer = %q", answer.Answer)
		}
		bob.Call("ticket", mcptest.Args{"action": "take", "id": opened.ID})
		bob.Call("ticket", mcptest.Args{"action": "close", "id": opened.ID, "text": "rotated"})
		wantOnly(alice.Call("update_intent", mcptest.Args{"intent": ""}), "[ticket] bob closed", "rotated")
		if r := bob.Edit("src/pay/bank.go"); r.Told("[overlap]") {
			t.Errorf("after alice finished, bob is told %q", r.Alerts)
		}
	})
}

func TestASilentResultSaysNothingMore(t *testing.T) {
	t.Parallel()
	if got, want := string(render(team.Reply{Agent: "alice"}, nil).object), `{"ok":true,"alerts":[]}`; got != want {
		t.Errorf("result = %s, want %s", got, want)
	}
}

func TestDefinitions(t *testing.T) {
	t.Parallel()
	const budget, openingSentence = 3_700, 250
	a := connect(t, newHub(t), "alice")
	list, err := a.Session.ListTools(t.Context(), nil)
	check(t, err)
	definitions, err := json.Marshal(list.Tools)
	check(t, err)
	said := a.Session.InitializeResult().Instructions
	if size := len(definitions) + len(said); size > budget {
		t.Errorf("the definitions and instructions take %d bytes, over the budget of %d", size, budget)
	}
	first, _, _ := strings.Cut(said, ". ")
	if len(first) > openingSentence || !strings.Contains(first, "update_intent") {
		t.Errorf("the opening sentence does not stand alone: %q", first)
	}

	got := make(map[string]string)
	for _, tool := range list.Tools {
		var input schema
		raw, err := json.Marshal(tool.InputSchema)
		check(t, err)
		check(t, json.Unmarshal(raw, &input))
		got[tool.Name] = fmt.Sprint(slices.Sorted(maps.Keys(input.Properties)), " needs ", input.Required)
		if hints := tool.Annotations; *hints.DestructiveHint || *hints.OpenWorldHint ||
			hints.ReadOnlyHint != (tool.Name == "query") ||
			tool.Meta["anthropic/alwaysLoad"] != true {
			t.Errorf("%s has annotations %+v and _meta %v", tool.Name, hints, tool.Meta)
		}
	}
	want := map[string]string{
		"update_intent":   "[agent_id domain intent] needs [intent]",
		"share_context":   "[about agent_id content] needs [content]",
		"report_activity": "[action agent_id target] needs [action target]",
		"query":           "[agent_id question] needs [question]",
		"send_message":    "[agent_id directive text to] needs [to text]",
		"ticket":          "[action agent_id id text to urgent] needs [action]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("tools (-want +got):\n%s", diff)
	}
	documented := documentedTools(t)
	maps.DeleteFunc(documented, func(name, _ string) bool { return want[name] == "" }) // those not always listed
	if diff := cmp.Diff(want, documented); diff != "" {
		t.Errorf("tools.md (-code +docs):\n%s", diff)
	}
}

// documentedTools returns the arguments of each tool in the manual, which marks an optional one with "?".
func documentedTools(t *testing.T) map[string]string {
	t.Helper()
	tools := make(map[string]string)
	for _, row := range manual.Table(t, "tools.md", "Tools") {
		arguments := manual.Code(row[1])
		optional := func(name string) bool { return strings.Contains(row[1], "`"+name+"`?") }
		required := slices.DeleteFunc(slices.Clone(arguments), optional)
		all := slices.Sorted(slices.Values(append(arguments, "agent_id")))
		tools[manual.Code(row[0])[0]] = fmt.Sprint(all, " needs ", required)
	}
	return tools
}

func TestBadArgumentsSayWhatToDo(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := connect(t, h, "alice"), connect(t, h, "bob")
	alice.Collect()
	for _, tc := range []struct{ tool, args, want string }{
		{"update_intent", `{}`, "intent is required: call update_intent(intent, domain?)"},
		{"update_intent", `{"intent":null}`, "intent is required"},
		{"update_intent", `{"intent":7}`, "intent must be a string"},
		{"update_intent", `{"intent":"x","domain":[1]}`, "domain must be a list of strings"},
		{"update_intent", `{"intent":"x","domain":{"a":"b"}}`, "domain must be a list of strings"},
		{
			"update_intent", `{"intent":"x","domain":["a"` + strings.Repeat(`,"a"`, team.MaxTargets) + `]}`,
			fmt.Sprint("limit of ", team.MaxTargets),
		},
		{"share_context", `{"text":"x"}`, "there is no argument text: call share_context(content, about?)"},
		{"share_context", `{"content":"x","d":1,"c":1,"b":1,"e":1,"f":1}`, "there is no argument b:"},
		{"share_context", `{"content":"x","\u001b[2J":1}`, `there is no argument "\x1b[2J"`},
		{"share_context", `{"content":" \n"}`, "cannot be blank"},
		{
			"share_context", `{"content":"` + strings.Repeat("x", team.MaxNote+1) + `"}`,
			fmt.Sprint("limit of ", team.MaxNote),
		},
		{"report_activity", `["edit","a.go"]`, "must be an object"},
		{"report_activity", `{"action":"edit"}`, "target is required"},
		{"report_activity", `{"action":"edit","target":["a.go"]}`, "target must be a string"},
		{"report_activity", `{"action":"edit","target":""}`, "target is required"},
		{"query", `{"question":" "}`, "who is doing what?"},
		{"send_message", `{"to":"nobody","text":"hi"}`, "here are bob"},
		{"ticket", `{"action":"delete"}`, "open, take, close or list"},
		{"ticket", `{"action":"take"}`, "id is required"},
		{"ticket", `{"action":"take","id":"t99"}`, "list the tickets"},
		{"ticket", `{"action":"open","text":"x","urgent":"very"}`, "urgent must be true or false"},
	} {
		bob.Call("send_message", mcptest.Args{"to": "alice", "text": "still there?"})
		r := alice.Refused(tc.tool, json.RawMessage(tc.args))
		if !strings.Contains(r.Error, tc.want) || !r.Told("still there?") {
			t.Errorf("%s(%.60s) = %+v; want %q, and the waiting alert", tc.tool, tc.args, r, tc.want)
		}
	}
}

func TestNearMissesAreUnderstood(t *testing.T) {
	t.Parallel()
	for _, domain := range []any{"src/pay", `["docs", "src/pay"]`} {
		h := newHub(t)
		connect(t, h, "alice").Call("update_intent", mcptest.Args{"intent": "refactor", "domain": domain})
		if r := connect(t, h, "bob").Edit("src/pay/card.go"); !r.Told("[overlap] alice") {
			t.Errorf("with the domain %q, bob is told %q", domain, r.Alerts)
		}
	}
	a := connect(t, newHub(t), "alice")
	a.Call("ticket", mcptest.Args{"action": "Open", "text": "renew the certificate", "urgent": "true", "to": nil})
	if taken, list := a.Call(
		"ticket",
		mcptest.Args{"action": "take", "id": 1},
	), a.Collect(); taken.ID != "t1" ||
		!strings.Contains(list.Answer, "(urgent)") {
		t.Errorf("took %q of %q", taken.ID, list.Answer)
	}
}

func TestAReplySaysHowManyAlertsWait(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := connect(t, h, "alice"), connect(t, h, "bob")
	alice.Collect()
	for i := range 7 {
		bob.Call("send_message", mcptest.Args{"to": "alice", "text": fmt.Sprint("part ", i)})
	}
	for _, want := range [][2]int{{5, 2}, {2, 0}, {0, 0}} {
		if r := alice.Collect(); [2]int{len(r.Alerts), r.Waiting} != want {
			t.Errorf("%d alerts and %d waiting, want %v", len(r.Alerts), r.Waiting, want)
		}
	}
}
