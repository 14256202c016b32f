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

// A site is a playbook in a real repository, with a clock that the test moves.
type site struct {
	*testing.T
	bed   *testbed.Bed
	dir   string
	opts  playbook.Options
	clock *atomic.Int64
}

func newSite(t *testing.T, files map[string]string) *site {
	t.Helper()
	s := &site{T: t, bed: testbed.New(t), clock: new(atomic.Int64)}
	s.bed.Enter()
	s.dir = s.bed.Repo("work", files)
	s.clock.Store(time.Date(2030, 3, 4, 10, 5, 0, 0, time.UTC).Unix())
	s.opts = playbook.Options{
		Home: config.Home(filepath.Join(s.bed.Home, "huddle")), Person: true,
		Now: func() time.Time { return time.Unix(s.clock.Load(), 0).UTC() },
	}
	return s
}

func (s *site) wait(d time.Duration) { s.clock.Add(int64(d.Seconds())) }

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) refused(err error, why string) {
	s.Helper()
	if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), why) {
		s.Fatalf("got %v, want a refusal with %q", err, why)
	}
}

func (s *site) pb() *playbook.Playbook {
	s.Helper()
	pb, err := playbook.Open(s.dir, s.opts)
	s.check(err)
	return pb
}

func (s *site) read(file string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, file))
	return string(data)
}

func (s *site) write(file, text string) { s.bed.Write(filepath.Join(s.dir, file), text) }

func (s *site) accept() {
	s.Helper()
	permissions, err := s.pb().Permissions(s.Context())
	s.check(err)
	s.check(s.pb().Accept(s.Context(), permissions.Digest))
}

func (s *site) decide(by string, approved bool) {
	s.Helper()
	_, err := s.pb().Decide(s.Context(), by, "shop", approved, "my reason")
	s.check(err)
}

// lacks tries to advance the shop, which must move only if nothing is said to be missing.
func (s *site) lacks(whys ...string) {
	s.Helper()
	step, err := s.pb().Advance(s.Context(), "builder", "shop")
	s.check(err)
	if step.Moved != (len(whys) == 0) || len(step.Missing) != len(whys) {
		s.Fatalf("got %+v, want these missing: %q", step, whys)
	}
	for i, why := range whys {
		if !strings.Contains(step.Missing[i].Why, why) {
			s.Fatalf("got %+v, want %q", step.Missing[i], why)
		}
	}
}

