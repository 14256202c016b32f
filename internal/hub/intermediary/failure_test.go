package intermediary_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"huddle/internal/config"
	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed"
)

func TestTheRulesTakeOverABatchThatTheModelFailsOn(t *testing.T) {
	truncated := modeltest.Step{Calls: []modeltest.Call{{Name: "alert", Arguments: tellBob}}, Truncated: true}
	stall := make(chan struct{})
	for name, tc := range map[string]struct {
		script []modeltest.Step
		why    string
		again  bool // the model is asked about the batch again
	}{
		"time-out":  {[]modeltest.Step{{Hold: stall}}, "no answer came in time", true},
		"429":       {[]modeltest.Step{{Status: 429, Text: "slow down"}}, "HTTP 429: slow down", true},
		"503":       {[]modeltest.Step{{Status: 503, Text: "busy"}}, "HTTP 503: busy", true},
		"400":       {[]modeltest.Step{{Status: 400, Text: "too long"}}, "HTTP 400: too long", false},
		"refusal":   {[]modeltest.Step{{Refused: true}}, "refused the batch", false},
		"truncated": {[]modeltest.Step{truncated, truncated}, "truncated again", false},
		"malformed": {
			[]modeltest.Step{modeltest.Use("alert", `{"to":`)},
			"did not correct a malformed tool call",
			false,
		},
		"unknown tool": {[]modeltest.Step{modeltest.Use("directive", `{}`)}, "there is no tool directive", false},
		"call as JSON": {
			[]modeltest.Step{{Text: `{"name":"alert","arguments":` + tellBob + `}`}},
			"written as text",
			false,
		},
		"call as code": {[]modeltest.Step{{Text: `alert("bob", "overlap") Done.`}}, "written as text", false},
		"call as tags": {[]modeltest.Step{{Text: `<function=alert><to>bob</to></function>`}}, "written as text", false},
		"empty":        {[]modeltest.Step{{}, {}}, "neither a tool call nor", false},
		"only talk": {
			[]modeltest.Step{{Text: "Bob should hear."}, {Text: "Yes, tell him."}},
			"neither a tool call nor", false,
		},
		"misaddressed": {
			[]modeltest.Step{modeltest.Use("alert", strings.Replace(tellBob, "bob", "rob", 1))},
			"no agent called", false,
		},
		"endless": {
			slices.Repeat([]modeltest.Step{modeltest.Use("read_team", `{}`)}, 6),
			"did not finish within 6 steps", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			r := newRig(t, config.Agnostic, func(r *rig) {
				r.opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
				if name == "time-out" {
					r.config.Model.Timeout.Duration = 50 * time.Millisecond
				}
			})
			r.edit("alice", "cart.go")
			r.silent(r.edit("bob", "cart.go"))
			r.model.Play(tc.script...)
			r.start()
			testbed.Eventually(t, "the rules' alert", func() bool {
				return strings.Contains(r.poll("bob"), "[overlap] alice is editing cart.go")
			})
			r.has(r.log(), "Huddle's model left the team to the rules: ", tc.why)
			r.has(r.status().Trouble.What, tc.why)

			if name == "time-out" { // the call may have timed out before it reached its step
				r.config.Model.Timeout.Duration = 0
				close(stall)
			}
			r.restart()
			before := len(r.model.Requests())
			r.has(log.String(), tc.why)
			r.catchUp()
			if b, err := r.hub.Backlog(t.Context(), r.team); err != nil || tc.again && b.Cursor == 0 ||
				!tc.again && (len(r.model.Requests()) > before || b.Cursor == 0) {
				t.Errorf("asked %d times, then %d, with %+v: want it asked again: %v (%v)", before,
					len(r.model.Requests()), b, tc.again, err)
			}
		})
	}
}

