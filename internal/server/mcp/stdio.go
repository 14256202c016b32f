package mcp

import (
	"context"
	"encoding/json"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/station/client/clients"
)

// An Origin is what a request says about its sender.
type Origin struct {
	Client  string // as the client calls itself
	AgentID string // the argument of that name
	Session string // the client's id for the conversation, if it gives one
	CallID  string // the client's id for the tool call, if it gives one

	// Tool and Arguments are the call as it was sent. They identify it if the client gives no id.
	Tool      string
	Arguments json.RawMessage
}

// Stdio serves one client on a pair of streams.
type Stdio struct {
	Hub      Hub
	Identify func(context.Context, Origin) (Caller, error)
	Extras   []Extra
	Channel  *Channel // nil unless the user has enabled the client's channel
	NoTools  bool     // answer the client, but offer it nothing
}

// Serve returns when the client closes its end.
func (s Stdio) Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	defer out.Close()
	lines := guardLines(in, out)
	conn := newSessionConn(&sdk.IOTransport{Reader: lines, Writer: lines})
	if s.NoTools {
		quiet := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}}
		return sdk.NewServer(implementation(), quiet).Run(ctx, conn)
	}
	opts := serverOptions()
	if s.Channel != nil {
		defer s.Channel.open(ctx, conn, opts)()
	}
	return conn.serve(ctx, s.Hub, s.Identify, opts, s.Extras)
}

func originOf(req *sdk.CallToolRequest, agentID string) Origin {
	o := Origin{AgentID: agentID, Tool: req.Params.Name, Arguments: req.Params.Arguments}
	if info := req.ClientInfo(); info != nil {
		o.Client = info.Name
	}
	o.Session, o.CallID = clients.CallIDs(req.Params.Meta)
	return o
}
