package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/live"
	"huddle/internal/daemon/instance"
	"huddle/internal/server/api"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/gemini"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

const (
	oddPrompt = " Is \"é\" <b>&amp;</b>\r\n\tsk-ant-api03-notarealkey0123456789 fine?\n"
	oddAnswer = "It is, \"é\"\n\n sk-ant-api03-notarealkey9876543210 "
)

func answer(s *huddletest.Session, text string) {
	s.Send("Stop", huddletest.Fields{"last_assistant_message": text})
}

// askLive returns once the peer architect has the task.
func askLive(t *testing.T, m *huddletest.Machine, dir, prompt string) *huddletest.Process {
	t.Helper()
	p := m.Start(m.Command(dir, "huddle", "ask", "architect", prompt))
	testbed.Eventually(t, "the task is at work", func() bool {
		return huddletest.JSON[bridge.Page](m, dir, "tasks", "--state", "working")[0].Total == 1
	})
	return p
}

func TestAnOfferedConversationAnswers(t *testing.T) {
	t.Parallel()
	m, alice, _ := sleepingAlice(t)
	sleeper := asleep(t, m, alice)
	wantOutcome(t, m.Huddle(alice.Dir, "offer", "alice", "--as", "architect"), 0, "alice is now the peer architect")
	exchange := func(asking *huddletest.Process) {
		t.Helper()
		woken := sleeper.Wait()
		wantOutcome(t, woken, 2, "not from the user", "\n"+oddPrompt+"\n=====")
		alice.Prompt("<task-notification>" + woken.Stderr)
		answer(alice, oddAnswer)
		if got := asking.Wait(); got.Code != 0 || got.Stdout != oddAnswer {
			t.Fatalf("got %+v", got)
		}
	}
	exchange(askLive(t, m, alice.Dir, oddPrompt))

	// It is busy, and the hook that stays behind runs ahead of the one that ends the turn.
	m.Run(alice.Dir, "huddle", "stop")
	alice.Prompt("Something of my own")
	asking := askLive(t, m, alice.Dir, oddPrompt)
	sleeper = asleep(t, m, alice)
	answer(alice, "For my user only")
	exchange(asking)

	for _, task := range huddletest.JSON[bridge.Page](m, alice.Dir, "tasks")[0].Tasks {
		if shown := m.Run(alice.Dir, "huddle", "tasks", "show", task.ID); strings.Contains(shown, "For my user only") {
			t.Errorf("a task holds the answer to the user's own prompt:\n%s", shown)
		}
	}
}

func TestALiveTaskFailsWithItsCause(t *testing.T) {
	t.Parallel()
	for cause, mishap := range map[string]func(*huddletest.Machine, *huddletest.Session, *huddletest.Process){
		"took the conversation over": func(_ *huddletest.Machine, s *huddletest.Session, _ *huddletest.Process) {
			s.Prompt("No, do this")
		},
		"failed or was interrupted": func(_ *huddletest.Machine, s *huddletest.Session, _ *huddletest.Process) {
			s.Send("StopFailure", nil)
		},
		"as architect has ended": func(_ *huddletest.Machine, s *huddletest.Session,
			_ *huddletest.Process,
		) {
			s.End()
		},
		"has ended, or": func(_ *huddletest.Machine, _ *huddletest.Session,
			client *huddletest.Process,
		) {
			client.Kill()
		},
		"was withdrawn": func(m *huddletest.Machine, s *huddletest.Session, _ *huddletest.Process) {
			m.Run(s.Dir, "huddle", "withdraw", "architect")
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			m, alice, client := sleepingAlice(t)
			sleeper := asleep(t, m, alice)
			m.Run(alice.Dir, "huddle", "offer", "alice", "--as", "architect")
			asking := askLive(t, m, alice.Dir, "Well?")
			sleeper.Wait()
			mishap(m, alice, client)
			wantOutcome(t, asking.Wait(), 1, cause)
		})
	}
}

