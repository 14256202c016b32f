package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"huddle/bench/rig"
)

// A step is something to time. It is told how often it has run.
type step struct {
	name string
	most int // runs
	run  func(n int) error
}

// commands returns the steps that each run a command, in an order in which they work.
func (f *fixture) commands(ctx context.Context) []step {
	const most = 10
	varied := func(name string, args func(n int) []string) step {
		return step{"`" + name + "`", most, func(n int) error { return f.huddle(ctx, args(n)...) }}
	}
	fixed := func(line string) step { return varied(line, func(int) []string { return strings.Fields(line) }) }
	backup := filepath.Join(f.Dir, "backup")
	return []step{
		fixed("version"),
		fixed("init"),
		fixed("doctor"),
		fixed("status"),
		fixed("conflicts"),
		fixed("land --dry-run --test true"),
		{"`git reset --hard` and `recover last`", most, func(int) error { return f.resetAndRecover(ctx) }},
		fixed("recover"),
		fixed("log"),
		fixed("log --all"),
		fixed("tickets"),
		fixed("tickets --all"),
		fixed("stats"),
		fixed("stats --by hour"),
		fixed("why"),
		varied("why ALERT", func(int) []string { return []string{"why", fmt.Sprint(f.alerts[f.IntN(len(f.alerts))])} }),
		varied("send", func(int) []string { return []string{"send", f.agent(), f.message()} }),
		varied("tickets open", func(int) []string { return []string{"tickets", "open", f.intent()} }),
		fixed("ui --no-open"),
		fixed("peers"),
		fixed("tasks"),
		varied("ask echo", func(int) []string { return []string{"ask", "echo", f.message()} }),
		varied("token create", func(n int) []string { return []string{"token", "create", fmt.Sprint("member", n)} }),
		fixed("token list"),
		fixed("pause"),
		fixed("resume"),
		fixed("eval"),
		varied("export",
			func(n int) []string { return []string{"export", filepath.Join(f.Dir, fmt.Sprint("export", n))} }),
		varied("forget NOTE", func(n int) []string { return []string{"forget", f.notes[n]} }),
		varied("backup", func(int) []string { return []string{"backup", backup} }),
		varied("restore --replace", func(int) []string { return []string{"restore", "--replace", backup} }),
	}
}

// resetAndRecover discards the first worktree's changes, and brings them back.
func (f *fixture) resetAndRecover(ctx context.Context) error {
	for _, args := range [][]string{{"git", "reset", "-q", "--hard"}, {f.Binary, "recover", "last"}} {
		cmd := f.Command(ctx, homeName, args[0], args[1:]...)
		cmd.Dir = filepath.Join(f.Dir, "w0")
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", cmd, err)
		}
	}
	return nil
}

// tools returns the steps that call each tool over a transport.
func (f *fixture) tools(transport string, call func(tool, args string) ([]byte, error)) (steps []step) {
	const most = 100 // so that the team stays the size that it is
	for _, tool := range []struct {
		name string
		args func() string
	}{
		{"update_intent", func() string { return fmt.Sprintf(`{"intent":%q,"domain":[%q]}`, f.intent(), f.file()) }},
		{"report_activity", func() string {
			return fmt.Sprintf(`{"action":%q,"target":%q}`, f.pick("read|edit"), f.file())
		}},
		{"share_context", func() string { return fmt.Sprintf(`{"content":%q,"about":[%q]}`, f.note(), f.file()) }},
		{"query", func() string { return fmt.Sprintf(`{"question":%q}`, f.question()) }},
		{"send_message", func() string { return fmt.Sprintf(`{"to":%q,"text":%q}`, f.agent(), f.message()) }},
		{"ticket", func() string { return fmt.Sprintf(`{"action":%q,"text":%q}`, f.pick("open|list"), f.intent()) }},
		{"ask_peer", func() string { return fmt.Sprintf(`{"peer":"echo","prompt":%q}`, f.message()) }},
	} {
		run := func(int) error { return rig.OK(call(tool.name, tool.args())) }
		steps = append(steps, step{"`" + tool.name + "`, " + transport, most, run})
	}
	return steps
}

// calls returns the steps that go over a protocol. Their sessions last as long as ctx.
func (f *fixture) calls(ctx context.Context) ([]step, error) {
	sse, err1 := f.hub.SSE(ctx, teamName, "on-sse")
	stdio, err2 := f.converse(ctx, "mcp")
	acp, err3 := f.converse(ctx, "acp", "--peer", "echo")
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	turn, err := f.editor(acp)
	if err := errors.Join(err, sse.Initialize(), stdio.Initialize()); err != nil {
		return nil, err
	}
	steps := f.tools("HTTP",
		func(tool, args string) ([]byte, error) { return f.hub.Call(ctx, teamName, "on-http", tool, args) })
	steps = append(append(steps, f.tools("SSE", sse.Call)...), f.tools("stdio", stdio.Call)...)
	return append(steps, step{"A turn over ACP", 100, turn},
		step{"A turn over A2A", 100, func(int) error { return f.hub.Echo(ctx, "1.0", f.message()) }}), nil
}

// editor opens a session as an editor does, and returns a way to take a turn in it.
func (f *fixture) editor(acp *rig.Session) (turn func(int) error, err error) {
	if _, err := acp.Ask("initialize", `{"protocolVersion":1}`); err != nil {
		return nil, err
	}
	var opened struct{ Result struct{ SessionID string } }
	response, err := acp.Ask("session/new", fmt.Sprintf(`{"cwd":%q,"mcpServers":[]}`, filepath.Join(f.Dir, "main")))
	return func(int) error {
		response, err := acp.Ask("session/prompt",
			fmt.Sprintf(`{"sessionId":%q,"prompt":[{"type":"text","text":%q}]}`, opened.Result.SessionID, f.message()))
		if err == nil && !bytes.Contains(response, []byte("end_turn")) {
			return fmt.Errorf("the turn failed: %s", response)
		}
		return err
	}, errors.Join(err, json.Unmarshal(response, &opened))
}
