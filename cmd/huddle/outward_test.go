package main

import (
	"fmt"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/testbed/huddletest"
)

// declareRemote gives a machine a peer that is one of another's, called over A2A.
func declareRemote(m *huddletest.Machine, name string, other *huddletest.Machine, hub *huddletest.Hub, peer string) {
	m.Write(
		m.State().Path("config.toml"),
		fmt.Sprintf("%s\n[peers.%s]\nkind = 'a2a'\nurl = 'http://%s/a2a/%s'\ntoken_file = %q\n",
			m.Read("config.toml"), name, hub.Addr, peer, other.State().Path(config.BridgeToken)),
	)
	m.Huddle(m.Home, "peers") // which has its hub read the config again
}

func TestOneHuddleCallsAnother(t *testing.T) {
	t.Parallel()
	near, far := withFakePeer(t, ""), withFakePeer(t, "")
	nearHub, farHub := near.Serve(), far.Serve()
	declareRemote(near, "far", far, farHub, "fake")

	client := instance.Client(near.State())
	defer client.Close()
	by := bridge.Caller{Local: true}
	for allow, want := range map[bool]string{true: "allowed", false: "denied"} {
		var heard []string
		r := bridge.Request{Peer: "far", Prompt: []bridge.Part{{Text: "permit"}}, Permits: true}
		task, err := bridge.Ask(t.Context(), client, by, r, func(e bridge.Event) error {
			switch u := e.Update; {
			case u != nil && u.Reply != nil:
				heard = append(heard, u.Reply.Text)
			case u != nil && u.Thought != "":
				heard = append(heard, u.Thought)
			case e.Status != nil && e.Status.Permission != nil:
				heard = append(heard, e.Status.Permission.Tool.Title)
				return bridge.Answer(t.Context(), client, by, *e.Status, allow)
			}
			return nil
		})
		check(t, err)
		if got := strings.Join(heard, "|"); task.State != bridge.Completed ||
			got != "thinking|rm -r build\x1b[2K|"+want {
			t.Errorf("the task is %s (%s), having said %q", task.State, task.Cause, got)
		}
	}
	wantOutcome(t, near.Huddle(near.Home, "ask", "far", "--context", "c", "--json", "permit"), 0, `"reply":"denied"`,
		`"usage":{"input_tokens":100,"output_tokens":20}`)
	wantReply(t, near.Huddle(near.Home, "ask", "far", "--context", "c", "recall"), "permit;recall;")
	wantOutcome(t, near.Huddle(near.Home, "ask", "far", "crash"), 1, "fakeagent: permission denied")

	// A call may come back to the first hub, as long as it is to another peer.
	declareRemote(far, "back", near, nearHub, "echo")
	declareRemote(near, "round", far, farHub, "back")
	wantReply(t, near.Huddle(near.Home, "ask", "round", "there and back"), "there and back")

	declareRemote(far, "pong", near, nearHub, "ping")
	declareRemote(near, "ping", far, farHub, "pong")
	wantOutcome(t, near.Huddle(near.Home, "ask", "ping", "again"), 1, "this call would loop")
}
