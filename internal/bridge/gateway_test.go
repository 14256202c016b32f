package bridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/testbed"
)

func TestEchoIsVerbatimLiveAndFromTheStore(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	prompt := []bridge.Part{
		{Text: " <é & 円>\r\n\x00\u2028 sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789 "},
		{Bytes: []byte{0, 0xff}, Name: "a.bin", MediaType: "application/octet-stream"},
		{Data: json.RawMessage(`{"n":12345678901234567890,"s":"<"}`)},
	}
	id := g.submit(bridge.Request{Peer: bridge.Echo, Prompt: prompt, Format: bridge.Full}).ID
	for range 2 {
		var (
			asked, replied []bridge.Part
			states         []bridge.State
		)
		check(t, g.Events(t.Context(), owner(), id, 0, true, func(e bridge.Event) error {
			if asked = append(asked, e.Prompt...); e.Update != nil {
				replied = append(replied, *e.Update.Reply)
			} else if e.Status != nil {
				states = append(states, e.Status.State)
			}
			return nil
		}))
		want(t, "prompt", asked, prompt)
		want(t, "reply", replied, prompt)
		want(t, "states", states, []bridge.State{bridge.Queued, bridge.Working, bridge.Completed})
		g.crash()
	}
}

func TestFormatIsAHintAfterThePrompt(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	for _, format := range []bridge.Format{bridge.Summary, bridge.Verdict} {
		r := ask(bridge.Echo, "look")
		r.Format = format
		if got := g.reply(r); !strings.HasPrefix(got, "look\n\n") || !strings.Contains(got, string(format)) {
			t.Errorf("with %s the peer got %q", format, got)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	check(t, g.Add(bridge.Spec{Name: "broken", Problem: "it is not installed", Preference: 1}))
	hello := []bridge.Part{{Text: "hello"}}
	for _, c := range []struct {
		r     bridge.Request
		kind  fault.Kind
		words string
	}{
		{ask("", "hello"), fault.NotFound, "no default peer"},
		{ask("nobody", "hello"), fault.NotFound, "choose from broken, echo"},
		{ask("broken", "hello"), fault.Unavailable, "not installed"},
		{ask("echo", " \n"), fault.Invalid, "empty"},
		{ask("echo", "caf\xe9"), fault.Invalid, "not UTF-8"},
		{ask("echo", strings.Repeat("x", bridge.MaxPrompt+1)), fault.Limit, "16 MiB"},
		{askIn("a\nb", "echo", "hello"), fault.Invalid, "one line"},
		{bridge.Request{Peer: "echo", Prompt: hello, Format: "poem"}, fault.Invalid, "full, summary or verdict"},
		{bridge.Request{Peer: "echo", Prompt: hello, Allow: []string{"Bash"}}, fault.Refused, "remote caller"},
		{
			bridge.Request{Peer: "echo", Prompt: hello, Env: map[string]string{"KEY": "k"}},
			fault.Refused,
			"remote caller",
		},
		{bridge.Request{Peer: "echo", Prompt: []bridge.Part{{Data: []byte("{")}}}, fault.Invalid, "not JSON"},
		{bridge.Request{Task: "task-none", Prompt: hello}, fault.NotFound, "no task"},
	} {
		_, err := g.Submit(t.Context(), bridge.Caller{}, c.r)
		wantFault(t, err, c.kind, c.words)
	}
	page, err := g.Tasks(t.Context(), owner(), bridge.Query{})
	check(t, err)
	want(t, "tasks", page.Total, 0)
}

func TestContextsLastAndNeverCross(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	p := g.add(bridge.Spec{Name: "p"}, recall)
	g.add(bridge.Spec{Name: "q"}, recall)
	first := g.submit(ask("p", "a"))
	want(t, "second turn", g.reply(askIn(first.Context, "p", "b")), "ab")
	want(t, "conversations opened", p.opened.Load(), 1)
	want(t, "another peer", g.reply(askIn(first.Context, "q", "x")), "x")

	ann := bridge.Caller{Member: "ann"}
	hers, err := g.Submit(t.Context(), ann, askIn(first.Context, "p", "y"))
	check(t, err)
	_, reply := g.until(hers.ID, bridge.Completed)
	want(t, "another member", reply, "y")
	_, _, err = g.Task(t.Context(), ann, first.ID)
	wantFault(t, err, fault.NotFound, "no task")
	page, err := g.Tasks(t.Context(), ann, bridge.Query{})
	check(t, err)
	want(t, "her tasks", page.Total, 1)

	g.crash()
	g.add(bridge.Spec{Name: "p"}, recall)
	want(t, "after a restart", g.reply(askIn(first.Context, "p", "c")), "abc")
}

func TestTurnsQueueAndContextsShareALimit(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	p := g.add(bridge.Spec{Name: "p", Limit: 2}, recall)
	a, b := g.submit(askIn("a", "p", "hang")), g.submit(askIn("b", "p", "hang"))
	g.until(a.ID, bridge.Working)
	g.until(b.ID, bridge.Working)
	third, behind := g.submit(askIn("c", "p", "go")), g.submit(askIn("b", "p", "next"))
	var last bridge.Task
	for range bridge.MaxQueue - 2 {
		last = g.submit(askIn("b", "p", "more"))
	}
	_, err := g.Submit(t.Context(), owner(), askIn("b", "p", "too many"))
	wantFault(t, err, fault.Limit, "100 unfinished turns")
	last, err = g.Cancel(t.Context(), owner(), last.ID)
	check(t, err)
	g.submit(askIn("b", "p", "in its place"))
	want(
		t,
		"states",
		[]bridge.State{g.state(third.ID), g.state(behind.ID), last.State},
		[]bridge.State{bridge.Queued, bridge.Queued, bridge.Canceled},
	)

	_, err = g.Cancel(t.Context(), owner(), a.ID)
	check(t, err)
	want(t, "conversations closed once the cancel returns", p.closed.Load(), 1)
	g.until(third.ID, bridge.Completed)
	want(t, "the turn behind", g.state(behind.ID), bridge.Queued)
	_, err = g.Cancel(t.Context(), owner(), a.ID)
	wantFault(t, err, fault.Refused, "already ended")

	g.Close()
	stopped, _ := g.until(behind.ID, bridge.Failed)
	want(t, "cause", stopped.Cause, "the hub was stopped")
	want(t, "conversations left open", p.open(), 0)
}

func TestWarmConversationsAreClosed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		keep time.Duration
		left int32
	}{"too many": {time.Hour, 2}, "idle": {time.Millisecond, 0}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, bridge.Config{KeepWarm: c.keep})
			p := g.add(bridge.Spec{Name: "p", Limit: 1}, recall)
			for i := range 5 {
				g.reply(askIn(fmt.Sprint(i), "p", "a"))
			}
			testbed.Eventually(t, "the others are closed", func() bool { return p.open() == c.left })
			want(t, "a closed context, resumed", g.reply(askIn("0", "p", "b")), "ab")
		})
	}
}

