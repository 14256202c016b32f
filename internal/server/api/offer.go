package api

import (
	"context"

	"huddle/internal/bridge"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
	"huddle/internal/station"
	"huddle/internal/team"
)

// Offer offers a conversation as a peer; see [station.Station.Offer].
var Offer = &rpc.Op[OfferRequest, station.Offer]{Spec: ownerOnly("/v1/offer")}

// Withdraw is [station.Station.Withdraw].
var Withdraw = &rpc.Op[OfferRequest, station.Offer]{Spec: ownerOnly("/v1/withdraw")}

// An OfferRequest offers a conversation as a peer, or withdraws it.
type OfferRequest struct {
	By    team.Who  `json:"by"`
	Team  string    `json:"team"`
	Agent team.Name `json:"agent,omitempty"` // "" means By
	Peer  string    `json:"peer"`
}

// Listen is [station.Station.Listen].
var Listen = &rpc.Op[ChannelRequest, string]{
	Spec: rpc.Spec{Path: "/v1/channel/listen", Access: member.Owner, Scope: rpc.OfMachine, Blocks: true},
}

// RelayPermit is [station.Station.Permit].
var RelayPermit = &rpc.Op[ChannelRequest, PermitReply]{Spec: ownerOnly("/v1/channel/permit")}

// A ChannelRequest comes from the channel of a client whose conversation may be offered.
type ChannelRequest struct {
	Process    string            `json:"process"`
	Permission bridge.Permission `json:"permission,omitzero"` // for [RelayPermit]
}

// A PermitReply is the response of [RelayPermit].
type PermitReply struct {
	Allow bool `json:"allow"`
	Asked bool `json:"asked"` // whether there was anyone to ask
}

func (s Service) handleOffers(m *rpc.Mux) {
	Offer.Handle(m, s.offer)
	Withdraw.Handle(m, func(_ context.Context, _ string, r OfferRequest) (station.Offer, error) {
		return s.Station.Withdraw(r.By, r.Team, r.Peer)
	})
	Listen.Handle(m, func(ctx context.Context, _ string, r ChannelRequest) (string, error) {
		return s.Station.Listen(ctx, r.Process)
	})
	RelayPermit.Handle(m, func(ctx context.Context, _ string, r ChannelRequest) (PermitReply, error) {
		allow, asked := s.Station.Permit(ctx, r.Process, r.Permission)
		return PermitReply{Allow: allow, Asked: asked}, nil
	})
}

func (s Service) offer(ctx context.Context, _ string, r OfferRequest) (station.Offer, error) {
	who := r.By
	if r.Agent != "" {
		who = team.Who{Name: r.Agent}
	}
	agent, err := rpc.Identify.DoFor(ctx, s.Teams, r.Team, who)
	if err != nil {
		return station.Offer{}, err
	}
	offer := station.Offer{Peer: r.Peer, Team: r.Team, Agent: agent}
	return offer, s.Station.Offer(r.By, offer)
}
