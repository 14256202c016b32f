package rules_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/team"
)

// surveyAt shows the checkouts a and b at two roots, with a conflict in f.go. Alice's side
// changed last, so she would be the one to yield if the conflict were new.
func surveyAt(a, b string) team.Survey {
	c := clash("f.go", "b", "a")
	c.Sides[0].Checkout, c.Sides[1].Checkout = a, b
	return team.Survey{
		Checkouts: []team.Checkout{{Root: a, ID: "1", Name: "a"}, {Root: b, ID: "2", Name: "b"}},
		Conflicts: []conflict.Conflict{c},
	}
}

func TestMovesChangeNothingThatAgentsHear(t *testing.T) {
	roots := []string{"/a", "/b", "/c", "/d"}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		w, alice, bob := rivals(t)
		first := surveyAt("/a", "/b")
		first.Conflicts[0] = clash("f.go", "a", "b")
		w.survey(first)
		alice.poll().says("[conflict] bob…You were first")

		// Bob has yet to hear. Two checkouts may even trade places.
		var last team.Survey
		for range 4 {
			if random.IntN(2) == 0 {
				w.team = replay(t, w.events)
			}
			at := random.Perm(len(roots))
			alice.who.Checkout, bob.who.Checkout = roots[at[0]], roots[at[1]]
			last = surveyAt(alice.who.Checkout, bob.who.Checkout)
			w.survey(last)
			alice.poll().silent()
		}
		bob.poll().says("[conflict] alice…You should yield")
		wantReplayed(w)
		w.survey(team.Survey{Checkouts: last.Checkouts})
		alice.poll().says("[cleared] …with bob in f.go.")
		bob.poll().says("[cleared] …with alice in f.go.")
	}
}

func wantReplayed(w *world) {
	w.Helper()
	want, _ := w.team.Snapshot()
	if got, err := replay(w.T, w.events).Snapshot(); err != nil || !bytes.Equal(got, want) {
		w.Errorf("the stored events give another state (%v)", err)
	}
}

func TestMoveOverARemovedCheckoutEndsItsConflict(t *testing.T) {
	w, alice, _ := rivals(t)
	w.survey(surveyAt("/a", "/b"))
	alice.poll().says("[conflict] bob")
	w.survey(team.Survey{Checkouts: []team.Checkout{{Root: "/b", ID: "1", Name: "a"}}})
	alice.who.Checkout = "/b"
	alice.poll().says("[cleared] …in f.go.")
}

func TestMemberCannotMoveAnothersCheckout(t *testing.T) {
	w, _, _ := rivals(t)
	w.survey(surveyAt("/a", "/b"))
	before := len(w.events)
	w.survey(team.Survey{Member: "eve", Checkouts: surveyAt("/x", "/y").Checkouts})
	if len(w.events) != before {
		t.Errorf("a member's survey gave %+v", w.events[before:])
	}
}

func TestOwnersMovedPathsArePrivate(t *testing.T) {
	moved := team.Event{Kind: team.Moved, Moves: team.Moves{"/old": "/new"}}
	want := []team.PrivateName{{Kind: team.PrivatePlace, Name: "/old"}, {Kind: team.PrivatePlace, Name: "/new"}}
	if got := newWorld(t).team.PrivateNames(moved); !slices.Equal(got, want) {
		t.Errorf("the private names are %v", got)
	}
}
