//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
)

// outline describes an event in a line, with paths relative to root.
func outline(e hook.Event, root string) string {
	words := []string{string(e.Phase)}
	add := func(word string, when bool) {
		if when {
			words = append(words, strings.ReplaceAll(word, root+"/", ""))
		}
	}
	add(e.Source, e.Phase == hook.Start)
	add(fmt.Sprintf("%q", e.Prompt), e.Prompt != "")
	add("subagent", e.Subagent != "")
	add("own", e.OwnTool)
	add("continued", e.Continued)
	add("attended", e.Attended)
	for _, path := range e.Reads {
		add("read:"+path, true)
	}
	for _, edit := range e.Edits {
		add("edit:"+edit.Path, true)
	}
	return strings.Join(words, " ")
}

// A uniqueAnswerer says something different to every event.
type uniqueAnswerer struct {
	hold string // the file whose edits it holds

	mu   sync.Mutex
	said map[string]hook.Event
}

func (c *uniqueAnswerer) answer(e hook.Event) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := hook.Answer{Notice: "for-the-user"}
	if e.Phase != hook.TurnEnd || !e.Continued {
		a.Context = fmt.Sprintf("context-%d.", len(c.said))
		if e.OwnTool {
			a.Context += strings.Repeat("x", hook.MaxContext-len(a.Context))
		}
		c.said[a.Context] = e
	}
	if len(e.Edits) > 0 && e.Edits[0].Path == c.hold {
		a.Hold = "held-for-a-reason"
	}
	// Offer context even where it is said to be lost, to see that it is.
	e.Speaks = e.Speaks || e.Phase == hook.BeforeTool || e.Phase == hook.AfterTool
	return render(e, a)
}

// checkHeard compares what was said with what the model was sent.
func (c *uniqueAnswerer) checkHeard(t *testing.T, m *model.Server) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	for text, e := range c.said {
		if reached := m.Saw(text); reached != e.Speaks {
			t.Errorf("context reached the model = %t, after %+v", reached, e)
		}
	}
	if _, err := os.Stat(c.hold); err == nil || !m.Saw("held-for-a-reason") {
		t.Errorf("hold: file written = %t, model told = %t", err == nil, m.Saw("held-for-a-reason"))
	}
	if m.Saw("for-the-user") {
		t.Error("a notice reached the model")
	}
}

// TestWire answers every event of a whole conversation, and checks what was
// parsed and which answers the model was sent.
func TestWire(t *testing.T) {
	t.Parallel()
	for _, kind := range agent.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t)
			client := agent.Install(t, bed, kind)
			root := bed.Repo("project", map[string]string{"a.txt": "one\ntwo\n", "sub/keep": ""})
			c := &uniqueAnswerer{hold: filepath.Join(root, "held.txt"), said: map[string]hook.Event{}}
			r := installTap(t, bed, kind.Client(), c.answer)
			m := model.New(t,
				model.Read("a.txt"),
				model.Replace("a.txt", "two", "2"),
				model.Write("held.txt", "no\n"),
				model.Call(hook.Server, "ping", nil),
				model.Spawn(model.Write("b.txt", "b\n")),
				model.Shell("cd sub && echo c > c.txt"),
				model.Read("missing.txt"),
			)
			client.Run(root, m, "Do the work")

			var got []string
			events := r.drain()
			for _, e := range events {
				if e.Session != events[0].Session {
					t.Errorf("%s is in session %s, want %s", e.Name, e.Session, events[0].Session)
				}
				// Clients differ in the calls and prompts that start and await a subagent.
				if line := outline(e, root); line != "after_tool" && (e.Phase != hook.Prompt || e.Subagent == "") {
					got = append(got, line)
				}
			}
			if diff := cmp.Diff(wantOutline(kind.Client()), got); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
			c.checkHeard(t, m)
		})
	}
}

