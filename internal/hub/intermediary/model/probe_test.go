package model_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"huddle/internal/hub/intermediary/model"
)

func TestProbeAsksEachProviderAtAPathThatItServes(t *testing.T) {
	t.Parallel()
	for provider, path := range map[model.Provider]string{
		model.Gemini:    "/v1beta/openai/models",
		model.Anthropic: "/v1/models/m-1",
		model.OpenAI:    "/models",
	} {
		mux := http.NewServeMux()
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		client, err := model.New(model.Config{Provider: provider, Name: "m-1", URL: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		if err := client.Probe(t.Context()); err != nil {
			t.Errorf("%s: %v", provider, err)
		}
	}
}

func TestProbe(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		get, post  int
		body, want string
	}{
		"describes its models":    {get: 200, body: `{"data":[]}`},
		"serves only completions": {get: 404, post: 400},
		"wrong path or model":     {get: 404, post: 404, want: "HTTP 404"},
		"wrong key":               {get: 401, want: "HTTP 401"},
		"wrong key, at Gemini":    {get: 400, want: "HTTP 400"},
		"a web page":              {get: 200, body: "<html>", want: "not a model's endpoint"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.WriteHeader(map[string]int{http.MethodGet: tc.get, http.MethodPost: tc.post}[r.Method])
				fmt.Fprint(w, tc.body)
			}))
			defer server.Close()
			client, err := model.New(model.Config{Provider: model.OpenAI, Name: "m-1", URL: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			err = client.Probe(t.Context())
			if (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("Probe: %v; want %q", err, tc.want)
			}
		})
	}
}
