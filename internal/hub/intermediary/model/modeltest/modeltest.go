// Package modeltest is a scripted model on loopback, in the formats that
// package model speaks. It holds each request to its provider's published shape,
// and fails the test at any other.
//
// Its shapes are written apart from the client's, so that a mistake in one shows.
package modeltest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"huddle/internal/testbed"
)

// Key is the only API key that a [Server] takes. It also takes none, in OpenAI's
// format, as a local server does.
const Key = "test-key-7f3a9c"

// What every reply is said to have used.
const (
	InputTokens  = 100
	OutputTokens = 20 // of which half went on thinking
)

// A Server plays a script, a step for each request. Once that runs out it says "done".
type Server struct {
	// Transport reaches the server without the network, for a test on a fake clock.
	Transport http.RoundTripper
	tb        testing.TB
	url       string

	mu       sync.Mutex
	script   []Step
	requests []Request
	embedded []string
	meanings [][]string
	current  bool
}

// A Request is one call for a turn of the model.
type Request struct {
	Provider, Model, Key string
	Path                 string
	System               string
	Prompt               string   // the user's first message
	Results              []string // of the calls in the model's last turn
	Tools                []string // by name
	MaxTokens            int
	Body                 string // as sent
}

// A Step is one answer.
type Step struct {
	Text  string
	Calls []Call

	Refused   bool
	Truncated bool

	Status     int    // if set, the answer is this HTTP error, with Text as its message
	RetryAfter int    // in seconds, given in the provider's own way
	Raw        string // if set, the whole body

	// Hold, if set, delays the answer until it is closed or the client hangs up.
	Hold <-chan struct{}
}

// A Call is a use of a tool. Arguments that are not JSON make a malformed one, in
// whatever way the provider reports that.
type Call struct{ Name, Arguments string }

// Use calls one tool.
func Use(name, arguments string) Step { return Step{Calls: []Call{{name, arguments}}} }

// Stall never answers.
func Stall() Step { return Step{Hold: make(chan struct{})} }

// A dialect is one provider's side of a conversation.
type dialect interface {
	// read checks a request, and fills in what it says.
	read(h http.Header, r *Request) error
	reply(s Step, turn int) object
	failure(h http.Header, s Step) any
}

type object = map[string]any

// New starts a server that stops when the test ends.
func New(tb testing.TB, script ...Step) *Server {
	tb.Helper()
	s := &Server{tb: tb, script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.turns("anthropic", anthropic{}))
	mux.HandleFunc("POST /v1/chat/completions", s.turns("openai", openAI{}))
	mux.HandleFunc("POST /v1/responses", s.turns("openai", responses{}))
	mux.HandleFunc("POST /v1/embeddings", s.embed)
	mux.HandleFunc("POST /v1beta/openai/chat/completions", s.turns("gemini", gemini{}))
	mux.HandleFunc("POST /v1beta/openai/embeddings", s.embed)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.reject(w, r, errors.New("no provider has this path"))
	})
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.url = server.URL
	s.Transport = testbed.InProcess{Handler: mux}
	return s
}

// Providers names those that a server stands in for.
func Providers() []string { return []string{"gemini", "openai", "anthropic"} }

// URL returns the base URL for a provider.
func (s *Server) URL(provider string) string {
	if provider == "openai" {
		return s.url + "/v1"
	}
	return s.url
}

// Play adds steps to the end of the script.
func (s *Server) Play(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, steps...)
}

// ActAsCurrentOpenAI makes the server one of OpenAI's current models. On chat completions
// they take only max_completion_tokens, and tools only with reasoning off.
func (s *Server) ActAsCurrentOpenAI() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = true
}

// Alike gives one embedding to all texts that hold any of the words. Other texts
// are all but orthogonal.
func (s *Server) Alike(words ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.meanings = append(s.meanings, words)
}

// Requests returns the calls for a turn so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ForgetRequests empties the list that [Server.Requests] returns.
func (s *Server) ForgetRequests() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// Embedded returns the texts that embeddings have been asked for, in order.
func (s *Server) Embedded() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.embedded)
}

// Heard returns all that the server has been sent.
func (s *Server) Heard() string {
	heard := s.Embedded()
	for _, r := range s.Requests() {
		heard = append(heard, r.Body)
	}
	return strings.Join(heard, "\n")
}

