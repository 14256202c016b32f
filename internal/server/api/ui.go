package api

import (
	"context"

	"huddle/internal/server/web"
)

// DashboardURL returns the address at which a browser on the hub's machine finds it.
func (c *Client) DashboardURL(ctx context.Context) (string, error) {
	return ask[string](ctx, c, web.APIPath+web.AddressRoute, none{})
}

// DashboardLink returns a link that signs a browser in as this client. Given a team that the
// hub has joined, it is instead for that team's own hub, as the member.
func (c *Client) DashboardLink(ctx context.Context, joined string, r web.LinkRequest) (web.Link, error) {
	return ask[web.Link](ctx, c.of(joined), web.APIPath+web.LinkRoute, r)
}
