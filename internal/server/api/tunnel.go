package api

import (
	"context"
	"net"
	"net/http"

	"github.com/coder/websocket"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/server"
)

// pathTunnel is a WebSocket, which proxies pass on in both directions at once.
const pathTunnel = "/v1/tunnel"

// serveTunnel gives a member's connection to [Service.Host].
func (s Service) serveTunnel(w http.ResponseWriter, r *http.Request) {
	id := member.From(r.Context())
	if id.Access != member.Member {
		server.Fail(w,
			fault.New(fault.Refused, "only a member offers peers this way: the owner's are in the hub's config.toml"))
		return
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has said why
	}
	ctx, cancel := until(r.Context(), s.Stopping)
	defer cancel()
	s.Host(ctx, id, connOf(ctx, socket))
}

// Tunnel opens the connection on which a station offers its peers to its team. It
// lasts no longer than ctx.
func (c *Client) Tunnel(ctx context.Context) (net.Conn, error) {
	opts := &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: http.Header{"Authorization": {"Bearer " + c.token}}}
	socket, resp, err := websocket.Dial(ctx, c.base+pathTunnel, opts) //nolint:bodyclose // Dial sees to the body
	switch {
	case err == nil:
		return connOf(ctx, socket), nil
	case resp == nil:
		return nil, lost(err)
	case resp.StatusCode == http.StatusUpgradeRequired:
		return nil, fault.New(fault.Unavailable,
			"a proxy in front of the hub does not pass WebSockets on: have it do so for %s", pathTunnel)
	}
	return nil, refusal(resp)
}

// A socketConn closes without a handshake, for which a dead link would make it wait.
type socketConn struct {
	net.Conn
	socket *websocket.Conn
}

func connOf(ctx context.Context, socket *websocket.Conn) net.Conn {
	return socketConn{Conn: websocket.NetConn(ctx, socket, websocket.MessageBinary), socket: socket}
}

func (c socketConn) Close() error {
	err := c.socket.CloseNow()
	c.Conn.Close()
	return err
}
