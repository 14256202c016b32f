// Package tracetest stands in for Phoenix, holding requests to the shapes in its
// schemas/openapi.json and answering as its routers do.
package tracetest

import (
	"cmp"
	"compress/gzip"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"huddle/internal/testbed"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Paths that take posts.
const (
	Traces      = "/v1/traces"
	Annotations = "/v1/span_annotations"
)

// A Span is one that the server has been sent.
type Span struct {
	Project, TraceID, ID, Parent, Name, Status string

	Start      time.Time
	Attributes map[string]string
	Annotated  map[string]Annotation // by name
}

// An Annotation is a SpanAnnotationData.
type Annotation struct {
	SpanID     string          `json:"span_id"`
	Name       string          `json:"name"`
	Annotator  string          `json:"annotator_kind"`
	Identifier string          `json:"identifier"`
	Metadata   json.RawMessage `json:"metadata"`
	Result     struct {
		Label       string   `json:"label"`
		Score       *float64 `json:"score"`
		Explanation string   `json:"explanation"`
	} `json:"result"`
}

// Faults are how the server misbehaves.
type Faults struct {
	Status map[string]int  // by path, what it answers instead
	Loses  func(Span) bool // spans that it takes and never stores
}

// A Phoenix is a server on loopback. A request of the wrong shape fails its test.
type Phoenix struct {
	URL string

	// Transport reaches the server without the network, for a test on a fake clock.
	Transport http.RoundTripper

	tb       testing.TB
	mu       sync.Mutex
	faults   Faults
	spans    []Span
	requests map[string]int
}

// New starts a server, which asks for the key unless that is "".
func New(tb testing.TB, key string) *Phoenix {
	tb.Helper()
	p := &Phoenix{tb: tb, requests: make(map[string]int)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+Traces, p.ingest)
	mux.HandleFunc("POST "+Annotations, p.annotate)
	mux.HandleFunc("GET /v1/projects/{project}/spans", p.search)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.requests[r.URL.Path]++
		switch {
		case key != "" && r.Header.Get("Authorization") != "Bearer "+key:
			http.Error(w, "Invalid token", http.StatusUnauthorized)
		case p.faults.Status[r.URL.Path] != 0:
			w.WriteHeader(p.faults.Status[r.URL.Path])
		default:
			mux.ServeHTTP(w, r)
		}
	}))
	tb.Cleanup(server.Close)
	p.URL = server.URL
	p.Transport = testbed.InProcess{Handler: server.Config.Handler}
	return p
}

// Set replaces the server's faults.
func (p *Phoenix) Set(f Faults) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = f
}

// Requests counts those for a path.
func (p *Phoenix) Requests(path string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests[path]
}

// Spans returns the stored spans whose names start with a prefix, oldest first.
func (p *Phoenix) Spans(prefix string) []Span {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.spans), func(s Span) bool { return !strings.HasPrefix(s.Name, prefix) })
}

func (p *Phoenix) reject(w http.ResponseWriter, status int, format string, args ...any) {
	p.tb.Errorf("Phoenix rejects a request: "+format, args...)
	w.WriteHeader(status)
}

func (p *Phoenix) index(spanID string) int {
	return slices.IndexFunc(p.spans, func(s Span) bool { return s.ID == spanID })
}

