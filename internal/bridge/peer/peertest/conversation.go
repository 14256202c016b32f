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
	firstReply  = firstWords + "sk-ant-api03-notarealkey0123456789  one, one." // which an agent may mask in its own history
)

// conversation follows one context through its life. Real clients are slow to
// start, so its stages share their processes.
func (s Subject) conversation(t *testing.T) {
	t.Helper()
	tr := s.trial(t, Permissive)
	c := tr.open()
	first := tr.streams(c)
	tr.takesParts(c, first)
	tr.cancels(c)

	tr.Options.Resume = c.Token()
	c = tr.open()
	var out Recorder
	result := tr.turn(c, &out, Text(laterPrompt), Step{Say: []string{"Resumed."}})
	if out.Reply != "Resumed." || out.Thoughts != "" {
		t.Errorf("after resuming, got the reply %q and the thoughts %q", out.Reply, out.Thoughts)
	}
	tr.heard(firstPrompt, "Seen.", laterPrompt)
	tr.sameUsage("after resuming", first, result.Usage)
	tr.crashes(c)
}

// streams checks that the start of a reply arrives before its end has been made.
func (tr *trial) streams(c bridge.Conversation) bridge.Usage {
	release := tr.file("release")
	out := Recorder{Heard: func(u bridge.Update) {
		if u.Reply != nil {
			_ = os.WriteFile(release, nil, 0o600) // or else the turn times out
		}
	}}
	result := tr.turn(c, &out, Text(firstPrompt), Step{Say: strings.SplitAfter(firstReply, " "), Until: release})
	tr.heard(firstPrompt)
	if out.Reply != firstReply {
		tr.t.Errorf("got the reply %q, want %q", out.Reply, firstReply)
	}
	u := result.Usage
	known := Reports{u.InputTokens != nil, u.OutputTokens != nil, u.CostUSD != nil}
	if above := (Reports{positive(u.InputTokens), positive(u.OutputTokens), positive(u.CostUSD)}); known != tr.Reports || above != known {
		tr.t.Errorf("got the usage%s, want %+v", describe(u), tr.Reports)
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

// sameUsage holds because a model reports the same for each request.
func (tr *trial) sameUsage(when string, want, got bridge.Usage) {
	tr.t.Helper()
	if describe(got) != describe(want) {
		tr.t.Errorf("%s, got the usage%s, want that of one turn:%s", when, describe(got), describe(want))
	}
}

func (tr *trial) takesParts(c bridge.Conversation, first bridge.Usage) {
	garbled := bridge.Part{Text: "caf\xe9", Name: "latin1.txt"}
	_, err := c.Prompt(tr.context(), []bridge.Part{{Text: "Never sent."}, garbled}, &Recorder{})
	tr.fails("a part that is not UTF-8", err, garbled.Name)

	var picture bytes.Buffer
	tr.check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32))))
	const notes, data, link = "notes\r\nin a file", `{"n":12345}`, "file:///project/linked.go"
	const thought = "Let me think:  \"ä\" first."
	var out Recorder
	result := tr.turn(c, &out, []bridge.Part{
		{Text: "Look."},
		{Bytes: picture.Bytes(), Name: "dark.png", MediaType: "image/png"},
		{Bytes: []byte(notes), Name: "notes.txt", MediaType: "text/plain; charset=utf-8"},
		{Data: []byte(data)},
		{URL: link},
	}, Step{Think: thought, Say: []string{"Seen."}})
	// Gemini CLI puts a heading of its own before a thought.
	if !strings.HasSuffix(out.Thoughts, thought) || strings.Count(out.Thoughts, thought) != 1 {
		tr.t.Errorf("got the thoughts %q, want %q", out.Thoughts, thought)
	}
	tr.heard(firstPrompt, firstWords, "Look.", base64.StdEncoding.EncodeToString(picture.Bytes()), "notes.txt", "in a file", data, link)
	tr.sameUsage("on the second turn", first, result.Usage)
	if strings.Contains(tr.Rig.Model.Heard(), "Never sent.") {
		tr.t.Error("part of a refused prompt was sent")
	}
	if pids := readPIDs(tr.pids); !tr.Remote && len(pids) != 1 {
		tr.t.Errorf("two turns took the processes %v, want one", pids)
	}
}

// cancels stops a turn whose command will not heed a request to exit.
func (tr *trial) cancels(c bridge.Conversation) {
	pids := tr.file("sleeper")
	tr.Rig.Model.Play(Step{Shell: "sh -c 'trap \"\" TERM HUP INT; echo $$ >" + pids + "; exec sleep 300'"})
	ctx, cancel := context.WithCancel(tr.context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := c.Prompt(ctx, Text("Work."), &Recorder{Allow: true})
		ended <- err
	}()
	testbed.Eventually(tr.t, "the command runs", func() bool { return len(readPIDs(pids)) > 0 || len(ended) > 0 })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		tr.t.Errorf("a cancelled turn returned %v", err)
	}
	tr.check(c.Close())
	if tr.Remote {
		testbed.Eventually(tr.t, "the agent has stopped its command", func() bool { return !slices.ContainsFunc(readPIDs(pids), running) })
	}
	tr.gone(pids)
	tr.gone(tr.pids)
}

func (tr *trial) crashes(c bridge.Conversation) {
	crash, cause := tr.Crash, ""
	if !tr.Remote {
		crash, cause = func() {
			if p, err := os.FindProcess(readPIDs(tr.pids)[1]); err == nil {
				_ = p.Kill() // or else the turn times out
			}
		}, "killed"
	}
	if crash == nil {
		return
	}
	tr.Rig.Model.Play(Step{Say: []string{"Half ", "of it."}, Until: tr.file("never")})
	_, err := c.Prompt(tr.context(), Text("Crash."), &Recorder{Heard: func(bridge.Update) { crash() }})
	tr.fails("a crash", err, cause)
}