func wantOutline(client hook.ClientName) []string {
	only := func(when bool, lines ...string) []string {
		if !when {
			return nil
		}
		return lines
	}
	return slices.Concat(
		[]string{"start startup", `prompt "Do the work"`},
		only(client == codex.Name, "before_tool read:a.txt"),
		[]string{
			"after_tool read:a.txt",
			"before_tool edit:a.txt", "after_tool edit:a.txt",
			"before_tool edit:held.txt",
			"before_tool own", "after_tool own",
		},
		only(client != gemini.Name, "subagent_start subagent", "before_tool subagent edit:b.txt",
			"after_tool subagent edit:b.txt", "subagent_end subagent"),
		only(client == gemini.Name, "before_tool edit:b.txt", "after_tool edit:b.txt"),
		[]string{"before_tool edit:sub/c.txt", "after_tool edit:sub/c.txt"},
		only(client == codex.Name, "before_tool read:missing.txt", "after_tool read:missing.txt"),
		[]string{"turn_end"},
		only(client == gemini.Name, "prompt continued"),
		[]string{"turn_end continued", "end"},
	)
}

// TestWireFailedTurn needs a terminal: a one-shot run exits without waiting for
// the hook.
func TestWireFailedTurn(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	client := agent.Install(t, bed, agent.Claude)
	r := installTap(t, bed, claude.Name, func(hook.Event) []byte { return nil })
	client.Open(bed.Repo("project", nil), model.New(t, model.Fail()), "Try")
	if e := r.await(hook.TurnEnd); e.Name != "StopFailure" || e.Speaks {
		t.Errorf("the failed turn ended with %+v", e)
	}
}

// TestWirePredictsEdits compares what each edit was predicted to leave in a
// file with what the client wrote.
func TestWirePredictsEdits(t *testing.T) {
	t.Parallel()
	type change struct {
		old  string
		step func(path string) model.Step
	}
	replace := func(from, to string) func(string) model.Step {
		return func(path string) model.Step { return model.Replace(path, from, to) }
	}
	update := func(hunks string) func(string) model.Step {
		return func(path string) model.Step {
			return model.Patch("*** Begin Patch\n*** Update File: " + path + "\n" + hunks + "*** End Patch\n")
		}
	}
	everywhere := []change{
		{"one\r\ntwo\r\nthree\r\n", replace("one\ntwo", "1\n2  \n2b")},
		{"one\ntwo\nx\r\nthree\n", replace("two", "2\n2b")},
		{"one\r\ntwo\r\nx\nthree\r\n", replace("two", "2\n2b")},
		{"one\ntwo\nthree\n", replace("two", "")},
		{"one\ntwo", replace("two", "$& 2\n")},
		{"one\r\ntwo\r\n", func(path string) model.Step { return model.Write(path, "1\n2\n") }},
	}
	patches := []change{
		{"a\nx\nb\nx\n", update("@@ b\n-x\n+y\n")},
		{"x\nb\nx\n", update("@@\n-x\n+y\n*** End of File\n")},
		{"  a\n\tb \nc\n", update(" a\n-b\n+B\n c\n")},
		{"a\nb\nc\n", update("@@ a\n+end\n@@\n-b\n+B\n")},
		{"a\nb\n\n", update("@@\n+end\n")},
		{"a\nb\n", update("@@\n a\n-b\n+B\n\n")},
	}
	for _, kind := range []agent.Kind{agent.Claude, agent.Codex, agent.Gemini} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			changes := everywhere
			if kind == agent.Codex {
				changes = slices.Concat(everywhere, patches)
			}
			files := map[string]string{}
			var script []model.Step
			for i, c := range changes {
				name := fmt.Sprintf("%d.txt", i)
				files[name] = c.old
				script = append(script, model.Read(name), c.step(name))
			}
			bed := testbed.New(t)
			client := agent.Install(t, bed, kind)
			r := installTap(t, bed, kind.Client(), func(hook.Event) []byte { return nil })
			client.Run(bed.Repo("project", files), model.New(t, script...), "Edit")

			events := slices.DeleteFunc(r.drain(),
				func(e hook.Event) bool { return e.Phase != hook.BeforeTool || len(e.Edits) != 1 })
			if len(events) != len(changes) {
				t.Fatalf("saw %d edits, want %d", len(events), len(changes))
			}
			for i, e := range events {
				predicted, known := e.Edits[0].Apply([]byte(changes[i].old))
				written, err := os.ReadFile(e.Edits[0].Path)
				if err != nil || !known || string(predicted) != string(written) {
					t.Errorf("%q: predicted %q (known %t), but the client wrote %q (error %v)", changes[i].old,
						predicted, known, written, err)
				}
			}
		})
	}
}

