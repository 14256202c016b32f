package a2a_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	legacy "github.com/a2aproject/a2a-go/a2a"

	"huddle/internal/bridge"
	"huddle/internal/server/a2a"
)

func TestCardsServeBothVersionsAndTellNothingPrivate(t *testing.T) {
	t.Parallel()
	h := newHub(t, bridge.Config{}, a2a.Options{})
	must(0, h.Add(bridge.Spec{Name: "broken", Kind: "acp", Problem: "cannot find " + h.dir}))(t)
	for path, name := range map[string]string{"": "actor", "/a2a/echo": "echo", "/a2a/broken": "broken"} {
		_, text := h.do(t, "GET "+path+"/.well-known/agent-card.json", nil)
		var card legacy.AgentCard
		must(0, json.Unmarshal([]byte(text), &card))(t)
		want(
			t,
			"the card in 0.3",
			[]string{card.Name, card.URL, card.ProtocolVersion},
			[]string{name, h.url + "/a2a/" + name, "0.3.0"},
		)
		if strings.Contains(text, "secret") || strings.Contains(text, h.dir) {
			t.Errorf("the card says too much: %s", text)
		}
	}
	_, text := h.do(t, "GET /.well-known/agent-card.json", nil, "A2A-Version", "1.0")
	if strings.Contains(text, "preferredTransport") {
		t.Errorf("a client of 1.0 got fields of 0.3: %s", text)
	}
	status, _ := h.do(t, "GET /a2a/nobody/.well-known/agent-card.json", nil)
	want(t, "the status for no such peer", status, http.StatusNotFound)
}

func TestRequestsAsTyped(t *testing.T) {
	t.Parallel()
	h := newHub(t, bridge.Config{}, a2a.Options{})
	rpc := func(method, params string) string {
		return `{"jsonrpc":"2.0","id":7,"method":"` + method + `","params":` + params + `}`
	}
	const (
		current = `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"text":"hi"}]}}`
		old     = `{"message":{"kind":"message","messageId":"m","role":"user","parts":[{"kind":"text","text":"hi"}]}}`
	)
	for _, tc := range []struct{ request, body, header, value, want string }{
		{"POST /a2a/echo", rpc("SendMessage", current), "", "", `"TASK_STATE_COMPLETED"`},
		{"POST /a2a/echo/", rpc("SendMessage", current), "A2A-Version", "1.0.0", `"TASK_STATE_COMPLETED"`},
		{"POST /a2a/echo/message:send", current, "", "", `"TASK_STATE_COMPLETED"`},
		{"POST /a2a/echo", rpc("message/send", old), "", "", `"id":7,"result":{"kind":"task"`},
		{"POST /a2a/echo", rpc("message/stream", old), "", "", `"final":true,"status":{"state":"completed"`},
		{"POST /a2a/echo", rpc("message/send", old), "A2A-Version", "1.0", `-32601`},
		{"POST /a2a/echo", rpc("SendMessage", current), "A2A-Version", "2.0", `-32009`},
		{
			"POST /a2a/echo", rpc("SendMessage", current), "Content-Type", "text/plain",
			`send Content-Type: application/json`,
		},
		{"POST /a2a/nobody", rpc("SendMessage", current), "", "", `there is no peer`},
		{"POST /a2a/echo", `{"jsonrpc":`, "", "", `-32700`},
		{"POST /a2a/echo", rpc("tasks/send", old), "", "", `-32601`},
		{"POST /a2a/echo", rpc("message/send", `{}`), "", "", `-32602`},
		{"POST /a2a/echo", rpc("message/send", `[]`), "", "", `-32602`},
		{"POST /a2a/echo", rpc("SendMessage", `null`), "", "", `-32602`},
		{
			"POST /a2a/echo", rpc("SendMessage", strings.Replace(current, `{"text":"hi"}`, `null`, 1)), "", "",
			`part 1 holds no text`,
		},
		{
			"POST /a2a/echo", rpc("SendMessage", strings.Replace(current, `"hi"`, `" "`, 1)), "", "",
			`the prompt is empty`,
		},
		{
			"POST /a2a/echo",
			rpc("message/send", strings.Replace(old, `"text","text":"hi"`, `"file","file":{"bytes":"*"}`, 1)), "",
			"", `the bytes of part 1`,
		},
		{"POST /a2a/echo", rpc("tasks/pushNotificationConfig/set", `{"taskId":"t"}`), "", "", `-32602`},
		{"POST /a2a/echo", rpc("ListTasks", `{"page_size":3}`), "", "", `"pageSize":3`},
		{"GET /a2a/echo/tasks?pageSize=101", "", "", "", `from 1 to 100`},
		{"GET /a2a/echo/v1/tasks/t?historyLength=x", "", "", "", `must be a whole number`},
	} {
		headers := []string{tc.header, tc.value}
		if tc.header == "" {
			headers = nil
		}
		if _, got := h.do(t, tc.request, strings.NewReader(tc.body), headers...); !strings.Contains(got, tc.want) {
			t.Errorf("%s %s %v: got %s; want %s in it", tc.request, tc.body, headers, got, tc.want)
		}
	}
}

func TestBodyLimit(t *testing.T) {
	t.Parallel()
	h, long := newHub(t, bridge.Config{}, a2a.Options{}), strings.Repeat(" ", a2a.MaxBody+1)
	status, _ := h.do(t, "POST /a2a/echo", strings.NewReader(long), "Expect", "100-continue")
	want(t, "the status", status, http.StatusRequestEntityTooLarge)
	unsized := io.MultiReader(strings.NewReader(long))
	if _, text := h.do(t, "POST /a2a/echo", unsized); !strings.Contains(text, "too large") {
		t.Errorf("a body of no stated length got %s", text)
	}
}
