package main

import (
	"fmt"
	"strings"
	"testing"

	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// withModel returns a machine whose config.toml has the [model] table's lines, and
// a scripted model on loopback as its url.
func withModel(t *testing.T, provider string, lines ...string) (*huddletest.Machine, *modeltest.Server) {
	t.Helper()
	model := modeltest.New(t)
	m := huddletest.New(t)
	lines = append(lines, fmt.Sprintf("provider = %q\nurl = %q\n", provider, model.URL(provider)))
	m.Write(m.State().Path("config.toml"), "[model]\n"+strings.Join(lines, "\n"))
	return m, model
}

func share(a *mcptest.Agent, text string) {
	a.Call("share_context", map[string]string{"content": text})
}

func TestEachProviderAdvisesAnAgent(t *testing.T) {
	t.Parallel()
	for _, provider := range modeltest.Providers() {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			m, model := withModel(t, provider, `name = "m-1"`, `api_key_file = "model-key"`, "input_price = 10",
				"output_price = 50")
			m.Write(m.State().Path("model-key"), modeltest.Key+"\n")
			model.Play(
				modeltest.Use("alert", `{"to":"bob","kind":"context","note":"n1","text":"This changes your totals."}`),
			)
			hub := m.Serve()
			bob := hub.Agent("bob")
			bob.Collect()
			share(hub.Agent("alice"), "Amounts are kept in cents.")
			bob.Await(`[context] Huddle's model advises, about alice: "This changes your totals."`, "kept in cents")

			testbed.Eventually(t, "both calls are counted",
				func() bool { return teamStatus(m, m.Home).Model.Day.Calls == 2 })
			wantOutcome(t, m.Huddle(m.Home, "status"), 0, "Model m-1, scaffolded.", "of 200000 tokens",
				"2 calls, 240 tokens, cost 0.0040.")
			id := huddletest.JSON[struct{ Seq int }](m, m.Home, "log")
			wantOutcome(t, m.Huddle(m.Home, "why", fmt.Sprint(id[len(id)-1].Seq)), 0, "m-1")
		})
	}
}

func TestPACLsVariablesTurnTheModelOnAndAKeyAloneDoesNot(t *testing.T) {
	t.Parallel()
	m, model := withModel(t, "gemini")
	m.Setenv("GEMINI_API_KEY", modeltest.Key)
	hub := m.Serve()
	hub.Agent("bob").Collect()
	share(hub.Agent("alice"), "Amounts are kept in cents.")
	if s := teamStatus(m, m.Home); s.Model != nil {
		t.Errorf("a key alone gave the hub the model %+v", s.Model)
	}
	m.Run(m.Home, "huddle", "stop")
	hub.Wait()
	if heard := model.Heard(); heard != "" {
		t.Errorf("a key alone sent %s", heard)
	}

	m.Setenv("PACL_MODE", "agnostic")
	m.Setenv("GEMINI_MODEL", "gemini-test")
	m.Serve()
	testbed.Eventually(t, "the model is asked", func() bool { return model.Heard() != "" })
	if r := model.Requests()[0]; r.Model != "gemini-test" || r.Key != modeltest.Key ||
		!strings.Contains(r.System, "keep the team coherent") {
		t.Errorf("got %+v", r)
	}
}

func TestAHubThatAClientStartsHasNoneOfItsKeys(t *testing.T) {
	t.Parallel()
	m, model := withModel(t, "gemini", `mode = "agnostic"`)
	m.Setenv("GEMINI_API_KEY", modeltest.Key)
	alice, bob := m.Stdio(m.Home, "--agent", "alice"), m.Stdio(m.Home, "--agent", "bob")
	alice.Edit("cart.go")
	if r := bob.Edit("cart.go"); !r.Told("[overlap] alice") {
		t.Errorf("got %+v, want the rules to go on", r)
	}
	const problem = "there is no key: the hub has no GEMINI_API_KEY"
	wantOutcome(t, m.Huddle(m.Home, "status"), 0, "The rules are on their own: "+problem, "api_key_file")
	if got := m.Huddle(m.Home, "doctor"); got.Code == 0 || !strings.Contains(got.Stdout, problem) ||
		model.Heard() != "" {
		t.Errorf("doctor said %+v, and the model heard %q", got, model.Heard())
	}
}

func TestTheRulesTakeOverFromAModelThatFails(t *testing.T) {
	t.Parallel()
	const wrongKey = "wrong-key-5d1e"
	cut, garbled := modeltest.Step{Truncated: true}, modeltest.Use("alert", `{"to":`)
	for _, tc := range []struct {
		provider, key string
		step          modeltest.Step
		why           string
	}{
		{"gemini", modeltest.Key, modeltest.Step{Status: 429, RetryAfter: 600, Text: "quota"}, "HTTP 429: quota"},
		{"anthropic", modeltest.Key, modeltest.Step{Status: 529, Text: "Overloaded"}, "HTTP 529: Overloaded"},
		{"openai", modeltest.Key, modeltest.Stall(), "no answer came in time"},
		{"anthropic", modeltest.Key, modeltest.Step{Refused: true}, "refused the batch"},
		{"openai", modeltest.Key, cut, "truncated again"},
		{"gemini", modeltest.Key, garbled, "malformed again"},
		{"openai", wrongKey, modeltest.Step{}, "HTTP 401: Incorrect API key provided: [key]"},
	} {
		t.Run(tc.why, func(t *testing.T) {
			t.Parallel()
			settings := []string{`name = "m-1"`, `mode = "agnostic"`}
			if tc.step.Hold != nil {
				settings = append(settings, `timeout = "200ms"`)
			}
			m, model := withModel(t, tc.provider, settings...)
			m.Setenv("HUDDLE_MODEL_API_KEY", tc.key)
			model.Play(tc.step, tc.step)
			hub := m.Serve()
			hub.Agent("alice").Edit("cart.go")
			bob := hub.Agent("bob")
			if r := bob.Edit("cart.go"); r.Told("[overlap]") {
				t.Errorf("got %+v before the model was asked", r)
			}
			bob.Await("[overlap] alice is editing cart.go")

			status, log := m.Huddle(m.Home, "status"), m.Huddle(m.Home, "log")
			wantOutcome(t, status, 0, "The rules ", tc.why)
			wantOutcome(t, log, 0, "left the team to the rules", tc.why)
			m.Run(m.Home, "huddle", "stop")
			served := hub.Wait().Stderr
			if !strings.Contains(served, tc.why) || strings.Contains(status.Stdout+log.Stdout+served, tc.key) {
				t.Errorf("want the reason, and no key, in:\n%s%s%s", status.Stdout, log.Stdout, served)
			}
		})
	}
}
