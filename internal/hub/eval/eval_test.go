package eval_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/hub/eval"
	"huddle/internal/hub/intermediary/model/modeltest"
)

func load(t *testing.T, text string) ([]eval.Scenario, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "own.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return eval.Load(path)
}

func run(t *testing.T, text string, opts eval.Options) (eval.Report, error) {
	t.Helper()
	scenarios, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return eval.Run(t.Context(), scenarios, opts)
}

func TestBuiltInScenariosOnRulesAlone(t *testing.T) {
	scenarios, err := eval.BuiltIn()
	if err != nil {
		t.Fatal(err)
	}
	report, err := eval.Run(t.Context(), scenarios, eval.Options{})
	if err != nil {
		t.Fatal(err)
	}
	silent, basics := 0, 0
	for i, s := range scenarios {
		want := eval.Passed
		if s.NeedsModel {
			want = eval.NeedsModel
		}
		if got := report.Scenarios[i]; got.Outcome != want || len(got.False) > 0 {
			t.Errorf("want %s, got %+v", want, got)
		}
		if len(s.Expect) == 0 {
			silent++
		}
		if strings.HasPrefix(s.Name, "basics:") && !s.NeedsModel {
			basics++
		}
	}
	if len(scenarios) < 60 || 2*silent < len(scenarios) || basics != 7 || len(report.Kinds) != 7 {
		t.Errorf("%d scenarios, %d silent, %d basic, of %d kinds", len(scenarios), silent, basics, len(report.Kinds))
	}
}

func TestScoresCountEachAlertOnce(t *testing.T) {
	report, err := run(t, "\ufeff"+`
[[scenario]]
name = "one side unforeseen, and one wrong name"
steps = [{ agent = "ana", edit = "a.go" }, { agent = "anabel", edit = "a.go" }]
expect = [{ agent = "ANABEL", kind = "overlap", from = "ana" }, { agent = "ana", kind = "overlap", from = "ana" }]

[[scenario]]
name = "said twice"
steps = [{ agent = "ben" }, { agent = "ana", message = "one", to = "ben" },
  { agent = "ana", message = "two", to = "ben" },
  { agent = "ana", message = "three", to = "person" }]
expect = [{ agent = "ben", kind = "message" }]
allow = [{ agent = "person", kind = "message", from = "ana" }]

[[scenario]]
name = "beyond the rules"
needs_model = true
steps = [{ agent = "ana", intent = "Feed the cat" }]
expect = [{ agent = "ana", kind = "context" }]
`, eval.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := eval.Report{
		Failed: 2, NeedsModel: 1,
		Kinds: []eval.Score{
			{Kind: "overlap", Right: 1, False: 1, Missed: 1, Precision: new(0.5), Recall: new(0.5)},
			{Kind: "context", Missed: 1, Recall: new(0.0)},
			{Kind: "message", Right: 1, False: 1, Precision: new(0.5), Recall: new(1.0)},
		},
		All: eval.Score{Right: 2, False: 2, Missed: 2, Precision: new(0.5), Recall: new(0.5)},
	}
	if diff := cmp.Diff(want, report, cmpopts.IgnoreFields(eval.Score{}, "MedianMS", "MaxMS", "Tokens"),
		cmpopts.IgnoreFields(eval.Report{}, "Scenarios")); diff != "" {
		t.Error(diff)
	}
	if all := report.All; all.Tokens == 0 || all.Tokens != report.Kinds[0].Tokens+report.Kinds[2].Tokens ||
		all.MedianMS == nil {
		t.Errorf("all = %+v, of %+v", all, report.Kinds)
	}
}

func TestFaultsInAFileAreNamed(t *testing.T) {
	const head = "[[scenario]]\nname = \"x\"\n"
	steps := func(s string) string { return head + "expect = []\nsteps = [" + s + "]\n" }
	expect := func(s string) string { return head + "steps = [{agent = \"a\"}]\nexpect = [" + s + "]\n" }
	for _, tt := range [][2]string{
		{"", "own.toml: there is no [[scenario]]"},
		{"[[scenario]]\nname = x", "own.toml:2: "},
		{"[[scenario]]\nexpect = []", "give it a name"},
		{head + `steps = [{agent = "a"}]`, "expect = [] for silence"},
		{steps(""), "give it steps"},
		{steps(`{agent = "a"}`) + steps(`{agent = "a"}`), `scenario 2, "x": an earlier scenario has that name`},
		{steps(`{agent = "a", edits = "b"}`), `own.toml:4: there is no key "edits"`},
		{steps(`{agent = "a", intent = "b", domain = "c"}`), "own.toml:4: expected a list"},
		{steps(`{agent = "a", take = 1}`), "own.toml:4: expected text"},
		{steps(`{agent = "a", leave = "yes"}`), "own.toml:4: expected true or false"},
		{steps(`{agent = "a"}, {edit = "b"}`), "step 2: name its agent"},
		{steps(`{agent = "a", edit = "b", note = "c"}`), "it has edit and note"},
		{steps(`{agent = "a", note = "b", domain = ["c"]}`), "domain goes with an intent"},
		{steps(`{agent = "a", directive = "b", to = "all"}`), "must come from"},
		{steps(`{agent = "a", message = "b"}`), "step 1: to"},
		{steps(`{agent = "a b"}`), "step 1: "},
		{expect(`{agent = "a", kind = "conflict"}`), `not "conflict"`},
		{expect(`{agent = "b", kind = "overlap"}`), `"b", who takes no step`},
		{expect(`{agent = "a", kind = "overlap", from = "c"}`), `"c", who takes no step`},
	} {
		if _, err := load(t, tt[0]); fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), tt[1]) {
			t.Errorf("%s\ngot %v, want %q", tt[0], err, tt[1])
		}
	}
	_, err := run(t, steps(`{agent = "a", take = "t7"}`), eval.Options{})
	if fault.KindOf(err) != fault.Invalid ||
		!strings.Contains(err.Error(), `scenario "x": step 1: there is no ticket`) {
		t.Errorf("a step that the hub refuses gave %v", err)
	}
}

func TestModelsAlertsAndTokensAreCounted(t *testing.T) {
	const scenario = `
[[scenario]]
name = "other words"
needs_model = true
steps = [{ agent = "ana", intent = "Write the privacy policy" },
  { agent = "ben", intent = "Redactar la política de privacidad" }]
expect = [{ agent = "ben", kind = "duplicate", from = "ana" }]
allow = [{ agent = "ana", kind = "duplicate" }]`
	for _, mode := range []string{config.Scaffolded, config.Agnostic} {
		model := modeltest.New(t,
			modeltest.Use("alert",
				`{"to":"ben","kind":"duplicate","with":"ana","text":"She is writing it in English."}`))
		var opts eval.Options
		opts.Config.Model = config.Model{Mode: mode, Provider: "openai", Name: "m-1", URL: model.URL("openai")}
		r, err := run(t, scenario, opts)
		if err != nil {
			t.Fatal(err)
		}
		tokens := len(model.Requests()) * (modeltest.InputTokens + modeltest.OutputTokens)
		if r.Passed != 1 || r.Model != "m-1" || r.Mode != mode || r.Spend.Tokens() != tokens {
			t.Errorf("%s: want %d tokens, got %+v", mode, tokens, r)
		}
	}
}
