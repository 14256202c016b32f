package playbook_test

import (
	"strings"
	"testing"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

// rejectedAtReview returns a playbook whose product the person has just sent back from REVIEW to BUILD.
func rejectedAtReview(t *testing.T) *fixture {
	t.Helper()
	files := gated("")
	files[rules.PlanFile] = `phase = [
		{ name = "BUILD", agents = ["builder"] },
		{ name = "REVIEW", gates = [{ approval = "person" }] },
		{ name = "LIVE" },
	]`
	files[state] = "phase: REVIEW\n"
	delete(files, rules.PipelineFile)
	f := newFixture(t, files)
	f.decide(rules.Person, false)
	return f
}

// asDecided returns the playbook as it is for a person who has been shown their only decision.
func (f *fixture) asDecided() (*playbook.Playbook, playbook.Decision) {
	f.Helper()
	decisions := f.overview(nil).Decisions
	if len(decisions) != 1 {
		f.Fatalf("the decisions are %+v; want one", decisions)
	}
	return f.pb().IfUnchanged(decisions[0].Version), decisions[0]
}

func (f *fixture) expectUndone(phase string) {
	f.Helper()
	if o := f.overview(nil); o.Products[0].Phase != phase || len(o.Decisions) > 0 {
		f.Errorf("the product is in %s, and the decisions are %+v; want %s and none",
			o.Products[0].Phase, o.Decisions, phase)
	}
}

func TestARejectionThatIsTakenBackReturnsTheProductToItsGate(t *testing.T) {
	f := rejectedAtReview(t)
	pb, shown := f.asDecided()
	if r := shown.Rejection; r.Note != "my reason" || r.SentTo != "BUILD" {
		t.Errorf("the rejection is shown as %+v", r)
	}
	_, err := pb.WithdrawRejection(f.Context(), "shop")
	f.check(err)
	f.expectUndone("REVIEW")
	f.expectNeeds("approval")
	_, err = pb.WithdrawRejection(f.Context(), "shop")
	f.refused(err, changed)

	f.decide(rules.Person, true)
	f.expectMissing()
}

func TestWorkSinceARejectionSkipsNoGate(t *testing.T) {
	f := rejectedAtReview(t)
	f.write(spec, "v2\n")
	pb, _ := f.asDecided()
	_, err := pb.WithdrawRejection(f.Context(), "shop")
	f.check(err)
	f.expectUndone("BUILD")
}

func TestAnAnswerCanBeTakenBackEvenOnceItIsRead(t *testing.T) {
	f := newFixture(t, gated(""))
	question := rules.NewEscalation{From: "builder", Question: "May we take cards?", Tier: rules.TierPerson}
	e, err := f.pb().Escalate(f.Context(), question)
	f.check(err)
	for _, answer := range []string{"Never", "Only debit cards"} {
		_, err = f.pb().Answer(f.Context(), e.ID, rules.Person, answer)
		f.check(err)
		pb, shown := f.asDecided()
		if answer != "Never" {
			_, err = f.pb().CloseEscalation(f.Context(), e.ID, "builder")
			f.check(err)
		}
		_, err = pb.WithdrawAnswer(f.Context(), e.ID)
		f.check(err)
		f.expectNeeds("answer")
		if file := f.read(rules.BlockersFile); shown.Answered.Note != answer || strings.Contains(file, answer) {
			t.Errorf("the answer was shown as %q, and the file is:\n%s", shown.Answered.Note, file)
		}
	}
}
