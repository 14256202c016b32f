package api

import (
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
	"huddle/internal/server/web"
)

// The requests that commands make of the dashboard. Package web serves them, beside its pages' own.
var (
	// DashboardURL returns the address at which a browser on the hub's machine finds it.
	DashboardURL = &rpc.Op[rpc.None, string]{Spec: ownerOnly(web.APIPath + web.AddressRoute)}

	// DashboardLink returns a link that signs a browser in as the caller. For a team that the
	// hub has joined, the link is instead for that team's own hub, as the member.
	DashboardLink = &rpc.Op[web.LinkRequest, web.Link]{
		Spec: rpc.Spec{Path: web.APIPath + web.LinkRoute, Access: member.Member, Scope: rpc.OfTeam},
	}
)
