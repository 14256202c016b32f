package playbook_test

import (
	"os"
	"path/filepath"
	"testing"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

const (
	spec    = "products/shop/spec.md"
	changed = "changed since"
)

func (f *fixture) overview(previous *playbook.Overview) *playbook.Overview {
	f.Helper()
	o, err := f.pb().Overview(f.Context(), previous)
	f.check(err)
	return o
}

// asShown returns the playbook as it is for a person who has been shown its first need.
func (f *fixture) asShown(o *playbook.Overview) *playbook.Playbook {
	return f.pb().IfUnchanged(o.Needs[0].Version)
}

func TestADecisionAppliesOnceToTheFilesThatWereShown(t *testing.T) {
	f := newFixture(t, gated(`{ approval = "person" }`))
	decide := func(pb *playbook.Playbook, approved bool) error {
		_, err := pb.Decide(f.Context(), rules.Person, "shop", approved, "")
		return err
	}
	for _, approved := range []bool{false, true} {
		f.write(spec, "to review\n")
		before := f.overview(nil)
		f.write(spec, f.read(spec)+f.read(rules.ApprovalsFile)+"and more\n")
		f.refused(decide(f.asShown(before), approved), changed)

		now := f.overview(before)
		if files := now.Needs[0].Files; files[0].Path != spec {
			t.Errorf("the files shown are %v; want the changed one first", files)
		}
		f.check(decide(f.asShown(now), approved))
		f.refused(decide(f.asShown(now), approved), changed)
	}

	pb := f.asShown(f.overview(nil))
	if step, err := pb.Advance(f.Context(), rules.Person, "shop"); !step.Moved || err != nil {
		t.Fatalf("got %v, %v", step, err)
	}
	_, err := pb.Advance(f.Context(), rules.Person, "shop")
	f.refused(err, changed)
}

func TestAChangeThatKeepsAFilesSizeAndTimeIsNotSigned(t *testing.T) {
	f := newFixture(t, gated(`{ approval = "person" }`))
	path := filepath.Join(f.dir, spec)
	info, err := os.Stat(path)
	f.check(err)
	before := f.overview(nil)
	f.write(spec, "v2\n")
	f.check(os.Chtimes(path, info.ModTime(), info.ModTime()))
	_, err = f.asShown(f.overview(before)).Decide(f.Context(), rules.Person, "shop", true, "")
	f.refused(err, changed)
}

func TestResumeLiftsOnlyTheHaltsThatWereShown(t *testing.T) {
	f := newFixture(t, gated(""))
	resume := func(o *playbook.Overview) error {
		_, err := f.pb().IfUnchanged(o.HaltsVersion).Resume(f.Context(), "shop")
		return err
	}
	_, err := f.pb().Halt(f.Context(), "shop", "builder", "the tests fail")
	f.check(err)
	shown := f.overview(nil)
	f.check(resume(shown))
	_, err = f.pb().Halt(f.Context(), "shop", "builder", "the tests fail")
	f.check(err)
	f.refused(resume(shown), changed)
	f.check(resume(f.overview(nil)))
}

func TestAStepAppliesToTheHandoffAsItWasShown(t *testing.T) {
	f := newFixture(t, gated(""))
	h, err := f.pb().AddHandoff(f.Context(), rules.NewHandoff{From: rules.Person, To: "builder", Action: "Add a cart"})
	f.check(err)
	move := func(pb *playbook.Playbook, step rules.Step, by, note string) error {
		_, err := pb.MoveHandoff(f.Context(), h.ID, step, by, note)
		return err
	}
	f.check(move(f.pb(), rules.Finish, "builder", "first try"))
	shown := f.asShown(f.overview(nil))
	f.check(move(shown, rules.Reopen, rules.Person, "not yet"))
	f.check(move(f.pb(), rules.Finish, "builder", "second try"))
	f.refused(move(shown, rules.Reopen, rules.Person, "not yet"), changed)
	f.check(move(f.asShown(f.overview(nil)), rules.Verify, rules.Person, ""))
}

func TestFilesThatCannotBeReadDoNotHideTheBoard(t *testing.T) {
	f := newFixture(t, gated(`{ approval = "person" }`))
	f.check(os.RemoveAll(filepath.Join(f.dir, ".git")))
	if need := f.overview(nil).Needs[0]; need.FilesError == "" || need.Version.Seal != "" {
		t.Errorf("got %+v; want an error, and no seal", need)
	}
}
