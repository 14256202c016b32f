package clients_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/fault"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
)

var update = flag.Bool("update", false, "rewrite the files in each client's testdata")

func noEnv(string) string { return "" }

// testdata returns the path of a file in a client's own folder.
func testdata(c client.Client, name string) string {
	return filepath.Join("..", string(c.Name()), "testdata", name)
}

// transcript returns a client's file in testdata, where each payload is on a
// line that starts with ">" and its event on the next, which starts with "<".
func transcript(tb testing.TB, c client.Client) (path, text string, payloads []string) {
	tb.Helper()
	path = testdata(c, "events.txt")
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if payload, ok := strings.CutPrefix(line, "> "); ok {
			payloads = append(payloads, payload)
		}
	}
	return path, string(data), payloads
}

func parse(t *testing.T, c client.Client, payload string) hook.Event {
	t.Helper()
	e, err := client.Parse(c, []byte(payload), noEnv)
	if err != nil {
		t.Fatalf("%s: %v", payload, err)
	}
	return e
}

// isJSONLines reports whether each line that a hook prints is JSON.
func isJSONLines(out []byte) bool {
	return !slices.ContainsFunc(slices.Collect(bytes.Lines(out)), func(line []byte) bool { return !json.Valid(line) })
}

func TestParseTranscripts(t *testing.T) {
	for _, c := range clients.All() {
		t.Run(string(c.Name()), func(t *testing.T) {
			path, want, payloads := transcript(t, c)
			var got strings.Builder
			heading, _, _ := strings.Cut(want, "\n")
			fmt.Fprintln(&got, heading)
			for _, payload := range payloads {
				event, err := json.Marshal(parse(t, c, payload))
				if err != nil {
					t.Fatal(err)
				}
				fmt.Fprintf(&got, "\n> %s< %s\n", payload, event)
			}
			if *update {
				if err := os.WriteFile(path, []byte(got.String()), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(want, got.String()); diff != "" {
				t.Errorf("%s (-want +got):\n%s", path, diff)
			}
		})
	}
}

// Every subscription is understood, and its matcher lets through each call that
// Huddle must see beforehand.
func TestSubscriptions(t *testing.T) {
	for _, c := range clients.All() {
		matchers := map[string]string{}
		for _, s := range c.Subscriptions() {
			matchers[s.Event] = s.Matcher
			recorded := slices.ContainsFunc(events(t, c), func(e hook.Event) bool {
				return e.Name == s.Event && e.Phase != ""
			})
			bare := fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","notification_type":"ToolPermission"}`, s.Event)
			if !recorded && parse(t, c, bare).Phase == "" {
				t.Errorf("%s: %s has no phase", c.Name(), s.Event)
			}
		}
		_, _, payloads := transcript(t, c)
		for _, payload := range payloads {
			var call struct {
				Tool string `json:"tool_name"`
			}
			if err := json.Unmarshal([]byte(payload), &call); err != nil {
				t.Fatal(err)
			}
			if e := parse(t, c, payload); e.Phase == hook.BeforeTool {
				want := strings.EqualFold(call.Tool, "bash") || e.Shell || e.OwnTool || len(e.Edits) > 0
				if got := regexp.MustCompile(matchers[e.Name]).MatchString(call.Tool); got != want {
					t.Errorf("%s: matches %s = %t, want %t", c.Name(), call.Tool, got, want)
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for i, c := range clients.All() {
		_, _, payloads := transcript(f, c)
		for _, payload := range payloads {
			f.Add(uint8(i), payload)
		}
	}
	f.Fuzz(func(t *testing.T, i uint8, payload string) {
		c := clients.All()[int(i)%len(clients.All())]
		e, _ := client.Parse(c, []byte(payload), noEnv)
		for _, edit := range e.Edits {
			edit.Apply([]byte(payload))
			if !filepath.IsAbs(edit.Path) {
				t.Errorf("%q is not absolute", edit.Path)
			}
		}

		var sent hook.Event
		data, err := json.Marshal(e)
		e.Reply = "" // which must not cross it
		if err != nil || json.Unmarshal(data, &sent) != nil || !cmp.Equal(e, sent) {
			t.Errorf("%+v crossed a socket as %+v (error %v)", e, sent, err)
		}

		out := client.Render(c, e, hook.Answer{Context: "C", Hold: "H", Notice: "N"})
		if !isJSONLines(out) || strings.Contains(string(out), "allow") {
			t.Errorf("rendered %s", out)
		}
	})
}

func TestParseRefusesBadPayloads(t *testing.T) {
	for _, c := range clients.All() {
		for _, payload := range []string{``, `[]`, `{"unfinished":`, string(c.EndPayload("", "/r"))} {
			e, err := client.Parse(c, []byte(payload), noEnv)
			if fault.KindOf(err) != fault.Invalid || e.Phase != "" {
				t.Errorf("Parse(%s, %q) = %+v, %v; want an invalid fault", c.Name(), payload, e, err)
			}
			if out := client.Render(c, e, hook.Answer{}); !isJSONLines(out) {
				t.Errorf("%s answers a bad payload with %s", c.Name(), out)
			}
		}
	}
}

func TestEndPayloadEndsASession(t *testing.T) {
	for _, c := range clients.All() {
		e := parse(t, c, string(c.EndPayload("s", "/r")))
		if !e.Last() || e.Session != "s" || e.Dir != "/r" {
			t.Errorf("%s: got %+v", c.Name(), e)
		}
	}
}

// events returns the events of a client's transcript.
func events(t *testing.T, c client.Client) []hook.Event {
	t.Helper()
	_, _, payloads := transcript(t, c)
	var all []hook.Event
	for _, payload := range payloads {
		all = append(all, parse(t, c, payload))
	}
	return all
}

// A client claims a capability exactly if its transcript has an event that shows it.
func TestCapabilitiesMatchTheEvents(t *testing.T) {
	speaksAt := func(phase hook.Phase) func(hook.Event) bool {
		return func(e hook.Event) bool { return e.Phase == phase && e.Speaks }
	}
	startsFrom := func(source string) func(hook.Event) bool {
		return func(e hook.Event) bool { return e.Phase == hook.Start && e.Source == source }
	}
	for _, c := range clients.All() {
		can := c.Capabilities()
		all := events(t, c)
		check := func(what string, claimed bool, shows func(hook.Event) bool) {
			t.Helper()
			if shown := slices.ContainsFunc(all, shows); shown != claimed {
				t.Errorf("%s: %s is claimed: %t, but shown by an event: %t", c.Name(), what, claimed, shown)
			}
		}
		check("a briefing", true, speaksAt(hook.Start))
		check("a read", true, func(e hook.Event) bool { return len(e.Reads) > 0 })
		check("an edit", true, func(e hook.Event) bool { return len(e.Edits) > 0 && !e.Shell })
		check("a shell write", true, func(e hook.Event) bool { return len(e.Edits) > 0 && e.Shell })
		check("PromptAlerts", can.PromptAlerts, speaksAt(hook.Prompt))
		check("MidTurnAlerts", can.MidTurnAlerts, speaksAt(hook.AfterTool))
		check("ContinuesTurn", can.ContinuesTurn, speaksAt(hook.TurnEnd))
		check("Holds", can.Holds, func(e hook.Event) bool { return e.Holds && len(e.Edits) > 0 })
		check("Compaction", can.Compaction, startsFrom("compact"))
		check("Clear", can.Clear, startsFrom("clear"))
		check("Subagents", can.Subagents, func(e hook.Event) bool { return e.Subagent != "" })
	}
}

// Each part of an answer is printed exactly if the event or the client can carry it.
func TestAnswersToEveryEvent(t *testing.T) {
	for _, c := range clients.All() {
		for _, e := range events(t, c) {
			check := func(a hook.Answer, want bool) {
				t.Helper()
				out := client.Render(c, e, a)
				if !isJSONLines(out) {
					t.Errorf("%s %s: %s is not JSON", c.Name(), e.Name, out)
				}
				if got := strings.Contains(string(out), "the-text"); got != want {
					t.Errorf("%s %s: %+v gave %q, want it printed: %t", c.Name(), e.Name, a, out, want)
				}
			}
			check(hook.Answer{Context: "the-text"}, e.Speaks)
			check(hook.Answer{Hold: "the-text"}, e.Holds)
			check(hook.Answer{Notice: "the-text"}, c.Capabilities().Notices)
		}
	}
}
