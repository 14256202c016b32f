// Fakeagent is an ACP agent for tests of the real binary. The first word of a
// prompt chooses the reply:
//
//	recall       every prompt of the session, which outlasts the process
//	env NAME     the variable's value
//	pid          its process id
//	permit       whether it was allowed to run a command
//	edit FILE    nothing; it appends to the file, in a tool call
//	sh COMMAND   the command's output, and its errors
//	hang         "hanging", and nothing more until it is canceled, which $STUBBORN ignores
//	crash        nothing; it exits with a complaint
//
// To any other prompt it replies with $REPLY, having saved the prompt in ~/prompt. $PLAY, if it is
// set, is played in place of every prompt.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
)

type agent struct {
	conn     *sdk.Connection
	ready    chan struct{} // closed once conn is set
	canceled chan struct{}
}

func main() {
	a := &agent{ready: make(chan struct{}), canceled: make(chan struct{}, 1)}
	a.conn = sdk.NewConnection(a.serve, os.Stdout, os.Stdin)
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	close(a.ready)
	<-a.conn.Done()
}

func (a *agent) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	<-a.ready
	var prompt sdk.PromptRequest
	switch method {
	case sdk.AgentMethodInitialize:
		return sdk.InitializeResponse{
			ProtocolVersion:   sdk.ProtocolVersionNumber,
			AgentCapabilities: sdk.AgentCapabilities{LoadSession: true},
		}, nil
	case sdk.AgentMethodSessionNew:
		return sdk.NewSessionResponse{SessionId: sdk.SessionId(rand.Text())}, nil
	case sdk.AgentMethodSessionCancel:
		if os.Getenv("STUBBORN") == "" {
			a.canceled <- struct{}{}
		}
		return nil, nil
	case sdk.AgentMethodSessionLoad:
		return struct{}{}, nil
	case sdk.AgentMethodSessionPrompt:
		must(json.Unmarshal(params, &prompt))
	default:
		return nil, sdk.NewMethodNotFound(method)
	}
	var text strings.Builder
	for _, block := range prompt.Prompt {
		text.WriteString(block.Text.Text)
	}
	t := turn{a, prompt.SessionId}
	t.update(ctx, sdk.UpdateAgentThoughtText("thinking"))
	t.update(ctx, sdk.UpdateAgentMessageText(t.play(ctx, text.String())))
	return sdk.PromptResponse{
		StopReason: sdk.StopReasonEndTurn,
		Usage:      &sdk.Usage{InputTokens: 100, OutputTokens: 20, TotalTokens: 120},
	}, nil
}

type turn struct {
	*agent
	session sdk.SessionId
}

func (t turn) play(ctx context.Context, prompt string) string {
	home := os.Getenv("HOME")
	memory := grow(filepath.Join(home, "session-"+string(t.session)), prompt+";")
	switch verb, rest, _ := strings.Cut(cmp.Or(os.Getenv("PLAY"), prompt), " "); verb {
	case "recall":
		return memory
	case "env":
		return os.Getenv(rest)
	case "pid":
		return fmt.Sprint(os.Getpid())
	case "permit":
		answer, err := sdk.SendRequest[sdk.RequestPermissionResponse](
			t.conn,
			ctx,
			sdk.ClientMethodSessionRequestPermission,
			sdk.RequestPermissionRequest{
				SessionId: t.session,
				ToolCall:  sdk.ToolCallUpdate{ToolCallId: "1", Title: sdk.PatchSet("rm -r build\x1b[2K")},
				Options: []sdk.PermissionOption{
					{OptionId: "allowed", Kind: sdk.PermissionOptionKindAllowOnce},
					{OptionId: "denied", Kind: sdk.PermissionOptionKindRejectOnce},
				},
			},
		)
		if err != nil || answer.Outcome.Selected == nil {
			return "unanswered"
		}
		return string(answer.Outcome.Selected.OptionId)
	case "edit":
		path, _ := filepath.Abs(rest)
		t.update(
			ctx,
			sdk.StartToolCall("2", "Edit", sdk.WithStartKind(sdk.ToolKindEdit),
				sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: path}})),
		)
		grow(path, "edited\n")
		t.update(ctx, sdk.UpdateToolCall("2", sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
		return ""
	case "sh":
		out, _ := exec.CommandContext(ctx, "sh", "-c", rest).CombinedOutput()
		return string(out)
	case "hang":
		t.update(ctx, sdk.UpdateAgentMessageText("hanging"))
		<-t.canceled
		return ""
	case "crash":
		must(os.ErrPermission)
	}
	must(os.WriteFile(filepath.Join(home, "prompt"), []byte(prompt), 0o600))
	return os.Getenv("REPLY")
}

func (t turn) update(ctx context.Context, u sdk.SessionUpdate) {
	_ = t.conn.SendNotification(ctx, sdk.ClientMethodSessionUpdate,
		sdk.SessionNotification{SessionId: t.session, Update: u})
}

// grow appends to a file, and returns all that it then holds.
func grow(path, text string) string {
	old, _ := os.ReadFile(path)
	must(os.WriteFile(path, append(old, text...), 0o600))
	return string(old) + text
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "fakeagent:", err)
		os.Exit(1)
	}
}
