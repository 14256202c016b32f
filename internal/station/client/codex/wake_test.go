package codex_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client"
	"huddle/internal/station/client/codex"
)

type message struct {
	ID     *int
	Method string
	Params json.RawMessage
}

// listen returns a Codex home whose control socket is a link, as Codex makes it,
// and too long to dial by that name.
func listen(t *testing.T) (home string, listener *net.UnixListener) {
	t.Helper()
	short, err := os.MkdirTemp("", "wake") //nolint:usetesting // a test's own folder can be too deep for a socket
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(short) })
	listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(short, "socket")})
	check(t, err)

	home = filepath.Join(t.TempDir(), strings.Repeat("deep", 30))
	check(t, os.MkdirAll(filepath.Join(home, "app-server-control"), 0o700))
	check(t, os.Symlink(listener.Addr().String(), filepath.Join(home, "app-server-control", "app-server-control.sock")))
	return home, listener
}

// serve runs a daemon for one connection. It answers each request with the JSON
// members that answer returns, after a notification and a request of its own
// with the same id. The channel has what it was sent, and closes on hang-up.
func serve(t *testing.T, answer func(method string) string) (home string, received <-chan message) {
	t.Helper()
	home, listener := listen(t)
	messages := make(chan message, 16)
	server := &httptest.Server{
		Listener: listener,
		Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer close(messages)
			conn, err := websocket.Accept(w, r, nil)
			if err != nil {
				t.Error(err)
				return
			}
			defer func() { _ = conn.CloseNow() }()
			for m := (message{}); wsjson.Read(t.Context(), conn, &m) == nil; m = (message{}) {
				if messages <- m; m.ID == nil {
					continue
				}
				for _, reply := range []string{
					`{"method":"thread/status/changed","params":{}}`,
					fmt.Sprintf(`{"id":%d,"method":"item/commandExecution/requestApproval","params":{}}`, *m.ID),
					fmt.Sprintf(`{"id":%d,%s}`, *m.ID, answer(m.Method)),
				} {
					_ = conn.Write(t.Context(), websocket.MessageText, []byte(reply)) // the next read reports a hang-up
				}
			}
		})},
	}
	server.Start()
	t.Cleanup(server.Close)
	return home, messages
}

// withThread answers as a daemon that has the thread T in a state.
func withThread(status string) func(string) string {
	return func(method string) string {
		switch method {
		case "thread/loaded/list":
			return `"result":{"data":["other","T"]}`
		case "thread/read":
			return fmt.Sprintf(
				`"result":{"thread":{"preview":%q,"status":{"type":%q}}}`,
				strings.Repeat("x", 1<<16),
				status,
			)
		}
		return `"result":{}`
	}
}

func TestWake(t *testing.T) {
	const start = `{"threadId":"T","input":[],"toolOutput":{"name":"huddle","output":"news"}}`
	all := []string{"initialize", "initialized", "thread/loaded/list", "thread/read", "turn/start"}
	tests := []struct {
		thread, status string
		want           error
		methods        []string
	}{
		{"T", "idle", nil, all},
		{"T", "systemError", nil, all},
		{"T", "active", client.ErrBusy, all[:4]},
		{"T", "notLoaded", client.ErrNotLoaded, all[:4]},
		{"absent", "idle", client.ErrNotLoaded, all[:3]},
	}
	for _, tt := range tests {
		t.Run(tt.thread+" "+tt.status, func(t *testing.T) {
			home, received := serve(t, withThread(tt.status))
			if err := (codex.Waker{}).Wake(t.Context(), home, tt.thread, "news"); !errors.Is(err, tt.want) {
				t.Fatalf("got error %v, want %v", err, tt.want)
			}
			var methods []string
			for m := range received {
				if methods = append(methods, m.Method); m.Method == "turn/start" && string(m.Params) != start {
					t.Errorf("started the turn with %s, want %s", m.Params, start)
				}
			}
			if diff := cmp.Diff(tt.methods, methods); diff != "" {
				t.Errorf("methods (-want +got):\n%s", diff)
			}
		})
	}
}

func TestWakeWithoutDaemon(t *testing.T) {
	crashed, listener := listen(t)
	listener.SetUnlinkOnClose(false)
	check(t, listener.Close())
	for _, home := range []string{t.TempDir(), crashed} {
		if err := (codex.Waker{}).Wake(t.Context(), home, "T", "news"); !errors.Is(err, client.ErrNotLoaded) {
			t.Errorf("%s: got error %v, want ErrNotLoaded", home, err)
		}
	}
}

func TestWakeReportsRefusal(t *testing.T) {
	home, _ := serve(t, func(string) string { return `"error":{"code":-32600,"message":"go away"}` })
	err := codex.Waker{}.Wake(t.Context(), home, "T", "news")
	if err == nil || !strings.Contains(err.Error(), "go away") {
		t.Errorf("got error %v, want the daemon's", err)
	}
}

func TestWakeGivesUpWithContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	home, _ := serve(t, func(string) string {
		cancel()
		<-t.Context().Done()
		return `"result":{}`
	})
	if err := (codex.Waker{}).Wake(ctx, home, "T", "news"); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, want context.Canceled", err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
