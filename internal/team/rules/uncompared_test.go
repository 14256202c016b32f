package rules_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/view"
)

func TestConflictStaysWhileItIsUncompared(t *testing.T) {
	for name, u := range map[string]conflict.Uncompared{
		"the file":        {File: "f.go", Checkouts: []string{"root", "other"}, Reason: conflict.Missing},
		"its former path": {File: "old.go", Checkouts: []string{"root", "other"}, Reason: conflict.Changing},
		"the pair":        {Checkouts: []string{"other", "root"}, Reason: conflict.Failed},
		"one checkout":    {Checkouts: []string{"other"}, Reason: conflict.Unreadable},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ana := w.memberStation("ana")
			clean := ana.draft()
			clean.Checkouts = append(clean.Checkouts, team.Checkout{Root: "other", Name: "other"})
			conflicting, unknown := clean, clean
			sides := [2]conflict.Side{ana.side("other"), ana.side("root")}
			sides[0].Path = "old.go"
			conflicting.Conflicts = []conflict.Conflict{{File: "f.go", Kind: conflict.Content, Sides: sides}}
			unknown.Uncompared = []conflict.Uncompared{u}

			ana.send(conflicting)
			ana.send(unknown)
			ana.send(unknown)
			wantOneRecord(t, w, 0)
			got := view.Status(w.team.At(w.now)).Uncompared
			if len(got) != 1 || got[0].Reason != u.Reason || !cmp.Equal(got[0].Standing, []string{"f.go"}) {
				t.Errorf("the status has %+v, want the reason and the standing conflict", got)
			}

			clean.Uncompared = []conflict.Uncompared{{File: "g.go", Checkouts: u.Checkouts, Reason: u.Reason}}
			ana.send(clean)
			wantOneRecord(t, w, 1)
		})
	}
}

func TestStationThatCannotCompareLeavesTheVerdictToTheOther(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	ben.change()
	unknown := ben.draft(ana.merging())
	unknown.Uncompared = []conflict.Uncompared{
		{File: "f.go", Checkouts: []string{"root", "@ana"}, Reason: conflict.Untracked},
	}
	ben.send(unknown)
	ana.sees(ben.conflicting())
	wantOneRecord(t, w, 0)
	ana.change()
	ana.sees(ben.merging())
	wantOneRecord(t, w, 1)
}

func TestConflictWithAnOfflineCloneClearsOnlyIfTheChangeIsDropped(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	ana.change()
	s := ana.draft(ben.merging())
	s.Uncompared = []conflict.Uncompared{{Checkouts: []string{"@ben"}, Reason: conflict.Offline}}
	ana.send(s)
	wantOneRecord(t, w, 0)
	s.Checkouts = slices.Clone(s.Checkouts)
	s.Checkouts[0].Changed = nil
	ana.send(s)
	ana.poll().says("[cleared] …f.go")
}

func TestIgnoringAFileDoesNotClearItsConflict(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	ana.revision++
	s := ana.draft(ben.merging())
	s.Ignoring, s.Checkouts[0].Changed = "f.go", nil
	ana.send(s)
	wantOneRecord(t, w, 1)
	ana.poll().silent()
	ben.poll().silent()
}

func TestIgnoringAFileClearsNothingIfTheOtherStationReportsFirst(t *testing.T) {
	w, ana, ben := crossCloneConflict(t)
	ana.revision++
	ben.sees(ana.merging())
	ben.poll().silent()
	s := ana.draft() // her new radar has yet to be given his work
	s.Ignoring = "f.go"
	s.Checkouts[0].Changed = nil
	ana.send(s)
	ben.sees(ana.merging())
	wantOneRecord(t, w, 1)
	ana.poll().silent()
	ben.poll().silent()
}
