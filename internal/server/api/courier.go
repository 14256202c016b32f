package api

import (
	"context"

	"huddle/internal/bridge/courier"
)

// The paths for results that are owed to an agent.
const (
	pathOwe       = "/v1/task/owe"
	pathDischarge = "/v1/task/discharge"
)

type dischargeRequest struct {
	Debt   courier.Debt `json:"debt"`
	Events int          `json:"events"`
}

func (s Service) owe(ctx context.Context, d courier.Debt) (none, error) {
	return none{}, s.Courier.Owe(ctx, d)
}

func (s Service) discharge(ctx context.Context, r dischargeRequest) (none, error) {
	return none{}, s.Courier.Discharge(ctx, r.Debt, r.Events)
}

// Owe is [courier.Courier.Owe].
func (c *Client) Owe(ctx context.Context, d courier.Debt) error {
	_, err := ask[none](ctx, c, pathOwe, d)
	return err
}

// Discharge is [courier.Courier.Discharge].
func (c *Client) Discharge(ctx context.Context, d courier.Debt, events int) error {
	_, err := ask[none](ctx, c, pathDischarge, dischargeRequest{d, events})
	return err
}
