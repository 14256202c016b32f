package demo_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/cli/demo/sandbox"
	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/server/mcp"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// A sandboxSession is a demo that has reached its sandbox.
type sandboxSession struct {
	user
	process           *huddletest.Process
	printed, url, key string
}

func (u user) openSandbox(flags ...string) sandboxSession {
	u.t.Helper()
	s := sandboxSession{
		user:    u,
		process: u.Start(u.Command(u.Home, "huddle", append([]string{"demo"}, flags...)...)),
	}
	s.printed = s.process.Await("Ctrl-C ends")
	link := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#(\w{26})\n`).FindStringSubmatch(s.printed)
	if link == nil {
		u.t.Fatalf("there is no link in:\n%s", s.printed)
	}
	s.url = link[1]
	s.key = link[2]
	return s
}

// leave ends the demo as its visitor does.
func (s sandboxSession) leave() {
	s.t.Helper()
	s.check(s.process.Cmd.Process.Signal(os.Interrupt))
	got := s.process.Wait()
	if got.Code != 0 || got.Stderr != "" {
		s.t.Errorf("it ended with %+v", got)
	}
	wantIn(s.t, got.Stdout, "huddle init")
	s.wantNothingLeft()
}

type response struct {
	status       int
	body, policy string
}

// post makes a request as the page does, but for the headers, given as names and values.
// If that fails, the status is zero.
func (s sandboxSession) post(route, body string, headers ...string) response {
	r, _ := http.NewRequestWithContext(
		s.t.Context(),
		http.MethodPost,
		s.url+"/api/"+route,
		strings.NewReader(body),
	)
	r.Header.Set("Authorization", "Bearer "+s.key)
	for header := range slices.Chunk(headers, 2) {
		r.Header.Set(header[0], header[1])
	}
	r.Host = r.Header.Get("Host")
	resp, err := http.DefaultClient.Do(r)
	if err != nil {
		return response{body: err.Error()}
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body) // a short one fails its comparison
	return response{status: resp.StatusCode, body: string(text), policy: resp.Header.Get("Content-Security-Policy")}
}

func (s sandboxSession) state() (state sandbox.State) {
	s.t.Helper()
	s.check(json.Unmarshal([]byte(s.post("state", "{}").body), &state))
	return state
}

// say types a line, and returns the turn in short, an entry to a line.
func (s sandboxSession) say(agent, text string) string {
	s.t.Helper()
	var turn strings.Builder
	for line := range strings.Lines(s.post("say", fmt.Sprintf(`{"agent":%q,"text":%q}`, agent, text)).body) {
		var e sandbox.Entry
		s.check(json.Unmarshal([]byte(line), &e))
		if e.Call != nil {
			fmt.Fprintln(&turn, e.Call.Tool, e.Reply.Raw)
		} else if e.Typed == "" {
			fmt.Fprintln(&turn, e.Words+e.Failure)
		}
	}
	return turn.String()
}

func (s sandboxSession) follow(tour sandbox.Tour) {
	s.t.Helper()
	var turn string
	for _, line := range tour.Lines {
		turn = s.say(line.Agent, line.Text)
	}
	wantIn(s.t, turn, `"[`+tour.Kind+`] `)
}

func TestSandboxWithNoModel(t *testing.T) {
	u := newUser(t)
	u.Write(u.State().Path("config.toml"),
		"[model]\nname = 'm'\nurl = 'http://127.0.0.1:1/v1'\napi_key_file = 'absent'\n")
	s := u.openSandbox()
	wantIn(t, s.printed, "Your model cannot be used (there is no key", "/ui/#link=")

	for _, tour := range s.state().Tours {
		s.follow(tour)
	}
	wantIn(t, s.say("erin", "take t99"), `"ok":false`)
	wantIn(t, s.post("dashboard", "{}").body, "/ui/#link=")

	before := s.state()
	const line = `{"agent":"erin","text":"done"}`
	for _, tc := range []struct {
		name, body string
		headers    []string
		want       int
	}{
		{"no key", line, []string{"Authorization", ""}, http.StatusUnauthorized},
		{"another key", line, []string{"Authorization", "Bearer " + strings.ToLower(s.key)}, http.StatusUnauthorized},
		{"another site", line, []string{"Sec-Fetch-Site", "same-site"}, http.StatusForbidden},
		{"another origin", line, []string{"Origin", "http://example.com"}, http.StatusForbidden},
		{"another host", line, []string{"Host", "example.com"}, http.StatusForbidden},
		{"not JSON", "done", nil, http.StatusBadRequest},
		{"a blank line", `{"agent":"erin","text":" "}`, nil, http.StatusBadRequest},
		{"no such pane", `{"agent":"dave","text":"done"}`, nil, http.StatusNotFound},
		{
			"too much",
			`{"agent":"erin","text":"` + strings.Repeat("a", 200_000) + `"}`,
			nil,
			http.StatusRequestEntityTooLarge,
		},
	} {
		if got := s.post(
			"say",
			tc.body,
			tc.headers...); got.status != tc.want ||
			!strings.Contains(got.policy, "default-src 'none'") {
			t.Errorf("%s: got %+v, want %d", tc.name, got, tc.want)
		}
	}
	if diff := cmp.Diff(before, s.state()); diff != "" || len(before.Panes[0].Entries) == 0 {
		t.Errorf("the transcripts are empty, or a refused line changed them (-before +after):\n%s", diff)
	}
	s.leave()
}

