package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/hub/eval"
	"huddle/internal/hub/intermediary/model/modeltest"
	"huddle/internal/testbed/huddletest"
)

func TestEvalLeavesNothingBehindAndExitsByItsResult(t *testing.T) {
	t.Parallel()
	m, scratch := huddletest.New(t), t.TempDir()
	m.Setenv("TMPDIR", scratch)
	wantOutcome(t, m.Huddle(m.Home, "eval"), 0, "PRECISION", "On rules alone", " 0 failed", "needs a model: ",
		"model-labelled")
	if r := huddletest.JSON[eval.Report](m, m.Home, "eval", "--only", "BASICS")[0]; r.Passed != 7 ||
		*r.All.Recall != 1 {
		t.Errorf("the basics gave %+v", r)
	}

	m.Write(filepath.Join(m.Home, "own.toml"), `[[scenario]]
name = "red \u001b[31m"
steps = [{ agent = "ana", edit = "a.go" }, { agent = "ben", edit = "a.go" }]
expect = [{ agent = "ben", kind = "context" }]`)
	const failure = "FAILED: red \\x1b[31m\n  ben was not told: [context]\n  ben was wrongly told: [overlap] ana"
	if got := m.Huddle(m.Home, "eval", "own.toml"); got.Code != 3 || !strings.HasPrefix(got.Stdout, failure) {
		t.Errorf("a failing scenario gave %+v", got)
	}
	wantOutcome(t, m.Huddle(m.Home, "eval", "absent.toml"), 2, "absent.toml")
	wantOutcome(t, m.Huddle(m.Home, "eval", "--only", "no such"), 2, "no scenario has")

	for _, dir := range []string{scratch, m.State().Path("")} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s holds %v", dir, left)
		}
	}
}

func TestEvalAsksTheConfiguredModel(t *testing.T) {
	t.Parallel()
	m, model := huddletest.New(t), modeltest.New(t)
	m.Setenv("HUDDLE_MODEL", "m-1")
	m.Setenv("HUDDLE_MODEL_URL", model.URL("openai"))
	args := []string{"eval", "--only", "an emergency that asks for nothing"}

	wantOutcome(t, m.Huddle(m.Home, append(args, "--rules")...), 0, "On rules alone", "1 missed for want of a model")
	if n := len(model.Requests()); n > 0 {
		t.Errorf("--rules asked the model %d times", n)
	}
	if got := m.Huddle(m.Home, args...); got.Code != 3 || !strings.Contains(got.Stdout, "With m-1 (scaffolded; ") {
		t.Errorf("a model that does nothing gave %+v", got)
	}
	model.Play(modeltest.Step{Status: 401, Text: "bad key"})
	wantOutcome(t, m.Huddle(m.Home, args...), 1, "left the team to the rules")
}