func TestTheModelMayCorrectItself(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.twoOnOneJob()
	r.catchUp(modeltest.Step{Truncated: true}, modeltest.Use("alert", `{"who":"bob"}`), modeltest.Use("alert", tellBob))
	first, second := r.model.Requests()[0], r.model.Requests()[1]
	if r.has(second.Body, "cut off"); second.System != first.System || second.Prompt != first.Prompt {
		t.Error("the conversation's start changed, to which Anthropic binds the model's thinking")
	}
	r.has(r.model.Requests()[2].Results[0], "do not fit its schema, which has to, kind")
	r.has(r.poll("bob"), "[duplicate]")
	if trouble := r.status().Trouble; trouble != nil {
		t.Errorf("got trouble %+v", trouble)
	}
}

func TestTheModelIsAskedAgainOnceItIsBack(t *testing.T) {
	r := newRig(t, config.Agnostic)
	r.twoOnOneJob()
	r.catchUp(modeltest.Use("alert", tellBob), modeltest.Step{Status: 500}, modeltest.Use("alert", tellBob))
	r.has(r.results(), "said once")
	if got := r.poll("bob"); strings.Count(got, "[duplicate]") != 1 || r.status().Problem != "" {
		t.Errorf("bob got %q, and the problem is %q", got, r.status().Problem)
	}
}

func TestRetryAfterDelaysEveryTeam(t *testing.T) {
	r := newRig(t, config.Agnostic)
	r.twoOnOneJob()
	r.model.Play(modeltest.Step{Status: 429, RetryAfter: 1800, Text: "quota"})
	r.start()
	testbed.Eventually(t, "the failure", func() bool { return r.status().Trouble != nil })
	if s := r.status(); s.Trouble.Until.Sub(s.Trouble.At).Round(10*time.Minute) != 30*time.Minute ||
		!strings.Contains(s.Problem, "HTTP 429") {
		t.Errorf("got %q and %+v, want a rest of half an hour", s.Problem, s.Trouble)
	}
	r.team = "other"
	r.intend("alice", "polish the cart")
	r.edit("alice", "cart.go")
	r.has(r.edit("bob", "cart.go"), "[overlap]")
	testbed.Eventually(t, "its turn", func() bool { return r.status().Trouble != nil })
	r.asked(1)
}

func TestSkippedEventsAreReported(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.poll("bob")
	r.note("alice", "the first")
	r.catchUp()
	r.restart()
	r.note("alice", "the buried")
	for i := range 26 {
		var reads []team.Touch
		for j := range team.MaxTargets {
			reads = append(reads, team.Touch{Action: "read", Target: target.Target(fmt.Sprintf("%d/%d.go", i, j))})
		}
		r.call("bob", team.Call{Touches: reads})
	}
	r.note("alice", "the latest")
	r.catchUp()
	r.asked(2)
	r.has(r.last().Prompt, `alice noted n3: "the latest"`)
	r.has(r.status().Trouble.What, "fallen behind")
}

func TestAStalledModelHoldsUpNoCall(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.twoOnOneJob()
	r.model.Play(modeltest.Stall())
	r.start()
	testbed.Eventually(t, "the call", func() bool { return len(r.model.Requests()) == 1 })
	r.edit("alice", "cart.go")
	r.has(r.edit("bob", "cart.go"), "[overlap]")
	r.restart()
	r.catchUp()
	r.has(r.last().Prompt, "alice intends")
}

