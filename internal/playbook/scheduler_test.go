package playbook_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// scheduled returns a site with an hourly builder and QA, and the builder's turn next.
func scheduled(t *testing.T, plan string) *fixture {
	t.Helper()
	f := newFixture(t, map[string]string{
		rules.PlanFile: plan,
		state:          "phase: DEVELOP\nlast_actor: qa\n",
		".claude/agents/builder.md": "---\nmodel: opus\ntools: [Read, Bash]\ntools_denied: [Bash]\n" +
			"expected_frequency: hourly\n---\nBuild well.",
		".claude/agents/qa.md":      "---\nexpected_frequency: hourly\n---\n",
		".claude/agents/auditor.md": "",
	})
	f.opts.RunAgent = func(context.Context, playbook.Job) (playbook.Reply, error) {
		return playbook.Reply{Text: "Did | it\nall", Tokens: new(int64(100)), CostUSD: new(0.25)}, nil
	}
	f.accept()
	return f
}

// runRound runs the scheduler once, and checks who ran and with what outcome.
func (f *fixture) runRound(want string) (skips string) {
	f.Helper()
	var ended []string
	f.check(f.pb().RunOnce(f.Context(), func(e playbook.Event) {
		skips += e.Skipped
		if e.Run != nil && e.Run.Outcome != rules.Running {
			ended = append(ended, e.Agent+" "+string(e.Run.Outcome))
		}
	}))
	if got := strings.Join(ended, ", "); got != want {
		f.Fatalf("ran %q, want %q; skips: %s", got, want, skips)
	}
	return skips
}

func TestAgentsRunOnlyWithWork(t *testing.T) {
	f := scheduled(t, "")
	reply := f.opts.RunAgent
	f.opts.RunAgent = func(ctx context.Context, job playbook.Job) (playbook.Reply, error) {
		_, limited := ctx.Deadline()
		asFiled := job.Agent.Model == "opus" && slices.Equal(job.Agent.Tools, []string{"Read"}) &&
			strings.HasPrefix(job.Prompt, "Build well.")
		if !limited || job.Peer != "claude" || job.Dir == f.dir || !strings.Contains(job.Prompt, "You hold the turn") ||
			job.Agent.Name == "builder" && !asFiled {
			t.Errorf("the job is %+v", job)
		}
		if job.Agent.Name == "qa" { // it ends its turn itself
			_, err := f.pb().FinishTurn(ctx, "qa", "shop")
			return playbook.Reply{}, err
		}
		return reply(ctx, job)
	}
	f.runRound("builder ok, qa ok")
	f.wait(30 * time.Minute)
	f.runRound("")
	status, err := f.pb().Status(t.Context())
	f.check(err)
	qa, builder := status.Runs[0], status.Runs[1]
	if qa.Tokens != nil || qa.CostUSD != nil || *builder.CostUSD != 0.25 ||
		builder.Note != "Did | it all" ||
		status.Spent != 100+rules.UnknownTokens ||
		f.read(state) != "phase: DEVELOP\nlast_actor: qa\n" {
		t.Errorf("the status is %+v, and the state %q", status, f.read(state))
	}

	f.write(state, "phase: DEVELOP\nlast_actor: builder\n")
	if skips := f.runRound(""); !strings.Contains(skips, "qa left its work undone and changed nothing") {
		t.Errorf("QA was skipped with %q", skips)
	}
	f.wait(72 * time.Hour) // asleep
	f.runRound("qa ok, builder ok")

	f.write(state, "phase: CEO_GATE\n")
	f.wait(time.Hour)
	head := f.bed.Git(f.dir, "rev-parse", "HEAD")
	f.runRound("")
	if f.bed.Git(f.dir, "rev-parse", "HEAD") != head {
		t.Error("skipped turns made a commit")
	}
}

func TestAPhaseChangeStartsAnAgentOnce(t *testing.T) {
	f := scheduled(t,
		"[schedule.auditor]\nafter_phase = true\n[schedule.builder]\ncron = 'never'\n[schedule.qa]\ncron = '0 0 1 1 *'")
	f.runRound("")
	f.write(state, "phase: POST_REFINE\n")
	f.runRound("auditor ok")
	f.wait(time.Hour)
	f.runRound("")
}

