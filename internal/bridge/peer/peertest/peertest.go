// Package peertest is the contract that every [bridge.Peer] meets, as one suite. It
// runs against a fake of each wire, and against the real clients on scripted models.
package peertest

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/testbed"
)

// A Subject is a kind of peer, and what it claims to do.
type Subject struct {
	// New returns the peer for a [Rig.Target].
	New     func(target []string) bridge.Peer
	Install func(t *testing.T, s Setting) Rig

	Remote  bool // it is reached at a URL, not started
	Asks    bool // it can ask for permission
	Reports Reports
	Refuses []peerkit.Option

	Model                string // a model that is not its default
	WriteTool, ShellTool string // its names for those tools
	LoggedOut            string // part of the error that it gives when it is logged out
}

// Reports say which parts of its usage a peer knows.
type Reports struct{ Input, Output, Cost bool }

// A Setting is how the user has set an agent up.
type Setting int

// The settings.
const (
	Permissive Setting = iota // it may do anything unasked
	Asking                    // it asks before it changes anything
	LoggedOut
)

// A Rig is one installed agent.
type Rig struct {
	Target  []string // its command, or its URL alone
	Options bridge.Options
	Model   Model
	Crash   func() // of a remote agent; nil if it cannot be made to
}

// A Model decides what an agent does, and knows what it was told.
type Model interface {
	// Play sets the steps of the next turn.
	Play(steps ...Step)
	// Heard returns all that the model had before it in the latest turn, history
	// included, with files in base64.
	Heard() string
}

// A Step is one thing that a model does. One of its groups of fields is set.
type Step struct {
	Think string   // a thought, which comes before anything that it says
	Say   []string // the pieces of a reply, which ends the turn
	Times int      // how often to say them; 0 means once
	Until string   // a file to wait for after the first piece

	Read  string // a file to read
	Write string // a file to write
	Shell string // a command to run, after saying Say if that is set too
	Fail  bool   // whether to fail, with the cause [Failure]
}

// Failure is the cause that a [Step] fails with.
const Failure = "scripted failure"

// Run runs the whole suite.
func Run(t *testing.T, s Subject) {
	t.Helper()
	t.Run("LongReply", s.longReply) // alone, since it watches the heap
	Core(t, s)
}

// Core runs all of the suite that can share a process with other tests.
func Core(t *testing.T, s Subject) {
	t.Helper()
	tests := map[string]func(*testing.T){
		"Conversation": s.conversation, "Permission": s.permission, "Refusals": s.refusals,
		"LoggedOut": s.loggedOut, "Missing": s.missing, "HangAtStart": s.hangAtStart,
	}
	if !slices.Contains(s.Refuses, peerkit.ReadOnly) {
		tests["ReadOnly"] = s.readOnly
	}
	if !slices.Contains(s.Refuses, peerkit.Allow) {
		tests["AllowAndDeny"] = s.allowAndDeny
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// A fixture is the agent of one test.
type fixture struct {
	Subject
	Rig
	t    *testing.T
	peer bridge.Peer
	pids string // the file that lists the agent's processes
}

func (s Subject) fixture(t *testing.T, setting Setting) *fixture {
	t.Helper()
	f := &fixture{Subject: s, Rig: s.Install(t, setting), t: t, pids: filepath.Join(t.TempDir(), "pids")}
	f.peer = s.New(f.Target)
	if !s.Remote {
		f.peer = f.viaShell(`exec "$0" "$@"`)
	}
	return f
}

// viaShell returns the peer with its program replaced by a shell of the same name. The shell records its
// process id, and then runs a script with the program's command line.
func (f *fixture) viaShell(script string) bridge.Peer {
	shell := filepath.Join(f.t.TempDir(), filepath.Base(f.Target[0]))
	f.check(os.Symlink("/bin/sh", shell))
	return f.New(slices.Concat([]string{shell, "-c", "echo $$ >>'" + f.pids + "'; " + script}, f.Target))
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) context() context.Context {
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*testbed.Timeout)
	f.t.Cleanup(cancel)
	return ctx
}

func (f *fixture) open() bridge.Conversation {
	f.t.Helper()
	c, err := f.peer.Open(f.context(), f.Options)
	f.check(err)
	f.t.Cleanup(func() { c.Close() })
	return c
}

// turn runs a turn that must succeed.
func (f *fixture) turn(c bridge.Conversation, out *Recorder, prompt []bridge.Part, steps ...Step) bridge.Result {
	f.t.Helper()
	f.Rig.Model.Play(steps...)
	result, err := c.Prompt(f.context(), prompt, out)
	f.check(err)
	return result
}

// wantError checks that an error has a kind and gives the cause.
func (f *fixture) wantError(what string, err error, cause string) {
	f.t.Helper()
	if err == nil || fault.KindOf(err) == fault.Internal || !strings.Contains(err.Error(), cause) {
		f.t.Errorf(
			"%s: got the error %v (%s), want one with a kind and the cause %q",
			what,
			err,
			fault.KindOf(err),
			cause,
		)
	}
}

func (f *fixture) wantHeard(texts ...string) {
	f.t.Helper()
	heard := f.Rig.Model.Heard()
	for _, text := range texts {
		if !strings.Contains(heard, text) {
			f.t.Errorf("the model was not told %q", text)
		}
	}
}

func (f *fixture) file(name string) string { return filepath.Join(f.Options.Dir, name) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readPIDs(path string) (pids []int) {
	data, _ := os.ReadFile(path) // there are none yet
	for line := range strings.Lines(string(data)) {
		if pid, err := strconv.Atoi(strings.TrimSuffix(line, "\n")); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func running(pid int) bool {
	_, ok := proc.Find(pid)
	return ok
}

// wantGone checks that the processes in a file have ended.
func (f *fixture) wantGone(path string) {
	f.t.Helper()
	for _, pid := range readPIDs(path) {
		if p, ok := proc.Find(pid); ok {
			f.t.Errorf("process %d (%s) was left running", pid, p.Name)
		}
	}
}

// Text returns a prompt of one text.
func Text(text string) []bridge.Part { return []bridge.Part{{Text: text}} }

// A Recorder is a [bridge.Listener] that keeps what it hears. Its fields may be
// read once the turn has ended.
type Recorder struct {
	Allow bool                // its answer
	Heard func(bridge.Update) // if set, called for each update

	Reply, Thoughts string
	Files           []bridge.Part
	Tools           map[string]bridge.ToolCall // by ID, up to date
	Asked           []bridge.Permission

	mu sync.Mutex
}

// Update implements [bridge.Listener].
func (r *Recorder) Update(u bridge.Update) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Thoughts += u.Thought
	switch {
	case u.Reply != nil && u.Reply.Text != "":
		r.Reply += u.Reply.Text
	case u.Reply != nil:
		r.Files = append(r.Files, *u.Reply)
	case u.Tool != nil:
		if r.Tools == nil {
			r.Tools = map[string]bridge.ToolCall{}
		}
		call := r.Tools[u.Tool.ID]
		call.Kind, call.Status = cmp.Or(u.Tool.Kind, call.Kind), cmp.Or(u.Tool.Status, call.Status)
		call.Paths = append(call.Paths, u.Tool.Paths...)
		r.Tools[u.Tool.ID] = call
	}
	if r.Heard != nil {
		r.Heard(u)
	}
}

// Permit implements [bridge.Listener].
func (r *Recorder) Permit(_ context.Context, p bridge.Permission) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Asked = append(r.Asked, p)
	return r.Allow
}
