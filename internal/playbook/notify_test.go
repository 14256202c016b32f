package playbook_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// listen returns a function that checks what the person has been told since its last call. While *broken
// is true, telling them fails.
func (f *fixture) listen(broken *bool) (expect func(texts ...string)) {
	var heard []string
	f.opts.Notify = func(_ context.Context, text string) error {
		heard = append(heard, text)
		if *broken {
			return errors.New("no network")
		}
		return nil
	}
	return func(texts ...string) {
		f.Helper()
		ok := len(heard) == len(texts)
		for i := 0; ok && i < len(texts); i++ {
			ok = strings.Contains(heard[i], texts[i])
		}
		if !ok {
			f.Fatalf("the person was told %q, want %q", heard, texts)
		}
		heard = nil
	}
}

func TestAGateIsNewsEachTimeAProductReachesIt(t *testing.T) {
	f := newFixture(t, map[string]string{state: "phase: CEO_GATE", "products/shop/spec.md": "A shop."})
	expect := f.listen(new(false))
	notify := func() { f.check(f.pb().Notify(t.Context())) }
	notify()
	expect("shop needs your go")
	f.write(state, "phase: CEO_GATE\nautonomous_build: maybe\nbugs_active: some")
	notify()
	expect("STATE.md:2")
	f.write(state, "phase: CEO_GATE")
	notify()
	expect()

	f.decide(rules.Person, false)
	f.write(state, "phase: CEO_GATE")
	f.write("products/shop/spec.md", "A better shop.")
	notify()
	expect("shop needs your go")
}

func TestANoticeThatFailsIsTriedAgainAFewTimes(t *testing.T) {
	f := newFixture(t, map[string]string{state: "phase: DEVELOP"})
	const token = "ghp_abcdefghijklmnopqrstuvwxyz0123456789"
	f.write(rules.BlockersFile, "| Blocker | Requested By |\n|-|-|\n| Is "+token+" ours? | qa |\n| Cards? | qa |\n")
	broken := true
	expect := f.listen(&broken)
	for _, want := range []string{" ours?", "Cards?"} {
		if err := f.pb().Notify(t.Context()); err == nil {
			t.Error("a failure went unreported")
		}
		expect(want)
	}
	f.check(f.pb().Notify(t.Context()))
	expect()

	broken = false
	f.wait(time.Hour)
	notify := f.opts.Notify
	f.opts.Notify = func(ctx context.Context, text string) error {
		if strings.Contains(text, token) {
			t.Errorf("the notice holds a credential: %s", text)
		}
		return notify(ctx, text)
	}
	f.check(f.pb().Notify(t.Context()))
	expect(" ours?", "Cards?")
	f.wait(time.Hour)
	f.check(f.pb().Notify(t.Context()))
	expect()
}

func TestStuckWorkIsNewsOnceHoweverOftenItIsRetried(t *testing.T) {
	f := scheduled(t, "")
	expect := f.listen(new(false))
	f.opts.RunAgent = func(context.Context, playbook.Job) (playbook.Reply, error) {
		return playbook.Reply{Tokens: new(int64(0))}, errors.New("peer claude failed: 429")
	}
	for failures := 1; failures <= 6; failures++ {
		f.runRound("builder failed")
		if failures == 4 {
			expect("shop is stuck")
		}
		expect()
		f.wait(2 * time.Hour)
	}
}

func TestASchedulerThatCannotCommitSaysSoOnce(t *testing.T) {
	f := scheduled(t, "")
	expect := f.listen(new(false))
	s, err := f.pb().NewScheduler(t.Context(), func(playbook.Event) {})
	f.check(err)
	defer s.Close()
	f.git("config", "commit.gpgSign", "true") // there is no gpg here
	for _, want := range [][]string{nil, {"The scheduler cannot go on: git commit-tree"}, nil} {
		if s.Look(t.Context()) == nil {
			t.Fatal("a run has started")
		}
		expect(want...)
		f.wait(time.Hour)
	}
}

func TestABadAgentFileStopsOnlyThatAgent(t *testing.T) {
	f := scheduled(t, "")
	expect := f.listen(new(false))
	f.write(".claude/agents/qa.md", "---\nmaxTurns: many\n---\n")
	f.runRound("builder ok")
	expect("qa cannot start until its file is mended: .claude/agents/qa.md:2")
}

func TestWorkThatIsStuckAnewIsNewsAgain(t *testing.T) {
	f := scheduled(t, "")
	expect := f.listen(new(false))
	f.write(state, "phase: POST_REFINE")
	f.runRound("auditor ok") // it never decides
	expect("auditor left its work undone")
	f.wait(25 * time.Hour)
	f.runRound("auditor ok")
	expect()

	f.write(".claude/agents/auditor.md", "Remember to decide.")
	f.runRound("auditor ok")
	expect("auditor left its work undone")
}
