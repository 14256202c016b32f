package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/hub/intermediary/model"
	"huddle/internal/hub/intermediary/model/modeltest"
)

func connect(t *testing.T, provider, url, key string) *model.Client {
	t.Helper()
	c, err := model.New(model.Config{
		Provider: model.Provider(provider), Name: "m-1", URL: url, Embedding: "e-1",
		Key: func() (string, error) { return key, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// eachProvider yields a new server and its client for each provider.
func eachProvider(t *testing.T) iter.Seq2[*modeltest.Server, *model.Client] {
	t.Helper()
	return func(yield func(*modeltest.Server, *model.Client) bool) {
		for _, provider := range modeltest.Providers() {
			t.Log(provider)
			if s := modeltest.New(t); !yield(s, connect(t, provider, s.URL(provider), modeltest.Key)) {
				return
			}
		}
		t.Log("OpenAI's Responses API")
		s := modeltest.New(t)
		s.ActAsCurrentOpenAI()
		c := connect(t, "openai", s.URL("openai"), modeltest.Key)
		complete(t, c, question())
		s.ForgetRequests()
		yield(s, c)
	}
}

func question() model.Request {
	return model.Request{
		System: "Be brief.", Messages: []model.Message{{Text: "Is it <b>raining</b>?"}}, MaxTokens: 77,
		Tools: []model.Tool{{
			Name: "weather", Description: "Look outside.",
			Schema: json.RawMessage(`{"type":"object"}`),
		}},
	}
}

func complete(t *testing.T, c *model.Client, r model.Request) model.Reply {
	t.Helper()
	reply, err := c.Complete(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// answered returns the conversation after the model's calls have been answered.
func answered(r model.Request, reply model.Reply) model.Request {
	var results []model.Result
	for i, call := range reply.Calls {
		results = append(results, model.Result{Call: call, Text: "about " + string(call.Arguments), Failed: i > 0})
	}
	r.Messages = append(r.Messages, reply.Message, model.Message{Results: results})
	return r
}

func failureOf(ctx context.Context, t *testing.T, c *model.Client) *model.Error {
	t.Helper()
	_, err := c.Complete(ctx, question())
	e, ok := errors.AsType[*model.Error](err)
	if !ok {
		t.Fatalf("got %v, want a model.Error", err)
	}
	return e
}

func equal[V any](t *testing.T, what string, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestConversationWithTools(t *testing.T) {
	for s, c := range eachProvider(t) {
		s.Play(modeltest.Step{
			Text:  "Let me look.",
			Calls: []modeltest.Call{{Name: "weather", Arguments: `{"at":"Oslo"}`}, {Name: "weather", Arguments: `{}`}},
		},
			modeltest.Step{Text: "Yes."})
		first := complete(t, c, question())
		equal(t, "text", first.Text, "Let me look.")
		equal(t, "usage", first.Usage, model.Usage{Input: modeltest.InputTokens, Output: modeltest.OutputTokens})
		second := complete(t, c, answered(question(), first)) // the server checks that the signed turn comes back
		equal(t, "the end", []string{second.Text, string(second.Stop)}, []string{"Yes.", string(model.Finished)})

		got := s.Requests()[1]
		got.Path, got.Body, got.Results[1] = "", "", strings.TrimPrefix(got.Results[1], "Error: ")
		equal(t, "request", got, modeltest.Request{
			Provider: string(c.Provider()), Model: "m-1", Key: modeltest.Key, System: "Be brief.",
			Prompt:  "Is it <b>raining</b>?",
			Results: []string{`about {"at":"Oslo"}`, "about {}"}, Tools: []string{"weather"}, MaxTokens: 77,
		})
	}
}

func TestAnEmptyTurnIsNotSentBack(t *testing.T) {
	for s, c := range eachProvider(t) {
		s.Play(modeltest.Step{})
		r := question()
		r.Messages = append(r.Messages, complete(t, c, r).Message, model.Message{Text: "Well?"})
		equal(t, "text", complete(t, c, r).Text, "done")
	}
}

func TestRepliesThatDoNotFinishHaveNoCalls(t *testing.T) {
	for s, c := range eachProvider(t) {
		cut := modeltest.Use("weather", `{}`)
		cut.Truncated = true
		s.Play(cut, modeltest.Step{Refused: true})
		for _, want := range []model.Stop{model.Truncated, model.Refused} {
			if reply := complete(t, c, question()); reply.Stop != want || len(reply.Calls) > 0 ||
				reply.Usage.Input == 0 {
				t.Errorf("got %+v, want it %s, counted, and with no call", reply, want)
			}
		}
	}
}

func TestAMalformedCallDoesNotSpoilTheConversation(t *testing.T) {
	for s, c := range eachProvider(t) {
		s.Play(modeltest.Use("weather", `{"at":`))
		reply := complete(t, c, question())
		if c.Provider() == model.Gemini {
			equal(t, "stop", reply.Stop, model.Malformed)
			continue
		}
		equal(t, "calls", len(reply.Calls), 1)
		equal(t, "text", complete(t, c, answered(question(), reply)).Text, "done")
	}
}

func TestFailures(t *testing.T) {
	for s, c := range eachProvider(t) {
		for _, tc := range []struct {
			step modeltest.Step
			want model.Error
			kind fault.Kind
		}{
			{
				modeltest.Step{Status: 429, Text: "slow down", RetryAfter: 7},
				model.Error{Status: 429, RetryAfter: 7 * time.Second, Message: "slow down"},
				fault.Unavailable,
			},
			{
				modeltest.Step{Status: 529, Text: "overloaded"},
				model.Error{Status: 529, Message: "overloaded"},
				fault.Unavailable,
			},
			{
				modeltest.Step{Status: 400, Text: "too\n\x1b[2Jlong"},
				model.Error{Status: 400, Message: "too [2Jlong"},
				fault.Invalid,
			},
			{
				modeltest.Step{Status: 502, Raw: strings.Repeat("x", 9000)},
				model.Error{Status: 502, Message: strings.Repeat("x", 300)},
				fault.Unavailable,
			},
			{
				modeltest.Step{Raw: "{}"},
				model.Error{Message: "the answer holds no turn of the model: check the model's url and provider"},
				fault.Unavailable,
			},
		} {
			s.Play(tc.step)
			got := failureOf(t.Context(), t, c)
			equal(t, "error", *got, tc.want)
			equal(t, "kind", fault.KindOf(got), tc.kind)
		}
		equal(t, "attempts", len(s.Requests()), 5)

		s.Play(modeltest.Step{Raw: "<html>"}, modeltest.Stall())
		equal(t, "status of nonsense", failureOf(t.Context(), t, c).Status, 0)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		equal(t, "time-out", failureOf(ctx, t, c).Message, "no answer came in time")
	}
}

func TestRetryAfterMayBeADate(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer s.Close()
	equal(t, "wait", failureOf(t.Context(), t, connect(t, "gemini", s.URL, "k")).RetryAfter.Round(10*time.Minute),
		time.Hour)
}

func TestTheKeyGoesNowhereElse(t *testing.T) {
	for _, provider := range modeltest.Providers() {
		s := modeltest.New(t)
		equal(t, "a rejected key", failureOf(t.Context(), t,
			connect(t, provider, s.URL(provider), "wrong-key")).Message, "Incorrect API key provided: [key]")

		moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, s.URL(provider)+r.URL.Path, http.StatusTemporaryRedirect)
		}))
		equal(t, "a redirect", failureOf(t.Context(), t, connect(t, provider, moved.URL, modeltest.Key)).Status,
			http.StatusTemporaryRedirect)
		equal(t, "requests", len(s.Requests()), 1)
		moved.Close()
	}
}

func TestCurrentOpenAIModelsAreAskedOnTheResponsesAPI(t *testing.T) {
	s := modeltest.New(t)
	s.ActAsCurrentOpenAI()
	c := connect(t, "openai", s.URL("openai"), "")
	complete(t, c, question())
	s.ForgetRequests()
	complete(t, c, question())
	equal(t, "requests", len(s.Requests()), 1)
	equal(t, "path", s.Requests()[0].Path, "/v1/responses")
}

func TestAGatewayWithNoResponsesAPIIsAskedWithReasoningOff(t *testing.T) {
	s := modeltest.New(t, modeltest.Step{Status: http.StatusNotFound})
	s.ActAsCurrentOpenAI()
	c := connect(t, "openai", s.URL("openai"), "")
	complete(t, c, question())
	s.ForgetRequests()
	complete(t, c, question())
	equal(t, "requests", len(s.Requests()), 1)
	equal(t, "limit", s.Requests()[0].MaxTokens, 77)
}

func TestAnErrorWithStatus200IsAFailure(t *testing.T) {
	const partial = `"message":{"content":"I will"},"finish_reason":"error"`
	for body, want := range map[string]model.Error{
		`{"error":{"code":429,"message":"slow down"}}`: {Status: 429, Message: "slow down"},
		`{"error":"out of memory"}`: {
			Status:  502,
			Message: "out of memory",
		},
		`{"choices":[{` + partial + `,"error":{"code":503,"message":"gone"}}]}`: {Status: 503, Message: "gone"},
		`{"choices":[{` + partial + `}]}`: {
			Status:  502,
			Message: "the provider failed in the middle of its reply",
		},
	} {
		s := modeltest.New(t, modeltest.Step{Raw: body})
		equal(t, body, *failureOf(t.Context(), t, connect(t, "openai", s.URL("openai"), "")), want)
	}
}

func TestAModelThatIsNotFoundNamesItsSetting(t *testing.T) {
	s := modeltest.New(t, modeltest.Step{Status: http.StatusNotFound, Text: "no longer available to new users"})
	got := failureOf(t.Context(), t, connect(t, "gemini", s.URL("gemini"), modeltest.Key)).Message
	if !strings.Contains(got, "no longer available") || !strings.Contains(got, "change name under [model]") {
		t.Errorf("got %q, want the provider's words and the setting", got)
	}
}

func TestALocalServersLooseReply(t *testing.T) {
	s := modeltest.New(
		t,
		modeltest.Step{
			Raw: `{"choices":[{"finish_reason":"stop","message":{"content":null,
			"reasoning_details":"c2lnbmVkIHRob3VnaHQ=","tool_calls":[
		{"id":"","function":{"name":"weather","arguments":{"at":"Oslo"}},"extra_content":"c2lnbmVkIHRob3VnaHQ="},
		{"function":{"name":"weather","arguments":""}}]}}]}`,
		},
	)
	c := connect(t, "openai", s.URL("openai")+"/", "")
	reply := complete(t, c, question())
	if reply.Usage.Input == 0 || reply.Usage.Output == 0 {
		t.Errorf("usage is %+v, want an estimate", reply.Usage)
	}
	complete(t, c, answered(question(), reply))
	equal(t, "results", s.Requests()[1].Results, []string{`about {"at":"Oslo"}`, "Error: about {}"})
}

func TestEmbeddings(t *testing.T) {
	for s, c := range eachProvider(t) {
		s.Alike("cat", "kitten")
		vectors, tokens, err := c.Embed(t.Context(), []string{"a cat", "a kitten", "a bridge"})
		if c.Provider() == model.Anthropic {
			equal(t, "kind", fault.KindOf(err), fault.Invalid)
			continue
		}
		if err != nil || tokens != 3 || !cmp.Equal(vectors[0], vectors[1]) || cmp.Equal(vectors[1], vectors[2]) {
			t.Errorf("got %d tokens and error %v, want 3, and the first two vectors alone alike", tokens, err)
		}
	}
}
