package web

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/land/job"
	"huddle/internal/playbook"
	"huddle/internal/server"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
	"huddle/internal/testbed/hubtest"
)

const ownerToken = "the-owner's"

// A site is a dashboard behind the guard, on a real hub and gateway.
type site struct {
	*Dashboard
	t       *testing.T
	hub     *hubtest.Hub
	gateway *bridge.Gateway
	url     string
}

func newSite(t *testing.T) *site {
	t.Helper()
	feeds := new(Feeds)
	s := &site{t: t, hub: hubtest.New(t, hub.Options{OnCommit: feeds.Observe})}
	s.gateway, _ = bridgetest.New(t, bridge.Config{OnChange: feeds.ObserveTasks})
	members, err := registry.Open(t.Context(), s.hub.Store, registry.Options{})
	s.check(err)
	return s.serve(Options{
		Hub: s.hub.Hub, Bridge: s.gateway, Members: members, Feeds: feeds, Store: s.hub.Store, Secret: []byte("secret"),
		Address:  func() (string, error) { return s.url, nil },
		Landings: job.New(t.Context(), config.Home(t.TempDir())),
		Joined:   func() []string { return nil },
		Playbook: func(string) (*playbook.Playbook, error) { return nil, nil },
		Advances: NewAdvances(t.Context()),
		WholeConflict: func(context.Context, string, string, [2]string) (team.ConflictLines, error) {
			return team.ConflictLines{}, fault.New(fault.NotFound, "this site has no checkouts")
		},
	})
}

// serve returns another site on the same hub, as a restart or a replica would be.
func (s site) serve(opts Options) *site {
	s.Dashboard = New(opts)
	other := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	routes := server.Routes{
		MCP: other, SSE: other, A2A: other, Card: other, Session: s.Identify, CheckSession: s.CheckSession,
		API: append(s.Routes(), server.Route{Pattern: "POST /v1/call", Needs: member.Member, Handler: other}),
	}
	listener := httptest.NewServer(routes.Loopback(server.Tokens{
		Owner: ownerToken, MCP: "mcp", Bridge: "bridge",
		Members: opts.Members,
	}))
	s.t.Cleanup(listener.Close)
	s.t.Cleanup(opts.Feeds.Close)
	s.url = listener.URL
	return &s
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// post returns a response's status and body. A path that is not absolute is under
// [APIPath]. Headers come as names and values.
func (s *site) post(token, path string, in any, headers ...string) (int, io.Reader) {
	s.t.Helper()
	if !strings.HasPrefix(path, "/") {
		path = APIPath + path
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Timeout)
	s.t.Cleanup(cancel)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+path, bytes.NewReader(encode(in)))
	s.check(err)
	req.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	s.check(err)
	s.t.Cleanup(func() { resp.Body.Close() })
	return resp.StatusCode, resp.Body
}

func (s *site) status(token, path string, in any, headers ...string) int {
	s.t.Helper()
	status, _ := s.post(token, path, in, headers...)
	return status
}

// ask makes a request that must succeed.
func ask[Out any](s *site, token, path string, in any) (out Out) {
	s.t.Helper()
	status, body := s.post(token, path, in)
	data, err := io.ReadAll(body)
	if status != http.StatusOK {
		s.t.Fatalf("%s: %d %s", path, status, data)
	}
	s.check(err)
	s.check(json.Unmarshal(data, &out))
	return out
}

// secret returns that of a new link.
func (s *site) secret(token string, r LinkRequest) string {
	s.t.Helper()
	_, secret, _ := strings.Cut(ask[Link](s, token, LinkRoute, r).Path, "#link=")
	return secret
}

func (s *site) signIn(token string, r LinkRequest) string {
	s.t.Helper()
	link := s.secret(token, r)
	return ask[signInReply](s, link, "enter", signInRequest{link}).Token
}

// ann makes her a member of a team.
func (s *site) ann(teamName string) (token string) {
	s.t.Helper()
	_, token, err := s.opts.Members.Create(s.t.Context(), "ann", teamName, "")
	s.check(err)
	return token
}

// A viewer keeps a team's rows as a page does.
type viewer struct {
	at     cursor
	rows   rows
	frames []frame
}

// take applies the next frame of a response, and reports whether there was one.
func (v *viewer) take(lines *bufio.Reader) bool {
	for {
		line, err := lines.ReadBytes('\n')
		var f frame
		if err != nil || json.Unmarshal(line, &f) != nil {
			return false
		}
		if f.Feed == "" { // the greeting
			continue
		}
		if f.Whole {
			v.rows = make(rows)
		}
		for _, changed := range f.Rows {
			for key, row := range changed {
				if string(row) == "null" {
					changed[key] = nil
				}
			}
		}
		v.rows.apply(f.Rows)
		v.at, v.frames = cursor{f.Feed, f.Number}, append(v.frames, f)
		return true
	}
}

// poll brings the viewer up to date, as a page without a stream does.
func (v *viewer) poll(s *site, token string) {
	s.t.Helper()
	_, body := s.post(token, "live", liveRequest{cursor: v.at})
	for lines, more := bufio.NewReader(body), true; more; {
		more = v.take(lines)
	}
}

func (v *viewer) shows(text string) bool { return bytes.Contains(encode(v.rows), []byte(text)) }

// await polls until the viewer shows a text, or no longer does.
func (v *viewer) await(s *site, text string, shown bool) {
	s.t.Helper()
	testbed.Eventually(s.t, "the page has changed about "+text, func() bool {
		v.poll(s, ownerToken)
		return v.shows(text) == shown
	})
}
