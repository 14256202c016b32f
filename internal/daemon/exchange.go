package daemon

import (
	"context"

	"huddle/internal/conflict"
	"huddle/internal/exchange"
)

func (s *switchboard) Publish(ctx context.Context, teamName string, u exchange.Update) ([]conflict.ID, error) {
	h, err := s.pick(ctx, teamName)
	if err != nil {
		return nil, err
	}
	return h.Publish(ctx, teamName, u)
}

func (s *switchboard) Follow(ctx context.Context, teamName string, sub exchange.Subscription, send func(exchange.News) error) error {
	h, err := s.pick(ctx, teamName)
	if err != nil {
		return err
	}
	return h.Follow(ctx, teamName, sub, send)
}
