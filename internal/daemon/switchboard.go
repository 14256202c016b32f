package daemon

import (
	"context"
	"net/http"

	"huddle/internal/conflict"
	"huddle/internal/hub"
	"huddle/internal/hub/worksync"
	"huddle/internal/station/link"
	"huddle/internal/team"
)

// An ownHub has the teams that this machine has not joined elsewhere.
type ownHub interface {
	hub.Teams
	Reap(gone func(team.Profile) bool)
}

// A switchboard takes each call to the hub that has its team. The parts of this
// process reach teams through it, and so need not know where they are.
type switchboard struct {
	links *link.Links // to the teams that this machine has joined
	own   ownHub      // this process's hub or, among replicas, whichever of them leads the team

	// keepsPrompts reports whether what the owner types must stay out of a team, as
	// out of a joined one, because it has members.
	keepsPrompts func(teamName string) bool

	// toLeader, if set, takes a request to the replica that leads its team.
	toLeader func(*http.Request, string) (http.Handler, error)
}

// pick returns the hub that has a team.
func (s *switchboard) pick(teamName string) (hub.Teams, error) {
	if l, err := s.links.Of(teamName); l != nil || err != nil {
		return l, err
	}
	return s.own, nil
}

// elsewhere is [server.Routes.Elsewhere].
func (s *switchboard) elsewhere(r *http.Request, teamName string) (http.Handler, error) {
	switch l, err := s.links.Of(teamName); {
	case err != nil:
		return nil, err
	case l != nil:
		return l.Elsewhere(r)
	case s.toLeader != nil:
		return s.toLeader(r, teamName)
	}
	return nil, nil
}

func (s *switchboard) Call(ctx context.Context, teamName string, c team.Call) (team.Reply, error) {
	h, err := s.pick(teamName)
	if err != nil {
		return team.Reply{}, err
	}
	if c.Prompt != "" && c.Who.Member == "" && s.keepsPrompts(teamName) {
		c.Prompt = ""
	}
	return h.Call(ctx, teamName, c)
}

func (s *switchboard) Settle(ctx context.Context, teamName string, r team.Receipt, carried bool) error {
	h, err := s.pick(teamName)
	if err != nil {
		return err
	}
	return h.Settle(ctx, teamName, r, carried)
}

func (s *switchboard) AwaitWake(ctx context.Context, teamName string, who team.Who) (bool, error) {
	h, err := s.pick(teamName)
	if err != nil {
		return false, err
	}
	return h.AwaitWake(ctx, teamName, who)
}

func (s *switchboard) Survey(ctx context.Context, teamName string, survey team.Survey) ([]team.Awaited, error) {
	h, err := s.pick(teamName)
	if err != nil {
		return nil, err
	}
	return h.Survey(ctx, teamName, survey)
}

func (s *switchboard) Identify(ctx context.Context, teamName string, who team.Who) (team.Who, error) {
	h, err := s.pick(teamName)
	if err != nil {
		return team.Who{}, err
	}
	return h.Identify(ctx, teamName, who)
}

func (s *switchboard) Status(ctx context.Context, teamName string) (hub.Status, error) {
	h, err := s.pick(teamName)
	if err != nil {
		return hub.Status{}, err
	}
	return h.Status(ctx, teamName)
}

func (s *switchboard) Publish(ctx context.Context, teamName string, u worksync.Update) ([]conflict.ID, error) {
	h, err := s.pick(teamName)
	if err != nil {
		return nil, err
	}
	return h.Publish(ctx, teamName, u)
}

func (s *switchboard) Follow(ctx context.Context, teamName string, sub worksync.Subscription, send func(worksync.News) error) error {
	h, err := s.pick(teamName)
	if err != nil {
		return err
	}
	return h.Follow(ctx, teamName, sub, send)
}

// Reap ends the agents of this station for which gone holds. A member's agents are
// on another machine, whose processes and checkouts cannot be seen from here.
func (s *switchboard) Reap(gone func(team.Profile) bool) {
	s.links.Reap(gone)
	s.own.Reap(func(p team.Profile) bool { return p.Member == "" && gone(p) })
}
