package peerkit_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
)

func TestPiecesAndRepeatsAreHeardOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var said peerkit.Digest
		var whole, heard string
		for range random.IntN(20) {
			piece := strings.Repeat(string("aé\n"[random.IntN(4)]), random.IntN(3))
			if whole += piece; random.IntN(2) == 0 {
				heard += said.More(piece)
			} else {
				heard += said.Whole(whole)
			}
		}
		if heard != whole {
			t.Fatalf("heard %q, want %q", heard, whole)
		}
		if afresh := "Z" + whole; whole != "" && said.Whole(afresh) != afresh {
			t.Fatalf("lost some of %q, which replaced %q", afresh, whole)
		}
	}
}

// A waiter is a caller that never answers.
type waiter struct {
	asked   chan struct{}
	updates int
}

func (w *waiter) Update(bridge.Update) { w.updates++ }

func (w *waiter) Permit(ctx context.Context, _ bridge.Permission) bool {
	close(w.asked)
	<-ctx.Done()
	return false
}

func TestEndOfATurnWithdrawsItsQuestionAndSilencesIt(t *testing.T) {
	var relay peerkit.Relay
	w := &waiter{asked: make(chan struct{})}
	end := relay.Open(t.Context(), w)
	answer := make(chan bool)
	go func() { answer <- relay.Permit(t.Context(), bridge.Permission{}) }()
	<-w.asked
	relay.Say("during")
	end()
	relay.Say("after")
	if <-answer || relay.Permit(t.Context(), bridge.Permission{}) || w.updates != 1 {
		t.Errorf("something was permitted, or got %d updates for 1", w.updates)
	}
}

func TestABlankLineSeparatesMessagesAndNothingElseIsAdded(t *testing.T) {
	// In a script, a word is a piece of text, "|" ends a message and "#x" sets its id.
	for script, want := range map[string]string{
		"a b":               "ab",
		"| a |":             "a",
		"a | | b c":         "a\n\nbc",
		"a\n | b":           "a\n\nb",
		"a\n \n | b":        "a\n\nb",
		"a | \n\n b":        "a\n\nb",
		"a\n\n\n | \nb":     "a\n\n\n\nb",
		"#1 a #2 #1 b #2 c": "ab\n\nc",
	} {
		var (
			relay peerkit.Relay
			out   peertest.Recorder
		)
		end := relay.Open(t.Context(), &out)
		for step := range strings.SplitSeq(script, " ") {
			switch step[0] {
			case '|':
				relay.EndMessage()
			case '#':
				relay.SetMessage(step)
				relay.Say("")
			default:
				relay.Say(step)
			}
		}
		end()
		if out.Reply != want {
			t.Errorf("%q gave %q, want %q", script, out.Reply, want)
		}
	}
}
