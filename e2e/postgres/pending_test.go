//go:build e2e && unix

package postgres

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"huddle/internal/testbed"
	"huddle/internal/testbed/mcptest"
)

func TestAMessageSentToEveryReplicaRunsOnce(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	const messages, copies = 10, 6
	var wg sync.WaitGroup
	for i := range messages * copies {
		wg.Go(func() {
			params := fmt.Sprintf(`{"message":{"messageId":"%d","role":"ROLE_USER","parts":[{"text":"recall"}]}}`,
				i/copies)
			request := f.a2a(f.replicas[i%2], "", "SendMessage", params)
			if _, body, err := fetch(request); !strings.Contains(body, `"recall;"`) {
				t.Errorf("got %s, %v; want the reply", body, err)
			}
		})
	}
	wg.Wait()
	if got := value(t, f.db, `SELECT count(*)::text FROM tasks`); got != fmt.Sprint(messages) {
		t.Errorf("%s tasks are stored, want %d", got, messages)
	}
}

func TestAnotherReplicaSendsWhatAKilledOneHasLeft(t *testing.T) {
	t.Parallel()
	var pushes atomic.Int32
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "the hub ended before the task did") {
			pushes.Add(1)
		}
	}))
	defer webhook.Close()
	out := filepath.Join(t.TempDir(), "out")
	notifying := func(command string) func(*replica) {
		return func(r *replica) {
			r.Link("sleep")
			r.Setenv("HUDDLE_NOTIFY_COMMAND", command)
			r.Write(r.State().Path("config.toml"), "allow_private_push = true\n"+r.Read("config.toml"))
		}
	}
	f := newFleet(t, 1, notifying(`while kill -0 $PPID; do sleep 0.1; done`))
	first := f.replicas[0]
	f.call(first.url, "shop", "alice", "send_message", mcptest.Args{"to": "person", "text": "help"})
	params := fmt.Sprintf(`{"taskId":%q,"url":%q}`, f.hang(first, "shop"), webhook.URL)
	register := f.a2a(first, "shop", "CreateTaskPushNotificationConfig", params)
	if _, body, err := fetch(register); !strings.Contains(body, `"result"`) {
		t.Fatalf("setting the push config: %s, %v", body, err)
	}
	f.add(notifying(fmt.Sprintf(`echo "$HUDDLE_TEXT" >> %q`, out)))
	first.hub.Kill()
	testbed.Eventually(t, "the push has come", func() bool { return pushes.Load() > 0 })
	testbed.Eventually(t, "the notice has come", func() bool {
		data, _ := os.ReadFile(out)
		return strings.Contains(string(data), "help")
	})
}
