// Package member knows who a request is from: the owner of the hub, a member of
// one team, or the holder of one of the owner's lesser tokens.
package member

import (
	"context"

	"huddle/internal/team"
)

// TeamHeader names the team that a request concerns.
const TeamHeader = "X-Huddle-Team"

// An Access is a level of trust. Each includes those before it.
type Access int

// The access levels.
const (
	Anonymous   Access = iota // has shown no valid token
	ToolsToken                // has the owner's token for the coordination tools
	BridgeToken               // has the owner's token for those and the bridge
	Member                    // has a token of its own, for one team
	Owner
)

// An Identity is who the guard found a request to come from.
type Identity struct {
	Access Access `json:"-"`

	Name string `json:"name"` // "" for the owner, and for the owner's lesser tokens
	Team string `json:"team"` // a member's own; for others, the one named, or [team.Default]
	Role string `json:"role,omitempty"`
}

type identityKey struct{}

// With returns a context that carries an identity.
func With(ctx context.Context, id Identity) context.Context {
	return context.WithValue(ctx, identityKey{}, id)
}

// From returns who a request is from: [Anonymous], if it has passed no guard.
func From(ctx context.Context) Identity {
	id, _ := ctx.Value(identityKey{}).(Identity)
	return id
}

// Stamp returns who as one of this identity's own, whatever it claimed to be. An
// adapter stamps each [team.Who] that it reads from a request. Only the owner is
// taken at its word, so that one replica can pass a member's call to another.
func (id Identity) Stamp(who team.Who) team.Who {
	if id.Access != Owner {
		who.Member = id.Name
		who.TokenRole = team.Name(id.Role)
	}
	return who
}
