package daemon

import (
	"context"
	"errors"

	"huddle/internal/bridge"
	"huddle/internal/member"
	"huddle/internal/member/roll"
	"huddle/internal/store"
)

// openRoll reads the members. Nothing acts on a change to them until the hub serves.
func (d *daemon) openRoll(ctx context.Context) (err error) {
	d.roll, err = roll.Open(ctx, d.db, roll.Options{
		Rate: d.Config.MemberRate, Logger: d.Logger, OnChange: d.tellReplicas,
		OnOpen:   func(teamName string) { d.openTeam(ctx, teamName) },
		OnRevoke: func(id member.Identity) { d.expel(ctx, id) },
	})
	d.teams.keepsPrompts = func(teamName string) bool { return !d.Config.SharePrompts && d.roll.Seated(teamName) }
	return err
}

// openTeam takes out of a team what its first member may not read.
func (d *daemon) openTeam(ctx context.Context, teamName string) {
	d.station.Resurvey(ctx, teamName)
	if err := d.ifOwn(teamName, func() error { return d.hub.Open(ctx, teamName) }); err != nil {
		d.Logger.Warn("members can read the prompts that the team has overheard", "team", teamName, "error", err)
	}
}

// expel ends what a member leaves running when its token is revoked.
func (d *daemon) expel(ctx context.Context, id member.Identity) {
	d.gateway.CancelAll(ctx, func(by bridge.Caller) bool { return by.Member == bridge.Seat(id.Name, id.Team) })
	if err := d.ifOwn(id.Team, func() error { return d.hub.Expel(ctx, id.Team, id.Name) }); err != nil {
		d.Logger.Warn("a revoked member's agents stay until they expire", "member", id.Name, "team", id.Team, "error", err)
	}
}

// ifOwn makes a change to a team, unless that is for another hub or replica to make.
func (d *daemon) ifOwn(teamName string, change func() error) error {
	h, err := d.teams.pick(teamName)
	if err == nil && h == d.teams.own {
		err = change()
	}
	if errors.Is(err, store.ErrMoved) {
		return nil
	}
	return err
}
