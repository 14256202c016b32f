package api

import (
	"context"

	"huddle/internal/team"
)

const (
	pathAlerts = "/v1/alerts"
	pathWhy    = "/v1/why"
	pathStats  = "/v1/stats"
)

type alertsRequest struct {
	Of    string `json:"of,omitempty"`
	Limit int    `json:"limit"`
}

type whyRequest struct {
	ID team.Seq `json:"id"`
}

func (s Service) alerts(ctx context.Context, r alertsRequest) ([]team.Summary, error) {
	return s.Hub.Alerts(ctx, teamOf(ctx), r.Of, r.Limit)
}

func (s Service) why(ctx context.Context, r whyRequest) (team.Explanation, error) {
	return s.Hub.Why(ctx, teamOf(ctx), r.ID)
}

func (s Service) stats(ctx context.Context, q team.StatsQuery) (team.Stats, error) {
	return s.Hub.Stats(ctx, teamOf(ctx), q)
}

// Alerts is [hub.Hub.Alerts].
func (c *Client) Alerts(ctx context.Context, teamName, of string, limit int) ([]team.Summary, error) {
	return ask[[]team.Summary](ctx, c.of(teamName), pathAlerts, alertsRequest{of, limit})
}

// Why is [hub.Hub.Why].
func (c *Client) Why(ctx context.Context, teamName string, id team.Seq) (team.Explanation, error) {
	return ask[team.Explanation](ctx, c.of(teamName), pathWhy, whyRequest{id})
}

// Stats is [hub.Hub.Stats].
func (c *Client) Stats(ctx context.Context, teamName string, q team.StatsQuery) (team.Stats, error) {
	return ask[team.Stats](ctx, c.of(teamName), pathStats, q)
}
