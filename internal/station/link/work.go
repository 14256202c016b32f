package link

import (
	"context"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
)

// Publish is the hub's. It fails at once during an outage, and queues nothing: a
// station publishes all its work again when [Link.Follow] is back.
func (l *Link) Publish(ctx context.Context, _ string, u worksync.Update) ([]conflict.ID, error) {
	l.mu.Lock()
	usable, problem := l.health.usable(), l.problemLocked()
	ctx, release := l.untilOutageLocked(ctx)
	l.mu.Unlock()
	defer release()
	if !usable {
		return nil, problem
	}
	missing, err := l.Client.Publish(ctx, l.Binding.Team, l.Filter.update(u))
	if err != nil && transient(err) {
		l.doubt()
	}
	return missing, err
}

// Follow is the hub's. During an outage it waits for the end of that.
func (l *Link) Follow(ctx context.Context, _ string, s worksync.Subscription, send func(worksync.News) error) error {
	connected, release, err := l.Connected(ctx)
	if err != nil {
		return err
	}
	defer release()
	filtered := worksync.Subscription{Source: l.Filter.source(s.Source), Have: s.Have}
	err = l.Client.Follow(connected, l.Binding.Team, filtered, send)
	if connected.Err() == nil {
		l.doubt()
	}
	return err
}
