//go:build e2e && unix

package postgres

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// laptop returns a clone that has joined team shop through a cable to the proxy. Its
// agents can be woken by other members.
func (f *fleet) laptop(name, origin string) *huddletest.Laptop {
	f.t.Helper()
	c, err := cable.To(f.t.Context(), strings.TrimPrefix(f.url, "http://"))
	check(f.t, err)
	f.t.Cleanup(c.Close)
	m, owner := huddletest.New(f.t), f.replicas[0]
	l := &huddletest.Laptop{Machine: m, Root: filepath.Join(m.Home, "clone"), Cable: c, URL: "http://" + c.Addr()}
	m.Write(m.State().Path("config.toml"), "team_wakes = true\n")
	m.Git(m.Home, "clone", "-q", origin, l.Root)
	return l.Join(owner.Run(origin, "huddle", "token", "create", name, "--team", "shop"))
}

func TestStationsOutlastTheirLeader(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3)
	leader := f.replicas[0]
	f.call(leader.url, "shop", "first", "report_activity", edit("README")) // whoever is asked first leads
	origin := leader.Repo("origin", map[string]string{"README": "Hello\n"})
	ana, ben := f.laptop("ana", origin), f.laptop("ben", origin)
	ana.FakePeer("fake", "offer = { 'shop@127.0.0.1' = ['ben'] }")
	askAna := func() {
		t.Helper()
		testbed.Eventually(t, "ana's peer answers", func() bool {
			return strings.Contains(ben.Huddle(ben.Root, "ask", "ana/fake", "recall").Stdout, "recall;")
		})
	}
	askAna()

	sleeper, client := ana.Session(claude.Name, "sleeper", ana.Root), ana.Command(ana.Root, "sh", "-c", "read line")
	_, err := client.StdinPipe()
	check(t, err)
	ana.Start(client)
	sleeper.Env = append(sleeper.Env, "CLAUDE_PID="+strconv.Itoa(client.Process.Pid), "CLAUDE_CODE_SESSION_ATTENDED=1")
	sleeper.Start()
	wait := sleeper.Command("hook", "claude", "--wait")
	wait.Stdin = strings.NewReader(sleeper.Payload("Stop", nil))
	waiter, writer := ana.Start(wait), ben.Stdio(ben.Root, "--agent", "writer")
	writer.Collect()
	hanging := ben.Start(ben.Command(ben.Root, "huddle", "ask", "ana/fake", "hang"))
	hanging.Await("hanging")

	ben.Cable.Set(cable.Swallow) // so that the leader may store what is then sent to the next
	if got := writer.Call("share_context", mcptest.Args{"content": "prices are in cents"}); !got.Queued {
		t.Errorf("with no reply, a note gave %+v", got)
	}
	f.withdraw(leader)
	leader.hub.Kill()
	writer.Call("send_message", mcptest.Args{"to": "ana/sleeper", "text": "Wake up"})
	ben.Cable.Set(cable.Sound)

	if got := waiter.Wait(); got.Code != 2 || !strings.Contains(got.Stderr, "Wake up") {
		t.Errorf("the waiting hook ended with %+v", got)
	}
	if got := hanging.Wait(); got.Code == 0 {
		t.Errorf("the leader's task ended with %+v", got)
	}
	askAna()
	var stored []string
	for _, e := range huddletest.JSON[team.Event](ana.Machine, ana.Root, "log", "--all") {
		if e.Kind == team.Shared || e.Kind == team.Sent {
			stored = append(stored, e.Text)
		}
	}
	if !slices.Equal(stored, []string{"prices are in cents", "Wake up"}) {
		t.Errorf("the log holds %q", stored)
	}
}
