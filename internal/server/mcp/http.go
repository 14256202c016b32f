package mcp

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/hub/member"
	"huddle/internal/server/hangup"
	"huddle/internal/team"
)

// MaxBody is the most that one request may hold, in bytes.
const MaxBody = 1 << 20

type handler struct {
	hub   Hub
	tools []tool
	meta  sdk.Meta // of each sessionless result
	sdk   http.Handler
}

type invocationKey struct{}

// NewHandler returns the handler for Streamable HTTP. It keeps no sessions, so a
// client does not notice the hub restarting. It checks no token, Host or Origin.
func NewHandler(hub Hub, extras ...Extra) http.Handler {
	server := newServer(serverOptions(), extras, func(ctx context.Context, _ *sdk.CallToolRequest) invocation {
		return ctx.Value(invocationKey{}).(invocation)
	})
	meta := sdk.Meta{sdk.MetaKeyServerInfo: implementation()}
	return &handler{hub, tools(), meta, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:                  true,
		JSONResponse:               true,
		MaxRequestBodyBytes:        MaxBody,
		DisableLocalhostProtection: true,
	})}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := invocation{
		hub: h.hub, parcel: new(parcel), connection: r.Context(),
		identify: func(agentID string) (Caller, error) { return callerOf(r, agentID), nil },
	}
	cw := &carrier{ResponseWriter: w, request: r, parcel: x.parcel}
	if r = r.WithContext(context.WithValue(r.Context(), invocationKey{}, x)); !h.shortcut(cw, r, x) {
		h.sdk.ServeHTTP(cw, r)
	}
	x.parcel.settle(cw.carried && http.NewResponseController(w).Flush() == nil)
}

func callerOf(r *http.Request, agentID string) Caller {
	h := r.Header
	name := cmp.Or(h.Get("X-Huddle-Agent"), h.Get("X-Pacl-Agent"), strings.TrimSpace(agentID))
	return Caller{
		Team: cmp.Or(h.Get(member.TeamHeader), team.Default),
		Who:  member.From(r.Context()).Stamp(team.Who{Name: team.Name(name), Profile: team.Profile{Role: team.Name(h.Get("X-Huddle-Role"))}}),
	}
}

// A carrier notes whether a response with alerts went to a caller that was still
// there. That is asked before the write: afterwards, one that has read its
// response and left looks just like one that gave up.
type carrier struct {
	http.ResponseWriter
	request *http.Request
	parcel  *parcel
	carried bool
}

func (c *carrier) Write(p []byte) (int, error) {
	awaited := !c.parcel.empty() && !hangup.Happened(c.request)
	n, err := c.ResponseWriter.Write(p)
	c.carried = awaited && err == nil
	return n, err
}

// Unwrap serves [http.ResponseController].
func (c *carrier) Unwrap() http.ResponseWriter { return c.ResponseWriter }
