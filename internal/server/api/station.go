package api

import (
	"context"
	"errors"

	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// The paths for this machine's station.
const (
	pathHook    = "/v1/hook"
	pathWait    = "/v1/wait"
	pathResolve = "/v1/resolve"
	pathRefresh = "/v1/refresh"
	pathRemote  = "/v1/remote"
)

type waitRequest struct {
	Hook  station.HookRequest `json:"hook"`
	Again bool                `json:"again"`
}

func (s Service) hook(ctx context.Context, r station.HookRequest) (station.HookResponse, error) {
	resp, err := s.Station.Hook(ctx, r)
	return resp, errors.Join(err, s.returnIfGone(ctx, resp.Team, resp.Receipt))
}

func (s Service) wait(ctx context.Context, r waitRequest) (station.HookResponse, error) {
	ctx, cancel := s.untilStopping(ctx)
	defer cancel()
	resp, err := s.Station.Wait(ctx, r.Hook, r.Again)
	if ctx.Err() != nil {
		return station.HookResponse{}, errors.Join(errStopped, s.returnIfGone(ctx, resp.Team, resp.Receipt))
	}
	return resp, err
}

func (s Service) resolve(_ context.Context, h station.Hint) (team.Who, error) {
	return s.Station.Resolve(h), nil
}

func (s Service) refresh(ctx context.Context, _ none) (none, error) {
	return none{}, s.Station.Refresh(ctx)
}

func (s Service) remote(ctx context.Context, c repo.Checkout) (radar.Report, error) {
	return s.Station.Remote(ctx, c), nil
}

// Hook is [station.Station.Hook].
func (c *Client) Hook(ctx context.Context, req station.HookRequest) (station.HookResponse, error) {
	return ask[station.HookResponse](ctx, c, pathHook, req)
}

// Wait is [station.Station.Wait].
func (c *Client) Wait(ctx context.Context, req station.HookRequest, again bool) (station.HookResponse, error) {
	return ask[station.HookResponse](ctx, c, pathWait, waitRequest{req, again})
}

// Resolve is [station.Station.Resolve].
func (c *Client) Resolve(ctx context.Context, h station.Hint) (team.Who, error) {
	return ask[team.Who](ctx, c, pathResolve, h)
}

// Refresh is [station.Station.Refresh].
func (c *Client) Refresh(ctx context.Context) error {
	_, err := ask[none](ctx, c, pathRefresh, none{})
	return err
}

// Remote is [station.Station.Remote].
func (c *Client) Remote(ctx context.Context, checkout repo.Checkout) (radar.Report, error) {
	return ask[radar.Report](ctx, c, pathRemote, checkout)
}
