//go:build e2e && unix

package postgres

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"huddle/internal/config"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// A replica is the real binary on a machine of its own.
type replica struct {
	*huddletest.Machine
	hub *huddletest.Hub
	url string
}

// A fleet is replicas of one database, behind a proxy that takes them in turn.
type fleet struct {
	t        *testing.T
	db       string
	url      string // the proxy's
	token    string // the first replica's owner's
	replicas []*replica

	mu      sync.Mutex
	serving []*replica
}

// newFleet starts replicas, each after the steps have set up its machine.
func newFleet(t *testing.T, replicas int, steps ...func(*replica)) *fleet {
	t.Helper()
	f := &fleet{t: t, db: newDatabase(t)}
	var turn atomic.Int64
	proxy := httptest.NewServer(
		&httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(p *httputil.ProxyRequest) {
			f.mu.Lock()
			defer f.mu.Unlock()
			p.SetURL(&url.URL{Scheme: "http", Host: f.serving[int(turn.Add(1))%len(f.serving)].hub.Addr})
		}},
	)
	t.Cleanup(proxy.Close)
	f.url = proxy.URL
	for range replicas {
		f.add(steps...)
	}
	f.token = f.replicas[0].Read(config.OwnerToken)
	return f
}

func (f *fleet) add(steps ...func(*replica)) *replica {
	f.t.Helper()
	r := &replica{Machine: huddletest.New(f.t)}
	r.Setenv("HUDDLE_DB", f.db)
	r.FakePeer("fake", fmt.Sprintf("dirs = [%q]", r.Home))
	for _, step := range steps {
		step(r)
	}
	f.replicas = append(f.replicas, r)
	f.start(r)
	return r
}

func (f *fleet) start(r *replica) {
	f.t.Helper()
	hub := r.Serve()
	f.t.Cleanup(func() {
		hub.Kill()
		said := hub.Wait()
		if strings.Contains(said.Stdout+said.Stderr, server.Password) || f.t.Failed() {
			f.t.Errorf("the replica at %s said:\n%s", hub.Addr, said.Stderr)
		}
	})
	f.mu.Lock()
	defer f.mu.Unlock()
	r.hub, r.url, f.serving = hub, "http://"+hub.Addr, append(f.serving, r)
}

// withdraw takes a replica out of the proxy's turn, as a health check would.
func (f *fleet) withdraw(r *replica) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.serving = slices.DeleteFunc(f.serving, func(other *replica) bool { return other == r })
}

// request makes one with a token and, unless that is "", a team.
func (f *fleet) request(method, url, token, teamName, body string) *http.Request {
	req, _ := http.NewRequestWithContext(f.t.Context(), method, url, strings.NewReader(body))
	req.Header = http.Header{
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
		"Authorization": {"Bearer " + token},
	}
	if teamName != "" {
		req.Header.Set("X-Huddle-Team", teamName)
	}
	return req
}

// fetch returns the status and the body of a request's response.
func fetch(req *http.Request) (int, string, error) {
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body), err
}

// toolRequest is an agent's call of a tool, at a replica or the proxy.
func (f *fleet) toolRequest(base, teamName, agent, tool string, args mcptest.Args) *http.Request {
	var body bytes.Buffer
	_ = json.NewEncoder(&body).Encode(mcptest.Args{
		"jsonrpc": "2.0",
		"id":      1,
		"method":  "tools/call",
		"params":  mcptest.Args{"name": tool, "arguments": args},
	})
	req := f.request(http.MethodPost, base+"/mcp", f.token, teamName, body.String())
	req.Header.Set("X-Huddle-Agent", agent)
	req.Header.Set("Mcp-Protocol-Version", "2025-06-18")
	return req
}

// try calls a tool once, with no client that might repeat it.
func (f *fleet) try(base, teamName, agent, tool string, args mcptest.Args) (mcptest.Result, error) {
	status, body, err := fetch(f.toolRequest(base, teamName, agent, tool, args))
	var resp struct {
		Result struct{ StructuredContent mcptest.Result }
	}
	if err == nil && (json.Unmarshal([]byte(body), &resp) != nil || !resp.Result.StructuredContent.OK) {
		err = fmt.Errorf("%s: %d %s", tool, status, body)
	}
	return resp.Result.StructuredContent, err
}

func (f *fleet) call(base, teamName, agent, tool string, args mcptest.Args) mcptest.Result {
	f.t.Helper()
	result, err := f.try(base, teamName, agent, tool, args)
	check(f.t, err)
	return result
}

func edit(target string) mcptest.Args { return mcptest.Args{"action": "edit", "target": target} }

// leader returns the address at which the replicas reach the one that leads a team.
func (f *fleet) leader(teamName string) string {
	f.t.Helper()
	return value(f.t, f.db,
		`SELECT card::json ->> 'addr' FROM leads JOIN replicas USING (term) WHERE team = '`+teamName+`'`)
}
