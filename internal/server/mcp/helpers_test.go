package mcp

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/hub"
	"huddle/internal/server/hangup"
	"huddle/internal/team"
	"huddle/internal/testbed/hubtest"
	"huddle/internal/testbed/mcptest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHub(t *testing.T) *hubtest.Hub {
	t.Helper()
	return hubtest.New(t, hub.Options{})
}

// listen serves a handler as the daemon does, and returns its URL.
func listen(t *testing.T, h http.Handler) string {
	t.Helper()
	srv := httptest.NewUnstartedServer(h)
	srv.Config.ConnContext = hangup.ConnContext
	srv.Start()
	t.Cleanup(srv.Close)
	return srv.URL
}

// A transport connects the named agent to a hub.
type transport func(t *testing.T, h Hub, agent string) sdk.Transport

func overHTTP(t *testing.T, h Hub, agent string) sdk.Transport {
	t.Helper()
	return mcptest.HTTP(listen(t, NewHandler(h)), map[string]string{"X-Huddle-Agent": agent})
}

func overHTTPWithoutShortcut(t *testing.T, h Hub, agent string) sdk.Transport {
	t.Helper()
	return mcptest.HTTP(listen(t, withoutShortcut(h)), map[string]string{"X-Huddle-Agent": agent})
}

func withoutShortcut(h Hub) *handler {
	slow := NewHandler(h).(*handler)
	slow.tools = nil
	return slow
}

func overStdio(t *testing.T, h Hub, agent string) sdk.Transport {
	t.Helper()
	return pipeTo(t, Stdio{Hub: h}, agent)
}

func overSSE(t *testing.T, h Hub, agent string) sdk.Transport {
	t.Helper()
	return mcptest.SSE(listen(t, NewSSEHandler(t.Context(), h))+"/sse", map[string]string{"X-Huddle-Agent": agent})
}

func pipeTo(t *testing.T, s Stdio, agent string) sdk.Transport {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	s.Identify = func(context.Context, Origin) (Caller, error) {
		return Caller{Team: team.Default, Who: team.Who{Name: team.Name(agent)}}, nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = s.Serve(t.Context(), serverIn, serverOut) // it ends with the test, or with a broken pipe
	}()
	t.Cleanup(func() { clientIn.Close(); clientOut.Close(); <-done })
	return &sdk.IOTransport{Reader: clientIn, Writer: clientOut}
}

// eachWay runs a test on every transport and every version of the protocol.
func eachWay(t *testing.T, f func(t *testing.T, over transport, opts mcptest.Options)) {
	t.Helper()
	t.Parallel()
	for name, over := range map[string]transport{
		"http": overHTTP, "http without shortcut": overHTTPWithoutShortcut, "stdio": overStdio, "sse": overSSE,
	} {
		for _, version := range mcptest.Versions() {
			if name == "sse" && version >= sessionless {
				continue
			}
			t.Run(name+"/"+version, func(t *testing.T) {
				t.Parallel()
				f(t, over, mcptest.Options{Version: version})
			})
		}
	}
}

func connect(t *testing.T, h Hub, agent string) *mcptest.Agent {
	t.Helper()
	return mcptest.Connect(t, overHTTP(t, h, agent), mcptest.Options{})
}
