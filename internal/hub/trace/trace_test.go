package trace_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/hub/trace"
	"huddle/internal/hub/trace/tracetest"
)

func newTracer(t *testing.T, opts trace.Options) *trace.Tracer {
	t.Helper()
	tracer, err := trace.New(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	return tracer
}

func key(text string) func() (string, error) { return func() (string, error) { return text, nil } }

// cycle records a round in which the model says words, and returns its span's id.
func cycle(t *testing.T, tracer *trace.Tracer, teamName, words string, prompted bool) string {
	t.Helper()
	ctx, round := tracer.Round(t.Context(), teamName, words, prompted)
	call := trace.Call{ID: "c1", Name: "search_notes", Arguments: fmt.Sprintf(`{"query":%q}`, words)}
	_, asked := tracer.ModelCall(ctx,
		trace.Request{Provider: "openai", Model: "m", Messages: []trace.Message{{Role: "user", Content: words}}})
	asked.Answered(trace.Response{
		Message: trace.Message{Content: words, Calls: []trace.Call{call}}, InputTokens: 7,
		OutputTokens: 3,
	}, nil)
	_, used := tracer.ToolCall(ctx, call)
	used.End("", errors.New("no note on "+words))
	round.End(words, nil)
	return round.ID()
}

func TestWithNoEndpointNothingIsDone(t *testing.T) {
	tracer := newTracer(t, trace.Options{Key: key("k")})
	defer tracer.Close()
	_, err := tracer.Recent(t.Context(), "a", 1)
	if id := cycle(t, tracer, "a", "x", false); tracer != nil || id != "" || fault.KindOf(err) != fault.Refused {
		t.Errorf("got %v, span %q and %v", tracer, id, err)
	}
}

func TestRoundIsOneTraceThatCanBeReadAndAnnotated(t *testing.T) {
	phoenix := tracetest.New(t, "k")
	t.Setenv("OTEL_TRACES_SAMPLER", "always_off")
	tracer := newTracer(t, trace.Options{Endpoint: phoenix.URL + "/v1/traces/", Project: "my app", Key: key("k")})
	id := cycle(t, tracer, "2030", "hello \xff", false)
	cycle(t, tracer, "other", "x", false)
	await(t, phoenix, "cycle", 2)
	defer tracer.Close()

	for name, want := range map[string]map[string]string{
		"cycle": {"openinference.span.kind": "AGENT", "input.value": "hello \uFFFD", "session.id": "2030"},
		"search_notes": {
			"openinference.span.kind": "TOOL", "tool.name": "search_notes",
			"status.message": "no note on hello \uFFFD",
		},
		"model": {
			"openinference.span.kind": "LLM", "llm.model_name": "m", "llm.token_count.total": "10",
			"llm.input_messages.0.message.role":                                  "user",
			"llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "search_notes",
		},
	} {
		s := phoenix.Spans(name)[0]
		for attribute, value := range want {
			if s.Attributes[attribute] != value || s.Project != "my app" || s.ID != id && s.Parent != id {
				t.Errorf("want %s = %q under %s in %+v", attribute, value, id, s)
			}
		}
	}
	if records, err := tracer.Recent(t.Context(), "2030", 10); err != nil || len(records) != 3 ||
		records[0].SpanID != id {
		t.Errorf("read %+v, %v", records, err)
	}
	if err := tracer.Annotate(t.Context(), id, "noisy", "why"); err != nil ||
		phoenix.Spans("cycle")[0].Annotated["intermediary"].Result.Label != "noisy" {
		t.Errorf("annotate: %v", err)
	}
	if err := tracer.Annotate(t.Context(), "0000000000000001", "x", ""); fault.KindOf(err) != fault.NotFound {
		t.Errorf("annotate a span that is not there: %v", err)
	}
}

func TestRoundThatSawAPromptIsWithheldUnlessShared(t *testing.T) {
	for _, share := range []bool{false, true} {
		phoenix := tracetest.New(t, "")
		tracer := newTracer(t, trace.Options{Endpoint: phoenix.URL, SharePrompts: share})
		cycle(t, tracer, "a", "zeppelin", true)
		await(t, phoenix, "", 3)
		tracer.Close()
		if sent := fmt.Sprint(phoenix.Spans("")); strings.Contains(sent, "zeppelin") != share {
			t.Errorf("with share_prompts = %t, sent %s", share, sent)
		}
	}
}

func TestKeyGoesInItsHeaderAndFollowsNoRedirect(t *testing.T) {
	elsewhere := tracetest.New(t, "")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "k" || r.Header.Get("Authorization") != "" {
			t.Errorf("headers: %v", r.Header)
		}
		http.Redirect(w, r, elsewhere.URL+tracetest.Annotations, http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	tracer := newTracer(t, trace.Options{Endpoint: server.URL, Key: key("k"), KeyHeader: "X-Key"})
	defer tracer.Close()
	if err := tracer.Annotate(t.Context(), "1", "x", ""); err == nil || elsewhere.Requests(tracetest.Annotations) > 0 {
		t.Errorf("the redirect was followed: %v", err)
	}
}