func withModel(t *testing.T, provider string) (user, *modeltest.Server) {
	t.Helper()
	u := newUser(t)
	models := modeltest.New(t)
	u.Write(u.State().Path("key"), modeltest.Key)
	u.Write(u.State().Path("config.toml"), fmt.Sprintf(
		"[model]\nprovider = %q\nname = 'small'\nurl = %q\napi_key_file = 'key'\n", provider, models.URL(provider)))
	return u, models
}

func TestSandboxWithAModel(t *testing.T) {
	for _, provider := range modeltest.Providers() {
		t.Run(provider, func(t *testing.T) {
			u, models := withModel(t, provider)
			before := u.home()
			s := u.openSandbox()
			wantIn(t, s.printed, "driven by small", models.URL(provider))
			if models.Heard() != "" || s.state().Model != "small" {
				t.Errorf("before anything was typed, %q heard %q", s.state().Model, models.Heard())
			}

			edit := modeltest.Use("report_activity", `{"action":"edit","target":"src/cart.py"}`)
			models.Play(edit, modeltest.Step{Text: "On it."}, edit, modeltest.Step{Text: "erin has that file."})
			s.say("erin", "Fix the cart")
			wantIn(
				t,
				s.say("finn", "Round the totals"),
				`report_activity {"ok":true,"alerts":["[overlap] erin`,
				"\nerin has that file.\n",
			)
			last := models.Requests()[3]
			wantIn(t, strings.Join(last.Results, ""), "[overlap] erin")
			if !cmp.Equal(slices.Sorted(slices.Values(last.Tools)), slices.Sorted(slices.Values(mcp.ToolNames()))) ||
				strings.Contains(last.Body, "Fix the cart") {
				t.Errorf("finn's model has other tools than Huddle's, or erin's conversation: %s", last.Body)
			}

			for want, steps := range map[string][]modeltest.Step{
				"Overloaded":            {edit, {Status: http.StatusServiceUnavailable, Text: "Overloaded"}},
				"truncated":             {{Truncated: true, Text: "I"}},
				"not one of its tools":  {modeltest.Use("ask_peer", `{"prompt":"Hello"}`), {Text: "Sorry."}},
				"9 tool calls at once":  {{Calls: slices.Repeat(edit.Calls, 9)}},
				"stopped after 6 steps": slices.Repeat([]modeltest.Step{edit}, 6),
			} {
				models.Play(steps...)
				wantIn(t, s.say("finn", "Go on"), want)
			}

			// The conversation outlasts those, and Ctrl-C does not wait for a model.
			asked := len(models.Requests())
			models.Play(modeltest.Stall())
			var page sync.WaitGroup
			defer page.Wait()
			const line = `{"agent":"finn","text":"And now?"}`
			page.Go(func() { s.post("say", line) })
			testbed.Eventually(t, "the model is asked", func() bool { return len(models.Requests()) > asked })
			wantIn(t, models.Requests()[asked].Body, "Round the totals")
			wantIn(t, s.post("say", line).body, "still answering")
			s.leave()
			if diff := cmp.Diff(before, u.home()); diff != "" {
				t.Errorf("the user's home changed (-before +after):\n%s", diff)
			}
		})
	}
}

func TestNoModelFlagAndToursBackwards(t *testing.T) {
	u, models := withModel(t, "openai")
	s := u.openSandbox("--no-model")
	for _, tour := range slices.Backward(s.state().Tours) {
		s.follow(tour)
	}
	if models.Heard() != "" {
		t.Errorf("the model heard %s", models.Heard())
	}
	s.leave()
}
