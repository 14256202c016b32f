package mcp

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
	"huddle/internal/testbed/mcptest"
)

// A slowHub has a message waiting for alice, and holds the reply that carries it
// until it is released.
type slowHub struct {
	*hubtest.Hub
	t       *testing.T
	held    chan context.Context // of the call
	release chan struct{}
	settled chan bool
}

func newSlowHub(t *testing.T) *slowHub {
	t.Helper()
	h := &slowHub{newHub(t), t, make(chan context.Context, 1), make(chan struct{}), make(chan bool, 1)}
	h.Do("alice", team.Call{})
	h.Do("bob", hubtest.Message("alice", "lunch?"))
	return h
}

func (h *slowHub) Invoke(ctx context.Context, r rpc.Request) error {
	err := h.Hub.Invoke(ctx, r)
	if settlement, ok := r.Input().(*rpc.Settlement); ok {
		h.settled <- settlement.Carried
		return err
	}
	h.held <- ctx
	select {
	case <-h.release:
	case <-h.t.Context().Done():
	}
	return err
}

// finish lets the reply go, and checks what became of the message.
func (h *slowHub) finish(wantCarried bool) {
	h.t.Helper()
	close(h.release)
	carried := receive(h.t, h.settled)
	if alerts := h.Do("alice", team.Call{}).Alerts; carried != wantCarried || (len(alerts) == 0) != wantCarried {
		h.t.Errorf("carried = %t, want %t; alice's next call is told %q", carried, wantCarried, alerts)
	}
}

func receive[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(testbed.Timeout):
		t.Fatal("gave up waiting")
	}
	return v
}

// callAside makes a call whose outcome does not matter.
func callAside(ctx context.Context, t *testing.T, a *mcptest.Agent) {
	t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = a.Session.CallTool(ctx, &sdk.CallToolParams{Name: "query", Arguments: mcptest.Args{"question": "news?"}})
	}()
	t.Cleanup(func() { <-done })
}

func TestAlertsAreSettledOnceSent(t *testing.T) {
	eachWay(t, func(t *testing.T, over transport, opts mcptest.Options) {
		t.Helper()
		h := newSlowHub(t)
		callAside(t.Context(), t, mcptest.Connect(t, over(t, h, "alice"), opts))
		receive(t, h.held)
		h.finish(true)
	})
}

func TestHTTPCallerThatHangsUpKeepsItsAlerts(t *testing.T) {
	t.Parallel()
	for _, version := range mcptest.Versions() {
		for path, handlerOf := range map[string]func(Hub) http.Handler{
			"shortcut": func(h Hub) http.Handler { return NewHandler(h) },
			"sdk":      func(h Hub) http.Handler { return withoutShortcut(h) },
		} {
			t.Run(version+"/"+path, func(t *testing.T) {
				t.Parallel()
				h, requests := newSlowHub(t), make(chan context.Context, 1)
				inner := handlerOf(h)
				address := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					requests <- r.Context()
					inner.ServeHTTP(w, r)
				}))
				conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(address, "http://"))
				check(t, err)
				check(t, plainRequest(version, "query", `{"question":"news?"}`).build(t).Write(conn))
				receive(t, h.held)
				check(t, conn.Close())
				receive(t, receive(t, requests).Done())
				h.finish(false)
			})
		}
	}
}

func TestStdioCallerThatGivesUpKeepsItsAlerts(t *testing.T) {
	t.Parallel()
	for _, version := range mcptest.Versions() {
		for _, how := range []string{"cancels", "stops reading", "exits"} {
			t.Run(version+"/"+how, func(t *testing.T) {
				t.Parallel()
				h := newSlowHub(t)
				pipes := overStdio(t, h, "alice").(*sdk.IOTransport)
				// The client is kept from closing the pipes, so that the test decides how they end.
				client := &sdk.IOTransport{Reader: pipes.Reader, Writer: keptOpen{pipes.Writer}}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				callAside(ctx, t, mcptest.Connect(t, client, mcptest.Options{Version: version}))
				switch call := receive(t, h.held); how {
				case "cancels":
					cancel()
					receive(t, call.Done())
				case "exits":
					check(t, pipes.Writer.Close())
					fallthrough
				default:
					check(t, pipes.Reader.Close())
				}
				h.finish(false)
			})
		}
	}
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }
