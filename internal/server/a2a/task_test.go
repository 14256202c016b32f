package a2a_test

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge"
	"huddle/internal/server/a2a"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
)

func TestStreamTellsEachThingOnceAndInOrder(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t := c.t
		lines, last := transcript(t, c.SendStreamingMessage(t.Context(), message("think one tool <twö>")))
		want(
			t,
			"the stream",
			lines,
			[]string{
				"task submitted",
				"working",
				"thought " + bridgetest.Thought,
				"=one",
				"tool running",
				"tool done",
				"+<twö>",
				"completed",
			},
		)
		if m := last.(*sdk.TaskStatusUpdateEvent).Status.Message; m != nil {
			t.Errorf("the last status says %q", textOf(m.Parts))
		}
		want[any](t, "the usage", last.Meta()["huddle.usage"], map[string]any{"inputTokens": 3.0, "outputTokens": 4.0})

		task := c.get(last.TaskInfo().TaskID)
		want(t, "the task", outcome(task), "completed one<twö>")
		want(t, "its parts and prompts", []int{len(task.Artifacts[0].Parts), len(task.History)}, []int{1, 1})
	})
}

func TestEveryKindOfPartComesBack(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t := c.t
		parts := sdk.ContentParts{
			{Content: sdk.Raw("\x00\xff"), Filename: "a.png", MediaType: "image/png"},
			sdk.NewTextPart(" \r\n\t<&>\u2028 "),
			{Content: sdk.URL("https://example.com/a?b&c"), Filename: "a", MediaType: "text/html"},
			sdk.NewDataPart(map[string]any{"n": []any{1.5, "x"}}),
		}
		req := message(" ", parts...)
		task := c.send(req)
		want(t, "the reply", task.Artifacts[0].Parts, parts)
		want(t, "the prompt's id", task.History[0].ID, req.Message.ID)
	})
}

func TestContextsKeepTheirConversations(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t := c.t
		first := c.send(message("red"))
		c.send(message("blue"))
		want(
			t,
			"the next turn",
			outcome(c.send(messageTo(sdk.TaskInfo{ContextID: first.ContextID}, "recall"))),
			"completed red",
		)
	})
}

func TestQuestionIsAnsweredByTheNextMessage(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t := c.t
		asked := c.send(message("which? ask"))
		want(t, "the question", outcome(asked), "input_required which?")
		lines, _ := transcript(t, c.SendStreamingMessage(t.Context(), messageTo(asked, "more? ask")))
		want(t, "the next stream", lines, []string{"task submitted", "working", "=more?", "input_required"})
		done := c.send(messageTo(asked, "done"))
		want(t, "the task", outcome(done), "completed which? more? done")

		recent := must(c.GetTask(t.Context(), &sdk.GetTaskRequest{ID: done.ID, HistoryLength: new(1)}))(t)
		want(
			t,
			"the history",
			[]any{len(done.History), len(recent.History), textOf(recent.History[0].Parts)},
			[]any{3, 1, "done"},
		)
		_, err := c.SendMessage(t.Context(), messageTo(done, "again"))
		if err == nil || outcome(c.get(done.ID)) != outcome(done) {
			t.Errorf("a message to an ended task got %v", err)
		}
	})
}

func TestPermissionIsAnsweredByTheNextMessage(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t := c.t
		lines, last := transcript(t, c.SendStreamingMessage(t.Context(), message("may permit permit permit")))
		want(t, "the stream", lines, []string{"task submitted", "working", "=may", "input_required"})
		want(
			t,
			"the request",
			textOf(last.(*sdk.TaskStatusUpdateEvent).Status.Message.Parts),
			`Peer actor asks permission for "Edit a.go" with the input {"path":"a.go"}, because "it is outside".`+
				` Answer with a message to this task that says only "allow t1" or "deny".`,
		)
		for _, unclear := range []string{"yes", "allow t0", "allow nothing like that", "disallow"} {
			if _, err := c.SendMessage(t.Context(), messageTo(last, unclear)); err == nil {
				t.Errorf("%q was taken for an answer", unclear)
			}
		}
		lines, _ = transcript(t, c.SendStreamingMessage(t.Context(), messageTo(last, "allow t1")))
		want(t, "the next stream", lines, []string{"task working", "=true", "input_required"})
		c.send(messageTo(last, "deny"))
		want(t, "the task", outcome(c.send(messageTo(last, " Allow.\n"))), "completed may true false true")
	})
}

func TestPermissionIsDeniedIfNobodyAnswers(t *testing.T) {
	t.Parallel()
	h := newHub(t, bridge.Config{AnswerWait: time.Millisecond}, a2a.Options{})
	c := h.client(t, usual(), bridgetest.Actor, bridgeToken)
	unable := message("permit")
	unable.SetMeta("huddle.permits", false)
	want(t, "the task of a caller that cannot answer", outcome(c.send(unable)), "completed false")

	left := c.start("permit")
	testbed.Eventually(
		t,
		"the request has been denied",
		func() bool { return outcome(c.get(left.ID)) == "completed false" },
	)
}

func TestFailureGivesItsCause(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t := c.t
		task := c.send(message("half fail"))
		want(t, "the task", outcome(task)+": "+textOf(task.Status.Message.Parts), "failed half: out of order")
	})
}

func TestResubscribeAfterHangingUpAndThenCancel(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t, w := c.t, c.wire
		var id sdk.TaskID
		for event, err := range c.SendStreamingMessage(t.Context(), message("think one two hang")) {
			if id = must(event, err)(t).TaskInfo().TaskID; lineOf(event) == "+two" {
				break
			}
		}
		var lines []string
		for event, err := range c.SubscribeToTask(t.Context(), &sdk.SubscribeToTaskRequest{ID: id}) {
			if lines = append(lines, lineOf(must(event, err)(t))); lineOf(event) == "+two" {
				want(
					t,
					"the canceled task",
					outcome(must(c.CancelTask(t.Context(), &sdk.CancelTaskRequest{ID: id}))(t)),
					"canceled onetwo",
				)
			}
		}
		want(t, "the stream", lines, []string{"task working", "=one", "+two", "canceled"})

		_, again := c.CancelTask(t.Context(), &sdk.CancelTaskRequest{ID: id})
		_, unknown := c.GetTask(t.Context(), &sdk.GetTaskRequest{ID: "task-none"})
		var ended error
		for _, ended = range c.SubscribeToTask(t.Context(), &sdk.SubscribeToTaskRequest{ID: id}) {
			continue
		}
		wantError(t, ended, "get the task to read its reply")
		for code, err := range map[error]error{sdk.ErrTaskNotCancelable: again, sdk.ErrTaskNotFound: unknown} {
			if !errors.Is(err, code) {
				t.Errorf("%v: got %v; want %v", w, err, code)
			}
		}
	})
}

func TestListPagesThroughOnePeersTasks(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t, h, w := c.t, c.hub, c.wire
		if w == (wire{"0.3", sdk.TransportProtocolJSONRPC}) {
			return // it has no such method
		}
		h.client(t, w, bridge.Echo, bridgeToken).send(message("other"))
		first := c.send(message("a"))
		c.send(message("b fail"))
		c.send(message("c"))
		list := func(req sdk.ListTasksRequest) (outcomes []string) {
			for more := true; more; more = req.PageToken != "" {
				page := must(c.ListTasks(t.Context(), &req))(t)
				for _, task := range page.Tasks {
					outcomes = append(outcomes, outcome(task))
				}
				req.PageToken = page.NextPageToken
			}
			return outcomes
		}
		want(
			t,
			"all",
			list(sdk.ListTasksRequest{PageSize: 2, IncludeArtifacts: true}),
			[]string{"completed c", "failed b", "completed a"},
		)
		want(t, "by state", list(sdk.ListTasksRequest{Status: sdk.TaskStateFailed}), []string{"failed"})
		want(t, "by context", list(sdk.ListTasksRequest{ContextID: first.ContextID}), []string{"completed"})
		want(t, "by a state that is never reached", list(sdk.ListTasksRequest{Status: sdk.TaskStateRejected}), nil)
	})
}

func TestTasksAreSeenOnlyWithTheirTokenAndAtTheirPeer(t *testing.T) {
	t.Parallel()
	h := newHub(t, bridge.Config{}, a2a.Options{})
	owner := h.client(t, usual(), bridgetest.Actor, ownerToken)
	guest := h.client(t, usual(), bridgetest.Actor, bridgeToken)
	private, shared := owner.send(message("permit")), guest.send(message("hello"))
	want(t, "what the owner sees", outcome(owner.get(shared.ID)), "completed hello")

	_, answer := guest.SendMessage(t.Context(), messageTo(private, "allow"))
	_, read := guest.GetTask(t.Context(), &sdk.GetTaskRequest{ID: private.ID})
	otherPeer := h.client(t, usual(), bridge.Echo, ownerToken)
	_, elsewhere := otherPeer.GetTask(t.Context(), &sdk.GetTaskRequest{ID: private.ID})
	for _, err := range []error{answer, read, elsewhere} {
		if !errors.Is(err, sdk.ErrTaskNotFound) {
			t.Errorf("got %v; want the task not found", err)
		}
	}
	want(t, "the guest's tasks", must(guest.ListTasks(t.Context(), &sdk.ListTasksRequest{}))(t).TotalSize, 1)
}

func TestMetadata(t *testing.T) {
	onEveryWire(t, a2a.Options{}, func(c client) {
		t, h := c.t, c.hub
		with := func(prompt, key string, value any) *sdk.SendMessageRequest {
			req := message(prompt)
			req.Message.SetMeta(key, value)
			return req
		}
		inner := filepath.Join(h.dir, "inner")
		must(0, os.Mkdir(inner, 0o700))(t)
		want(t, "the folder", outcome(c.send(with("dir", "huddle.dir", inner))), "completed "+inner)
		chained := c.send(with("chain", "huddle.chain", []string{"far", "near"}))
		want(t, "the chain", outcome(chained), "completed far,near,"+string(chained.ID))

		brief := message("hi")
		brief.SetMeta("return_format", "summary")
		if reply := outcome(c.send(brief)); !strings.Contains(reply, "asks for a summary") {
			t.Errorf("the peer was not given the hint: %q", reply)
		}
		for words, req := range map[string]*sdk.SendMessageRequest{
			"may not work in that folder": with("dir", "huddle.dir", t.TempDir()),
			"seems to loop":               with("hi", "huddle.chain", strings.Split("a b c d e f g h", " ")),
			"huddle.chain":                with("hi", "huddle.chain", "a,b"),
			"there is no format":          with("hi", "return_format", "poem"),
		} {
			_, err := c.SendMessage(t.Context(), req)
			wantError(t, err, words)
		}
	})
}

func TestStalledReaderOfALongReplyHoldsUpNobody(t *testing.T) {
	t.Parallel()
	c := newHub(t, bridge.Config{}, a2a.Options{}).client(t, usual(), bridgetest.Actor, bridgeToken)
	next, stop := iter.Pull2(c.SendStreamingMessage(t.Context(), message("flood")))
	defer stop()
	first, err, _ := next()
	later := c.send(messageTo(sdk.TaskInfo{ContextID: must(first, err)(t).TaskInfo().ContextID}, "after"))
	want(t, "the context's next turn", outcome(later), "completed after")

	var reply strings.Builder
	for event, err, ok := next(); ok; event, err, ok = next() {
		if update, ok := must(event, err)(t).(*sdk.TaskArtifactUpdateEvent); ok {
			reply.WriteString(textOf(update.Artifact.Parts))
		}
	}
	if reply.String() != bridgetest.Flood() {
		t.Errorf("the reply came as %d bytes that differ", reply.Len())
	}
}
