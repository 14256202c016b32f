// Package sandbox serves the demo's page, on which a visitor types as two agents of a
// real hub. It has the dashboard's look, content policy and cross-site protection.
package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"huddle/internal/cli/demo/env"
	"huddle/internal/fault"
	"huddle/internal/server"
	"huddle/internal/server/web"
)

//go:embed page
var files embed.FS

// A Sandbox is two panes. It is safe for concurrent use.
type Sandbox struct {
	env   *env.Env
	key   string
	model string // its name, if there is one
	panes []*pane
}

// New adds two agents to the environment, each in a worktree. With a nil model, fixed rules answer for
// them.
func New(ctx context.Context, e *env.Env, m *Model) (*Sandbox, error) {
	box := &Sandbox{env: e, key: rand.Text()}
	for _, opts := range []env.AgentOptions{{Name: left, Role: leftRole}, {Name: right, Role: rightRole}} {
		var err error
		if opts.Dir, err = e.Worktree(ctx, opts.Role); err != nil {
			return nil, err
		}
		agent := e.NewAgent(opts)
		// Its first call makes it known to the hub, so that the other can write to it.
		if _, err := agent.Call(ctx, updateIntent("")); err != nil {
			return nil, err
		}
		p := &pane{name: opts.Name, role: opts.Role, responder: ruleResponder{agent}}
		if m != nil {
			box.model = m.Client.Name()
			if p.responder, err = m.newResponder(ctx, agent); err != nil {
				return nil, err
			}
		}
		box.panes = append(box.panes, p)
	}
	return box, nil
}

// Path follows the server's address in the sandbox's link. The key is its fragment,
// which the page sends back as a bearer token.
func (s *Sandbox) Path() string { return "/#" + s.key }

// Handler serves the page, and its requests to whoever has the key.
func (s *Sandbox) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", file("index.html", "text/html"))
	mux.Handle("GET /sandbox.css", file("sandbox.css", "text/css"))
	mux.Handle("GET /sandbox.js", file("sandbox.js", "text/javascript"))
	mux.Handle("GET /ui/", http.StripPrefix("/ui", web.Assets()))
	mux.Handle("POST /api/state", s.requireKey(s.state))
	mux.Handle("POST /api/say", s.requireKey(s.say))
	mux.Handle("POST /api/dashboard", s.requireKey(s.dashboard))
	return web.Protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (url.URL{Host: r.Host}); !server.IsLoopback(host.Hostname()) { // DNS rebinding
			http.Error(w, "foreign Host: address the sandbox as 127.0.0.1 or localhost", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
}

func file(name, mediaType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		http.ServeFileFS(w, r, files, "page/"+name)
	}
}

// requireKey serves a route only to requests that have the sandbox's key. The route must return an
// error only before it has written anything.
func (s *Sandbox) requireKey(route func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.key)) != 1 {
			http.Error(w, "open the link that huddle demo printed", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if err := route(w, r); err != nil {
			server.Fail(w, err)
		}
	}
}

// A State is all that the page shows.
type State struct {
	Model string       `json:"model"`
	Panes []Transcript `json:"panes"`
	Tours []Tour       `json:"tours"`
	Rules []Phrase     `json:"rules"`
	Next  []NextStep   `json:"next"`
}

func (s *Sandbox) state(w http.ResponseWriter, _ *http.Request) error {
	state := State{Model: s.model, Tours: tours(), Rules: examplePhrases(), Next: NextSteps()}
	for _, p := range s.panes {
		state.Panes = append(state.Panes, p.transcript())
	}
	_ = json.NewEncoder(w).Encode(state) // nobody is left to tell if this fails
	return nil
}

// maxTyped is the most that a visitor may type at once, in bytes.
const maxTyped = 16_000

// maxBody is the largest request that is read. It leaves room for JSON's escapes.
const maxBody = 8 * maxTyped

// say takes a [Line], and answers with each [Entry] of the turn as it happens, one to a line.
func (s *Sandbox) say(w http.ResponseWriter, r *http.Request) error {
	var line Line
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
	if err == nil {
		err = json.Unmarshal(body, &line)
	}
	i := slices.IndexFunc(s.panes, func(p *pane) bool { return p.name == line.Agent })
	line.Text = strings.TrimSpace(line.Text)
	switch {
	case len(body) == maxBody || len(line.Text) > maxTyped:
		return fault.New(fault.Limit, "that is over %d bytes: say less", maxTyped)
	case err != nil:
		return fault.New(fault.Invalid, "the sandbox cannot read the request: %w", err)
	case i < 0:
		return fault.New(fault.NotFound, "there is no pane %q: choose %s or %s", line.Agent, left, right)
	case line.Text == "":
		return fault.New(fault.Invalid, "type something first")
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	return s.panes[i].runTurn(r.Context(), line.Text, func(e Entry) {
		_ = json.NewEncoder(w).Encode(e) // a page that has gone finds it in the transcript
		_ = http.NewResponseController(w).Flush()
	})
}

func (s *Sandbox) dashboard(w http.ResponseWriter, r *http.Request) error {
	link, err := s.env.Dashboard(r.Context())
	if err == nil {
		_ = json.NewEncoder(w).Encode(link) // nobody is left to tell if this fails
	}
	return err
}
