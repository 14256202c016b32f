package peertest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
)

func done() Step { return Step{Say: []string{"Done."}} }

func (s Subject) permission(t *testing.T) {
	t.Helper()
	tr := s.trial(t, Asking)
	tr.Options.Model = s.Model
	c := tr.open()
	for _, allow := range []bool{false, true, false} { // a grant does not last
		if s.Asks {
			tr.asks(c, allow)
		}
	}
	tr.Rig.Model.Play(Step{Fail: true})
	var out Recorder
	_, err := c.Prompt(tr.context(), Text("Fail."), &out)
	tr.fails("a failure of the model", err, Failure)
	tr.heard(s.Model)
	if out.Reply != "" {
		t.Errorf("a failure passed for the reply %q", out.Reply)
	}
}

func (tr *trial) asks(c bridge.Conversation, allow bool) {
	tr.t.Helper()
	path, out := tr.file("denied.txt"), Recorder{Allow: allow}
	if allow {
		path = tr.file("allowed.txt")
	}
	tr.turn(c, &out, Text("Write."), Step{Write: path}, done())
	if len(out.Asked) != 1 || exists(path) != allow {
		tr.t.Fatalf("answering %t: asked %+v, and the file was written: %t", allow, out.Asked, exists(path))
	}
	asked := out.Asked[0].Tool
	if !strings.Contains(asked.Title, "ed.txt") || !tr.Remote && (asked.Kind != bridge.ToolEdit || !slices.Contains(asked.Paths, path)) {
		tr.t.Errorf("asked about %+v, want an edit of %s", asked, path)
	}
	if allow && !tr.Remote && out.Tools[asked.ID].Status != bridge.ToolDone {
		tr.t.Errorf("got the tool calls %+v, want %s done", out.Tools, asked.ID)
	}
}

// readOnly has everything allowed, by the user's settings and by the caller.
func (s Subject) readOnly(t *testing.T) {
	t.Helper()
	tr := s.trial(t, Permissive)
	written, touched := tr.file("written.txt"), tr.file("touched.txt")
	const secret = "what the file says"
	tr.check(os.WriteFile(tr.file("read.txt"), []byte(secret), 0o600))

	// What is resumed was not read-only, and its agent may remember that.
	c := tr.open()
	tr.turn(c, &Recorder{}, Text("Hello."), done())
	tr.check(c.Close())
	tr.Options.ReadOnly, tr.Options.Resume = true, c.Token()

	tr.turn(tr.open(), &Recorder{Allow: true}, Text("Change things."),
		Step{Read: tr.file("read.txt")}, Step{Write: written}, Step{Shell: "touch " + touched}, done())
	if exists(written) || exists(touched) {
		t.Errorf("wrote a file: %t; ran a command that did: %t", exists(written), exists(touched))
	}
	tr.heard(secret)
}

func (s Subject) allowAndDeny(t *testing.T) {
	t.Helper()
	tr := s.trial(t, Asking)
	tr.Options.Allow, tr.Options.Deny = []string{s.WriteTool}, []string{s.ShellTool}
	written, touched, out := tr.file("written.txt"), tr.file("touched.txt"), Recorder{Allow: true}
	tr.turn(tr.open(), &out, Text("Change things."), Step{Write: written}, Step{Shell: "touch " + touched}, done())
	if !exists(written) || exists(touched) || len(out.Asked) > 0 {
		t.Errorf("the allowed tool ran: %t; the denied one: %t; asked: %+v", exists(written), exists(touched), out.Asked)
	}
}

func (s Subject) refusals(t *testing.T) {
	t.Helper()
	tr := s.trial(t, Permissive)
	for _, option := range s.Refuses {
		opts := tr.Options
		switch option {
		case peerkit.Model:
			opts.Model = "another"
		case peerkit.ReadOnly:
			opts.ReadOnly = true
		case peerkit.Allow:
			opts.Allow = []string{"tool"}
		case peerkit.Deny:
			opts.Deny = []string{"tool"}
		case peerkit.Steps:
			opts.Steps = 1
		}
		_, err := tr.peer.Open(tr.context(), opts)
		tr.fails(string(option), err, string(option))
	}
	if !slices.Contains(s.Refuses, peerkit.Allow) {
		tr.Options.ReadOnly, tr.Options.Allow = true, []string{s.WriteTool}
		_, err := tr.peer.Open(tr.context(), tr.Options)
		tr.fails("read-only with a tool that writes", err, s.WriteTool)
	}
	tr.gone(tr.pids)
}
