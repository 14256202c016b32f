//go:build unix

package main_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/playbook"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"

	"github.com/google/go-cmp/cmp"
)

// An ending is a way in which a hub's process ends.
type ending func(*huddletest.Machine, *huddletest.Hub)

func endings() map[string]ending {
	return map[string]ending{
		"stop": func(m *huddletest.Machine, h *huddletest.Hub) { m.Run(m.Home, "huddle", "stop"); h.Wait() },
		"kill": func(_ *huddletest.Machine, h *huddletest.Hub) { h.Kill() },
	}
}

func TestNoticesOutlastTheHub(t *testing.T) {
	t.Parallel()
	for name, end := range endings() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := huddletest.New(t)
			m.Link("sleep")
			started, out := filepath.Join(m.Home, "started"), filepath.Join(m.Home, "out")
			// This command lasts for as long as its hub does.
			m.Setenv("HUDDLE_NOTIFY_COMMAND", fmt.Sprintf(`: > %q; while kill -0 $PPID; do sleep 0.1; done`, started))
			h := m.Serve()
			alice := h.Agent("alice")
			for _, text := range []string{"one", "two", "three"} {
				alice.Call("send_message", mcptest.Args{"to": "person", "text": text})
			}
			testbed.Eventually(t, "the command runs", func() bool { _, err := os.Stat(started); return err == nil })
			end(m, h)

			m.Setenv("HUDDLE_NOTIFY_COMMAND", fmt.Sprintf(`echo "${HUDDLE_TEXT##* }" >> %q`, out))
			h = m.Serve()
			wantLines := func(want ...string) {
				t.Helper()
				var got []string
				testbed.Eventually(t, "the last notice", func() bool {
					data, _ := os.ReadFile(out)
					got = strings.Fields(strings.ReplaceAll(string(data), `"`, ""))
					return slices.Contains(got, want[len(want)-1])
				})
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("notices (-want +got):\n%s", diff)
				}
			}
			wantLines("one", "two", "three")
			endings()["stop"](m, h)
			m.Serve().Agent("alice").Call("send_message", mcptest.Args{"to": "person", "text": "four"})
			wantLines("one", "two", "three", "four")
		})
	}
}

// sendA2A sends a message that returns at once, with a webhook.
func sendA2A(t *testing.T, m *huddletest.Machine, h *huddletest.Hub, peer, text, webhook string) {
	t.Helper()
	body := fmt.Sprintf(`{"message":{"messageId":%q,"role":"ROLE_USER","parts":[{"text":%[1]q}]},
		"configuration":{"returnImmediately":true,
		"taskPushNotificationConfig":{"url":%q,"token":"hunter2"}}}`, text, webhook)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+h.Addr+"/a2a/"+peer+"/message:send",
		strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+m.Read(config.BridgeToken))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v", resp.Status, answer, err)
	}
}

func TestHandoffAndItsWebhookOutlastTheHub(t *testing.T) {
	t.Parallel()
	for name, end := range endings() {
		t.Run(name, func(t *testing.T) {
			lab := newBook(t, "")
			var pushed atomic.Value
			pushed.Store("")
			webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				pushed.Store(r.Header.Get("A2A-Notification-Token") + string(body))
			}))
			defer webhook.Close()
			wantPush := func(reply string) {
				t.Helper()
				testbed.Eventually(t, "the push of "+reply, func() bool {
					got := pushed.Load().(string)
					return strings.HasPrefix(got, "hunter2") && strings.Contains(got, "COMPLETED") &&
						strings.Count(got, reply) == 1
				})
			}
			lab.m.Write(
				lab.m.State().Path("config.toml"),
				fmt.Sprintf(
					"allow_private_push = true\n[peers.tester]\nkind = 'playbook'\nplaybook = %q\nagent = 'qa'\n"+
						"limit = 1\n",
					lab.dir,
				),
			)
			h := lab.m.Serve()
			sendA2A(t, lab.m, h, "tester", "Weigh it", webhook.URL)
			weigh := lab.awaitHandoff("Weigh it").ID
			sendA2A(t, lab.m, h, "tester", "Melt it", webhook.URL) // it is queued behind the first
			end(lab.m, h)

			lab.agent(0, "done", "handoff", "done", weigh, "--as", "qa", "Two kilos.")
			h = lab.m.Serve()
			wantPush("Two kilos.")
			melt := lab.awaitHandoff("Melt it").ID
			end(lab.m, h)

			h = lab.m.Serve()
			sendA2A(t, lab.m, h, "tester", "Melt it", webhook.URL) // a retry
			lab.agent(0, "done", "handoff", "done", melt, "--as", "qa", "Molten.")
			wantPush("Molten.")
			if page := huddletest.JSON[bridge.Page](lab.m, lab.dir, "tasks", "--state",
				"completed")[0]; page.Total != 2 {
				t.Errorf("%d tasks are completed, want 2", page.Total)
			}
			if open := huddletest.JSON[playbook.Status](lab.m, lab.dir, "playbook", "status")[0].Handoffs; len(
				open,
			) > 0 {
				t.Errorf("these handoffs are still open: %+v", open)
			}
		})
	}
}

func TestNoticesOfAJoinedTeamOutlastTheStation(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, map[string]string{"a.txt": "one\n"})
	ana, ben := remote.Laptop(), remote.Member("ben")
	ana.Link("sleep")
	out := filepath.Join(ana.Home, "out")
	notify := func(command string) {
		ana.Write(ana.State().Path("config.toml"), fmt.Sprintf("notify_command = %q\n", command))
	}
	told := func(text string) bool {
		data, _ := os.ReadFile(out)
		return strings.Contains(string(data), text)
	}
	notify(fmt.Sprintf(`echo started > %q; while kill -0 $PPID; do sleep 0.1; done`, out))
	ana.Join(remote.Token("ana"))
	ana.Stdio(ana.Root, "--agent", "coder").Call("share_context", mcptest.Args{"content": "ana is here"})
	helper := ben.Stdio(ben.Root, "--agent", "helper")
	testbed.Eventually(t, "the command runs", func() bool {
		helper.Call("send_message", mcptest.Args{"to": "ana/person", "text": "early"})
		return told("started")
	})
	helper.Call("send_message", mcptest.Args{"to": "ana/person", "text": "queued"})
	notify(fmt.Sprintf(`echo "$HUDDLE_TEXT" >> %q`, out))
	ana.Run(ana.Home, "huddle", "stop")
	ana.Serve()
	testbed.Eventually(t, "both notices have come", func() bool { return told("early") && told("queued") })
}