func (s *site) needs(want string) {
	s.Helper()
	needs, err := s.pb().Needs(s.Context())
	s.check(err)
	var kinds []string
	for _, need := range needs {
		kinds = append(kinds, string(need.Kind))
	}
	if strings.Join(kinds, " ") != want {
		s.Fatalf("the person is needed for %+v, want %q", needs, want)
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
	s := newSite(t, map[string]string{"team/" + state: "phase: DEVELOP", "team/src/a.go": ""})
	if dir, ok := playbook.Find(filepath.Join(s.dir, "team/src")); !ok || dir != filepath.Join(s.dir, "team") {
		t.Errorf("found %q, %t", dir, ok)
	}
	s.bed.Write(filepath.Join(s.bed.Home, rules.PlanFile), "")
	if dir, ok := playbook.Find(s.dir); ok {
		t.Errorf("found %q, outside the checkout", dir)
	}
}

func TestOnlyThePersonOpensTheirGate(t *testing.T) {
	s := newSite(t, gated(`{ approval = "person" }`))
	s.needs("approval")
	s.wait(1000 * time.Hour)
	s.lacks("not given")

	agent := *s
	agent.opts.Person = false
	for _, name := range []string{"person", "CEO", "**Person**"} {
		_, err := agent.pb().Decide(t.Context(), name, "shop", true, "")
		s.refused(err, "only the person")
	}
	_, err := agent.pb().Resume(t.Context(), rules.All)
	s.refused(err, "only the person")
	s.refused(agent.pb().Accept(t.Context(), ""), "only the person")

	s.write(rules.ApprovalsFile, "| Product | Phase | By | Decision |\n|-|-|-|-|\n| shop | ONE | CEO | approved |\n")
	s.lacks("typed approval")

	elsewhere := *s
	elsewhere.opts.Home += "-laptop"
	elsewhere.decide(rules.Person, true)
	s.lacks("not signed")
	key, err := elsewhere.pb().PublicKey()
	s.check(err)
	s.write(rules.PlanFile, "signers = ['"+key+"']\n"+s.read(rules.PlanFile))
	s.lacks("the files have changed")
	elsewhere.decide(rules.Person, true)
	s.lacks("not signed") // naming a key in the repository is not enough
	s.accept()
	s.needs("advance")

	s.decide(rules.Person, false)
	s.lacks("rejected: my reason")
	s.needs("")
	s.write("products/shop/more.md", "new")
	s.needs("approval")
	s.decide(rules.Person, true)
	s.lacks()
	if got := s.read(state) + s.read(rules.PipelineFile); !strings.HasPrefix(got, "phase: TWO\n") || !strings.HasSuffix(got, "| Shop | TWO | keep |\n") {
		t.Errorf("the files are now %q", got)
	}
	_, err = s.pb().Advance(t.Context(), "builder", "shop")
	s.refused(err, "no phase follows")
}

func TestAnApprovalIsTiedToItsFiles(t *testing.T) {
	s := newSite(t, gated(`{ exists = ["products/{product}/plans/*.md"] }, { approval = "qa", of = ["products/{product}/spec.md"] }`))
	s.write(".claude/agents/builder.md", "")
	s.write("products/shop/plans/a.md", "")
	s.lacks("empty", "not given")
	_, err := s.pb().Decide(t.Context(), "builder", "shop", true, "")
	s.refused(err, "does not ask for builder's")
	builder := *s
	builder.opts.Names = []string{"builder"}
	_, err = builder.pb().Decide(t.Context(), "qa", "shop", true, "")
	s.refused(err, "you are builder")

	s.decide("qa", true)
	s.write("products/shop/plans/a.md", "a plan")
	s.write("products/shop/spec.md", "v2\n")
	s.lacks("have changed")
	s.write("products/shop/spec.md", "v1\n")
	s.lacks()
}

func TestCommandsAndVerdictsRunOnlyOnceAccepted(t *testing.T) {
	s := newSite(t, gated(`{ verdict = "codex", criteria = "It is clear", of = ["products/{product}"] },
		{ command = 'echo {product} $HUDDLE_PRODUCT >ran; echo not yet; test -e ready' }`))
	var answers []func() (playbook.Verdict, error)
	s.opts.AskVerdict = func(_ context.Context, r playbook.Review) (playbook.Verdict, error) {
		if r.Peer != "codex" || r.Criteria != "It is clear" || strings.Join(r.Files, " ") != "products/shop/spec.md" || len(answers) == 0 {
			t.Fatalf("asked %+v with %d answers left", r, len(answers))
		}
		defer func() { answers = answers[1:] }()
		return answers[0]()
	}
	s.needs("acceptance")
	s.lacks("not accepted", "not accepted")
	if s.read("ran") != "" {
		t.Fatal("the command ran before it was accepted")
	}
	s.accept()
	s.lacks("not yet", "not asked")
	if got := s.read("ran"); got != "shop shop\n" {
		t.Errorf("the command saw %q", got)
	}
	s.write("ready", "")
	pass := func() (playbook.Verdict, error) { return playbook.Verdict{Pass: true}, nil }
	answers = append(answers,
		func() (playbook.Verdict, error) { return playbook.Verdict{Reasoning: "vague"}, nil },
		func() (playbook.Verdict, error) { return playbook.Verdict{Pass: true}, errors.New("logged out") },
		func() (playbook.Verdict, error) { s.write("products/shop/spec.md", "v2"); return pass() },
		pass)
	s.lacks("vague")
	s.lacks("logged out")
	s.lacks("have changed", "have changed")

	s.write(rules.PlanFile, strings.Replace(s.read(rules.PlanFile), "test -e ready", "true", 1))
	s.lacks("not accepted", "not asked")
	s.refused(s.pb().Accept(t.Context(), "stale"), "no longer")
	s.accept()
	s.lacks()
}

func TestAHaltIsWrittenEvenIfGitCannotStoreIt(t *testing.T) {
	s := newSite(t, map[string]string{state: "phase: DEVELOP", ".claude/agents/qa.md": "---\nbroken"})
	s.write(".git/MERGE_HEAD", s.bed.Git(s.dir, "rev-parse", "HEAD"))
	if _, err := s.pb().Halt(t.Context(), rules.All, rules.Person, "now"); err == nil || !strings.Contains(err.Error(), "this checkout only") {
		t.Errorf("got %v", err)
	}
	if brief, err := s.pb().Brief(t.Context(), "qa", ""); err != nil || brief.Reason != rules.ReasonHalted {
		t.Errorf("got %+v, %v", brief, err)
	}
}
