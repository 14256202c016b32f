package setup

import (
	"context"
	"fmt"
	"os"
	"strings"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/hub/member"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
)

// An Audience is a team on this machine's hub, with the members who can read it.
type Audience struct {
	Team    string
	Members []string
}

// AudienceOf asks a hub for a team's members.
func AudienceOf(ctx context.Context, hub *api.Client, teamName string) (Audience, error) {
	entries, err := api.ListTokens.Do(ctx, hub, member.Identity{Team: teamName})
	if err != nil {
		return Audience{Team: teamName}, fmt.Errorf("list the members of team %s: %w", teamName, err)
	}
	audience := Audience{Team: teamName}
	for _, e := range entries {
		audience.Members = append(audience.Members, e.Name)
	}
	return audience, nil
}

// Consent returns the consent to share code with the audience.
func (a Audience) Consent() enrol.Consent { return enrol.Consent{Team: a.Team, Members: a.Members} }

// MayRead reports whether a repository with this consent shares its code with the audience.
func (a Audience) MayRead(c *enrol.Consent) bool { return c.Covers(a.Team, a.Members) }

// Audience returns the team that [Setup.Init] would put the repository in, with its
// members. A repository that has joined another hub has no members here.
func (s Setup) Audience(ctx context.Context, teamName string) (Audience, error) {
	teamName, err := s.chooseTeam(ctx, teamName)
	if err != nil {
		return Audience{}, err
	}
	if _, joined, _ := s.Binding(); joined || !s.mayHaveMembers() { // chooseTeam has read the binding
		return Audience{Team: teamName}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	connect := instance.StartingClient
	if s.DryRun {
		connect = instance.Client
	}
	hub := connect(s.Home)
	defer hub.Close()
	// A hub that cannot be asked does not stop the set-up: without consent, no code is shared.
	audience, _ := AudienceOf(ctx, hub, teamName)
	return audience, nil
}

// mayHaveMembers reports whether there may be a database. If not, no hub need be started.
func (s Setup) mayHaveMembers() bool {
	if s.list().HubHasRun() {
		return true
	}
	cfg, err := config.Load(s.Home)
	if err != nil {
		return false // no hub could start
	}
	_, err = os.Stat(cfg.DB)
	return err == nil || strings.Contains(cfg.DB, "://")
}

// InTeam reports whether the repository is enrolled in a team already.
func (s Setup) InTeam(ctx context.Context, teamName string) bool {
	return teamName != "" && s.EnrolledTeam(ctx) == teamName
}

// EnrolledTeam returns the repository's team, or "" if it is not enrolled.
func (s Setup) EnrolledTeam(ctx context.Context) string {
	if !s.list().Enrolled(s.Checkout) {
		return ""
	}
	name, _ := s.list().Team(ctx, s.Checkout) // Init reports a repository that git cannot read
	return name
}
