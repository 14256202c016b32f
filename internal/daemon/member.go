package daemon

import (
	"context"
	"errors"

	"huddle/internal/bridge"
	"huddle/internal/member"
	"huddle/internal/member/roll"
	"huddle/internal/store"
)

// openRoll reads the members. What one leaves running ends with its token.
func (d *daemon) openRoll(ctx context.Context, db *store.Store) (err error) {
	d.roll, err = roll.Open(ctx, db, roll.Options{Rate: d.Config.MemberRate, Logger: d.Logger, OnChange: d.tellReplicas, OnRevoke: func(id member.Identity) {
		d.gateway.CancelAll(ctx, func(by bridge.Caller) bool { return by.Member == bridge.Seat(id.Name, id.Team) })
		if h, err := d.teams.pick(ctx, id.Team); err != nil || h != d.teams.own {
			return // the hub that has the team sees to its agents
		}
		if err := d.hub.Expel(ctx, id.Team, id.Name); err != nil && !errors.Is(err, store.ErrMoved) { // or its leader does
			d.Logger.Warn("a revoked member's agents stay until they expire", "member", id.Name, "team", id.Team, "error", err)
		}
	}})
	d.teams.keepsPrompts = func(teamName string) bool { return !d.Config.SharePrompts && d.roll.Seated(teamName) }
	return err
}
