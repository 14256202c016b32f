package server_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"huddle/internal/hub/member"
	"huddle/internal/server"
)

const (
	ownHost = "127.0.0.1:7477"
	reached = "reached"
)

func routes() server.Routes {
	adapter := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("ask_peer") && !server.Bridged(r.Context()) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		_, _ = io.WriteString(w, reached)
	})
	api := []server.Route{{Pattern: "POST /v1/{any...}", Needs: member.Owner, Handler: adapter}}
	return server.Routes{MCP: adapter, SSE: adapter, API: api, A2A: adapter, Card: adapter}
}

func tokens(open bool) server.Tokens {
	return server.Tokens{Owner: "owner-secret", MCP: "mcp-secret", Bridge: "bridge-secret", Open: open}
}

// A route has the status that each kind of caller gets from it.
type route struct {
	request string
	want    [callers]int
}

// The kinds of caller.
const (
	stranger = iota
	wrongToken
	mcpToken
	ownerToken
	noAuthStranger // of a hub run with --no-auth
	noAuthOwner
	localSocket
	bridgeToken
	callers
)

func everyRoute() []route {
	tools, api := [callers]int{
		401,
		401,
		200,
		200,
		200,
		200,
		200,
		200,
	}, [callers]int{
		401,
		401,
		403,
		200,
		401,
		200,
		200,
		403,
	}
	peers, public := [callers]int{
		401,
		401,
		403,
		200,
		401,
		200,
		200,
		200,
	}, [callers]int{
		200,
		200,
		200,
		200,
		200,
		200,
		200,
		200,
	}
	askPeer := [callers]int{401, 401, 403, 200, 403, 200, 200, 200}
	unknown := [callers]int{401, 401, 404, 404, 404, 404, 404, 404}
	return []route{
		{"GET /healthz", public},
		{"GET /.well-known/agent-card.json", public},
		{"GET /a2a/echo/.well-known/agent-card.json", public},
		{"POST /a2a/echo/.well-known/agent-card.json", peers},
		{"GET /a2a/echo/tasks/.well-known/agent-card.json", peers},
		{"POST /a2a/echo", peers},
		{"POST /a2a/echo/message:send", peers},
		{"GET /a2a/echo/v1/tasks", peers},
		{"POST /mcp", tools},
		{"POST /mcp/", tools},
		{"GET /mcp", tools},
		{"DELETE /mcp", tools},
		{"OPTIONS /mcp", tools},
		{"POST /mcp?access_token=owner-secret", tools},
		{"GET /sse", tools},
		{"POST /sse?session=guess", tools},
		{"POST /mcp?ask_peer", askPeer},
		{"GET /sse?ask_peer", askPeer},
		{"POST /v1/offer", api},
		{"POST /v1/channel/permit", api},
		{"POST /v1/task/owe", api},
		{"POST /v1/call", api},
		{"POST /v1/settle", api},
		{"POST /v1/status", api},
		{"POST /v1/tickets", api},
		{"POST /v1/log", api},
		{"POST /v1/forget", api},
		{"POST /v1/info", api},
		{"POST /v1/stop", api},
		{"POST /%761/stop", api},
		{"GET /", unknown},
		{"POST /healthz", unknown},
		{"POST /mcp/more", unknown},
		{"POST /mcp/..%2fv1/stop", unknown},
		{"POST /mcp/../v1/stop", [callers]int{307, 307, 307, 307, 307, 307, 307, 307}},
	}
}

// send makes a request such as "GET /healthz" and checks its status.
func send(t *testing.T, h http.Handler, request, host, origin, authorization string, want int) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequestWithContext(t.Context(), method, path, nil)
	r.Host = host
	for name, value := range map[string]string{"Origin": origin, "Authorization": authorization} {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	body := w.Body.String()
	if w.Code != want || want != http.StatusOK && strings.Contains(body, reached) || strings.Contains(body, "secret") ||
		(want == http.StatusUnauthorized) != (w.Header().Get("WWW-Authenticate") != "") {
		t.Errorf(
			"%s, Host %q, Origin %q, Authorization %q: %d %q; want %d",
			request,
			host,
			origin,
			authorization,
			w.Code,
			body,
			want,
		)
	}
}

func TestPathsReachOnlyTheirOwnRoutes(t *testing.T) {
	t.Parallel()
	guarded, open := routes().Loopback(tokens(false)), routes().Loopback(tokens(true))
	for kind, caller := range [callers]struct {
		name          string
		handler       http.Handler
		authorization string
	}{
		stranger:       {"stranger", guarded, ""},
		wrongToken:     {"wrong token", guarded, "Bearer guess"},
		mcpToken:       {"tools token", guarded, "Bearer mcp-secret"},
		ownerToken:     {"owner", guarded, "Bearer owner-secret"},
		noAuthStranger: {"no-auth stranger", open, ""},
		noAuthOwner:    {"no-auth owner", open, "Bearer owner-secret"},
		localSocket:    {"local socket", routes().Local(), ""},
		bridgeToken:    {"bridge token", guarded, "Bearer bridge-secret"},
	} {
		t.Run(caller.name, func(t *testing.T) {
			t.Parallel()
			for _, r := range everyRoute() {
				send(t, caller.handler, r.request, ownHost, "", caller.authorization, r.want[kind])
				if kind != localSocket {
					send(
						t,
						caller.handler,
						r.request,
						"example.com:7477",
						"",
						caller.authorization,
						http.StatusForbidden,
					)
					send(
						t,
						caller.handler,
						r.request,
						ownHost,
						"http://example.com:7477",
						caller.authorization,
						http.StatusForbidden,
					)
				}
			}
		})
	}
}

func TestHostAndOrigin(t *testing.T) {
	t.Parallel()
	h := routes().Loopback(tokens(true))
	for want, hosts := range map[int][]string{
		http.StatusOK: {ownHost, "localhost:7477", "LOCALHOST", "[::1]:7477"},
		http.StatusForbidden: {
			"", "0.0.0.0:7477", "192.0.2.1:7477",
			"localhost.example.com", "127.0.0.1.example.com:7477", "example.com:7477:localhost",
		},
	} {
		for _, host := range hosts {
			send(t, h, "POST /mcp", host, "", "", want)
		}
	}
	for want, origins := range map[int][]string{
		http.StatusOK: {"http://" + ownHost, "http://localhost:7477"},
		http.StatusForbidden: {
			"null", "file://", ownHost,
			"http://localhost", "http://localhost:3000",
			"http://localhost:7477.example.com", "http://localhost@example.com:7477",
		},
	} {
		for _, origin := range origins {
			send(t, h, "POST /mcp", ownHost, origin, "", want)
		}
	}
}

func TestFormsOfAuthorization(t *testing.T) {
	t.Parallel()
	for want, forms := range map[int][]string{
		http.StatusOK: {"bearer mcp-secret", "Bearer  mcp-secret "},
		http.StatusUnauthorized: {
			"mcp-secret", "Basic mcp-secret", "Bearer",
			"Bearer mcp-secre", "Bearer MCP-SECRET", "Bearer ${HUDDLE_MCP_TOKEN}",
		},
	} {
		for _, form := range forms {
			send(t, routes().Loopback(tokens(false)), "POST /mcp", ownHost, "", form, want)
		}
	}
	send(t, routes().Loopback(server.Tokens{}), "POST /v1/stop", ownHost, "", "Bearer ", http.StatusUnauthorized)
}