func TestWhoMayOfferWhat(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice, bob, carol := m.Session(
		claude.Name,
		"alice",
		root,
	), m.Session(codex.Name, "bob", root), m.Session(gemini.Name, "carol", root)
	bob.Env = append(bob.Env, "CODEX_HOME="+t.TempDir())
	alice.Start()
	answer(bob, "Not offered")
	carol.Start()
	inBobsShell := func(args ...string) huddletest.Outcome {
		cmd := m.Command(root, "huddle", args...)
		cmd.Env = append(cmd.Env, "CODEX_THREAD_ID="+bob.ID)
		return m.Feed("", cmd)
	}
	wantOutcome(t, m.Huddle(root, "ask", "alice", "Hello"), 1, "is an agent, not a peer")
	wantOutcome(t, inBobsShell("offer", "alice", "--as", "architect"), 3, "only its own conversation")
	wantOutcome(t, m.Huddle(root, "offer", "carol", "--as", "architect"), 3, "Claude Code, Codex or OpenCode")
	wantOutcome(t, m.Huddle(root, "offer", "dave", "--as", "architect"), 1, "no agent dave")
	wantOutcome(t, m.Huddle(root, "offer", "--as", "architect"), 2, "name the agent")
	wantOutcome(t, m.Huddle(root, "offer", "alice", "--as", "echo"), 3, "already a peer")
	wantOutcome(t, m.Huddle(root, "offer", "alice", "--as", "architect"), 0)
	wantOutcome(t, m.Huddle(root, "offer", "alice", "--as", "second"), 3, "already offered as architect")
	wantOutcome(t, inBobsShell("withdraw", "architect"), 3, "only its own conversation")
	wantOutcome(t, m.Huddle(root, "ask", "architect", strings.Repeat("x", live.MaxPrompt+1)), 1,
		"put the rest in a file")
	wantOutcome(t, m.Huddle(root, "ask", "architect", "--read-only", "Hello"), 1, "cannot honour read-only")

	wantOutcome(t, inBobsShell("offer", "--as", "builder"), 0, "bob is now")
	wantOutcome(t, inBobsShell("ask", "builder", "Hello"), 3, "your own conversation")
	for range 2 {
		wantOutcome(t, m.Huddle(root, "ask", "builder", "Hello"), 1, "could not be woken", "no Codex daemon")
	}
	alice.Send("SessionEnd", huddletest.Fields{"reason": "clear"})
	wantOutcome(t, m.Huddle(root, "withdraw", "bob"), 0, "no longer the peer builder")
	if peers := m.Run(root, "huddle", "peers"); strings.Contains(peers, live.Kind) {
		t.Errorf("an offer is left:\n%s", peers)
	}
}

// TestOurSideOfAChannel plays Claude Code, which offers Channels only with an account.
func TestOurSideOfAChannel(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice := m.Session(claude.Name, "alice", root)
	alice.Env = append(alice.Env, "HUDDLE_CHANNEL=1", "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
	alice.Start()
	m.Run(root, "huddle", "offer", "alice", "--as", "architect")

	server := alice.Command("mcp")
	in, err := server.StdinPipe()
	check(t, err)
	out, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	defer func() { in.Close(); check(t, server.Wait()) }()
	lines := bufio.NewReader(out)
	say := func(members string) { fmt.Fprintf(in, `{"jsonrpc":"2.0",%s}`+"\n", members) }
	hear := func(parts ...string) string {
		t.Helper()
		line, err := lines.ReadString('\n')
		check(t, err)
		wantOutcome(t, huddletest.Outcome{Stdout: line}, 0, parts...)
		return line
	}
	request := func(id string) {
		say(
			`"method":"notifications/claude/channel/permission_request","params":{"request_id":"` + id +
				`","tool_name":"Bash","description":"Clean up","input_preview":"{\"command\":\"rm -"}`,
		)
	}
	say(
		`"id":1,"method":"initialize","params":{"protocolVersion":"2026-07-28","capabilities":{},` +
			`"clientInfo":{"name":"claude-code","version":"1"}}`,
	)
	hear(`"protocolVersion":"2025-11-25"`, `"claude/channel":{}`, `"claude/channel/permission":{}`)
	say(`"method":"notifications/initialized"`)

	hub := instance.Client(m.State())
	defer hub.Close()
	by, allow := bridge.Caller{Local: true}, true
	for _, behavior := range []string{"allow", "deny"} {
		task, err := hub.Submit(t.Context(), by,
			bridge.Request{Peer: "architect", Prompt: []bridge.Part{{Text: oddPrompt}}, Permits: allow})
		check(t, err)
		var push struct{ Params struct{ Content string } }
		check(t, json.Unmarshal([]byte(hear(`"method":"notifications/claude/channel"`)), &push))
		wantOutcome(t, huddletest.Outcome{Stdout: push.Params.Content}, 0, "not from the user", oddPrompt)
		alice.Prompt(`<channel source="huddle">` + push.Params.Content + "</channel>")
		request("abcde")
		var reply string
		check(t, hub.Events(t.Context(), by, task.ID, 0, true, func(e bridge.Event) (err error) {
			if e.Update != nil && e.Update.Reply != nil {
				reply += e.Update.Reply.Text
			}
			switch {
			case e.Status == nil:
				return nil
			case e.Status.Permission != nil && e.Status.Permission.Reason == "Clean up":
				err = hub.Permit(t.Context(), by, task.ID, true)
			case allow || e.Status.State != bridge.Working:
				return nil
			}
			hear(`"method":"notifications/claude/channel/permission"`,
				`{"request_id":"abcde","behavior":"`+behavior+`"}`)
			answer(alice, oddAnswer)
			return err
		}))
		if allow = false; reply != oddAnswer {
			t.Errorf("got the reply %q", reply)
		}
	}
	relay := api.ChannelRequest{Process: statusOf(t, m, root, "alice").Process}
	if reply, _ := api.RelayPermit.Do(t.Context(), hub, relay); reply.Asked {
		t.Error("a request in the user's own turn was relayed")
	}
}
