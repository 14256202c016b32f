package link

import (
	"context"
	"errors"
	"time"

	"huddle/internal/fault"
	"huddle/internal/retry"
	"huddle/internal/server/api"
)

// How long the sender leaves a hub alone after a failure.
const (
	firstRetry        = 250 * time.Millisecond // it doubles with each failure
	lastRetry         = 5 * time.Second
	incompatibleRetry = time.Minute
	revokedRetry      = 15 * time.Minute // not never, since a proxy or a restored database may be to blame
)

// slowNoticeGap keeps a link that hovers around a hook's deadline from nagging.
const slowNoticeGap = 30 * time.Minute

// health is what is known of the way to the hub. The link's lock guards it.
type health struct {
	state   api.LinkState
	since   time.Time
	err     error // the last failure
	version string

	lag     time.Duration // how long a round trip is expected to take
	allowed time.Duration // how long the caller waited who found the link slow
	probes  int           // round trips to make, even with nothing to send
	trips   int           // round trips that have ended, either way

	failedAt time.Time
	failures int // in a row
	retryAt  time.Time
	urgent   bool // someone is asking, which is worth an earlier try

	told     bool // the user has heard of this outage
	toldSlow time.Time

	connected context.Context // ends with the next failure
	cut       context.CancelFunc
}

func newHealth(ctx context.Context) health {
	h := health{state: api.LinkConnecting, since: time.Now(), probes: 1}
	h.connected, h.cut = context.WithCancel(ctx)
	return h
}

func (h *health) usable() bool {
	return h.state == api.LinkUp || h.state == api.LinkSlow || h.state == api.LinkConnecting
}

// answersBy reports whether it is worth waiting for the hub until ctx's deadline.
func (h *health) answersBy(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return h.usable() && ctx.Err() == nil && h.lag < time.Until(deadline)
}

func (h *health) setState(state api.LinkState, now time.Time) (changed bool) {
	changed = h.state != state
	if changed {
		h.state = state
		h.since = now
	}
	return changed
}

// succeeded notes a round trip, and reports whether it ends an outage.
func (h *health) succeeded(ctx context.Context, took time.Duration, hubVersion string, now time.Time) (recovered bool) {
	recovered = !h.usable()
	if recovered {
		h.connected, h.cut = context.WithCancel(ctx)
	}
	h.lag = took
	h.version = hubVersion
	h.failures = 0
	h.probes = max(h.probes-1, 0)
	h.trips++
	if h.state != api.LinkSlow || took < h.allowed {
		h.setState(api.LinkUp, now)
		h.told = false
		h.err = nil
	}
	return recovered
}

// measureAgain asks for two round trips: the first may have to connect, or to wait
// out the end of an outage, and so says little of the next.
func (h *health) measureAgain() { h.probes = 2 }

// tooSlow notes that a caller has waited in vain. Until a round trip shows better,
// none with as little time will.
func (h *health) tooSlow(waited time.Duration, now time.Time) {
	if h.usable() {
		h.lag = 2 * waited
		h.allowed = waited
		h.setState(api.LinkSlow, now)
		h.measureAgain()
	}
}

// failed notes a failure, and reports whether the state is new.
func (h *health) failed(err error, now time.Time) (changed bool) {
	state := api.LinkUnreachable
	backoff := retry.Backoff{First: firstRetry, Max: lastRetry}
	switch {
	case errors.Is(err, api.ErrBadToken):
		state = api.LinkRevoked
		backoff = retry.Backoff{First: revokedRetry, Max: revokedRetry}
	case fault.KindOf(err) == fault.Invalid:
		state = api.LinkIncompatible
		backoff = retry.Backoff{First: incompatibleRetry, Max: incompatibleRetry}
	}
	h.err = err
	h.failedAt = now
	h.retryAt = now.Add(backoff.Delay(h.failures))
	h.failures++
	h.trips++
	h.cut()
	h.measureAgain()
	changed = h.setState(state, now)
	if changed && state != api.LinkUnreachable {
		h.told = false // it will not pass by itself
	}
	return changed
}

// nextTry returns when to try a hub that has failed.
func (h *health) nextTry() time.Time {
	if h.urgent && h.state != api.LinkRevoked {
		return h.failedAt.Add(firstRetry)
	}
	return h.retryAt
}
