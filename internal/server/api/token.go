package api

import (
	"context"

	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/rpc"
)

// The operations on members' tokens. Each takes a [member.Identity], whose team may be any.
var (
	// CreateToken is [registry.Registry.Create].
	CreateToken = &rpc.Op[member.Identity, Grant]{Spec: ownerOnly("/v1/token/create")}

	// ListTokens is [registry.Registry.List].
	ListTokens = &rpc.Op[member.Identity, []registry.Entry]{Spec: ownerOnly("/v1/token/list")}

	// RevokeToken is [registry.Registry.Revoke].
	RevokeToken = &rpc.Op[member.Identity, []registry.Entry]{Spec: ownerOnly("/v1/token/revoke")}
)

// A Grant is a new token, with whose it is.
type Grant struct {
	registry.Entry
	Token string `json:"token"`
}

func (s Service) handleTokens(m *rpc.Mux) {
	CreateToken.Handle(m, func(ctx context.Context, _ string, id member.Identity) (Grant, error) {
		entry, token, err := s.Members.Create(ctx, id.Name, id.Team, id.Role)
		return Grant{Entry: entry, Token: token}, err
	})
	ListTokens.Handle(m, func(ctx context.Context, _ string, id member.Identity) ([]registry.Entry, error) {
		return s.Members.List(ctx, id.Team)
	})
	RevokeToken.Handle(m, func(ctx context.Context, _ string, id member.Identity) ([]registry.Entry, error) {
		return s.Members.Revoke(ctx, id.Name, id.Team)
	})
}
