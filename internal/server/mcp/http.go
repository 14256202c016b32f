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
	transport := sdk.NewStreamableHTTPHandler(
		func(*http.Request) *sdk.Server { return server },
		&sdk.StreamableHTTPOptions{
			Stateless:                  true,
			JSONResponse:               true,
			MaxRequestBodyBytes:        MaxBody,
			DisableLocalhostProtection: true,
		},
	)
	return &handler{hub: hub, tools: tools(), meta: meta, sdk: transport}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := invocation{
		hub: h.hub, delivery: new(delivery), connection: r.Context(),
		identify: func(agentID string) (Caller, error) { return callerOf(r, agentID), nil },
	}
	tw := &trackingWriter{ResponseWriter: w, request: r, delivery: x.delivery}
	r = r.WithContext(context.WithValue(r.Context(), invocationKey{}, x))
	if !h.shortcut(tw, r, x) {
		h.sdk.ServeHTTP(tw, r)
	}
	x.delivery.settle(tw.carried && http.NewResponseController(w).Flush() == nil)
}

func callerOf(r *http.Request, agentID string) Caller {
	h := r.Header
	name := cmp.Or(h.Get("X-Huddle-Agent"), h.Get("X-Pacl-Agent"), strings.TrimSpace(agentID))
	who := team.Who{Name: team.Name(name), Profile: team.Profile{Role: team.Name(h.Get("X-Huddle-Role"))}}
	return Caller{
		Team: cmp.Or(h.Get(member.TeamHeader), team.Default),
		Who:  member.From(r.Context()).Stamp(who),
	}
}

// A trackingWriter records whether a response with alerts went to a caller that was still connected.
// It checks before the write: afterwards, a caller that has read its response and left looks just like
// one that gave up.
type trackingWriter struct {
	http.ResponseWriter
	request  *http.Request
	delivery *delivery
	carried  bool
}

func (c *trackingWriter) Write(p []byte) (int, error) {
	awaited := !c.delivery.empty() && !hangup.Happened(c.request)
	n, err := c.ResponseWriter.Write(p)
	c.carried = awaited && err == nil
	return n, err
}

// Unwrap serves [http.ResponseController].
func (c *trackingWriter) Unwrap() http.ResponseWriter { return c.ResponseWriter }
