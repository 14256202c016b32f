package a2a_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/server/a2a"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
)

func (h hub) taskCount(t *testing.T) int {
	t.Helper()
	return must(h.Tasks(t.Context(), bridge.Caller{}, bridge.Query{}))(t).Total
}

// restart stops a hub, and starts another on its database.
func (h hub) restart(t *testing.T, opts a2a.Options) hub {
	t.Helper()
	h.Close()
	h.server.Close()
	return hubOn(t, h.db, h.dir, bridge.Config{}, opts)
}

// sendAtOnce sends many copies of a message together, and returns their different answers.
func (c client) sendAtOnce(req *sdk.SendMessageRequest) []string {
	answers := make([]string, 12)
	var wg sync.WaitGroup
	for i := range answers {
		wg.Go(func() {
			result, err := c.SendMessage(
				c.t.Context(),
				&sdk.SendMessageRequest{Message: req.Message, Config: &sdk.SendMessageConfig{}},
			)
			if err != nil {
				answers[i] = err.Error()
				return
			}
			answers[i] = outcome(result.(*sdk.Task))
		})
	}
	wg.Wait()
	return slices.Compact(answers)
}

func TestRetriedMessageRunsOnce(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t, req := c.t, message("one two")
		want(t, "the answers", c.sendAtOnce(req), []string{"completed onetwo"})
		task := c.send(req)

		h := c.hub.restart(t, a2a.Options{})
		for _, w := range []wire{usual(), {a2av0.Version, sdk.TransportProtocolHTTPJSON}} {
			again := h.client(t, w, bridgetest.Actor, bridgeToken)
			want(t, "the task after a restart", again.send(req).ID, task.ID)
			lines, _ := transcript(t, again.SendStreamingMessage(t.Context(), req))
			want(t, "its stream", lines, []string{"task working", "=one", "+two", "completed"})
		}
		req.Message.ContextID = task.ContextID
		want(
			t,
			"the task of a retry that names its context",
			h.client(t, c.wire, bridgetest.Actor, bridgeToken).send(req).ID,
			task.ID,
		)
		want(t, "the tasks", h.taskCount(t), 1)
	})
}

func TestMessageIDIsNoRetryForAnotherCallerContextOrPrompt(t *testing.T) {
	t.Parallel()
	h := newHub(t, bridge.Config{}, a2a.Options{})
	for i, step := range []struct{ token, peer, context, text string }{
		{bridgeToken, bridgetest.Actor, "a", "one"},
		{ownerToken, bridgetest.Actor, "a", "one"},
		{bridgeToken, bridge.Echo, "a", "one"},
		{bridgeToken, bridgetest.Actor, "b", "one"},
		{bridgeToken, bridgetest.Actor, "a", "two"},
	} {
		req := message(step.text)
		req.Message.ID, req.Message.ContextID = "1", step.context
		want(t, "the reply", outcome(h.client(t, usual(), step.peer, step.token).send(req)), "completed "+step.text)
		want(t, "the tasks", h.taskCount(t), i+1)
	}
}

func TestRetriedAnswerIsNotTakenForTheNext(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t, first := c.t, message("which? ask")
		task := c.send(first)
		answer := messageTo(task, "again? ask")
		want(t, "the answers to a question", c.sendAtOnce(answer), []string{"input_required which? again?"})

		c.send(messageTo(task, "permit permit"))
		want(
			t,
			"the answers to a permission",
			c.sendAtOnce(messageTo(task, "allow")),
			[]string{"input_required which? again? true"},
		)
		for _, late := range []*sdk.SendMessageRequest{first, answer} {
			want(t, "the answer to a late retry", outcome(c.send(late)), "input_required which? again? true")
		}
		want(t, "the end", outcome(c.send(messageTo(task, "deny"))), "completed which? again? true false")
	})
}

func TestPushConfigOutlastsARestart(t *testing.T) {
	opts := a2a.Options{AllowPrivatePush: true}
	onEveryWire(t, opts, func(c client) {
		t := c.t
		url, next := webhook(t, c.wire.version)
		req := pushed(
			"which? ask",
			&sdk.PushConfig{URL: url, Token: "tok", Auth: &sdk.PushAuthInfo{Scheme: "Bearer", Credentials: "key"}},
		)
		task := c.send(req)
		want(t, "the first", next(), "task input_required which? tok Bearer key")

		h := c.hub.restart(t, opts)
		c = h.client(t, c.wire, bridgetest.Actor, bridgeToken)
		c.send(req)
		list := &sdk.ListTaskPushConfigRequest{TaskID: task.ID}
		want(t, "the configs after a retry", len(must(c.ListTaskPushConfigs(t.Context(), list))(t)), 1)
		owner := h.client(t, c.wire, bridgetest.Actor, ownerToken)
		want(t, "the configs that another caller sees", len(must(owner.ListTaskPushConfigs(t.Context(), list))(t)), 0)
		c.send(messageTo(task, "that"))
		want(t, "the next", next(), "task completed which? that tok Bearer key")
	})
}

func TestFailedPushIsSentAgainByTheNextHub(t *testing.T) {
	t.Parallel()
	var (
		up           atomic.Bool
		tries, taken atomic.Int32
	)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !up.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
			tries.Add(1)
		case strings.HasSuffix(r.URL.Path, "kept"):
			taken.Add(1)
		default:
			t.Error("the webhook of a forgotten task was notified")
		}
	}))
	t.Cleanup(web.Close)
	opts := a2a.Options{AllowPrivatePush: true}
	h := newHub(t, bridge.Config{}, opts)
	c := h.client(t, usual(), bridgetest.Actor, bridgeToken)
	c.send(pushed("hi", &sdk.PushConfig{URL: web.URL + "/kept"}))
	forgotten := c.send(pushed("hi", &sdk.PushConfig{URL: web.URL + "/forgotten"}))
	testbed.Eventually(t, "the webhooks have been tried again", func() bool { return tries.Load() >= 4 })
	must(0, h.Forget(t.Context(), bridge.Caller{}, string(forgotten.ID)))(t)
	h.server.Close()
	up.Store(true)
	h = h.restart(t, opts)
	testbed.Eventually(t, "the notification has come", func() bool { return taken.Load() > 0 })
	h.restart(t, opts).server.Close()
	want(t, "the notifications", taken.Load(), 1)
}
