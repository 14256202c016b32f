package api

import (
	"context"

	"huddle/internal/member"
	"huddle/internal/member/roll"
)

// The paths for members' tokens. Each takes a [member.Identity], whose team may be any.
const (
	pathCreateToken = "/v1/token/create"
	pathListTokens  = "/v1/token/list"
	pathRevokeToken = "/v1/token/revoke"
)

// A Grant is a new token, with whose it is.
type Grant struct {
	roll.Entry
	Token string `json:"token"`
}

func (s Service) createToken(ctx context.Context, id member.Identity) (g Grant, err error) {
	g.Entry, g.Token, err = s.Roll.Create(ctx, id.Name, id.Team, id.Role)
	return g, err
}

func (s Service) listTokens(ctx context.Context, id member.Identity) ([]roll.Entry, error) {
	return s.Roll.List(ctx, id.Team)
}

func (s Service) revokeToken(ctx context.Context, id member.Identity) ([]roll.Entry, error) {
	return s.Roll.Revoke(ctx, id.Name, id.Team)
}

// CreateToken is [roll.Roll.Create].
func (c *Client) CreateToken(ctx context.Context, name, teamName, role string) (Grant, error) {
	return ask[Grant](ctx, c, pathCreateToken, member.Identity{Name: name, Team: teamName, Role: role})
}

// Tokens is [roll.Roll.List].
func (c *Client) Tokens(ctx context.Context, teamName string) ([]roll.Entry, error) {
	return ask[[]roll.Entry](ctx, c, pathListTokens, member.Identity{Team: teamName})
}

// RevokeToken is [roll.Roll.Revoke].
func (c *Client) RevokeToken(ctx context.Context, name, teamName string) ([]roll.Entry, error) {
	return ask[[]roll.Entry](ctx, c, pathRevokeToken, member.Identity{Name: name, Team: teamName})
}
