package peertest

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/testbed"
)

// Live runs the part of the suite that holds for a conversation that a person has
// open. The bridge neither starts nor stops that, and hears only its last message.
// The subject is remote, and its rig is used for one test.
func Live(t *testing.T, s Subject) {
	t.Helper()
	for name, test := range map[string]func(*testing.T){
		"Conversation": s.liveConversation, "Permission": s.permission, "Refusals": s.refusals,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (s Subject) liveConversation(t *testing.T) {
	t.Helper()
	f := s.fixture(t, Permissive)
	c := f.open()
	var out Recorder
	result := f.turn(c, &out, Text(firstPrompt), Step{Say: strings.SplitAfter(firstReply, " ")})
	f.wantHeard(firstPrompt)
	f.wantSameUsage("with none reported", bridge.Usage{}, result.Usage)
	if out.Reply != firstReply {
		t.Errorf("got the reply %q, want %q", out.Reply, firstReply)
	}

	_, err := c.Prompt(
		f.context(),
		[]bridge.Part{{Text: "Never sent."}, {Bytes: []byte("\x89PNG\x00"), Name: "dark.png"}},
		&Recorder{},
	)
	f.wantError("a part that is not text", err, "dark.png")

	// The turn of a canceled prompt runs on, and its answer is nobody's.
	release := f.file("release")
	f.Rig.Model.Play(Step{Say: []string{"Too ", "late."}, Until: release})
	ctx, cancel := context.WithCancel(f.context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := c.Prompt(ctx, Text("Work."), &Recorder{})
		ended <- err
	}()
	testbed.Eventually(t, "the turn has begun", func() bool { return strings.Contains(f.Rig.Model.Heard(), "Work.") })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled turn returned %v", err)
	}
	f.check(c.Close())

	f.Options.Resume = c.Token()
	var later Recorder
	f.check(os.WriteFile(release, nil, 0o600))
	f.turn(
		f.open(),
		&later,
		[]bridge.Part{{Text: laterPrompt}, {Bytes: []byte("in a file"), Name: "notes.txt"}},
		Step{Say: []string{"Resumed."}},
	)
	f.wantHeard(firstPrompt, firstWords, laterPrompt, "notes.txt", "in a file")
	if later.Reply != "Resumed." || strings.Contains(f.Rig.Model.Heard(), "Never sent.") {
		t.Errorf("after resuming, got the reply %q, and the model had heard %q", later.Reply, f.Rig.Model.Heard())
	}
}
