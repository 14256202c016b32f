package acp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/uuid"
	"github.com/pelletier/go-toml/v2"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/acp"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
)

func TestMain(m *testing.M) { peertest.Main(m, serve) }

func subject(name string) peertest.Subject {
	return peertest.Subject{
		New: acp.New, Asks: true, Reports: peertest.Reports{Input: true, Output: true, Cost: true},
		Model: "another-model", WriteTool: "write_file", ShellTool: "run_shell_command", LoggedOut: "not logged in",
		Install: func(t *testing.T, s peertest.Setting) peertest.Rig {
			t.Helper()
			return peertest.NewFake(t, s).Process(t, name)
		},
	}
}

func TestContract(t *testing.T) {
	s := subject("agent")
	s.Refuses = []peerkit.Option{peerkit.ReadOnly, peerkit.Allow, peerkit.Deny, peerkit.Steps}
	peertest.Run(t, s)
}

func TestContractAsGemini(t *testing.T) { peertest.Core(t, subject("gemini")) }

func TestPromptsThatAreRefused(t *testing.T) {
	rig := subject("gemini").Install(t, peertest.Permissive)
	c, err := acp.New(rig.Target).Open(t.Context(), rig.Options)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	picture := bridge.Part{Bytes: []byte{0}, MediaType: "image/png"}
	for named, prompt := range map[string][]bridge.Part{
		"/init":    peertest.Text(" /init now"),
		"song.mp3": {{Bytes: []byte{0}, Name: "song.mp3", MediaType: "audio/mpeg"}},
		"a.zip":    {picture, {Bytes: []byte{0}, Name: "a.zip"}},
	} {
		_, err := c.Prompt(t.Context(), prompt, &peertest.Recorder{})
		if err == nil || !strings.Contains(err.Error(), named) {
			t.Errorf("got %v, want %s refused by name", err, named)
		}
	}
}

// A fake is an agent on the SDK's side for agents.
type fake struct {
	sdk.Agent // for the methods that are never called
	peertest.Fake
	conn  chan *sdk.AgentSideConnection
	model string
	cost  float64
}

func serve(mind peertest.Fake) {
	fmt.Println("Starting up.") // as agents do that log to their output
	f := &fake{Fake: mind, conn: make(chan *sdk.AgentSideConnection, 1)}
	conn := sdk.NewAgentSideConnection(f, os.Stdout, os.Stdin)
	f.conn <- conn
	<-conn.Done()
}

func (f *fake) client() *sdk.AgentSideConnection {
	conn := <-f.conn
	f.conn <- conn
	return conn
}

func (f *fake) update(id sdk.SessionId, u sdk.SessionUpdate) {
	_ = f.client().SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: id, Update: u})
}

func decode[T any](text string) (value T, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}

const options = `"configOptions":[{"type":"select","id":"llm","name":"Model","category":"model",` +
	`"currentValue":"m","options":[]}]`

func (*fake) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return decode[sdk.InitializeResponse](
		`{"protocolVersion":1,"agentCapabilities":{"loadSession":true,"promptCapabilities":{"image":true,` +
			`"embeddedContext":true}}}`,
	)
}

func (f *fake) NewSession(context.Context, sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	if f.Setting() == peertest.LoggedOut {
		return sdk.NewSessionResponse{}, sdk.NewAuthRequired(nil)
	}
	id := uuid.NewString()
	commands, _ := decode[sdk.SessionUpdate](
		`{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"init","description":""}]}`,
	)
	f.update(sdk.SessionId(id), commands)
	return decode[sdk.NewSessionResponse](peertest.JSON(`{"sessionId":%s,`+options+`}`, id))
}

func (f *fake) LoadSession(_ context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	f.update(r.SessionId, sdk.UpdateAgentMessageText("History."))
	f.spend(r.SessionId, 7)
	return decode[sdk.LoadSessionResponse](`{` + options + `}`)
}

func (f *fake) spend(id sdk.SessionId, amount float64) {
	f.cost += amount
	f.update(
		id,
		sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{Cost: &sdk.Cost{Amount: f.cost, Currency: "USD"}}},
	)
}

func (f *fake) SetSessionConfigOption(
	_ context.Context,
	r sdk.SetSessionConfigOptionRequest,
) (sdk.SetSessionConfigOptionResponse, error) {
	f.model = string(r.ValueId.Value)
	return decode[sdk.SetSessionConfigOptionResponse](`{` + options + `}`)
}

func (*fake) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (f *fake) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	prompt, _ := json.Marshal(r.Prompt)
	err := f.Turn(ctx, strings.TrimSpace(string(r.SessionId)), append(peertest.Strings(prompt), f.model), peertest.Wire{
		Think: func(text string) { f.update(r.SessionId, sdk.UpdateAgentThoughtText(text)) },
		Say:   func(text string) { f.update(r.SessionId, sdk.UpdateAgentMessageText(text)) },
		Use: func(path string, run func()) {
			f.update(r.SessionId, sdk.StartToolCall("call", "Use"))
			if f.allows(ctx, r.SessionId, path) {
				run()
				f.update(r.SessionId, sdk.UpdateToolCall("call", sdk.WithUpdateStatus(sdk.ToolCallStatusCompleted)))
			}
		},
	})
	f.spend(r.SessionId, 0.25)
	switch {
	case errors.Is(err, context.Canceled):
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil
	case err != nil:
		return sdk.PromptResponse{}, sdk.NewRequestError(400, err.Error(), nil)
	}
	return sdk.PromptResponse{
		StopReason: sdk.StopReasonEndTurn,
		Usage:      &sdk.Usage{InputTokens: 10, OutputTokens: 2, TotalTokens: 12},
	}, nil
}

func (f *fake) allows(ctx context.Context, id sdk.SessionId, path string) bool {
	tool := "write_file"
	if path == "" {
		tool = "run_shell_command"
	}
	if decision := policy(tool); decision != "" || f.Setting() != peertest.Asking {
		return decision != "deny"
	}
	request, _ := decode[sdk.RequestPermissionRequest](peertest.JSON(`{"sessionId":%s,
		"toolCall":{"toolCallId":"call","kind":"edit","title":%s,"locations":[{"path":%[2]s}]},
		"options":[{"optionId":"a","name":"","kind":"allow_always"},{"optionId":"b","name":"",`+
		`"kind":"allow_once"},{"optionId":"c","name":"","kind":"reject_once"}]}`,
		id, filepath.Base(path)))
	answer, err := f.client().RequestPermission(ctx, request)
	return err == nil && answer.Outcome.Selected != nil && answer.Outcome.Selected.OptionId == "b"
}

// policy returns what an administrator's policy says of a tool, as Gemini CLI reads it.
func policy(tool string) (decision string) {
	dir, _ := strings.CutPrefix(os.Args[len(os.Args)-1], "--admin-policy=")
	data, _ := os.ReadFile(filepath.Join(dir, "huddle.toml"))
	var file struct {
		Rule []struct {
			ToolName []string
			Decision string
			Priority int
		}
	}
	_ = toml.Unmarshal(data, &file)
	highest := 0
	for _, rule := range file.Rule {
		if rule.Priority > highest && (slices.Contains(rule.ToolName, tool) || slices.Contains(rule.ToolName, "*")) {
			highest, decision = rule.Priority, rule.Decision
		}
	}
	return decision
}
