package intermediary_test

import (
	"fmt"
	"testing"

	"huddle/internal/config"
	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/hub/trace"
	"huddle/internal/hub/trace/tracetest"
	"huddle/internal/testbed"
)

func TestTheModelsWorkIsTracedAndItReadsItsTraces(t *testing.T) {
	phoenix := tracetest.New(t, "")
	tracer, err := trace.New(t.Context(), trace.Options{Endpoint: phoenix.URL})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tracer.Close)
	r := newRig(t, config.Scaffolded, func(r *rig) { r.opts.Tracer = tracer })
	r.twoOnOneJob()
	r.catchUp(modeltest.Use("alert", tellBob))
	testbed.Eventually(t, "the cycle's span", func() bool { return len(phoenix.Spans("cycle")) == 1 })

	round, asked, used := phoenix.Spans("cycle")[0], phoenix.Spans("model"), phoenix.Spans("alert")
	if len(asked) != 2 || len(used) != 1 || asked[0].Parent != round.ID || used[0].Parent != round.ID {
		t.Fatalf("got %+v and %+v, want two model calls and a tool call within %s", asked, used, round.ID)
	}
	r.has(fmt.Sprint(asked[1].Attributes), "llm.model_name:m-1", "llm.token_count.total:120",
		"speed up the monthly report", "bob will be told")

	remark := fmt.Sprintf(`{"span":%q,"label":"hasty","explanation":"I should have asked."}`, round.ID)
	r.note("alice", "Mine is another report.")
	r.catchUp(calls("annotate_trace", remark, "read_traces", `{}`, "annotate_trace", remark))
	for i, want := range []string{"call read_traces first", "span " + round.ID, "Recorded."} {
		r.has(r.last().Results[i], want)
	}
	r.has(phoenix.Spans("cycle")[0].Annotated["intermediary"].Result.Label, "hasty")
}