func TestAFailureHasItsCause(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	g.add(bridge.Spec{Name: "silent", Timeout: 20 * time.Millisecond}, recall)
	task, _ := g.until(g.submit(ask("silent", "hang")).ID, bridge.Failed)
	wantFault(t, task.Err(), fault.Unavailable, "said nothing for 20ms")

	g.add(bridge.Spec{Name: "out"}, func(context.Context, call) (bridge.Result, error) {
		return bridge.Result{Usage: bridge.Usage{InputTokens: new(int64(7))}}, errors.New("not logged in")
	})
	task, _ = g.until(g.submit(ask("out", "hi")).ID, bridge.Failed)
	want(t, "cause", task.Cause, "not logged in")
	want(t, "usage", task.Usage, bridge.Usage{InputTokens: new(int64(7))})

	p := g.add(bridge.Spec{Name: "guest"}, recall)
	id := g.submit(ask("guest", "hang")).ID
	g.until(id, bridge.Working)
	g.Remove("guest", errors.New("it has left"))
	task, _ = g.until(id, bridge.Failed)
	want(t, "cause", task.Cause, "it has left")
	want(t, "conversations left open", p.open(), 0)
}

func TestAQuestionCanBeAnsweredAfterARestart(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	g.add(bridge.Spec{Name: "p"}, recall)
	ignore := func(bridge.Event) error { return nil }
	task, err := bridge.Ask(t.Context(), g, owner(), ask("p", "?"), ignore)
	check(t, err)
	want(t, "asks", task.Asks(), true)

	g.crash()
	g.add(bridge.Spec{Name: "p"}, recall)
	answer := bridge.Request{Task: task.ID, Prompt: []bridge.Part{{Text: "yes"}}}
	_, err = bridge.Ask(t.Context(), g, owner(), answer, ignore)
	check(t, err)
	_, reply := g.until(task.ID, bridge.Completed)
	want(t, "both replies", reply, "?"+"?yes")
	_, err = g.Submit(t.Context(), owner(), answer)
	wantFault(t, err, fault.Refused, "not waiting for a prompt")
}

