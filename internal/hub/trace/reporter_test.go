package trace_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/hub"
	"huddle/internal/hub/trace"
	"huddle/internal/hub/trace/tracetest"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/hubtest"
)

// A rig is a hub whose reporter can be restarted.
type rig struct {
	*hubtest.Hub
	t         *testing.T
	phoenix   *tracetest.Phoenix
	transport http.RoundTripper // nil means the network
	path      string
	reporter  atomic.Pointer[trace.Reporter]
	stop      func()
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return rigOn(t, tracetest.New(t, ""), nil)
}

func rigOn(t *testing.T, phoenix *tracetest.Phoenix, transport http.RoundTripper) *rig {
	t.Helper()
	r := &rig{
		t: t, phoenix: phoenix, transport: transport, path: filepath.Join(t.TempDir(), "traces.json"),
		stop: func() {},
	}
	r.Hub = hubtest.New(t, hub.Options{OnCommit: func(name string, events []team.Event) {
		r.reporter.Load().Observe(name, events)
	}})
	r.restart(trace.Options{Endpoint: r.phoenix.URL})
	t.Cleanup(func() { r.stop() })
	return r
}

func (r *rig) restart(opts trace.Options) {
	r.stop()
	r.Restart()
	opts.Transport = r.transport
	tracer := newTracer(r.t, opts)
	reporter := trace.NewReporter(tracer, r.Store.After, r.path, slog.New(slog.DiscardHandler))
	r.reporter.Store(reporter)
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { reporter.Run(ctx) })
	r.stop = func() { cancel(); running.Wait(); tracer.Close() }
}

// exchange has an agent answer a message from the person, which is an alert acted on.
func (r *rig) exchange(name team.Name) {
	r.Do(name, team.Call{})
	r.Do(team.Person, hubtest.Message(name, "hello"))
	r.Do(name, team.Call{})
	r.Do(name, hubtest.Message(team.Person, "hi"))
}

// awaitVerdict returns the span of an agent's alert, once it has a verdict.
func (r *rig) awaitVerdict(name string, want team.Verdict) (span tracetest.Span) {
	r.t.Helper()
	testbed.Eventually(r.t, fmt.Sprintf("%s's alert is %s", name, want), func() bool {
		for _, span = range r.phoenix.Spans("alert") {
			if span.Attributes["agent.name"] == name && span.Annotated["agent_judge"].Result.Label == string(want) {
				return true
			}
		}
		return false
	})
	return span
}

func (r *rig) awaitRequests(path string, n int) {
	r.t.Helper()
	testbed.Eventually(r.t, "requests for "+path, func() bool { return r.phoenix.Requests(path) >= n })
}

func await(t *testing.T, phoenix *tracetest.Phoenix, name string, n int) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprintf("%d spans called %q", n, name), func() bool {
		return len(phoenix.Spans(name)) >= n
	})
}

func TestVerdictLandsOnTheSpanOfItsOwnAlert(t *testing.T) {
	r := newRig(t)
	r.Do("alice", hubtest.Edit("a.go"))
	for range 4 {
		r.Do("bob", hubtest.Edit("a.go"))
	}
	r.Do("alice", team.Call{})
	r.Do("alice", hubtest.Message("bob", "stop"))
	r.awaitVerdict("alice", team.ActedOn)
	span := r.awaitVerdict("bob", team.Ignored)
	judge, delivery := span.Annotated["agent_judge"], r.phoenix.Spans("deliver")[0]
	if judge.Annotator != "CODE" || *judge.Result.Score != 0 ||
		!strings.Contains(judge.Result.Explanation, "bob went on changing a.go") ||
		span.Name != "alert overlap" || span.Parent != "" ||
		!strings.Contains(span.Attributes["metadata"], "same-target") ||
		delivery.Parent != span.ID || delivery.TraceID != span.TraceID ||
		!strings.Contains(delivery.Attributes["output.value"], "alice is editing a.go") {
		t.Errorf("got %+v, and %+v", span, delivery)
	}

	alerts, err := r.Alerts(t.Context(), team.Default, "bob", 2)
	if err == nil {
		err = r.Refine(t.Context(), team.Default,
			team.Refinement{Alert: alerts[1].ID, Verdict: team.Unclear, Grounds: "other lines", Model: "m"})
	}
	if err != nil {
		t.Fatal(err)
	}
	if refined := r.awaitVerdict("bob", team.Unclear); refined.ID != span.ID ||
		refined.Annotated["agent_judge"].Annotator != "LLM" {
		t.Errorf("refined: %+v", refined)
	}
}

