package playbook_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
	"huddle/internal/testbed"
)

const state = "products/shop/STATE.md"

// A fixture is a playbook in a real repository, with a clock that the test moves.
type fixture struct {
	*testing.T
	bed   *testbed.Bed
	dir   string
	opts  playbook.Options
	clock *atomic.Int64
}

func newFixture(t *testing.T, files map[string]string) *fixture {
	t.Helper()
	f := &fixture{T: t, bed: testbed.New(t), clock: new(atomic.Int64)}
	f.bed.Enter()
	f.dir = f.bed.Repo("work", files)
	f.clock.Store(time.Date(2030, 3, 4, 10, 5, 0, 0, time.UTC).Unix())
	f.opts = playbook.Options{
		Home:   config.Home(filepath.Join(f.bed.Home, "huddle")),
		Person: true,
		Now:    func() time.Time { return time.Unix(f.clock.Load(), 0).UTC() },
	}
	return f
}

func (f *fixture) wait(d time.Duration) { f.clock.Add(int64(d.Seconds())) }

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) refused(err error, why string) {
	f.Helper()
	if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), why) {
		f.Fatalf("got %v, want a refusal with %q", err, why)
	}
}

func (f *fixture) pb() *playbook.Playbook {
	f.Helper()
	pb, err := playbook.Open(f.dir, f.opts)
	f.check(err)
	return pb
}

func (f *fixture) read(file string) string {
	data, _ := os.ReadFile(filepath.Join(f.dir, file))
	return string(data)
}

func (f *fixture) write(file, text string) { f.bed.Write(filepath.Join(f.dir, file), text) }

func (f *fixture) accept() {
	f.Helper()
	permissions, err := f.pb().Permissions(f.Context())
	f.check(err)
	f.check(f.pb().Accept(f.Context(), permissions.Digest))
}

func (f *fixture) decide(by string, approved bool) {
	f.Helper()
	_, err := f.pb().Decide(f.Context(), by, "shop", approved, "my reason")
	f.check(err)
}

// expectMissing tries to advance the shop, which must move only if nothing is said to be missing.
func (f *fixture) expectMissing(whys ...string) {
	f.Helper()
	step, err := f.pb().Advance(f.Context(), "builder", "shop")
	f.check(err)
	if step.Moved != (len(whys) == 0) || len(step.Missing) != len(whys) {
		f.Fatalf("got %+v, want these missing: %q", step, whys)
	}
	for i, why := range whys {
		if !strings.Contains(step.Missing[i].Why, why) {
			f.Fatalf("got %+v, want %q", step.Missing[i], why)
		}
	}
}

func (f *fixture) expectNeeds(want string) {
	f.Helper()
	needs, err := f.pb().Needs(f.Context())
	f.check(err)
	var kinds []string
	for _, need := range needs {
		kinds = append(kinds, string(need.Kind))
	}
	if strings.Join(kinds, " ") != want {
		f.Fatalf("the person is needed for %+v, want %q", needs, want)
	}
}

func gated(gates string) map[string]string {
	return map[string]string{
		rules.PlanFile:          "[[phase]]\nname = 'ONE'\ngates = [" + gates + "]\n[[phase]]\nname = 'TWO'\n",
		state:                   "phase: ONE\n",
		"products/shop/spec.md": "v1\n",
		rules.PipelineFile:      "| Product | Phase | Notes |\n|-|-|-|\n| Shop | one | keep |\n",
	}
}

func TestFind(t *testing.T) {
	f := newFixture(t, map[string]string{"team/" + state: "phase: DEVELOP", "team/src/a.go": ""})
	if dir, ok := playbook.Find(filepath.Join(f.dir, "team/src")); !ok || dir != filepath.Join(f.dir, "team") {
		t.Errorf("found %q, %t", dir, ok)
	}
	f.bed.Write(filepath.Join(f.bed.Home, rules.PlanFile), "")
	if dir, ok := playbook.Find(f.dir); ok {
		t.Errorf("found %q, outside the checkout", dir)
	}
}

