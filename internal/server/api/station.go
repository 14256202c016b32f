package api

import (
	"context"
	"errors"

	"huddle/internal/conflict"
	"huddle/internal/hub/member"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/station"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// Hook is [station.Station.Hook].
var Hook = &rpc.Op[station.HookRequest, station.HookResponse]{
	Spec: rpc.Spec{Path: "/v1/hook", Access: member.Owner, Scope: rpc.OfMachine, Reports: true},
}

// Wait is [station.Station.Wait].
var Wait = &rpc.Op[WaitRequest, station.HookResponse]{
	Spec: rpc.Spec{Path: "/v1/wait", Access: member.Owner, Scope: rpc.OfMachine, Blocks: true},
}

// A WaitRequest is the request of [Wait].
type WaitRequest struct {
	Hook  station.HookRequest `json:"hook"`
	Again bool                `json:"again"`
}

// Resolve is [station.Station.Resolve].
var Resolve = &rpc.Op[station.Hint, team.Who]{Spec: ownerOnly("/v1/resolve")}

// Refresh is [station.Station.Refresh].
var Refresh = &rpc.Op[rpc.None, rpc.None]{Spec: ownerOnly("/v1/refresh")}

// CatchUp is [station.Station.CatchUp].
var CatchUp = &rpc.Op[rpc.None, rpc.None]{Spec: ownerOnly("/v1/catch-up")}

// Remote is [station.Station.Remote].
var Remote = &rpc.Op[repo.Checkout, radar.Report]{Spec: ownerOnly("/v1/remote")}

// FailingTests is [station.Station.FailingTests].
var FailingTests = &rpc.Op[repo.Checkout, []conflict.Conflict]{Spec: ownerOnly("/v1/failing-tests")}

// Link tries the link to a joined team's hub, and describes it.
var Link = &rpc.Op[rpc.None, LinkStatus]{Spec: ownerOnly("/v1/link")}

func (s Service) handleStation(m *rpc.Mux) {
	Hook.Handle(m, func(ctx context.Context, _ string, r station.HookRequest) (station.HookResponse, error) {
		resp, err := s.Station.Hook(ctx, r)
		return resp, errors.Join(err, s.returnIfGone(ctx, resp.Team, resp.Receipt))
	})
	Wait.Handle(m, func(ctx context.Context, _ string, r WaitRequest) (station.HookResponse, error) {
		resp, err := s.Station.Wait(ctx, r.Hook, r.Again)
		if ctx.Err() != nil {
			return station.HookResponse{}, errors.Join(errStopped, s.returnIfGone(ctx, resp.Team, resp.Receipt))
		}
		return resp, err
	})
	Resolve.Handle(m, func(_ context.Context, _ string, h station.Hint) (team.Who, error) {
		return s.Station.Resolve(h), nil
	})
	Refresh.Handle(m, func(ctx context.Context, _ string, _ rpc.None) (rpc.None, error) {
		return rpc.None{}, s.Station.Refresh(ctx)
	})
	CatchUp.Handle(m, func(ctx context.Context, teamName string, _ rpc.None) (rpc.None, error) {
		s.Station.CatchUp(ctx, teamName)
		return rpc.None{}, nil
	})
	Remote.Handle(m, func(ctx context.Context, _ string, c repo.Checkout) (radar.Report, error) {
		return s.Station.Remote(ctx, c), nil
	})
	FailingTests.Handle(m, func(_ context.Context, _ string, c repo.Checkout) ([]conflict.Conflict, error) {
		return s.Station.FailingTests(c), nil
	})
	Link.Handle(m, func(ctx context.Context, handle string, _ rpc.None) (LinkStatus, error) {
		return s.Link(ctx, handle)
	})
}