func (s *Server) turns(provider string, d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { s.turn(w, r, provider, d) }
}

func (s *Server) turn(w http.ResponseWriter, r *http.Request, provider string, d dialect) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client hung up
	}
	request := Request{Provider: provider, Path: r.URL.Path, Body: string(body)}
	if err := cmp.Or(checkHTTP(r), d.read(r.Header, &request)); err != nil {
		s.reject(w, r, fmt.Errorf("%w in %s", err, body))
		return
	}
	step, turn := s.next(request)
	if step.Hold != nil {
		select {
		case <-step.Hold:
		case <-r.Context().Done():
			return
		}
	}
	var answer any = d.reply(step, turn)
	if step.Status != 0 {
		answer = d.failure(w.Header(), step)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(cmp.Or(step.Status, http.StatusOK))
	if step.Raw != "" {
		fmt.Fprint(w, step.Raw)
		return
	}
	_ = json.NewEncoder(w).Encode(answer) // the client may have hung up
}

func (s *Server) next(r Request) (step Step, turn int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	step = Step{Text: "done"}
	switch {
	case r.Key != Key && (r.Key != "" || r.Provider != "openai"):
		step = Step{Status: http.StatusUnauthorized, Text: "Incorrect API key provided: " + r.Key}
	case s.current && strings.Contains(r.Body, `"max_tokens":`):
		step = Step{
			Status: http.StatusBadRequest,
			Text:   "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
		}
	case s.current && r.Path == "/v1/chat/completions" && !strings.Contains(r.Body, `"reasoning_effort":"none"`):
		step = Step{Status: http.StatusBadRequest, Text: "Function tools with reasoning_effort are not supported. " +
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'."}
	case len(s.script) > 0:
		step = s.script[0]
		s.script = s.script[1:]
	}
	return step, len(s.requests)
}

func (s *Server) embed(w http.ResponseWriter, r *http.Request) {
	const most = 100
	body, _ := io.ReadAll(r.Body)
	texts, answer, err := readEmbeddings(string(body))
	if err = cmp.Or(checkHTTP(r), err,
		require(len(texts) > 0 && len(texts) <= most && !slices.Contains(texts, ""), "1 to 100 texts")); err != nil {
		s.reject(w, r, err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var vectors [][]float32
	for _, text := range texts {
		s.embedded = append(s.embedded, text)
		vectors = append(vectors, s.vectorLocked(text))
	}
	_ = json.NewEncoder(w).Encode(answer(vectors))
}

func (s *Server) vectorLocked(text string) []float32 {
	for _, words := range s.meanings {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) }) {
			text = words[0]
		}
	}
	hash := fnv.New32a()
	hash.Write([]byte(text))
	vector := make([]float32, 509)
	vector[int(hash.Sum32()%509)] = 3 // not every provider scales them to 1
	return vector
}

func (s *Server) reject(w http.ResponseWriter, r *http.Request, err error) {
	s.tb.Errorf("modeltest: %s %s: %v", r.Method, r.URL, err)
	http.Error(w, err.Error(), http.StatusBadRequest)
}

func checkHTTP(r *http.Request) error {
	keys := slices.Concat(r.Header.Values("Authorization"), r.Header.Values("X-Api-Key"))
	return cmp.Or(require(r.Header.Get("Content-Type") == "application/json", "a JSON content type"),
		require(r.URL.RawQuery == "" && len(keys) <= 1, "at most one key, in a header"))
}

func require(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New("the request must have " + what)
}

// strictly decodes JSON that has no field beyond v's.
func strictly[T any](data []byte, v *T) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}

// declare checks a tool against what all three providers ask of one.
func (r *Request) declare(name string, schema object) error {
	named, _ := regexp.MatchString(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`, name)
	fresh := !slices.Contains(r.Tools, name)
	r.Tools = append(r.Tools, name)
	return require(named && fresh &&
		schema["type"] == "object", "tools with distinct plain names, and schemas of objects")
}

func callID(turn, call int) string { return fmt.Sprintf("call_%d_%d", turn, call) }

// signature stands for a model's thinking, which must come back with its calls.
const signature = "c2lnbmVkIHRob3VnaHQ="
