package api

import (
	"context"

	"huddle/internal/bridge"
	"huddle/internal/station"
	"huddle/internal/team"
)

// The paths for conversations that are offered as peers.
const (
	pathOffer         = "/v1/offer"
	pathWithdraw      = "/v1/withdraw"
	pathListen        = "/v1/channel/listen"
	pathChannelPermit = "/v1/channel/permit"
)

// An OfferRequest offers a conversation as a peer, or withdraws it.
type OfferRequest struct {
	By    team.Who  `json:"by"`
	Team  string    `json:"team"`
	Agent team.Name `json:"agent,omitempty"` // "" means By
	Peer  string    `json:"peer"`
}

type (
	channelRequest struct {
		Process    string            `json:"process"`
		Permission bridge.Permission `json:"permission,omitzero"`
	}
	permitReply struct {
		Allow bool `json:"allow"`
		Asked bool `json:"asked"`
	}
)

func (s Service) offer(ctx context.Context, r OfferRequest) (o station.Offer, err error) {
	o, who := station.Offer{Peer: r.Peer, Team: r.Team}, r.By
	if r.Agent != "" {
		who = team.Who{Name: r.Agent}
	}
	if o.Agent, err = s.Teams.Identify(ctx, r.Team, who); err != nil {
		return o, err
	}
	return o, s.Station.Offer(r.By, o)
}

func (s Service) withdraw(_ context.Context, r OfferRequest) (station.Offer, error) {
	return s.Station.Withdraw(r.By, r.Team, r.Peer)
}

func (s Service) listen(ctx context.Context, r channelRequest) (string, error) {
	ctx, cancel := s.untilStopping(ctx)
	defer cancel()
	return s.Station.Listen(ctx, r.Process)
}

func (s Service) relayPermit(ctx context.Context, r channelRequest) (reply permitReply, _ error) {
	reply.Allow, reply.Asked = s.Station.Permit(ctx, r.Process, r.Permission)
	return reply, nil
}

// Offer is [station.Station.Offer].
func (c *Client) Offer(ctx context.Context, r OfferRequest) (station.Offer, error) {
	return ask[station.Offer](ctx, c, pathOffer, r)
}

// Withdraw is [station.Station.Withdraw].
func (c *Client) Withdraw(ctx context.Context, r OfferRequest) (station.Offer, error) {
	return ask[station.Offer](ctx, c, pathWithdraw, r)
}

// Listen is [station.Station.Listen].
func (c *Client) Listen(ctx context.Context, process string) (string, error) {
	return ask[string](ctx, c, pathListen, channelRequest{Process: process})
}

// RelayPermit is [station.Station.Permit]. If the hub cannot be reached, nobody is asked.
func (c *Client) RelayPermit(ctx context.Context, process string, p bridge.Permission) (allow, asked bool) {
	reply, _ := ask[permitReply](ctx, c, pathChannelPermit, channelRequest{process, p})
	return reply.Allow, reply.Asked
}
