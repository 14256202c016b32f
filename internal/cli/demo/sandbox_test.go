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

// A visit is a demo that has reached its sandbox.
type visit struct {
	user
	process           *huddletest.Process
	printed, url, key string
}

func (u user) visit(flags ...string) visit {
	u.t.Helper()
	v := visit{user: u, process: u.Start(u.Command(u.Home, "huddle", append([]string{"demo"}, flags...)...))}
	v.printed = v.process.Await("Ctrl-C ends")
	link := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/#(\w{26})\n`).FindStringSubmatch(v.printed)
	if link == nil {
		u.t.Fatalf("there is no link in:\n%s", v.printed)
	}
	v.url, v.key = link[1], link[2]
	return v
}

// leave ends the demo as its visitor does.
func (v visit) leave() {
	v.t.Helper()
	v.check(v.process.Cmd.Process.Signal(os.Interrupt))
	got := v.process.Wait()
	if got.Code != 0 || got.Stderr != "" {
		v.t.Errorf("it ended with %+v", got)
	}
	wantIn(v.t, got.Stdout, "huddle init")
	v.wantNothingLeft()
}

type response struct {
	status       int
	body, policy string
}

// post makes a request as the page does, but for the headers, given as names and values.
// If that fails, the status is zero.
func (v visit) post(route, body string, headers ...string) response {
	r, _ := http.NewRequestWithContext(v.t.Context(), http.MethodPost, v.url+"/api/"+route, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+v.key)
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
	return response{resp.StatusCode, string(text), resp.Header.Get("Content-Security-Policy")}
}

func (v visit) state() (s sandbox.State) {
	v.t.Helper()
	v.check(json.Unmarshal([]byte(v.post("state", "{}").body), &s))
	return s
}

// say types a line, and returns the turn in short, an entry to a line.
func (v visit) say(agent, text string) string {
	v.t.Helper()
	var turn strings.Builder
	for line := range strings.Lines(v.post("say", fmt.Sprintf(`{"agent":%q,"text":%q}`, agent, text)).body) {
		var e sandbox.Entry
		if v.check(json.Unmarshal([]byte(line), &e)); e.Call != nil {
			fmt.Fprintln(&turn, e.Call.Tool, e.Reply.Raw)
		} else if e.Typed == "" {
			fmt.Fprintln(&turn, e.Words+e.Failure)
		}
	}
	return turn.String()
}

func (v visit) follow(tour sandbox.Tour) {
	v.t.Helper()
	var turn string
	for _, line := range tour.Lines {
		turn = v.say(line.Agent, line.Text)
	}
	wantIn(v.t, turn, `"[`+tour.Kind+`] `)
}

func TestSandboxWithNoModel(t *testing.T) {
	u := newUser(t)
	u.Write(u.State().Path("config.toml"), "[model]\nname = 'm'\nurl = 'http://127.0.0.1:1/v1'\napi_key_file = 'absent'\n")
	v := u.visit()
	wantIn(t, v.printed, "Your model cannot be used (there is no key", "/ui/#link=")

	for _, tour := range v.state().Tours {
		v.follow(tour)
	}
	wantIn(t, v.say("erin", "take t99"), `"ok":false`)
	wantIn(t, v.post("dashboard", "{}").body, "/ui/#link=")

	before := v.state()
	const line = `{"agent":"erin","text":"done"}`
	for _, tc := range []struct {
		name, body string
		headers    []string
		want       int
	}{
		{"no key", line, []string{"Authorization", ""}, http.StatusUnauthorized},
		{"another key", line, []string{"Authorization", "Bearer " + strings.ToLower(v.key)}, http.StatusUnauthorized},
		{"another site", line, []string{"Sec-Fetch-Site", "same-site"}, http.StatusForbidden},
		{"another origin", line, []string{"Origin", "http://example.com"}, http.StatusForbidden},
		{"another host", line, []string{"Host", "example.com"}, http.StatusForbidden},
		{"not JSON", "done", nil, http.StatusBadRequest},
		{"a blank line", `{"agent":"erin","text":" "}`, nil, http.StatusBadRequest},
		{"no such pane", `{"agent":"dave","text":"done"}`, nil, http.StatusNotFound},
		{"too much", `{"agent":"erin","text":"` + strings.Repeat("a", 200_000) + `"}`, nil, http.StatusRequestEntityTooLarge},
	} {
		if got := v.post("say", tc.body, tc.headers...); got.status != tc.want || !strings.Contains(got.policy, "default-src 'none'") {
			t.Errorf("%s: got %+v, want %d", tc.name, got, tc.want)
		}
	}
	if diff := cmp.Diff(before, v.state()); diff != "" || len(before.Panes[0].Entries) == 0 {
		t.Errorf("the transcripts are empty, or a refused line changed them (-before +after):\n%s", diff)
	}
	v.leave()
}

func withModel(t *testing.T, provider string) (user, *modeltest.Server) {
	t.Helper()
	u, models := newUser(t), modeltest.New(t)
	u.Write(u.State().Path("key"), modeltest.Key)
	u.Write(u.State().Path("config.toml"), fmt.Sprintf("[model]\nprovider = %q\nname = 'small'\nurl = %q\napi_key_file = 'key'\n", provider, models.URL(provider)))
	return u, models
}

func TestSandboxWithAModel(t *testing.T) {
	for _, provider := range modeltest.Providers() {
		t.Run(provider, func(t *testing.T) {
			u, models := withModel(t, provider)
			before := u.home()
			v := u.visit()
			if wantIn(t, v.printed, "driven by small", models.URL(provider)); models.Heard() != "" || v.state().Model != "small" {
				t.Errorf("before anything was typed, %q heard %q", v.state().Model, models.Heard())
			}

			edit := modeltest.Use("report_activity", `{"action":"edit","target":"src/cart.py"}`)
			models.Play(edit, modeltest.Step{Text: "On it."}, edit, modeltest.Step{Text: "erin has that file."})
			v.say("erin", "Fix the cart")
			wantIn(t, v.say("finn", "Round the totals"), `report_activity {"ok":true,"alerts":["[overlap] erin`, "\nerin has that file.\n")
			last := models.Requests()[3]
			wantIn(t, strings.Join(last.Results, ""), "[overlap] erin")
			if !cmp.Equal(slices.Sorted(slices.Values(last.Tools)), slices.Sorted(slices.Values(mcp.ToolNames()))) || strings.Contains(last.Body, "Fix the cart") {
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
				wantIn(t, v.say("finn", "Go on"), want)
			}

			// The conversation outlasts those, and Ctrl-C does not wait for a model.
			asked := len(models.Requests())
			models.Play(modeltest.Stall())
			var page sync.WaitGroup
			defer page.Wait()
			const line = `{"agent":"finn","text":"And now?"}`
			page.Go(func() { v.post("say", line) })
			testbed.Eventually(t, "the model is asked", func() bool { return len(models.Requests()) > asked })
			wantIn(t, models.Requests()[asked].Body, "Round the totals")
			wantIn(t, v.post("say", line).body, "still answering")
			v.leave()
			if diff := cmp.Diff(before, u.home()); diff != "" {
				t.Errorf("the user's home changed (-before +after):\n%s", diff)
			}
		})
	}
}

func TestNoModelFlagAndToursBackwards(t *testing.T) {
	u, models := withModel(t, "openai")
	v := u.visit("--no-model")
	for _, tour := range slices.Backward(v.state().Tours) {
		v.follow(tour)
	}
	if models.Heard() != "" {
		t.Errorf("the model heard %s", models.Heard())
	}
	v.leave()
}