func (p *Phoenix) ingest(w http.ResponseWriter, r *http.Request) {
	const protobuf = "application/x-protobuf"
	if r.Header.Get("Content-Type") != protobuf || r.Header.Get("Content-Encoding") != "gzip" {
		p.reject(w, http.StatusUnsupportedMediaType, "its headers are %v", r.Header)
		return
	}
	var (
		request otlp.TracesData // the same on the wire as the collector's request, which would link gRPC
		body    []byte
	)
	zr, err := gzip.NewReader(r.Body)
	if err == nil {
		body, err = io.ReadAll(zr)
	}
	if err != nil { // its sender has stopped
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if err := proto.Unmarshal(body, &request); err != nil {
		p.reject(w, http.StatusUnprocessableEntity, "%v", err)
		return
	}
	for _, rs := range request.GetResourceSpans() {
		project := cmp.Or(flatten(rs.GetResource().GetAttributes())["openinference.project.name"], "default")
		for _, ss := range rs.GetScopeSpans() {
			for _, s := range ss.GetSpans() {
				p.store(Span{
					Project: project, Name: s.GetName(),
					Status:  strings.TrimPrefix(s.GetStatus().GetCode().String(), "STATUS_CODE_"),
					TraceID: hex.EncodeToString(s.GetTraceId()), ID: hex.EncodeToString(s.GetSpanId()),
					Parent:     hex.EncodeToString(s.GetParentSpanId()),
					Start:      time.Unix(0, int64(s.GetStartTimeUnixNano())), //nolint:gosec // it is a time of today
					Attributes: flatten(append(s.GetAttributes(), text("status.message", s.GetStatus().GetMessage()))),
				})
			}
		}
	}
	w.Header().Set("Content-Type", protobuf)
}

// store keeps the first span with an id.
func (p *Phoenix) store(s Span) {
	const kinds = "LLM CHAIN TOOL RETRIEVER EMBEDDING AGENT RERANKER GUARDRAIL EVALUATOR"
	if !slices.Contains(strings.Fields(kinds), s.Attributes["openinference.span.kind"]) || len(s.ID) != 16 ||
		len(s.TraceID) != 32 {
		p.tb.Errorf("not a span of OpenInference: %+v", s)
	}
	if p.index(s.ID) < 0 && (p.faults.Loses == nil || !p.faults.Loses(s)) {
		p.spans = append(p.spans, s)
	}
}

func text(key, value string) *common.KeyValue {
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: value}}}
}

func flatten(attributes []*common.KeyValue) map[string]string {
	flat := make(map[string]string)
	for _, a := range attributes {
		flat[a.GetKey()] = a.GetValue().GetStringValue()
		if a.GetValue().GetIntValue() != 0 {
			flat[a.GetKey()] = strconv.FormatInt(a.GetValue().GetIntValue(), 10)
		}
	}
	return flat
}

func (p *Phoenix) annotate(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Data []Annotation `json:"data"`
	}
	dec := json.NewDecoder(r.Body)
	dec.DisallowUnknownFields()
	if err := dec.Decode(&request); err != nil || request.Data == nil || r.URL.Query().Get("sync") != "true" ||
		r.Header.Get("Content-Type") != "application/json" {
		p.reject(w, http.StatusUnprocessableEntity, "%s: %v", r.URL, err)
		return
	}
	var missing []string
	for _, a := range request.Data {
		if a.Name == "" || a.Name == "note" || !slices.Contains([]string{"LLM", "CODE", "HUMAN"}, a.Annotator) {
			p.reject(w, http.StatusUnprocessableEntity, "%+v", a)
			return
		}
		if p.index(a.SpanID) < 0 {
			missing = append(missing, a.SpanID)
		}
	}
	if len(missing) > 0 {
		http.Error(w, fmt.Sprintf("Spans with IDs %s do not exist.", strings.Join(missing, ", ")), http.StatusNotFound)
		return
	}
	inserted := []map[string]string{}
	for _, a := range request.Data {
		s := &p.spans[p.index(a.SpanID)]
		annotated := map[string]Annotation{a.Name: a}
		for name, old := range s.Annotated { // readers hold the old map
			if name != a.Name {
				annotated[name] = old
			}
		}
		s.Annotated = annotated
		inserted = append(inserted, map[string]string{"id": a.SpanID})
	}
	p.answer(w, map[string]any{"data": inserted})
}

func (p *Phoenix) search(w http.ResponseWriter, r *http.Request) {
	limit, err := strconv.Atoi(r.FormValue("limit"))
	key, value, ok := strings.Cut(r.FormValue("attribute"), ":")
	if err != nil || limit < 1 || limit > 1000 || !ok || json.Unmarshal([]byte(value), &value) != nil {
		p.reject(w, http.StatusUnprocessableEntity, "%s", r.URL)
		return
	}
	found := []map[string]any{}
	for _, s := range slices.Backward(p.spans) {
		if len(found) < limit && s.Project == r.PathValue("project") && s.Attributes[key] == value {
			found = append(found, map[string]any{
				"name": s.Name, "span_kind": s.Attributes["openinference.span.kind"], "status_code": s.Status,
				"attributes": s.Attributes,
				"context":    map[string]string{"trace_id": s.TraceID, "span_id": s.ID}, "start_time": s.Start,
				"end_time": s.Start,
			})
		}
	}
	p.answer(w, map[string]any{"data": found, "next_cursor": nil})
}

func (p *Phoenix) answer(w http.ResponseWriter, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // its reader may have stopped
}
