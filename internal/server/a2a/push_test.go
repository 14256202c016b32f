package a2a_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	legacy "github.com/a2aproject/a2a-go/a2a"
	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"

	"huddle/internal/bridge"
	"huddle/internal/server/a2a"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
)

// webhook returns a URL, and a function that describes the next notification to it.
func webhook(t *testing.T, version sdk.ProtocolVersion) (url string, next func() string) {
	t.Helper()
	got := make(chan string, 100)
	web := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var (
			current sdk.StreamResponse
			old     legacy.Task
		)
		err, header := json.Unmarshal(body, &current), "A2A-Notification-Token"
		if version != sdk.Version {
			if err, header = json.Unmarshal(body, &old), "X-"+header; err == nil {
				current.Event, err = a2av0.ToV1Task(&old)
			}
		}
		if err != nil {
			t.Errorf("%v in %s", err, body)
		}
		got <- strings.TrimSpace(fmt.Sprint(
			lineOf(current.Event), " ", r.Header.Get(header), " ", r.Header.Get("Authorization"),
		))
	}))
	t.Cleanup(web.Close)
	return web.URL, func() string {
		t.Helper()
		testbed.Eventually(t, "a notification has come", func() bool { return len(got) > 0 })
		return <-got
	}
}

func pushed(text string, config *sdk.PushConfig) *sdk.SendMessageRequest {
	req := message(text)
	req.Config = &sdk.SendMessageConfig{ReturnImmediately: true, PushConfig: config}
	return req
}

func TestWebhookIsNotifiedEachTimeItsTaskHalts(t *testing.T) {
	onEveryWire(t, a2a.Options{AllowPrivatePush: true}, func(c client) {
		t, w := c.t, c.wire
		url, next := webhook(t, w.version)
		task := c.send(
			pushed(
				"which? ask",
				&sdk.PushConfig{URL: url, Token: "tok", Auth: &sdk.PushAuthInfo{Scheme: "Bearer", Credentials: "key"}},
			),
		)
		want(t, "the first", next(), "task input_required which? tok Bearer key")
		c.send(messageTo(task, "permit"))
		want(t, "the second", next(), "task input_required which? tok Bearer key")
		c.send(messageTo(task, "allow"))
		want(t, "the last", next(), "task completed which? true tok Bearer key")
	})
}

func TestPushConfigs(t *testing.T) {
	onEveryWire(t, a2a.Options{AllowPrivatePush: true}, func(c client) {
		t, w := c.t, c.wire
		url, next := webhook(t, w.version)
		id := c.start("hang").ID
		set := func(name string) (*sdk.PushConfig, error) {
			return c.CreateTaskPushConfig(t.Context(), &sdk.PushConfig{TaskID: id, ID: name, URL: url, Token: name})
		}
		must(set("dropped"))(t)
		must(set("kept"))(t)
		kept := must(set("kept"))(t)
		must(0, c.DeleteTaskPushConfig(t.Context(), &sdk.DeleteTaskPushConfigRequest{TaskID: id, ID: "dropped"}))(t)
		want(
			t,
			"the list",
			must(c.ListTaskPushConfigs(t.Context(), &sdk.ListTaskPushConfigRequest{TaskID: id}))(t),
			[]*sdk.PushConfig{kept},
		)
		want(
			t,
			"the config",
			must(c.GetTaskPushConfig(t.Context(), &sdk.GetTaskPushConfigRequest{TaskID: id, ID: "kept"}))(t),
			kept,
		)
		must(c.CancelTask(t.Context(), &sdk.CancelTaskRequest{ID: id}))(t)
		want(t, "the notification", next(), "task canceled kept")
		must(set("late"))(t)
		want(t, "that for a late config", next(), "task canceled late")

		var err error
		for n := range 9 {
			_, failed := set(fmt.Sprint(n))
			err = cmp.Or(err, failed)
		}
		wantError(t, err, "10 a task")
	})
}

func TestWebhookKeepsNoPermissionRequestWaiting(t *testing.T) {
	t.Parallel()
	h := newHub(t, bridge.Config{AnswerWait: time.Millisecond}, a2a.Options{AllowPrivatePush: true})
	url, next := webhook(t, sdk.Version)
	h.client(t, usual(), bridgetest.Actor, bridgeToken).send(pushed("permit", &sdk.PushConfig{URL: url}))
	want(t, "the notifications", []string{next(), next()}, []string{"task input_required", "task completed false"})
}

func TestPrivateWebhookIsRefused(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t, h, w := c.t, c.hub, c.wire
		url, _ := webhook(t, w.version)
		for _, own := range []string{
			url, strings.Replace(url, "127.0.0.1", "localhost", 1),
			strings.Replace(url, "127.0.0.1", "[::ffff:127.0.0.1]", 1),
		} {
			_, err := c.SendMessage(t.Context(), pushed("hi", &sdk.PushConfig{URL: own}))
			wantError(t, err, "allow_private_push")
		}
		_, err := c.SendMessage(t.Context(), pushed("hi", &sdk.PushConfig{URL: "hook"}))
		wantError(t, err, "must start with https://")
		want(t, "the tasks", must(h.Tasks(t.Context(), bridge.Caller{}, bridge.Query{}))(t).Total, 0)
	})
}
