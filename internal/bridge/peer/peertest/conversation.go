package peertest

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/testbed"
)

// The prompts look like an attachment and a command to some clients.
const (
	firstPrompt = "It says \"héllo\" to @nobody <b>&amp;</b> $HOME\n\tand\\n more"
	laterPrompt = "/usr/bin/env is here."
	firstWords  = "One, \"twö\" \\n <b>&\u2028 🙂\n\n\t"
	// An agent may mask the key in its own history.
	firstReply = firstWords + "sk-ant-api03-notarealkey0123456789  one, one."
)

// conversation follows one context through its life. Real clients are slow to
// start, so its stages share their processes.
func (s Subject) conversation(t *testing.T) {
	t.Helper()
	f := s.fixture(t, Permissive)
	c := f.open()
	first := f.streams(c)
	f.takesParts(c, first)
	f.separatesMessages(c)
	f.cancels(c)

	f.Options.Resume = c.Token()
	c = f.open()
	var out Recorder
	result := f.turn(c, &out, Text(laterPrompt), Step{Say: []string{"Resumed."}})
	if out.Reply != "Resumed." || out.Thoughts != "" {
		t.Errorf("after resuming, got the reply %q and the thoughts %q", out.Reply, out.Thoughts)
	}
	f.wantHeard(firstPrompt, "Seen.", laterPrompt)
	f.wantSameUsage("after resuming", first, result.Usage)
	f.crashes(c)
}

// streams checks that the start of a reply arrives before its end has been made.
func (f *fixture) streams(c bridge.Conversation) bridge.Usage {
	release := f.file("release")
	out := Recorder{Heard: func(u bridge.Update) {
		if u.Reply != nil {
			_ = os.WriteFile(release, nil, 0o600) // or else the turn times out
		}
	}}
	result := f.turn(c, &out, Text(firstPrompt), Step{Say: strings.SplitAfter(firstReply, " "), Until: release})
	f.wantHeard(firstPrompt)
	if out.Reply != firstReply {
		f.t.Errorf("got the reply %q, want %q", out.Reply, firstReply)
	}
	u := result.Usage
	known := Reports{Input: u.InputTokens != nil, Output: u.OutputTokens != nil, Cost: u.CostUSD != nil}
	aboveZero := Reports{Input: positive(u.InputTokens), Output: positive(u.OutputTokens), Cost: positive(u.CostUSD)}
	if known != f.Reports || aboveZero != known {
		f.t.Errorf("got the usage%s, want %+v", describe(u), f.Reports)
	}
	return u
}

func positive[T int64 | float64](n *T) bool { return n != nil && *n > 0 }

func describe(u bridge.Usage) string {
	return fmt.Sprint(number(u.InputTokens), number(u.OutputTokens), number(u.CostUSD))
}

func number[T int64 | float64](n *T) string {
	if n == nil {
		return " unknown"
	}
	return fmt.Sprint(" ", math.Round(float64(*n)*1e9)/1e9)
}

// wantSameUsage checks that two turns report the same usage, as a scripted model does for each request.
func (f *fixture) wantSameUsage(when string, want, got bridge.Usage) {
	f.t.Helper()
	if describe(got) != describe(want) {
		f.t.Errorf("%s, got the usage%s, want that of one turn:%s", when, describe(got), describe(want))
	}
}

func (f *fixture) takesParts(c bridge.Conversation, first bridge.Usage) {
	garbled := bridge.Part{Text: "caf\xe9", Name: "latin1.txt"}
	_, err := c.Prompt(f.context(), []bridge.Part{{Text: "Never sent."}, garbled}, &Recorder{})
	f.wantError("a part that is not UTF-8", err, garbled.Name)

	var picture bytes.Buffer
	f.check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32))))
	const notes, data, link = "notes\r\nin a file", `{"n":12345}`, "file:///project/linked.go"
	const thought = "Let me think:  \"ä\" first."
	var out Recorder
	result := f.turn(c, &out, []bridge.Part{
		{Text: "Look."},
		{Bytes: picture.Bytes(), Name: "dark.png", MediaType: "image/png"},
		{Bytes: []byte(notes), Name: "notes.txt", MediaType: "text/plain; charset=utf-8"},
		{Data: []byte(data)},
		{URL: link},
	}, Step{Think: thought, Say: []string{"Seen."}})
	// Gemini CLI puts a heading of its own before a thought.
	if !strings.HasSuffix(out.Thoughts, thought) || strings.Count(out.Thoughts, thought) != 1 {
		f.t.Errorf("got the thoughts %q, want %q", out.Thoughts, thought)
	}
	f.wantHeard(
		firstPrompt,
		firstWords,
		"Look.",
		base64.StdEncoding.EncodeToString(picture.Bytes()),
		"notes.txt",
		"in a file",
		data,
		link,
	)
	f.wantSameUsage("on the second turn", first, result.Usage)
	if strings.Contains(f.Rig.Model.Heard(), "Never sent.") {
		f.t.Error("part of a refused prompt was sent")
	}
	if pids := readPIDs(f.pids); !f.Remote && len(pids) != 1 {
		f.t.Errorf("two turns took the processes %v, want one", pids)
	}
}

// separatesMessages checks that what is said before a tool call and after it are paragraphs of their own.
func (f *fixture) separatesMessages(c bridge.Conversation) {
	out := Recorder{Allow: true}
	f.turn(c, &out, Text("Check."),
		Step{Say: []string{"I will look."}, Shell: "sleep 0"}, Step{Say: []string{"All is ", "well."}})
	if want := "I will look.\n\nAll is well."; out.Reply != want {
		f.t.Errorf("got the reply %q, want %q", out.Reply, want)
	}
}

// cancels checks that canceling a turn ends a command that ignores a request to exit.
func (f *fixture) cancels(c bridge.Conversation) {
	pids := f.file("sleeper")
	f.Rig.Model.Play(Step{Shell: "sh -c 'trap \"\" TERM HUP INT; echo $$ >" + pids + "; exec sleep 300'"})
	ctx, cancel := context.WithCancel(f.context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := c.Prompt(ctx, Text("Work."), &Recorder{Allow: true})
		ended <- err
	}()
	testbed.Eventually(f.t, "the command runs", func() bool { return len(readPIDs(pids)) > 0 || len(ended) > 0 })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		f.t.Errorf("a cancelled turn returned %v", err)
	}
	f.check(c.Close())
	if f.Remote {
		testbed.Eventually(
			f.t,
			"the agent has stopped its command",
			func() bool { return !slices.ContainsFunc(readPIDs(pids), running) },
		)
	}
	f.wantGone(pids)
	f.wantGone(f.pids)
}

func (f *fixture) crashes(c bridge.Conversation) {
	crash := f.Crash
	var cause string
	if !f.Remote {
		cause = "killed"
		crash = func() {
			if p, err := os.FindProcess(readPIDs(f.pids)[1]); err == nil {
				_ = p.Kill() // on failure the turn times out
			}
		}
	}
	if crash == nil {
		return
	}
	f.Rig.Model.Play(Step{Say: []string{"Half ", "of it."}, Until: f.file("never")})
	_, err := c.Prompt(f.context(), Text("Crash."), &Recorder{Heard: func(bridge.Update) { crash() }})
	f.wantError("a crash", err, cause)
}
