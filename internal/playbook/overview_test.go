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

func (s *site) overview(previous *playbook.Overview) *playbook.Overview {
	s.Helper()
	o, err := s.pb().Overview(s.Context(), previous)
	s.check(err)
	return o
}

// asShown returns the playbook as it is for a person who has been shown its first need.
func (s *site) asShown(o *playbook.Overview) *playbook.Playbook {
	return s.pb().IfUnchanged(o.Needs[0].Version)
}

func TestADecisionAppliesOnceToTheFilesThatWereShown(t *testing.T) {
	s := newSite(t, gated(`{ approval = "person" }`))
	decide := func(pb *playbook.Playbook, approved bool) error {
		_, err := pb.Decide(s.Context(), rules.Person, "shop", approved, "")
		return err
	}
	for _, approved := range []bool{false, true} {
		s.write(spec, "to review\n")
		before := s.overview(nil)
		s.write(spec, s.read(spec)+s.read(rules.ApprovalsFile)+"and more\n")
		s.refused(decide(s.asShown(before), approved), changed)

		now := s.overview(before)
		if files := now.Needs[0].Files; files[0].Path != spec {
			t.Errorf("the files shown are %v; want the changed one first", files)
		}
		s.check(decide(s.asShown(now), approved))
		s.refused(decide(s.asShown(now), approved), changed)
	}

	pb := s.asShown(s.overview(nil))
	if step, err := pb.Advance(s.Context(), rules.Person, "shop"); !step.Moved || err != nil {
		t.Fatalf("got %v, %v", step, err)
	}
	_, err := pb.Advance(s.Context(), rules.Person, "shop")
	s.refused(err, changed)
}

func TestAChangeThatKeepsAFilesSizeAndTimeIsNotSigned(t *testing.T) {
	s := newSite(t, gated(`{ approval = "person" }`))
	path := filepath.Join(s.dir, spec)
	info, err := os.Stat(path)
	s.check(err)
	before := s.overview(nil)
	s.write(spec, "v2\n")
	s.check(os.Chtimes(path, info.ModTime(), info.ModTime()))
	_, err = s.asShown(s.overview(before)).Decide(s.Context(), rules.Person, "shop", true, "")
	s.refused(err, changed)
}

func TestResumeLiftsOnlyTheHaltsThatWereShown(t *testing.T) {
	s := newSite(t, gated(""))
	resume := func(o *playbook.Overview) error {
		_, err := s.pb().IfUnchanged(o.HaltsVersion).Resume(s.Context(), "shop")
		return err
	}
	_, err := s.pb().Halt(s.Context(), "shop", "builder", "the tests fail")
	s.check(err)
	shown := s.overview(nil)
	s.check(resume(shown))
	_, err = s.pb().Halt(s.Context(), "shop", "builder", "the tests fail")
	s.check(err)
	s.refused(resume(shown), changed)
	s.check(resume(s.overview(nil)))
}

func TestAStepAppliesToTheHandoffAsItWasShown(t *testing.T) {
	s := newSite(t, gated(""))
	h, err := s.pb().AddHandoff(s.Context(), rules.NewHandoff{From: rules.Person, To: "builder", Action: "Add a cart"})
	s.check(err)
	move := func(pb *playbook.Playbook, step rules.Step, by, note string) error {
		_, err := pb.MoveHandoff(s.Context(), h.ID, step, by, note)
		return err
	}
	s.check(move(s.pb(), rules.Finish, "builder", "first try"))
	shown := s.asShown(s.overview(nil))
	s.check(move(shown, rules.Reopen, rules.Person, "not yet"))
	s.check(move(s.pb(), rules.Finish, "builder", "second try"))
	s.refused(move(shown, rules.Reopen, rules.Person, "not yet"), changed)
	s.check(move(s.asShown(s.overview(nil)), rules.Verify, rules.Person, ""))
}

func TestFilesThatCannotBeReadDoNotHideTheBoard(t *testing.T) {
	s := newSite(t, gated(`{ approval = "person" }`))
	s.check(os.RemoveAll(filepath.Join(s.dir, ".git")))
	if need := s.overview(nil).Needs[0]; need.FilesError == "" || need.Version.Seal != "" {
		t.Errorf("got %+v; want an error, and no seal", need)
	}
}
