package env

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/version"
)

// A Client is the program that an agent plays, by the name that "huddle hook" takes.
type Client string

// The clients.
const (
	Claude   Client = "claude"
	Codex    Client = "codex"
	Hookless Client = "" // any other MCP client
)

// AgentOptions say who an agent is, and where it works.
type AgentOptions struct {
	Name, Role string
	Client     Client
	Dir        string // its checkout
}

// An Agent is one conversation. It does one thing at a time.
type Agent struct {
	AgentOptions

	env     *Env
	session string
	mcp     *sdk.ClientSession // nil until it is needed
}

// NewAgent returns a new agent. The hub learns of it at its first step.
func (e *Env) NewAgent(p AgentOptions) *Agent {
	a := &Agent{AgentOptions: p, env: e, session: rand.Text()}
	e.agents = append(e.agents, a)
	return a
}

// A Reply is what Huddle answered to one step of an agent, in its own words.
type Reply struct {
	Alerts []string `json:"alerts"`
	Answer string   `json:"answer,omitempty"`
	ID     string   `json:"id,omitempty"`    // of the note or ticket that was made
	Error  string   `json:"error,omitempty"` // why a tool refused
	Held   bool     `json:"held,omitempty"`  // the edit was not made
	Raw    string   `json:"raw,omitempty"`   // a tool's result, as its model reads it
}

// Kind returns the kind with which an alert starts, or "" for any other text.
func Kind(text string) string {
	rest, opened := strings.CutPrefix(text, "[")
	if kind, _, closed := strings.Cut(rest, "] "); opened && closed {
		return kind
	}
	return ""
}

// A Call is a use of one of Huddle's MCP tools.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
}

// Arguments are those of all the coordination tools.
type Arguments struct {
	Intent   *string  `json:"intent,omitempty"` // an empty one means finished
	Domain   []string `json:"domain,omitempty"`
	Content  string   `json:"content,omitempty"`
	About    []string `json:"about,omitempty"`
	Action   string   `json:"action,omitempty"`
	Target   string   `json:"target,omitempty"`
	Question string   `json:"question,omitempty"`
	ID       string   `json:"id,omitempty"`
	To       string   `json:"to,omitempty"`
	Text     string   `json:"text,omitempty"`
}

// NewCall returns a call of a tool with these arguments.
func NewCall(tool string, args Arguments) Call {
	raw, _ := json.Marshal(args) // it has only strings
	return Call{tool, raw}
}

// Call calls a tool through "huddle mcp", between the hooks that the client would run.
// A tool's refusal is part of the reply, and no error.
func (a *Agent) Call(ctx context.Context, c Call) (Reply, error) {
	if err := a.connect(ctx); err != nil {
		return Reply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return a.useTool(ctx, "mcp__huddle__"+c.Tool, c.Arguments, func(id string) (r Reply, _ error) {
		params := &sdk.CallToolParams{Name: c.Tool, Arguments: c.Arguments}
		if a.Client == Claude { // which ties the call to its hooks
			params.Meta = sdk.Meta{"claudecode/toolUseId": id}
		}
		result, err := a.mcp.CallTool(ctx, params)
		if err != nil {
			return r, fmt.Errorf("%s calls %s: %w", a.Name, c.Tool, err)
		}
		for _, content := range result.Content {
			if text, ok := content.(*sdk.TextContent); ok {
				r.Raw += text.Text
			}
		}
		err = json.Unmarshal([]byte(r.Raw), &r)
		return r, err
	})
}

// Tools returns what the MCP server tells a model, and the tools that it lists.
func (a *Agent) Tools(ctx context.Context) (instructions string, _ []*sdk.Tool, _ error) {
	if err := a.connect(ctx); err != nil {
		return "", nil, err
	}
	list, err := a.mcp.ListTools(ctx, nil)
	if err != nil {
		return "", nil, fmt.Errorf("%s lists its tools: %w", a.Name, err)
	}
	return a.mcp.InitializeResult().Instructions, list.Tools, nil
}

func (a *Agent) connect(ctx context.Context) (err error) {
	if a.mcp != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	server := a.huddle(context.WithoutCancel(ctx), "mcp", "--client", string(a.Client))
	client := sdk.NewClient(&sdk.Implementation{Name: "huddle-demo", Version: version.String()}, nil)
	if a.mcp, err = client.Connect(ctx, &sdk.CommandTransport{Command: server}, nil); err != nil {
		return fmt.Errorf("%s connects to huddle mcp: %w", a.Name, err)
	}
	return nil
}

func (a *Agent) disconnect() {
	if a.mcp != nil {
		_ = a.mcp.Close() // it kills a server that will not end
		a.mcp = nil
	}
}

// huddle returns a command as the agent's client would start it.
func (a *Agent) huddle(ctx context.Context, args ...string) *exec.Cmd {
	cmd := a.env.command(ctx, a.Dir, a.env.program, args...)
	cmd.Env = append(cmd.Env, "HUDDLE_AGENT="+a.Name, "HUDDLE_ROLE="+a.Role)
	return cmd
}
