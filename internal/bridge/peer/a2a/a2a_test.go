package a2a_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/a2a"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
	"huddle/internal/testbed"
)

func TestContract(t *testing.T) {
	for _, b := range bindings() {
		t.Run(b.name, func(t *testing.T) {
			peertest.Run(t, peertest.Subject{
				New:     func(url []string) bridge.Peer { return a2a.New(url[0], token) },
				Install: b.install, Remote: true, LoggedOut: "401",
				Refuses: []peerkit.Option{peerkit.Model, peerkit.ReadOnly, peerkit.Allow, peerkit.Deny, peerkit.Steps},
			})
		})
	}
}

// ask runs one turn in a conversation of its own, and returns the token for the next.
func ask(
	t *testing.T,
	url string,
	opts bridge.Options,
	prompt []bridge.Part,
	out bridge.Listener,
) (bridge.Result, string, error) {
	t.Helper()
	c, err := a2a.New(url, token).Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	result, err := c.Prompt(t.Context(), prompt, out)
	return result, c.Token(), err
}

func TestQuestionIsAnsweredInItsTaskAfterARestart(t *testing.T) {
	agent := func(_ context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event)) {
		if task.StoredTask == nil {
			draft := sdk.NewArtifactEvent(task, sdk.NewTextPart("Draft. "), sdk.NewRawPart([]byte{1}))
			draft.Artifact.ID = "a"
			emit(draft)
			emit(status(task, sdk.TaskStateInputRequired, "Which colour?"))
			return
		}
		reply := task.Message.Parts[0].Text() + " it is."
		emit(sdk.NewArtifactUpdateEvent(task, "a", sdk.NewTextPart(reply)))
		emit(status(task, sdk.TaskStateCompleted, reply))
	}
	for _, b := range bindings() {
		for _, card := range []string{streams, `"capabilities":{}`} {
			t.Run(b.name+card, func(t *testing.T) {
				url := b.serve(t, card, token, agent).URL
				var question, answer peertest.Recorder
				result, resume, err := ask(t, url, bridge.Options{}, peertest.Text("Paint."), &question)
				if err != nil || !result.NeedsInput || question.Reply != "Draft. \n\nWhich colour?" ||
					len(question.Files) != 1 {
					t.Fatalf("got %q, %v, %+v, %v", question.Reply, question.Files, result, err)
				}
				result, _, err = ask(t, url, bridge.Options{Resume: resume}, peertest.Text("Red"), &answer)
				if err != nil || result.NeedsInput || answer.Reply != "Red it is." || answer.Thoughts != "" ||
					len(answer.Files) != 0 {
					t.Errorf("got %q, %q, %v, %+v, %v", answer.Reply, answer.Thoughts, answer.Files, result, err)
				}
			})
		}
	}
}

func TestTaskIsCanceledEvenBeforeItsIDHasCome(t *testing.T) {
	for _, b := range bindings() {
		t.Run(b.name, func(t *testing.T) {
			var stopped atomic.Bool
			started := make(chan struct{})
			agent := b.serve(
				t,
				streams,
				token,
				func(ctx context.Context, _ *a2asrv.ExecutorContext, _ func(sdk.Event)) {
					close(started)
					select {
					case <-ctx.Done():
						stopped.Store(true)
					case <-t.Context().Done():
					}
				},
			)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: agent.Listener.Addr().String()})
			proxy.ErrorLog = log.New(io.Discard, "", 0)
			proxy.ModifyResponse = func(resp *http.Response) error {
				if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
					<-started
					cancel()
				}
				return nil
			}
			front := httptest.NewServer(proxy)
			defer front.Close()

			c, err := a2a.New(front.URL, token).Open(t.Context(), bridge.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			_, err = c.Prompt(ctx, peertest.Text("Work."), &peertest.Recorder{})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("a canceled turn returned %v", err)
			}
			testbed.Eventually(t, "the agent has been told to stop", stopped.Load)
		})
	}
}

func TestChainIsPassedOn(t *testing.T) {
	for _, b := range bindings() {
		url := b.serve(t, streams, token, func(_ context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event)) {
			emit(status(task, sdk.TaskStateCompleted, fmt.Sprintf("%q", task.Message.Metadata["huddle.chain"])))
		}).URL
		var out peertest.Recorder
		_, _, err := ask(
			t,
			url,
			bridge.Options{Env: []string{"A=b", "HUDDLE_CHAIN=t1,t2"}},
			peertest.Text("Hello."),
			&out,
		)
		if want := `["t1" "t2"]`; err != nil || out.Reply != want {
			t.Errorf("%s: got %s, %v; want %s", b.name, out.Reply, err, want)
		}
	}
}

func TestPartsFollowTheCard(t *testing.T) {
	url := bindings()[0].serve(t, streams+`,"defaultInputModes":["text/plain"]`, token,
		func(_ context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event)) {
			emit(status(task, sdk.TaskStateCompleted, task.Message.Parts[0].Text()))
		}).URL
	var out peertest.Recorder
	data := []bridge.Part{{Data: []byte(`{"a":1}`)}}
	if _, _, err := ask(t, url, bridge.Options{}, data, &out); err != nil || out.Reply != `{"a":1}` {
		t.Errorf("data: got %q, %v; want it as text", out.Reply, err)
	}
	picture := []bridge.Part{{Bytes: []byte{0}, Name: "cat.png", MediaType: "image/png"}}
	_, _, err := ask(t, url, bridge.Options{}, picture, &out)
	if err == nil || !strings.Contains(err.Error(), "cat.png") {
		t.Errorf("an image: got %v, want it refused by name", err)
	}
}

func TestAnotherHuddleIsHeardInFull(t *testing.T) {
	url := bindings()[0].serve(
		t,
		streams,
		token,
		func(_ context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event)) {
			note := func(state sdk.TaskState, text, key string, value any) {
				event := status(task, state, text)
				event.Metadata = map[string]any{key: value}
				emit(event)
			}
			if task.StoredTask == nil {
				note(sdk.TaskStateWorking, "", "huddle.thought", "Hmm.")
				note(
					sdk.TaskStateInputRequired,
					"May I?",
					"huddle.permission",
					map[string]any{"tool": map[string]any{"id": "c1"}},
				)
				return
			}
			note(sdk.TaskStateCompleted, task.Message.Parts[0].Text(), "huddle.usage", map[string]any{"inputTokens": 7})
		},
	).URL
	for allow, want := range map[bool]string{true: "allow c1", false: "deny c1"} {
		out := peertest.Recorder{Allow: allow}
		result, _, err := ask(t, url, bridge.Options{}, peertest.Text("Edit."), &out)
		if err != nil || out.Reply != want || out.Thoughts != "Hmm." || len(out.Asked) != 1 {
			t.Errorf("got %q, %q, %v, %v; want %q", out.Reply, out.Thoughts, out.Asked, err, want)
		}
		if diff := cmp.Diff(bridge.Result{Usage: bridge.Usage{InputTokens: new(int64(7))}}, result); diff != "" {
			t.Error(diff)
		}
	}
}
