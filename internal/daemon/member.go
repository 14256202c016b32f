package daemon

import (
	"context"
	"errors"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/store"
	"huddle/internal/station/enrol"
)

// openRegistry reads the members. Nothing acts on a change to them until the hub serves.
func (d *daemon) openRegistry(ctx context.Context) (err error) {
	d.members, err = registry.Open(ctx, d.db, registry.Options{
		Rate: d.Config.MemberRate, Logger: d.Logger, OnChange: d.refreshReplicas,
		OnAdd:    func(teamName string) { d.station.Resurvey(ctx, teamName) },
		OnOpen:   func(teamName string) { d.openTeam(ctx, teamName) },
		OnRevoke: func(id member.Identity) { d.removeMember(ctx, id) },
	})
	d.teams.withholdsPrompts = func(teamName string) bool {
		return !d.Config.SharePrompts && d.members.HasMembers(teamName)
	}
	if err != nil {
		return err
	}
	d.recordTeams(ctx)
	d.keepSharing(ctx)
	return nil
}

// recordTeams lists the stored teams in the state folder, for the commands that choose
// a repository's team without a hub.
func (d *daemon) recordTeams(ctx context.Context) {
	teams, err := d.db.Teams(ctx)
	members, membersErr := d.members.List(ctx, "")
	var names []string
	for _, t := range teams {
		names = append(names, t.Name)
	}
	for _, m := range members { // a team may have tokens, and no event yet
		names = append(names, m.Team)
	}
	err = errors.Join(err, membersErr)
	if err == nil {
		err = enrol.List{Home: d.Home}.RecordStoredTeams(names)
	}
	if err != nil {
		d.Logger.Warn("cannot list the stored teams in the state folder", "error", err)
	}
}

// keepSharing lets the repositories that were enrolled before consent was recorded go on
// sharing code with the members that they have it with.
func (d *daemon) keepSharing(ctx context.Context) {
	members := d.members.Members
	if d.Config.Share == config.SharePaths {
		members = func(string) []string { return nil }
	}
	if err := (enrol.List{Home: d.Home}).AssumeConsent(ctx, members); err != nil {
		d.Logger.Warn("a repository shares no code until huddle init is run in it", "error", err)
	}
}

// openTeam takes out of a team what its first member may not read.
func (d *daemon) openTeam(ctx context.Context, teamName string) {
	if err := d.ifOwn(teamName, func() error { return d.hub.Open(ctx, teamName) }); err != nil {
		d.Logger.Warn("members can read the prompts that the team has overheard", "team", teamName, "error", err)
	}
}

// removeMember ends what a member leaves running when its token is revoked.
func (d *daemon) removeMember(ctx context.Context, id member.Identity) {
	defer d.station.Resurvey(ctx, id.Team) // this member may have been the one who lacked consent
	if err := (enrol.List{Home: d.Home}).RevokeConsent(id.Team, id.Name); err != nil {
		d.Logger.Warn("cannot revoke the consent to share code", "member", id.Name, "team", id.Team, "error", err)
	}
	d.gateway.CancelAll(ctx, func(by bridge.Caller) bool { return by.Member == bridge.Membership(id.Name, id.Team) })
	if err := d.ifOwn(id.Team, func() error { return d.hub.RemoveMember(ctx, id.Team, id.Name) }); err != nil {
		d.Logger.Warn("a revoked member's agents stay until they expire", "member", id.Name, "team", id.Team,
			"error", err)
	}
}

// ifOwn makes a change to a team, unless that is for another hub or replica to make.
func (d *daemon) ifOwn(teamName string, change func() error) error {
	l, err := d.teams.links.Of(teamName)
	if err == nil && l == nil {
		err = change()
	}
	if errors.Is(err, store.ErrMoved) {
		return nil
	}
	return err
}
