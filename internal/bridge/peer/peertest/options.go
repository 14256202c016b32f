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
	f := s.fixture(t, Asking)
	f.Options.Model = s.Model
	c := f.open()
	for _, allow := range []bool{false, true, false} { // a grant does not last
		if s.Asks {
			f.asks(c, allow)
		}
	}
	f.Rig.Model.Play(Step{Fail: true})
	var out Recorder
	_, err := c.Prompt(f.context(), Text("Fail."), &out)
	f.wantError("a failure of the model", err, Failure)
	f.wantHeard(s.Model)
	if out.Reply != "" {
		t.Errorf("a failure passed for the reply %q", out.Reply)
	}
}

func (f *fixture) asks(c bridge.Conversation, allow bool) {
	f.t.Helper()
	path := f.file("denied.txt")
	out := Recorder{Allow: allow}
	if allow {
		path = f.file("allowed.txt")
	}
	f.turn(c, &out, Text("Write."), Step{Write: path}, done())
	if len(out.Asked) != 1 || exists(path) != allow {
		f.t.Fatalf("answering %t: asked %+v, and the file was written: %t", allow, out.Asked, exists(path))
	}
	asked := out.Asked[0].Tool
	editsPath := asked.Kind == bridge.ToolEdit && slices.Contains(asked.Paths, path)
	if !strings.Contains(asked.Title, "ed.txt") || !f.Remote && !editsPath {
		f.t.Errorf("asked about %+v, want an edit of %s", asked, path)
	}
	if allow && !f.Remote && out.Tools[asked.ID].Status != bridge.ToolDone {
		f.t.Errorf("got the tool calls %+v, want %s done", out.Tools, asked.ID)
	}
}

// readOnly checks that a read-only turn changes nothing, even if the user's settings and the caller
// allow everything.
func (s Subject) readOnly(t *testing.T) {
	t.Helper()
	f := s.fixture(t, Permissive)
	written, touched := f.file("written.txt"), f.file("touched.txt")
	const secret = "what the file says"
	f.check(os.WriteFile(f.file("read.txt"), []byte(secret), 0o600))

	// What is resumed was not read-only, and its agent may remember that.
	c := f.open()
	f.turn(c, &Recorder{}, Text("Hello."), done())
	f.check(c.Close())
	f.Options.ReadOnly = true
	f.Options.Resume = c.Token()

	f.turn(f.open(), &Recorder{Allow: true}, Text("Change things."),
		Step{Read: f.file("read.txt")}, Step{Write: written}, Step{Shell: "touch " + touched}, done())
	if exists(written) || exists(touched) {
		t.Errorf("wrote a file: %t; ran a command that did: %t", exists(written), exists(touched))
	}
	f.wantHeard(secret)
}

func (s Subject) allowAndDeny(t *testing.T) {
	t.Helper()
	f := s.fixture(t, Asking)
	f.Options.Allow, f.Options.Deny = []string{s.WriteTool}, []string{s.ShellTool}
	written, touched := f.file("written.txt"), f.file("touched.txt")
	out := Recorder{Allow: true}
	f.turn(f.open(), &out, Text("Change things."), Step{Write: written}, Step{Shell: "touch " + touched}, done())
	if !exists(written) || exists(touched) || len(out.Asked) > 0 {
		t.Errorf(
			"the allowed tool ran: %t; the denied one: %t; asked: %+v",
			exists(written),
			exists(touched),
			out.Asked,
		)
	}
}

func (s Subject) refusals(t *testing.T) {
	t.Helper()
	f := s.fixture(t, Permissive)
	for _, option := range s.Refuses {
		opts := f.Options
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
		_, err := f.peer.Open(f.context(), opts)
		f.wantError(string(option), err, string(option))
	}
	if !slices.Contains(s.Refuses, peerkit.Allow) {
		f.Options.ReadOnly = true
		f.Options.Allow = []string{s.WriteTool}
		_, err := f.peer.Open(f.context(), f.Options)
		f.wantError("read-only with a tool that writes", err, s.WriteTool)
	}
	f.wantGone(f.pids)
}
