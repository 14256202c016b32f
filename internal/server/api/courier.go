package api

import (
	"context"

	"huddle/internal/bridge/notifier"
)

// The paths for results that are owed to an agent.
const (
	pathOwe       = "/v1/task/owe"
	pathDischarge = "/v1/task/discharge"
)

type dischargeRequest struct {
	Debt   notifier.Pending `json:"debt"`
	Events int              `json:"events"`
}

func (s Service) owe(ctx context.Context, d notifier.Pending) (none, error) {
	return none{}, s.Courier.Register(ctx, d)
}

func (s Service) discharge(ctx context.Context, r dischargeRequest) (none, error) {
	return none{}, s.Courier.Acknowledge(ctx, r.Debt, r.Events)
}

// Register is [notifier.Notifier.Register].
func (c *Client) Register(ctx context.Context, d notifier.Pending) error {
	_, err := ask[none](ctx, c, pathOwe, d)
	return err
}

// Acknowledge is [notifier.Notifier.Acknowledge].
func (c *Client) Acknowledge(ctx context.Context, d notifier.Pending, events int) error {
	_, err := ask[none](ctx, c, pathDischarge, dischargeRequest{d, events})
	return err
}