func TestTheBudgetOutlivesARestart(t *testing.T) {
	const costly = `{"choices":[{"message":{"content":"done"}}],` +
		`"usage":{"prompt_tokens":8000,"completion_tokens":1000}}`
	for name, limit := range map[string]func(*rig){
		"team": func(r *rig) { r.config.Model.TokensPerHour = 10_000 },
		"hub":  func(r *rig) { r.config.Model.HubTokensPerHour = 10_000 },
	} {
		t.Run(name, func(t *testing.T) {
			priced := func(r *rig) {
				limit(r)
				r.config.Model.InputPrice, r.config.Model.OutputPrice = new(2.0), new(10.0)
			}
			onFakeClock(t, config.Agnostic, priced, func(r *rig) {
				r.twoOnOneJob()
				r.catchUp(modeltest.Step{Raw: costly})
				r.restart()
				if s := r.status(); s.Hour.Tokens() != 9_000 || *s.Hour.Cost != 0.026 || len(s.Hours) != 1 {
					r.Errorf("got %+v, want 9000 tokens at 0.026", s)
				}
				if name == "hub" {
					r.team = "other"
				}
				r.edit("alice", "cart.go")
				r.silent(r.edit("bob", "cart.go"))
				r.start()
				testbed.Eventually(r, "the rules' alert", func() bool { return r.poll("bob") != "" })
				r.has(r.status().Problem, "the "+name+"'s budget of 10000 tokens for this hour is spent")
				r.edit("alice", "till.go")
				r.has(r.edit("bob", "till.go"), "[overlap]")
				r.asked(1)
			})
		})
	}
}

func TestAReplyIsBoundedByWhatIsLeftOfTheBudget(t *testing.T) {
	r := newRig(t, config.Scaffolded, func(r *rig) { r.config.Model.TokensPerHour = 4_000 })
	r.twoOnOneJob()
	r.catchUp()
	if got := r.last(); got.MaxTokens+len(got.Body)/4 > 4_000 || r.status().Day.Cost != nil {
		t.Errorf("%d bytes were sent with room for %d tokens, at a cost of %v", len(got.Body), got.MaxTokens,
			r.status().Day.Cost)
	}
}

func TestAKeyMayComeLater(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	r := newRig(t, config.Agnostic, func(r *rig) { r.config.Model.File = file })
	r.start()
	r.intend("alice", "polish the cart")
	r.edit("alice", "cart.go")
	r.has(r.edit("bob", "cart.go"), "[overlap]")
	r.has(r.status().Problem, "there is no key")
	if r.tryCatchUp() == nil {
		t.Error("it has caught up without a key")
	}
	r.check(os.WriteFile(file+".new", []byte("\ufeff"+modeltest.Key+"\r\n"), 0o600))
	r.check(os.Rename(file+".new", file))
	r.catchUp()
	r.has(r.last().Key, modeltest.Key)
}

func TestAForgottenTeamIsNotBroughtBack(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.twoOnOneJob()
	hold, late := make(chan struct{}), modeltest.Use("remember", `{"text":"all about alice"}`)
	late.Hold = hold
	r.model.Play(late)
	r.start()
	testbed.Eventually(t, "the call", func() bool { return len(r.model.Requests()) == 1 })
	r.check(r.hub.ForgetTeam(t.Context(), r.team))
	close(hold)
	r.catchUp()
	if b, err := r.hub.Backlog(t.Context(), r.team); err != nil || b.Last != 0 {
		t.Errorf("got %+v, %v, want no event", b, err)
	}
}

func TestACallThatTimesOutCountsAgainstTheBudget(t *testing.T) {
	small := func(r *rig) {
		r.config.Model.TokensPerHour, r.config.Model.Timeout.Duration = 4_000, 50*time.Millisecond
	}
	onFakeClock(t, config.Scaffolded, small, func(r *rig) {
		r.twoOnOneJob()
		r.model.Play(modeltest.Stall())
		r.start()
		testbed.Eventually(r, "the budget's end", func() bool {
			s := r.status()
			return s.Trouble != nil && strings.Contains(s.Trouble.What, "budget")
		})
		if s := r.status().Day; s.Calls != 1 || s.Tokens() != 4_000 {
			r.Errorf("got %+v, want one call that took the whole budget", s)
		}
	})
}

func TestNonsenseUsageGivesNoBudgetBack(t *testing.T) {
	r := newRig(t, config.Scaffolded)
	r.twoOnOneJob()
	r.catchUp(
		modeltest.Step{
			Raw: `{"choices":[{"message":{"content":"done"}}],"usage":{"prompt_tokens":-9000,"completion_tokens":5}}`,
		},
	)
	if s := r.status().Day; s.Input <= 0 {
		t.Errorf("got %+v, want an estimate", s)
	}
}
