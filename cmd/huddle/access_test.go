package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/testbed/huddletest"
)

// The callers that a route admits. "machine" is the owner on the hub's own machine.
const (
	toMachine = "machine"
	toOwner   = toMachine + " owner"
	toMembers = toOwner + " member lead"
	toBridge  = toMembers + " bridge"
	toTools   = toBridge + " tools"
	toLocals  = toTools + " stranger" // but only [toBridge] from another machine
	toAnyone  = toLocals + " anywhere"
)

// everyRoute says who may call each route.
func everyRoute() map[string]string {
	routes := map[string]string{
		"GET /healthz": toAnyone, "GET /ui/": toAnyone,
		"GET /.well-known/agent-card.json": toLocals, "GET /a2a/{peer}/.well-known/agent-card.json": toLocals,
		"/mcp": toTools, "/mcp/{$}": toTools, "/sse": toTools, "/": toTools,
		"/a2a/": toBridge,
		"/v1/":  toMembers, "GET /metrics": toMembers, "GET /v1/tunnel": toMembers,
	}
	for admitted, paths := range map[string]string{
		toMembers: `self call bundle settle await survey sendback publish follow identify status tickets alerts why
			stats log peers
			task/submit task/get task/list task/events task/permit task/cancel task/forget
			ui/sign-out ui/link ui/enter ui/session ui/live ui/agent ui/conflict ui/notes
			ui/history ui/event ui/why ui/trend ui/send ui/ticket ui/dismiss
			ui/tasks ui/task ui/permit ui/cancel`,
		toOwner: `info forget ui/playbook ui/playbook/act ui/land ui/land/start ui/land/stop ui/here/conflict
			ui/here/tasks ui/here/task ui/here/permit ui/here/cancel`,
		toMachine: `probe stop succeed backup restore token/create token/list token/revoke hook wait resolve
			link remote refresh catch-up failing-tests
			offer withdraw channel/listen channel/permit task/owe task/discharge ui/address`,
	} {
		for path := range strings.FieldsSeq(paths) {
			if name, ok := strings.CutPrefix(path, "ui/"); ok {
				routes["POST /ui/api/"+name] = admitted
			} else {
				routes["POST /v1/"+path] = admitted
			}
		}
	}
	return routes
}

// request makes one whose body no route can read, so that it has no effect.
func request(t *testing.T, client *http.Client, method, url string, headers ...string) *http.Response {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("?"))
	check(t, err)
	for pair := range slices.Chunk(headers, 2) {
		if r.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			r.Host = pair[1]
		}
	}
	resp, err := client.Do(r)
	check(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return resp
}

func fetch(t *testing.T, client *http.Client, method, url string, headers ...string) (status int, body string) {
	t.Helper()
	resp := request(t, client, method, url, headers...) //nolint:bodyclose // request sees to that
	data, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(data)
}

func newToken(m *huddletest.Machine, args ...string) string {
	return m.Run(m.Home, "huddle", append([]string{"token", "create"}, args...)...)
}

// admittedAt returns whom a row admits at a kind of listener.
func admittedAt(listener, row string) []string {
	switch {
	case listener == "proxy" && row == toLocals:
		row = toBridge
	case listener != "proxy" && row == toMachine:
		row = toOwner
	case listener == "no auth" && row == toTools:
		row = toLocals
	}
	return strings.Fields(row)
}

// A caller is a way to reach the hub, with the token and the team that it presents.
type caller struct {
	kind, token, team string
	client            *http.Client
}

// everyCaller ends with the one on the local socket.
func everyCaller(t *testing.T, m *huddletest.Machine) []caller {
	t.Helper()
	revoked, tcp := newToken(m, "gone", "--team", "shop"), http.DefaultClient
	m.Run(m.Home, "huddle", "token", "revoke", "gone")
	socket := &http.Client{
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				return instance.Dial(ctx, m.State())
			},
		},
	}
	t.Cleanup(socket.CloseIdleConnections)
	return []caller{
		{"stranger", "", "", tcp},
		{"stranger", "huddle_guess", "", tcp},
		{"stranger", revoked, "", tcp},
		{"tools", m.Read(config.MCPToken), "", tcp},
		{"bridge", m.Read(config.BridgeToken), "", tcp},
		{"member", newToken(m, "ann", "--team", "shop"), "", tcp},
		{"lead", newToken(m, "lena", "--team", "shop", "--role", "lead"), "shop", tcp},
		{"trespasser", newToken(m, "eve", "--team", "blog", "--role", "lead"), "shop", tcp},
		{"owner", m.Read(config.OwnerToken), "shop", tcp},
		{"machine", "", "", socket},
	}
}

// try reports whether the guard lets the caller through to a route, and what it was told.
func (v caller) try(t *testing.T, base, pattern string) (admitted bool, said string) {
	t.Helper()
	method, path, ok := strings.Cut(pattern, " ")
	if !ok {
		method, path = http.MethodPost, pattern
	}
	url := base + strings.NewReplacer("{peer}", "echo", "{$}", "").Replace(path)
	status, body := fetch(t, v.client, method, url, "Authorization", "Bearer "+v.token, "X-Huddle-Team", v.team)
	return status != http.StatusUnauthorized && status != http.StatusForbidden, body
}

func TestEveryRouteByEveryCaller(t *testing.T) {
	t.Parallel()
	for listener, flags := range map[string][]string{
		"loopback": nil, "no auth": {"--no-auth"}, "proxy": {"--behind-proxy"},
	} {
		t.Run(listener, func(t *testing.T) {
			t.Parallel()
			m := huddletest.New(t)
			base := "http://" + m.Serve(flags...).Addr
			rows, callers := everyRoute(), everyCaller(t, m)
			_, metrics := callers[len(callers)-1].try(t, base,
				"GET /metrics") // which name every route that the hub has
			for _, found := range regexp.MustCompile(`huddle_requests_total\{route="([^"]+)",`+
				`outcome="ok"`).FindAllStringSubmatch(metrics, -1) {
				pattern := found[1]
				row, ok := rows[pattern]
				delete(rows, pattern)
				if !ok {
					t.Errorf("%s has no row in everyRoute: say who may call it", pattern)
					continue
				}
				for _, v := range callers {
					admitted, said := v.try(t, base, pattern)
					if admitted != slices.Contains(admittedAt(listener, row), v.kind) {
						t.Errorf("%s is for %s, and %s was told %.100q", pattern, admittedAt(listener, row), v.kind,
							said)
					}
				}
			}
			if len(rows) > 0 {
				t.Errorf("these rows have no route: %v", rows)
			}
		})
	}
}
