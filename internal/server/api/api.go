// Package api is how Huddle's own commands talk to a running hub: JSON over HTTP,
// usually on the local socket. It holds both ends, and is not a public interface.
//
// A request is a POST to one of the paths, unless [Service.Routes] says otherwise. One
// that concerns a team names it in [member.TeamHeader]. Each topic's file has its paths,
// its requests, and its methods of both [Service] and [Client].
package api

import (
	"context"

	"huddle/internal/hub/member"
)

const pathSelf = "/v1/self"

// none is a request or a response with nothing in it.
type none struct{}

// Self is who a hub takes a caller to be.
type Self struct {
	member.Identity
	Version string `json:"version"` // the hub's
}

func (s Service) self(ctx context.Context, _ none) (Self, error) {
	return Self{member.From(ctx), s.Info.Version}, nil
}

// Self says who the hub takes this client to be.
func (c *Client) Self(ctx context.Context) (Self, error) { return ask[Self](ctx, c, pathSelf, none{}) }