func TestAnEditPastThePersonsGateIsNotActedOn(t *testing.T) {
	f := scheduled(t, "")
	conflicts := func() (found string) {
		t.Helper()
		problems, err := f.pb().Check(t.Context())
		f.check(err)
		for _, p := range problems {
			if p.Level != rules.Warning {
				found += p.String()
			}
		}
		return found
	}
	f.runRound("builder ok, qa ok") // it was past the gate from the start
	f.expectNeeds("stuck")

	f.write(state, "phase: POST_REFINE\n")
	f.decide("auditor", true)
	f.write(state, "phase: DEVELOP\nlast_actor: qa\n")
	f.write(
		rules.ApprovalsFile,
		f.read(rules.ApprovalsFile)+"| today | shop | CEO_GATE | CEO | APPROVED | | abc | 123 |\n",
	)
	if got := conflicts(); !strings.HasPrefix(got, state+":1: shop is in DEVELOP, but left CEO_GATE") {
		t.Errorf("check says %q", got)
	}
	f.expectNeeds("approval")
	f.wait(time.Hour)
	if skips := f.runRound(""); !strings.Contains(skips, "left CEO_GATE") {
		t.Errorf("skipped with %q", skips)
	}
	_, err := f.pb().Advance(t.Context(), "qa", "shop")
	f.refused(err, "left CEO_GATE")

	f.write("products/web/STATE.md", "phase: DEVELOP\nlast_actor: qa\n")
	f.wait(time.Hour)
	f.runRound("builder ok, qa ok") // other products go on
	f.check(os.RemoveAll(filepath.Join(f.dir, "products/web")))

	f.decide(rules.Person, true)
	f.write("products/shop/code.go", "the work goes on")
	f.wait(24 * time.Hour)
	if got := conflicts(); got != "" {
		t.Errorf("check still says %q", got)
	}
	f.runRound("builder ok, qa ok")

	f.write(state, "phase: EVOLVE\n")
	if got := conflicts(); !strings.Contains(got, "left DEPLOY") {
		t.Errorf("check says %q", got)
	}
	f.decide(rules.Person, false)
	if got := f.read(state); !strings.Contains(got, "phase: DEVELOP") {
		t.Errorf("the rejection left the state as %q", got)
	}
}

func TestTheBudgetIsDaily(t *testing.T) {
	f := scheduled(t, "daily_tokens = 100\ntimezone = 'Asia/Tokyo'")
	if skips := f.runRound("builder ok"); !strings.Contains(skips, "100 of 100") {
		t.Errorf("skipped with %q", skips)
	}
	f.wait(4 * time.Hour)
	f.runRound("")
	f.wait(time.Hour) // past midnight there
	f.runRound("qa ok")
}

func TestChangedToolsNeedAcceptingAgain(t *testing.T) {
	f := scheduled(t, "")
	f.write(".claude/agents/builder.md",
		strings.Replace(f.read(".claude/agents/builder.md"), "tools_denied: [Bash]\n", "", 1))
	f.refused(f.pb().RunOnce(t.Context(), func(e playbook.Event) { t.Errorf("got %+v", e) }), `"Bash"`)
	f.accept()
	f.runRound("builder ok, qa ok")
}

func TestARunThatFailsGivesItsTurnBack(t *testing.T) {
	for _, c := range []struct {
		plan, outcome string
		meanwhile     func(*fixture)
	}{
		{"", "failed", nil},
		{"time_limit = '50ms'", "timed_out", func(*fixture) {}},
		{"[schedule.qa]\ncron = 'never'", "timed_out", func(f *fixture) { f.wait(8 * time.Hour) }},
		{"", "stopped", func(f *fixture) { f.write(rules.HaltFile, "HALT builder") }},
	} {
		f := scheduled(t, c.plan)
		f.opts.RunAgent = func(ctx context.Context, _ playbook.Job) (playbook.Reply, error) {
			if c.meanwhile != nil {
				c.meanwhile(f)
				<-ctx.Done()
			}
			return playbook.Reply{Tokens: new(int64(7))}, errors.New("cut off")
		}
		f.runRound("builder " + c.outcome)
		if f.read(state) != "phase: DEVELOP\nlast_actor: qa\n" ||
			!strings.Contains(f.read(rules.RunsFile), "| "+c.outcome+" | 7 | unknown |") {
			t.Errorf("%s left %q and\n%s", c.outcome, f.read(state), f.read(rules.RunsFile))
		}
	}
}

func TestAnAgentNeverRunsTwiceAtOnce(t *testing.T) {
	f := scheduled(t, "time_limit = '3h'\n[schedule.qa]\ncron = 'never'")
	f.write(state, "phase: EVOLVE\n") // work that needs no turn
	f.bed.Git(f.dir, "commit", "-am", "evolve")
	remote := filepath.Join(f.bed.Home, "remote.git")
	f.bed.Git(f.dir, "init", "--bare", remote)
	f.bed.Git(f.dir, "remote", "add", "origin", remote)
	f.bed.Git(f.dir, "push", "-u", "origin", "main")
	f.opts.Sync = true
	here, clone := *f, *f
	clone.dir = filepath.Join(f.bed.Home, "clone")
	f.bed.Git(f.bed.Home, "clone", remote, clone.dir)
	clone.accept()
	f.opts.RunAgent = func(context.Context, playbook.Job) (playbook.Reply, error) {
		clone.runRound("") // this hour is taken
		f.wait(time.Hour)
		if skips := here.runRound("") + clone.runRound(""); !strings.Contains(skips, "Another scheduler") {
			t.Errorf("skipped with %q", skips)
		}
		return playbook.Reply{}, nil
	}
	f.runRound("builder ok")
	f.wait(24 * time.Hour)
	clone.runRound("builder ok")
	f.runRound("")
}

