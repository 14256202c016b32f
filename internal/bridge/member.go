package bridge

import (
	"context"
	"slices"
	"strings"
)

// WholeTeam stands, in [Offer.To], for every member of the team.
const WholeTeam = "all"

// Membership returns the [Caller.Member] of a member of a team. One name in two teams
// is two callers, and neither sees the other's tasks.
func Membership(member, team string) string { return member + "@" + team }

// Membership returns the member and team whose rights a caller has, if it is not the owner's.
func (c Caller) Membership() (member, team string, ok bool) { return strings.Cut(c.Member, "@") }

// An Offer lets members of one team call a peer.
type Offer struct {
	Team string   `json:"team"`
	To   []string `json:"to"` // their names, or [WholeTeam]
}

// NewOffer returns an offer to members whose names are in any case.
func NewOffer(team string, to []string) Offer {
	o := Offer{Team: team}
	for _, name := range to {
		o.To = append(o.To, strings.ToLower(strings.TrimSpace(name)))
	}
	return o
}

// Admits reports whether the offer is to a member of a team.
func (o Offer) Admits(member, team string) bool {
	return o.Team == team && (slices.Contains(o.To, WholeTeam) || slices.Contains(o.To, member))
}

// admits reports whether a caller may see the peer and call it. Every member may call [Echo], which
// runs nothing, to check its connection to the bridge.
func (s *Spec) admits(by Caller) bool {
	member, team, isMember := by.Membership()
	if !isMember || s.Name == Echo {
		return true
	}
	return slices.ContainsFunc(s.Offers, func(o Offer) bool { return o.Admits(member, team) })
}

// Unfinished returns the ids of the unfinished tasks whose caller matches.
func (g *Gateway) Unfinished(matches func(Caller) bool) (ids []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, r := range g.runs {
		if t, _ := r.view(); !t.State.Final() && matches(t.Caller) {
			ids = append(ids, id)
		}
	}
	return ids
}

// CancelAll cancels the unfinished tasks whose caller matches.
func (g *Gateway) CancelAll(ctx context.Context, matches func(Caller) bool) {
	for _, id := range g.Unfinished(matches) {
		_, _ = g.Cancel(ctx, Caller{}, id) // it may have ended meanwhile
	}
}
