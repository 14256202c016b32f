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
	Debt   notifier.Debt `json:"debt"`
	Events int           `json:"events"`
}

func (s Service) owe(ctx context.Context, d notifier.Debt) (none, error) {
	return none{}, s.Courier.Owe(ctx, d)
}

func (s Service) discharge(ctx context.Context, r dischargeRequest) (none, error) {
	return none{}, s.Courier.Discharge(ctx, r.Debt, r.Events)
}

// Owe is [notifier.Courier.Owe].
func (c *Client) Owe(ctx context.Context, d notifier.Debt) error {
	_, err := ask[none](ctx, c, pathOwe, d)
	return err
}

// Discharge is [notifier.Courier.Discharge].
func (c *Client) Discharge(ctx context.Context, d notifier.Debt, events int) error {
	_, err := ask[none](ctx, c, pathDischarge, dischargeRequest{d, events})
	return err
}