func TestListsPageAndTotal(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	g.add(bridge.Spec{Name: "paid"}, func(context.Context, call) (bridge.Result, error) {
		return bridge.Result{
			Usage: bridge.Usage{InputTokens: new(int64(10)), OutputTokens: new(int64(0)), CostUSD: new(0.25)},
		}, nil
	})
	for i, peer := range []string{"paid", "echo", "paid", "echo", "echo"} {
		g.reply(ask(peer, fmt.Sprintf(" task\n%d", i)))
	}
	var titles []string
	for q := (bridge.Query{Limit: 2, Totals: true}); ; {
		page, err := g.Tasks(t.Context(), owner(), q)
		check(t, err)
		want(t, "totals", *page.Totals, bridge.Totals{
			Usage: bridge.Usage{
				InputTokens:  new(int64(20)),
				OutputTokens: new(int64(0)),
				CostUSD:      new(0.5),
			},
			UnknownTokens: 3,
			UnknownCost:   3,
		})
		for _, task := range page.Tasks {
			titles = append(titles, task.Title)
		}
		if q.Cursor = page.Next; q.Cursor == "" {
			break
		}
	}
	want(t, "titles", titles, []string{"task 4", "task 3", "task 2", "task 1", "task 0"})
	page, err := g.Tasks(t.Context(), owner(), bridge.Query{Peer: "echo", State: bridge.Completed, Totals: true})
	check(t, err)
	want(t, "totals of unknowns", *page.Totals, bridge.Totals{UnknownTokens: 3, UnknownCost: 3})
	_, err = g.Tasks(t.Context(), owner(), bridge.Query{Cursor: "x"})
	wantFault(t, err, fault.Invalid, "not a cursor")
}

func TestForgetting(t *testing.T) {
	t.Parallel()
	g := newRig(t, bridge.Config{})
	g.add(bridge.Spec{Name: "p"}, recall)
	done, busy := g.submit(askIn("c", "p", "secret")), g.submit(ask("p", "hang"))
	other, err := g.Submit(t.Context(), bridge.Caller{Team: "other"}, ask("echo", "kept"))
	check(t, err)
	g.until(done.ID, bridge.Completed)
	wantFault(t, g.Forget(t.Context(), owner(), busy.ID), fault.Refused, "end it first")
	check(t, g.Forget(t.Context(), owner(), done.ID))
	_, _, err = g.Task(t.Context(), owner(), done.ID)
	wantFault(t, err, fault.NotFound, "no task")

	n, err := g.ForgetTeam(t.Context(), "shop")
	check(t, err)
	want(t, "tasks forgotten", n, 1)
	_, reply := g.until(other.ID, bridge.Completed)
	want(t, "another team's", reply, "kept")
}
