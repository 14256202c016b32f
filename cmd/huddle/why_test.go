package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"huddle/internal/hub/trace/tracetest"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// collide has bob run into alice, and write to her once the hub knows that he was told.
func collide(t *testing.T, m *huddletest.Machine, h *huddletest.Hub) {
	t.Helper()
	h.Agent("alice").Edit("src/checkout.py")
	bob := h.Agent("bob")
	bob.Edit("src/checkout.py")
	testbed.Eventually(t, "bob's alert is delivered",
		func() bool { return strings.Contains(m.Huddle(m.Home, "why", "bob").Stdout, "delivered") })
	bob.Call("send_message", mcptest.Args{"to": "alice", "text": "you \x1b[2Jfirst"})
}

func TestWhyAndStats(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	collide(t, m, m.Serve())
	told := regexp.MustCompile(`bob is told \[overlap\].*\(alert (\d+)\)`)
	id := told.FindStringSubmatch(m.Huddle(m.Home, "log").Stdout)
	if id == nil {
		t.Fatal("the log gives no id")
	}
	message := huddletest.JSON[struct{ Alerts []team.Summary }](m, m.Home, "why", "alice")[0].Alerts[0].ID
	for args, want := range map[string]string{
		"why": `(?s)message +alice +bob +- +waiting.*` + id[1] + ` .* overlap +bob +alice ` +
			`+src/checkout.py +acted_on`,
		"why carol": `No recent alert is to or about carol`,
		"why " + id[1]: `(?s)Said +\[overlap\] alice is editing.*Rule ` +
			`+same-target.*Evidence.*Delivered.*Verdict +acted_on: bob wrote to alice`,
		"why --json #" + id[1]:        `"verdict":"acted_on".*"stage":"judged".*"rule":"same-target"`,
		fmt.Sprint("why ", message):   `(?s)To say +\[message\] bob to you .*you \\x1b\[2Jfirst.*not yet`,
		"why 1":                       `has no alert 1`,
		"stats --by day --since 7d":   `(?s)overlap +1 +1 +0 +0 +0 +\d\d\n.*FROM.*estimate`,
		"stats --json":                `"team":"default".*"kinds":\[\{"kind":"overlap","sent":1,"acted_on":1,`,
		"stats --since 2999-01-01":    `No alert has been delivered`,
		"stats --team other":          `No alert has been delivered in team other`,
		"stats --since the-other-day": `--since takes`,
	} {
		if o := m.Huddle(m.Home, strings.Fields(args)...); !regexp.MustCompile(want).MatchString(o.Stdout + o.Stderr) {
			t.Errorf("huddle %s: want %s in\n%s%s", args, want, o.Stdout, o.Stderr)
		}
	}
}

func TestVerdictReachesPhoenixAfterTheHubIsKilled(t *testing.T) {
	t.Parallel()
	m, phoenix := huddletest.New(t), tracetest.New(t, "the-key")
	m.Setenv("HUDDLE_TRACES_ENDPOINT", phoenix.URL)
	m.Setenv("PHOENIX_PROJECT", "pacl-dev")
	m.Setenv("PHOENIX_API_KEY", "an-old-key")
	h := m.Serve()
	collide(t, m, h)
	testbed.Eventually(t, "the hub tries", func() bool { return phoenix.Requests(tracetest.Traces) > 0 })
	h.Kill()

	keyFile := m.State().Path("phoenix.key")
	if err := os.WriteFile(keyFile, []byte("\ufeffthe-key\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	m.Setenv("HUDDLE_TRACES_API_KEY_FILE", keyFile)
	m.Huddle(m.Home, "log") // the hub that this starts has only the variables that are not keys
	testbed.Eventually(t, "the verdict lands", func() bool {
		for _, s := range phoenix.Spans("alert overlap") {
			if s.Project == "pacl-dev" && s.Attributes["agent.name"] == "bob" &&
				s.Annotated["agent_judge"].Result.Label == "acted_on" {
				return true
			}
		}
		return false
	})
}
