package main

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/testbed/huddletest"
)

// callA2A posts a method to the peer named fake, and returns the status and the answer.
func callA2A(t *testing.T, h *huddletest.Hub, token, method, params string) string {
	t.Helper()
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+h.Addr+"/a2a/fake",
		strings.NewReader(body))
	check(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	check(t, err)
	return fmt.Sprint(resp.StatusCode, " ", string(answer))
}

func TestA2ANeedsItsTokenAndOutlastsAKill(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "")
	h := m.Serve("--no-auth")
	token := m.Read(config.BridgeToken)
	send := func(token, text, more string) string {
		return callA2A(
			t,
			h,
			token,
			"SendMessage",
			`{"message":{"messageId":"`+rand.Text()+`","role":"ROLE_USER","contextId":"cart",`+
				`"parts":[{"text":"`+text+`"}]}`+more+`}`,
		)
	}
	expect := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("got %s; want %s in it", got, want)
		}
	}
	expect(send("", "recall", ""), "403 ")
	expect(send(h.Token, "recall", ""), "403 ")
	expect(send(token, "recall", ""), `"text":"recall;"`)
	expect(send(token, "permit", ""), "TASK_STATE_INPUT_REQUIRED")
	expect(send(token, "hi", `,"configuration":{"taskPushNotificationConfig":{"url":"http://`+h.Addr+`/healthz"}}`),
		"allow_private_push")

	h.Kill()
	h = m.Serve()
	expect(callA2A(t, h, token, "tasks/get", `{"id":"`+listTasks(m).Tasks[0].ID+`"}`),
		"the hub ended before the task did")
	expect(send(token, "recall", ""), `"text":"recall;permit;recall;"`)
}

func TestACPOnStandardStreams(t *testing.T) {
	t.Parallel()
	m := withFakePeer(t, "")
	if got := m.Huddle(m.Home, "acp", "--peer", "nobody"); got.Code != 2 || got.Stdout != "" ||
		!strings.Contains(got.Stderr, "huddle peers") {
		t.Errorf("a peer that is not there got %+v", got)
	}

	root, cmd := m.Repo("shop",
		map[string]string{"README": "Hello\n"}), m.Command(m.Home, "huddle", "acp", "--peer", "fake")
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	lines := bufio.NewScanner(out)
	exchange := func(method, params, until string) {
		t.Helper()
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%q,"method":%[1]q,"params":%s}`+"\n", method, params)
		for lines.Scan() && json.Valid(lines.Bytes()) && !strings.Contains(lines.Text(), `"error"`) {
			if strings.Contains(lines.Text(), until) {
				return
			}
		}
		t.Fatalf("%s got %q; want %s", method, lines.Text(), until)
	}
	exchange("initialize", `{"protocolVersion":1}`, `"loadSession":true`)
	exchange("session/load", fmt.Sprintf(`{"sessionId":"acp-1","cwd":%q,"mcpServers":[]}`, root), `"result"`)
	exchange("session/prompt", `{"sessionId":"acp-1","prompt":[{"type":"text","text":"hang"}]}`, "hanging")
	in.Close()
	check(t, cmd.Wait())
	if task := listTasks(m).Tasks[0]; task.State != bridge.Canceled || task.Dir != root || !task.Caller.Local {
		t.Errorf("got %+v; want it canceled, in the editor's folder", task)
	}
}
