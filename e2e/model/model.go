//go:build e2e || slow

// Package model is a scripted stand-in for a language model. It speaks the wire
// formats of Anthropic, OpenAI and Gemini on loopback, and records what it is
// sent, which is all that a real model would know.
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Timeout bounds every wait for a client. It is long enough that only a
// failure reaches it.
const Timeout = 90 * time.Second

// subagentTask is the prompt that a subagent is given.
const subagentTask = "Take the delegated steps."

// A Server plays one agent's script. Once that runs out it ends every turn
// at once.
type Server struct {
	URL string

	tb testing.TB

	mu       sync.Mutex
	scripts  map[speaker][]Step
	requests []Request
	arrived  chan struct{} // closed and replaced at each request
}

// A Request is one call that a conversation made to the model.
type Request struct {
	Path     string // of the URL, which for Gemini names the model
	Body     []byte // as sent
	Text     string // every string in Body, unescaped, one to a line
	Subagent bool   // it came from a subagent
}

// A speaker is the part of a client that sent a request.
type speaker int

const (
	aside    speaker = iota // a chore, such as a title or a summary; it takes no step
	primary                 // the main conversation
	subagent                // a conversation that [Spawn] started
)

// A dialect is one request in one wire format.
type dialect interface {
	speaker() speaker
	clientTraits() clientTraits
	// reply answers with an action. The id is unique within the server.
	reply(w http.ResponseWriter, id string, a action) error
	recite(w http.ResponseWriter, id string, r recite)
}

// clientTraits say how the client that uses a dialect behaves.
type clientTraits struct {
	fatal    int  // an HTTP status after which it does not try again
	detaches bool // its subagents run beside their parent, which must wait by a call of its own
}

// New starts a server that stops when the test ends.
func New(tb testing.TB, script ...Step) *Server {
	tb.Helper()
	s := &Server{tb: tb, scripts: map[speaker][]Step{primary: script}, arrived: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(parseAnthropic))
	mux.Handle("POST /v1/responses", s.handler(parseOpenAI))
	mux.Handle("POST /v1/chat/completions", s.handler(parseChat))
	mux.Handle("POST /v1beta/models/{method}", s.handler(parseGemini))
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Play adds steps to the end of the script.
func (s *Server) Play(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts[primary] = append(s.scripts[primary], steps...)
}

// Requests returns the requests so far, in order, less the client's own chores.
// Each holds its whole conversation up to that point.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Saw reports whether any request so far held text.
func (s *Server) Saw(text string) bool {
	_, ok := find(s.Requests(), text)
	return ok
}

// Await returns the first request that holds text, and fails the test if none
// comes.
func (s *Server) Await(text string) Request {
	s.tb.Helper()
	timeout := time.After(Timeout)
	for {
		s.mu.Lock()
		request, ok := find(s.requests, text)
		arrived := s.arrived
		s.mu.Unlock()
		if ok {
			return request
		}
		select {
		case <-arrived:
		case <-timeout:
			s.tb.Fatalf("the model was never sent %q", text)
		}
	}
}

func find(requests []Request, text string) (Request, bool) {
	for _, r := range requests {
		if strings.Contains(r.Text, text) {
			return r, true
		}
	}
	return Request{}, false
}

func (s *Server) handler(parse func(*http.Request, []byte) (dialect, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client hung up
		}
		d, err := parse(r, body)
		if err == nil {
			err = s.answer(r, w, d, body)
		}
		if err != nil {
			s.tb.Errorf("model: %s: %v", r.URL.Path, err)
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}

func (s *Server) answer(r *http.Request, w http.ResponseWriter, d dialect, body []byte) error {
	who := d.speaker()
	if who == aside {
		return d.reply(w, "aside", say{"Nothing of note."})
	}
	var tree any
	if err := json.Unmarshal(body, &tree); err != nil {
		return err
	}
	n := s.record(
		Request{Path: r.URL.Path, Body: body, Text: strings.Join(leaves(tree), "\n"), Subagent: who == subagent},
	)

	step := s.next(who)
	for ; step.do != nil; step = s.next(who) {
		step.do(r.Context())
	}
	switch a := step.action.(type) {
	case fail:
		http.Error(w, `{"error":{"type":"api_error","message":"scripted failure"}}`, d.clientTraits().fatal)
		return nil
	case recite:
		d.recite(w, fmt.Sprint("recital_", n), a)
		return nil
	case spawn:
		s.delegate(a.steps, d.clientTraits().detaches)
	}
	return d.reply(w, fmt.Sprint("call_", n), step.action)
}

// record stores a request and returns its number.
func (s *Server) record(r Request) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	close(s.arrived)
	s.arrived = make(chan struct{})
	return len(s.requests)
}

func (s *Server) next(who speaker) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	script := s.scripts[who]
	if len(script) == 0 {
		return Say("Done.")
	}
	s.scripts[who] = script[1:]
	return script[0]
}

// delegate sets the subagent's script, and has its parent wait if need be.
func (s *Server) delegate(steps []Step, detached bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts[subagent] = steps
	if detached {
		s.scripts[primary] = append([]Step{{action: join{}}}, s.scripts[primary]...)
	}
}

// leaves returns the strings in decoded JSON.
func leaves(tree any) []string {
	var found []string
	switch node := tree.(type) {
	case string:
		found = append(found, node)
	case []any:
		for _, child := range node {
			found = append(found, leaves(child)...)
		}
	case Object:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			found = append(found, leaves(node[key])...)
		}
	}
	return found
}

// stream sends server-sent events, each named by its "type" if it has one.
func stream(w http.ResponseWriter, events ...Object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// encode returns v as JSON. Only a mistake in a script can make it fail.
func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
