package api

import (
	"context"
	"crypto/rand"
	"errors"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/team"
)

// The paths for a team's calls and state.
const (
	pathCall     = "/v1/call"
	pathSettle   = "/v1/settle"
	pathAwait    = "/v1/await"
	pathSurvey   = "/v1/survey"
	pathIdentify = "/v1/identify"
	pathStatus   = "/v1/status"
	pathTickets  = "/v1/tickets"
	pathForget   = "/v1/forget"
)

type (
	callRequest struct {
		Call team.Call `json:"call"`
	}
	ticketsRequest struct {
		All bool `json:"all"`
	}
)

// A Settlement says whether a reply's alerts reached their agent.
type Settlement struct {
	Receipt team.Receipt `json:"receipt"`
	Carried bool         `json:"carried"`
}

func (s Service) call(ctx context.Context, r callRequest) (team.Reply, error) {
	r.Call.Who = member.From(ctx).Stamp(r.Call.Who)
	teamName := teamOf(ctx)
	reply, err := s.Teams.Call(ctx, teamName, r.Call)
	return reply, errors.Join(err, s.returnIfGone(ctx, teamName, reply.Receipt))
}

// returnIfGone gives back the alerts of a caller that has hung up, which would
// otherwise wait for their lease to run out.
func (s Service) returnIfGone(ctx context.Context, teamName string, r team.Receipt) error {
	if ctx.Err() == nil || r.IsZero() {
		return nil
	}
	return s.Teams.Settle(ctx, teamName, r, false)
}

func (s Service) settle(ctx context.Context, r Settlement) (none, error) {
	r.Receipt.Member = memberOf(ctx, r.Receipt.Member)
	return none{}, s.Teams.Settle(ctx, teamOf(ctx), r.Receipt, r.Carried)
}

func (s Service) await(ctx context.Context, who team.Who) (bool, error) {
	ctx, cancel := s.untilStopping(ctx)
	defer cancel()
	due, err := s.Teams.AwaitWake(ctx, teamOf(ctx), member.From(ctx).Stamp(who))
	if ctx.Err() != nil {
		return false, errStopped
	}
	return due, err
}

func (s Service) survey(ctx context.Context, survey team.Survey) ([]team.Awaited, error) {
	survey.Member = memberOf(ctx, survey.Member)
	return s.Teams.Survey(ctx, teamOf(ctx), survey)
}

func (s Service) identify(ctx context.Context, who team.Who) (team.Who, error) {
	return s.Teams.Identify(ctx, teamOf(ctx), member.From(ctx).Stamp(who))
}

func (s Service) status(ctx context.Context, _ none) (hub.Status, error) {
	if member.From(ctx).Access != member.Owner {
		return s.Hub.OwnStatus(ctx, teamOf(ctx))
	}
	return s.Hub.Status(ctx, teamOf(ctx))
}

func (s Service) tickets(ctx context.Context, r ticketsRequest) ([]team.Ticket, error) {
	return s.Hub.Tickets(ctx, teamOf(ctx), r.All)
}

// forgetTeam deletes a team's tasks and all else of it. It may have only the one or the other.
func (s Service) forgetTeam(ctx context.Context, _ none) (none, error) {
	for _, state := range []bridge.State{bridge.Queued, bridge.Working, bridge.InputRequired} { // some may run on other replicas
		page, _ := s.Tasks.Tasks(ctx, bridge.Caller{}, bridge.Query{Team: teamOf(ctx), State: state, Limit: bridge.MaxPage})
		for _, t := range page.Tasks {
			_, _ = s.Tasks.Cancel(ctx, bridge.Caller{}, t.ID) // it may have ended meanwhile
		}
	}
	tasks, err := s.Bridge.ForgetTeam(ctx, teamOf(ctx))
	if err == nil {
		err = s.Hub.ForgetTeam(ctx, teamOf(ctx))
	}
	if tasks > 0 && fault.KindOf(err) == fault.NotFound {
		err = nil
	}
	return none{}, err
}

// Call is [hub.Hub.Call]. If the connection is lost it tries once more, under
// the same id, so that the call takes effect once across a restart of the hub.
func (c *Client) Call(ctx context.Context, teamName string, call team.Call) (team.Reply, error) {
	if call.ID == "" {
		call.ID = rand.Text()[:12]
	}
	return insist[team.Reply](ctx, c.of(teamName), pathCall, callRequest{Call: call})
}

// Settle is [hub.Hub.Settle].
func (c *Client) Settle(ctx context.Context, teamName string, r team.Receipt, carried bool) error {
	_, err := ask[none](ctx, c.of(teamName), pathSettle, Settlement{Receipt: r, Carried: carried})
	return err
}

// AwaitWake is [hub.Hub.AwaitWake].
func (c *Client) AwaitWake(ctx context.Context, teamName string, who team.Who) (bool, error) {
	return ask[bool](ctx, c.of(teamName), pathAwait, who)
}

// Survey is [hub.Hub.Survey].
func (c *Client) Survey(ctx context.Context, teamName string, s team.Survey) ([]team.Awaited, error) {
	return ask[[]team.Awaited](ctx, c.of(teamName), pathSurvey, s)
}

// Identify is [hub.Hub.Identify].
func (c *Client) Identify(ctx context.Context, teamName string, who team.Who) (team.Who, error) {
	return ask[team.Who](ctx, c.of(teamName), pathIdentify, who)
}

// Status is [hub.Hub.Status].
func (c *Client) Status(ctx context.Context, teamName string) (hub.Status, error) {
	return ask[hub.Status](ctx, c.of(teamName), pathStatus, none{})
}

// Tickets is [hub.Hub.Tickets].
func (c *Client) Tickets(ctx context.Context, teamName string, all bool) ([]team.Ticket, error) {
	return ask[[]team.Ticket](ctx, c.of(teamName), pathTickets, ticketsRequest{all})
}

// ForgetTeam is [hub.Hub.ForgetTeam].
func (c *Client) ForgetTeam(ctx context.Context, teamName string) error {
	_, err := ask[none](ctx, c.of(teamName), pathForget, none{})
	return err
}