func TestStoppingTheSchedulerRecordsTheRun(t *testing.T) {
	f := scheduled(t, "")
	ctx, stop := context.WithCancel(t.Context())
	f.opts.RunAgent = func(ctx context.Context, _ playbook.Job) (playbook.Reply, error) {
		stop()
		return playbook.Reply{}, ctx.Err()
	}
	f.check(f.pb().Run(ctx, func(playbook.Event) {}))
	if runs := f.read(rules.RunsFile); !strings.Contains(runs, "| stopped |") || strings.Contains(runs, "| qa |") {
		t.Errorf("the runs are\n%s", runs)
	}
}

func TestARunningSchedulerWakesForWork(t *testing.T) {
	f := scheduled(t, "")
	f.write(state, "phase: CEO_GATE\n")
	ctx, stop := context.WithCancel(t.Context())
	var seen []string
	f.check(f.pb().Run(ctx, func(e playbook.Event) {
		var err error
		switch {
		case e.Wait != nil && len(seen) == 0:
			seen = append(seen, "waits for "+string(e.Wait.Kind))
			_, err = f.pb().Decide(ctx, rules.Person, "shop", true, "")
		case e.Advance != nil:
			seen = append(seen, e.Advance.To)
		case e.Run != nil && ctx.Err() == nil:
			seen = append(seen, e.Agent)
			stop()
		}
		f.check(err)
	}))
	if got := strings.Join(seen, ", "); got != "waits for approval, DEVELOP, builder" {
		t.Errorf("got %s", got)
	}
}

func TestASlowAgentHoldsUpOnlyItsOwnProduct(t *testing.T) {
	f := scheduled(t, "[schedule.auditor]\ncron = 'hourly'")
	f.write("products/blog/STATE.md", "phase: POST_REFINE\n")
	built := make(chan struct{})
	f.opts.RunAgent = func(_ context.Context, job playbook.Job) (playbook.Reply, error) {
		switch job.Agent.Name {
		case "auditor":
			<-built
		case "qa":
			close(built)
		}
		return playbook.Reply{}, nil
	}
	var order []string
	f.check(f.pb().RunOnce(f.Context(), func(e playbook.Event) {
		if e.Run != nil && e.Agent != "auditor" {
			order = append(order, e.Agent+" "+string(e.Run.Outcome))
		}
	}))
	if got := strings.Join(order, ", "); got != "builder running, builder ok, qa running, qa ok" {
		t.Errorf("got %s", got)
	}
}

func TestARemoteHandoffIsSentOnceAndAnsweredThroughAHalt(t *testing.T) {
	f := scheduled(t, "")
	f.write(state, "phase: CEO_GATE\n")
	f.write(rules.PlanFile, "remote = ['Lab']")
	h, err := f.pb().AddHandoff(f.Context(), rules.NewHandoff{From: "qa", To: "lab", Action: "Weigh it"})
	f.check(err)
	sent := 0
	f.opts.Send = func(ctx context.Context, peer string, h rules.Handoff) (string, error) {
		sent++
		_, err := f.pb().Halt(ctx, rules.All, rules.Person, "")
		return peer + " | did\n" + h.Action, err
	}
	f.refused(f.pb().RunOnce(f.Context(), func(playbook.Event) {}), `send handoffs to peer "Lab"`)
	f.accept()
	f.runRound("")
	_, err = f.pb().Resume(f.Context(), rules.All)
	f.check(err)
	f.runRound("qa ok") // to check what the peer did
	h, err = f.pb().Handoff(f.Context(), h.ID)
	if sent != 1 || h.Status != rules.Done || h.Note != "Lab | did\nWeigh it" {
		t.Errorf("sent %d times, and got %+v, %v", sent, h, err)
	}
}

func TestToolLimitsForAnyPeer(t *testing.T) {
	for front, want := range map[string]string{
		"":                                      "all",
		"tools: Read, Bash":                     "all",
		"tools: Read, Grep":                     "read-only",
		"tools: Read, Bash\ntools_denied: Bash": "read-only",
		"tools: Read, Write":                    "refused",
		"tools: Read, Bash(git log:*)":          "refused",
		"tools: Bash\ntools_denied: Bash(rm:*)": "refused",
		"tools: Read\ntools_denied: Read(.env)": "refused",
		"tools: []":                             "refused",
		"tools_denied: Write":                   "refused",
	} {
		files := fstest.MapFS{rules.AgentsDir + "/a.md": {Data: []byte("---\n" + front + "\n---\n")}}
		got := "all"
		if readOnly, err := rules.Read(files, time.Time{}).Agents[0].ReadOnly(); err != nil {
			got = "refused"
		} else if readOnly {
			got = "read-only"
		}
		if got != want {
			t.Errorf("%q is %s, want %s", front, got, want)
		}
	}
}