func TestVerdictIsRetriedAcrossRestarts(t *testing.T) {
	for path, status := range map[string]int{
		tracetest.Traces:      http.StatusServiceUnavailable,
		tracetest.Annotations: http.StatusInsufficientStorage,
	} {
		t.Run(path, func(t *testing.T) {
			r := newRig(t)
			r.phoenix.Set(tracetest.Faults{Status: map[string]int{path: status}})
			r.exchange("bob")
			r.awaitRequests(path, 2)
			r.stop()
			r.phoenix.Set(tracetest.Faults{})
			r.restart(trace.Options{Endpoint: r.phoenix.URL})
			r.awaitVerdict("bob", team.ActedOn)
		})
	}
}

func TestLostSpanIsSentAgainAndHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	r.phoenix.Set(tracetest.Faults{Loses: func(s tracetest.Span) bool { return s.Attributes["agent.name"] == "bob" }})
	r.exchange("bob")
	r.exchange("carol")
	r.awaitVerdict("carol", team.ActedOn)
	r.phoenix.Set(tracetest.Faults{})
	r.awaitVerdict("bob", team.ActedOn)
}

func TestEndpointWithoutAnnotationsIsNotAskedAgain(t *testing.T) {
	r := newRig(t)
	r.phoenix.Set(tracetest.Faults{Status: map[string]int{tracetest.Annotations: http.StatusNotFound}})
	r.exchange("bob")
	r.awaitRequests(tracetest.Annotations, 2) // the verdict, and the empty batch
	r.exchange("carol")
	await(t, r.phoenix, "verdict", 2)
	testbed.Eventually(t, "nothing is pending", func() bool {
		kept, err := os.ReadFile(r.path)
		return err == nil && !strings.Contains(string(kept), "owed")
	})
	if r.stop(); r.phoenix.Requests(tracetest.Annotations) != 2 {
		t.Errorf("it was asked %d times", r.phoenix.Requests(tracetest.Annotations))
	}
}

func TestWhatHappensWithTracingOffIsNeverSent(t *testing.T) {
	t.Parallel()
	phoenix := tracetest.New(t, "")
	synctest.Test(t, func(t *testing.T) {
		r := rigOn(t, phoenix, phoenix.Transport)
		r.exchange("bob")
		r.awaitVerdict("bob", team.ActedOn)
		time.Sleep(time.Second) // on the fake clock, so that each run's events have their own times
		r.restart(trace.Options{})
		r.exchange("carol")
		time.Sleep(time.Second)
		r.restart(trace.Options{Endpoint: phoenix.URL})
		r.exchange("dave")
		r.awaitVerdict("dave", team.ActedOn)
		if sent := fmt.Sprint(phoenix.Spans("")); strings.Contains(sent, "carol") {
			t.Errorf("sent %s", sent)
		}
	})
}

func TestForgottenTeamIsFollowedFromItsNewStart(t *testing.T) {
	r := newRig(t)
	r.exchange("bob")
	old := r.awaitVerdict("bob", team.ActedOn)
	if err := r.ForgetTeam(t.Context(), team.Default); err != nil {
		t.Fatal(err)
	}
	r.exchange("carol")
	if span := r.awaitVerdict("carol", team.ActedOn); span.ID == old.ID {
		t.Errorf("two alerts have the span %s", span.ID)
	}
}

func TestPromptsStayOutOfSpansUnlessShared(t *testing.T) {
	for _, share := range []bool{false, true} {
		t.Run(fmt.Sprint(share), func(t *testing.T) {
			r := newRig(t)
			r.restart(trace.Options{Endpoint: r.phoenix.URL, SharePrompts: share})
			r.Do("carol", team.Call{Note: &team.Note{Text: "the passphrase is swordfish in a.go"}})
			for _, name := range []team.Name{"alice", "bob", "alice"} {
				r.Do(name, team.Call{Prompt: "export the zeppelin invoices as CSV from the billing page"})
				r.Do(name, hubtest.Edit("a.go"))
			}
			await(t, r.phoenix, "deliver", 6)
			if sent := fmt.Sprint(r.phoenix.Spans("")); strings.Contains(sent, "zeppelin") != share ||
				strings.Contains(sent, "swordfish") {
				t.Errorf("sent %s", sent)
			}
		})
	}
}