// TestWireInteractive checks what only a session in a terminal has.
func TestWireInteractive(t *testing.T) {
	t.Parallel()
	for _, kind := range []agent.Kind{agent.Claude, agent.Codex} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t)
			client := agent.Install(t, bed, kind)
			r := installTap(t, bed, kind.Client(), func(e hook.Event) []byte {
				if e.Phase != hook.Start {
					return nil
				}
				return render(e, hook.Answer{Context: "briefing after " + e.Source})
			})
			m := model.New(t, model.Say("first answer"))
			terminal := client.Open(bed.Repo("project", nil), m, "Begin")
			first := r.await(hook.TurnEnd)
			if want := kind == agent.Claude; first.Attended != want {
				t.Errorf("Attended = %t, want %t", first.Attended, want)
			}

			terminal.Await("first answer")
			terminal.Type("/compact")
			terminal.Await("ompacted")
			m.Play(model.Say("second answer"))
			terminal.Type("Go on")
			m.Await("briefing after compact")

			terminal.Await("second answer")
			terminal.Type("/clear")
			terminal.Type("Start again")
			if !strings.Contains(m.Await("Start again").Text, "briefing after clear") {
				t.Error("the model was not briefed after /clear")
			}
		})
	}
}

// TestWireWakesCodex checks when the daemon lets a terminal be woken, and what
// the wake-up passes for.
func TestWireWakesCodex(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	installed := agent.Install(t, bed, agent.Codex)
	root := bed.Repo("project", nil)
	r := installTap(t, bed, codex.Name, func(hook.Event) []byte { return nil })
	wakeUp := func(thread, text string) error {
		return codex.Waker{}.Wake(t.Context(), agent.CodexHome(bed), thread, text)
	}

	installed.Run(root, model.New(t), "Once")
	oneShot := r.await(hook.End).Session

	m := model.New(t, model.Do(func(ctx context.Context) { <-ctx.Done() }))
	terminal := installed.Open(root, m, "Think for ever")
	thread := r.await(hook.Prompt).Session
	if err := wakeUp(oneShot, "unheard"); !errors.Is(err, client.ErrNotLoaded) {
		t.Errorf("waking a finished one-shot run: %v, want ErrNotLoaded", err)
	}
	if err := wakeUp(thread, "unheard"); !errors.Is(err, client.ErrBusy) {
		t.Errorf("waking a busy thread: %v, want ErrBusy", err)
	}
	terminal.Press("Escape")
	if e := r.await(hook.TurnEnd); e.Speaks {
		t.Errorf("%s is said to speak", e.Name)
	}
	terminal.Await("nterrupted")

	// Codex asks before it forces a removal.
	m.Play(model.Shell("rm -f -r scratch"), model.Say("awake now"))
	if err := wakeUp(thread, "wake up"); err != nil {
		t.Fatal(err)
	}
	if body := string(m.Await("wake up").Body); !strings.Contains(body, `"output":"wake up"`) {
		t.Errorf("the text is not a tool's output in %s", body)
	}
	if e := r.await(hook.Prompt, hook.BeforeTool); e.Phase == hook.Prompt {
		t.Errorf("the wake-up passed for the prompt %q", e.Prompt)
	}
	terminal.Await("Yes, proceed")
	terminal.Press("Enter")
	terminal.Await("awake now")
	if m.Saw("unheard") {
		t.Error("a refused wake-up reached the model")
	}
}
