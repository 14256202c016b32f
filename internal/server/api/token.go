package api

import (
	"context"

	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
)

// The paths for members' tokens. Each takes a [member.Identity], whose team may be any.
const (
	pathCreateToken = "/v1/token/create"
	pathListTokens  = "/v1/token/list"
	pathRevokeToken = "/v1/token/revoke"
)

// A Grant is a new token, with whose it is.
type Grant struct {
	registry.Entry
	Token string `json:"token"`
}

func (s Service) createToken(ctx context.Context, id member.Identity) (g Grant, err error) {
	g.Entry, g.Token, err = s.Registry.Create(ctx, id.Name, id.Team, id.Role)
	return g, err
}

func (s Service) listTokens(ctx context.Context, id member.Identity) ([]registry.Entry, error) {
	return s.Registry.List(ctx, id.Team)
}

func (s Service) revokeToken(ctx context.Context, id member.Identity) ([]registry.Entry, error) {
	return s.Registry.Revoke(ctx, id.Name, id.Team)
}

// CreateToken is [registry.Registry.Create].
func (c *Client) CreateToken(ctx context.Context, name, teamName, role string) (Grant, error) {
	return ask[Grant](ctx, c, pathCreateToken, member.Identity{Name: name, Team: teamName, Role: role})
}

// Tokens is [registry.Registry.List].
func (c *Client) Tokens(ctx context.Context, teamName string) ([]registry.Entry, error) {
	return ask[[]registry.Entry](ctx, c, pathListTokens, member.Identity{Team: teamName})
}

// RevokeToken is [registry.Registry.Revoke].
func (c *Client) RevokeToken(ctx context.Context, name, teamName string) ([]registry.Entry, error) {
	return ask[[]registry.Entry](ctx, c, pathRevokeToken, member.Identity{Name: name, Team: teamName})
}
