package peertest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/proc"
	"huddle/internal/testbed"
)

// stateVariable is set when the test binary runs as a fake agent, and names that fake's folder.
const stateVariable = "PEERTEST_STATE"

// A Fake is the script and history of a fake agent, whatever its protocol. It is kept in a folder, so
// that a test and its agent's processes share it.
type Fake struct{ dir string }

// A Wire is how a fake agent sends its output during a turn, in its protocol.
type Wire struct {
	Think, Say func(text string)

	// Use runs a tool if it may, which it may have to ask. The path is set for a
	// tool that writes a file, and empty for the shell.
	Use func(path string, run func())
}

// Main runs a package's tests or, in a process that a [Fake.Process] rig started,
// its fake agent.
func Main(m *testing.M, agent func(Fake)) {
	if dir := os.Getenv(stateVariable); dir != "" {
		agent(Fake{dir})
		return
	}
	m.Run()
}

// NewFake returns a fake with nothing to do yet.
func NewFake(t *testing.T, s Setting) Fake {
	t.Helper()
	f := Fake{t.TempDir()}
	f.store("setting", s)
	return f
}

// Process returns the rig in which the test binary is the agent, under a name.
func (f Fake) Process(t *testing.T, name string) Rig {
	t.Helper()
	bed := testbed.New(t)
	bed.Link("sleep", "touch")
	self, err := os.Executable()
	program := filepath.Join(bed.Bin, name)
	if err = errors.Join(err, os.Symlink(self, program)); err != nil {
		t.Fatal(err)
	}
	// A binary with the race detector would sleep for a second as it exits.
	env := slices.Concat(bed.Env, []string{stateVariable + "=" + f.dir, "GORACE=atexit_sleep_ms=0"})
	return Rig{Target: []string{program}, Options: bridge.Options{Dir: bed.Home, Env: env}, Model: f}
}

// Server returns the rig of an agent that the test serves at a URL.
func (f Fake) Server(url string, crash func()) Rig {
	return Rig{Target: []string{url}, Options: bridge.Options{Dir: f.dir}, Model: f, Crash: crash}
}

func (f Fake) store(name string, value any) {
	data, _ := json.Marshal(value)
	_ = os.WriteFile(filepath.Join(f.dir, name), data, 0o600) // the test that needs it fails
}

func load[T any](f Fake, name string) (value T) {
	data, _ := os.ReadFile(filepath.Join(f.dir, name)) // none is the zero value
	_ = json.Unmarshal(data, &value)
	return value
}

// Setting returns how the agent was set up.
func (f Fake) Setting() Setting { return load[Setting](f, "setting") }

// Play implements [Model].
func (f Fake) Play(steps ...Step) { f.store("script", steps) }

// Heard implements [Model].
func (f Fake) Heard() string { return load[string](f, "heard") }

// Knows reports whether a session has had a turn.
func (f Fake) Knows(session string) bool { return exists(filepath.Join(f.dir, "session-"+session)) }

// Turn records a prompt in a session's history, and plays the script's steps.
func (f Fake) Turn(ctx context.Context, session string, prompt []string, w Wire) error {
	history := load[string](f, "session-"+session) + strings.Join(prompt, "\n") + "\n"
	steps := load[[]Step](f, "script")
	f.store("heard", history)
	for _, step := range steps {
		history += strings.Join(step.Say, "") + "\n"
	}
	f.store("session-"+session, history)

	for _, step := range steps {
		switch {
		case ctx.Err() != nil:
		case step.Fail:
			return errors.New(Failure)
		case step.Read != "":
			data, _ := os.ReadFile(step.Read) // the test looks at what was heard
			f.store("heard", history+string(data))
		case step.Write != "":
			w.Use(step.Write, func() { _ = os.WriteFile(step.Write, nil, 0o600) })
		case step.Shell != "":
			step.speak(ctx, w)
			w.Use("", func() { f.shell(ctx, step.Shell) })
		default:
			step.speak(ctx, w)
		}
	}
	return ctx.Err()
}

// shell runs a command in a process group of its own, as real clients do. An agent
// that is a process leaves it running, for the bridge to find.
func (f Fake) shell(ctx context.Context, line string) {
	if os.Getenv(stateVariable) == "" {
		_ = proc.Shell(ctx, line).Run() // the test looks at what it did
		return
	}
	running, ended := context.WithCancel(ctx)
	go func() {
		defer ended()
		_ = proc.Shell(context.WithoutCancel(ctx), line).Run()
	}()
	<-running.Done()
}

func (s Step) speak(ctx context.Context, w Wire) {
	if s.Think != "" {
		w.Think(s.Think)
	}
	for range max(s.Times, 1) {
		for _, piece := range s.Say {
			w.Say(piece)
			s.Pause(ctx)
		}
	}
}

// Strings returns every string in a JSON value, for [Fake.Turn].
func Strings(value []byte) (all []string) {
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	for {
		token, err := decoder.Token()
		if err != nil {
			return all
		}
		if text, ok := token.(string); ok {
			all = append(all, text)
		}
	}
}
