package link

import (
	"context"
	"time"

	"huddle/internal/fault"
	"huddle/internal/server/api"
)

func (l *Link) probeLocked() {
	l.health.probes = max(l.health.probes, 1)
	l.health.urgent = true
	l.wakeSender()
}

// catchUp returns once the hub has all that was queued. If the hub has been failing
// it is given a moment to do better, and then the failure is the answer.
func (l *Link) catchUp(ctx context.Context) error {
	const recoveryTimeout = 2 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	h := &l.health
	if trips := h.trips; !h.usable() && h.state != api.LinkRevoked {
		trying, cancel := context.WithTimeout(ctx, recoveryTimeout)
		defer cancel()
		l.probeLocked()
		l.waitLocked(trying, func() bool { return h.trips > trips })
	}
	settled := l.waitLocked(ctx, func() bool { return !h.usable() || !l.outbox.behind() })
	switch {
	case l.ctx.Err() != nil:
		return errClosed
	case !h.usable():
		return l.problemLocked()
	case !settled:
		return fault.New(fault.Unavailable, "%s", unreachable(l.Binding, context.DeadlineExceeded))
	}
	return nil
}

// Connected waits until the hub answers and has all that was queued, and returns a
// context that ends with ctx or at the next outage. The caller releases it. It is
// for a long wait on [Link.Client]: after a failure there, call [Link.PauseAfterFailure].
func (l *Link) Connected(ctx context.Context) (_ context.Context, release func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waitLocked(ctx, func() bool { return l.health.usable() && !l.outbox.behind() })
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if l.ctx.Err() != nil {
		return nil, nil, errClosed
	}
	ctx, release = l.untilOutageLocked(ctx)
	return ctx, release, nil
}

func (l *Link) untilOutageLocked(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(l.health.connected, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// checkHub has the sender find out whether the hub is still there.
func (l *Link) checkHub() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.health.usable() {
		l.piggyback.repeatSurvey() // it may have restarted
		l.probeLocked()
	}
}

// PauseAfterFailure tells the link of a failed request, and pauses so that its caller does not
// retry in a storm.
func (l *Link) PauseAfterFailure(ctx context.Context) {
	l.checkHub()
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	case <-l.ctx.Done():
	}
}

// waitLocked gives the lock up until done holds, which it reports, or until ctx
// ends or the link stops.
func (l *Link) waitLocked(ctx context.Context, done func() bool) bool {
	for !done() {
		if ctx.Err() != nil || l.ctx.Err() != nil {
			return false
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-l.ctx.Done():
		}
		l.mu.Lock()
	}
	return true
}

func (l *Link) notifyLocked() {
	close(l.changed)
	l.changed = make(chan struct{})
}