func TestOnlyThePersonOpensTheirGate(t *testing.T) {
	f := newFixture(t, gated(`{ approval = "person" }`))
	f.expectNeeds("approval")
	f.wait(1000 * time.Hour)
	f.expectMissing("not given")

	agent := *f
	agent.opts.Person = false
	for _, name := range []string{"person", "CEO", "**Person**"} {
		_, err := agent.pb().Decide(t.Context(), name, "shop", true, "")
		f.refused(err, "only the person")
	}
	_, err := agent.pb().Resume(t.Context(), rules.All)
	f.refused(err, "only the person")
	f.refused(agent.pb().Accept(t.Context(), ""), "only the person")

	f.write(rules.ApprovalsFile, "| Product | Phase | By | Decision |\n|-|-|-|-|\n| shop | ONE | CEO | approved |\n")
	f.expectMissing("typed approval")

	elsewhere := *f
	elsewhere.opts.Home += "-laptop"
	elsewhere.decide(rules.Person, true)
	f.expectMissing("not signed")
	key, err := elsewhere.pb().PublicKey()
	f.check(err)
	f.write(rules.PlanFile, "signers = ['"+key+"']\n"+f.read(rules.PlanFile))
	f.expectMissing("the files have changed")
	elsewhere.decide(rules.Person, true)
	f.expectMissing("not signed") // naming a key in the repository is not enough
	f.accept()
	f.expectNeeds("advance")

	f.decide(rules.Person, false)
	f.expectMissing("rejected: my reason")
	f.expectNeeds("")
	f.write("products/shop/more.md", "new")
	f.expectNeeds("approval")
	f.decide(rules.Person, true)
	f.expectMissing()
	got := f.read(state) + f.read(rules.PipelineFile)
	if !strings.HasPrefix(got, "phase: TWO\n") || !strings.HasSuffix(got, "| Shop | TWO | keep |\n") {
		t.Errorf("the files are now %q", got)
	}
	_, err = f.pb().Advance(t.Context(), "builder", "shop")
	f.refused(err, "no phase follows")
}

func TestAnApprovalIsTiedToItsFiles(t *testing.T) {
	f := newFixture(
		t,
		gated(
			`{ exists = ["products/{product}/plans/*.md"] }, { approval = "qa", of = ["products/{product}/spec.md"] }`,
		),
	)
	f.write(".claude/agents/builder.md", "")
	f.write("products/shop/plans/a.md", "")
	f.expectMissing("empty", "not given")
	_, err := f.pb().Decide(t.Context(), "builder", "shop", true, "")
	f.refused(err, "does not ask for builder's")
	builder := *f
	builder.opts.Names = []string{"builder"}
	_, err = builder.pb().Decide(t.Context(), "qa", "shop", true, "")
	f.refused(err, "you are builder")

	f.decide("qa", true)
	f.write("products/shop/plans/a.md", "a plan")
	f.write("products/shop/spec.md", "v2\n")
	f.expectMissing("have changed")
	f.write("products/shop/spec.md", "v1\n")
	f.expectMissing()
}

func TestCommandsAndVerdictsRunOnlyOnceAccepted(t *testing.T) {
	f := newFixture(t, gated(`{ verdict = "codex", criteria = "It is clear", of = ["products/{product}"] },
		{ command = 'echo {product} $HUDDLE_PRODUCT >ran; echo not yet; test -e ready' }`))
	var answers []func() (playbook.Verdict, error)
	f.opts.AskVerdict = func(_ context.Context, r playbook.Review) (playbook.Verdict, error) {
		if r.Peer != "codex" || r.Criteria != "It is clear" || strings.Join(r.Files, " ") != "products/shop/spec.md" ||
			len(answers) == 0 {
			t.Fatalf("asked %+v with %d answers left", r, len(answers))
		}
		defer func() { answers = answers[1:] }()
		return answers[0]()
	}
	f.expectNeeds("acceptance")
	f.expectMissing("not accepted", "not accepted")
	if f.read("ran") != "" {
		t.Fatal("the command ran before it was accepted")
	}
	f.accept()
	f.expectMissing("not yet", "not asked")
	if got := f.read("ran"); got != "shop shop\n" {
		t.Errorf("the command saw %q", got)
	}
	f.write("ready", "")
	pass := func() (playbook.Verdict, error) { return playbook.Verdict{Pass: true}, nil }
	answers = append(answers,
		func() (playbook.Verdict, error) { return playbook.Verdict{Reasoning: "vague"}, nil },
		func() (playbook.Verdict, error) { return playbook.Verdict{Pass: true}, errors.New("logged out") },
		func() (playbook.Verdict, error) { f.write("products/shop/spec.md", "v2"); return pass() },
		pass)
	f.expectMissing("vague")
	f.expectMissing("logged out")
	f.expectMissing("have changed", "have changed")

	f.write(rules.PlanFile, strings.Replace(f.read(rules.PlanFile), "test -e ready", "true", 1))
	f.expectMissing("not accepted", "not asked")
	f.refused(f.pb().Accept(t.Context(), "stale"), "no longer")
	f.accept()
	f.expectMissing()
}

func TestAHaltIsWrittenEvenIfGitCannotStoreIt(t *testing.T) {
	f := newFixture(t, map[string]string{state: "phase: DEVELOP", ".claude/agents/qa.md": "---\nbroken"})
	f.bed.Git(f.dir, "config", "commit.gpgSign", "true")
	f.bed.Git(f.dir, "config", "gpg.program", "false")
	_, err := f.pb().Halt(t.Context(), rules.All, rules.Person, "now")
	if err == nil || !strings.Contains(err.Error(), "this checkout only") {
		t.Errorf("got %v", err)
	}
	if brief, err := f.pb().Brief(t.Context(), "qa", ""); err != nil || brief.Reason != rules.ReasonHalted {
		t.Errorf("got %+v, %v", brief, err)
	}
}
