package link

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/version"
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
	trips   int           // that have ended, either way

	failedAt time.Time
	backoff  time.Duration
	retry    time.Time
	urge     bool // someone is asking, which is worth an earlier try

	told     bool // of this outage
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

func (h *health) become(state api.LinkState, now time.Time) (changed bool) {
	if changed = h.state != state; changed {
		h.state, h.since = state, now
	}
	return changed
}

// succeeded notes a round trip, and reports whether it ends an outage.
func (h *health) succeeded(ctx context.Context, took time.Duration, hubVersion string, now time.Time) (recovered bool) {
	if recovered = !h.usable(); recovered {
		h.connected, h.cut = context.WithCancel(ctx)
	}
	h.lag, h.version, h.backoff, h.probes = took, hubVersion, 0, max(h.probes-1, 0)
	if h.trips++; h.state != api.LinkSlow || took < h.allowed {
		h.become(api.LinkUp, now)
		h.told, h.err = false, nil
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
		h.lag, h.allowed = 2*waited, waited
		h.become(api.LinkSlow, now)
		h.measureAgain()
	}
}

// failed notes a failure, and reports whether the state is new. Jitter is from 0 to 1.
func (h *health) failed(err error, jitter float64, now time.Time) (changed bool) {
	state := api.LinkUnreachable
	h.backoff = min(max(2*h.backoff, firstRetry), lastRetry)
	switch {
	case errors.Is(err, api.ErrBadToken):
		state, h.backoff = api.LinkRevoked, revokedRetry
	case fault.KindOf(err) == fault.Invalid:
		state, h.backoff = api.LinkIncompatible, incompatibleRetry
	}
	h.err, h.failedAt, h.retry = err, now, now.Add(time.Duration(float64(h.backoff)*(1-jitter/4)))
	h.trips++
	h.cut()
	h.measureAgain()
	if changed = h.become(state, now); changed && state != api.LinkUnreachable {
		h.told = false // it will not pass by itself
	}
	return changed
}

// nextTry returns when to try a hub that has failed.
func (h *health) nextTry() time.Time {
	if h.urge && h.state != api.LinkRevoked {
		return h.failedAt.Add(firstRetry)
	}
	return h.retry
}

// problemLocked says what is wrong with the link, if anything, and what to do.
func (l *Link) problemLocked() error {
	b, h := l.Binding, &l.health
	switch h.state {
	case api.LinkRevoked:
		return fault.New(fault.Refused, "the team's hub at %s no longer accepts %s's token, so nothing is shared or checked: get another and run huddle join %[1]s, or run huddle leave", b.URL, b.Member)
	case api.LinkIncompatible:
		return fault.New(fault.Unavailable, "%s", incompatible(b, h.err))
	case api.LinkUnreachable:
		return fault.New(fault.Unavailable, "%s", unreachable(b, h.err))
	case api.LinkSlow:
		return fault.New(fault.Unavailable, "the team's hub at %s is not answering in time", b.URL)
	default:
		return nil
	}
}

// explain returns the error for a request that the hub has not answered.
func (l *Link) explain(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.health.usable() {
		return fault.New(fault.Unavailable, "%s", unreachable(l.Binding, err))
	}
	return l.problemLocked()
}

func unreachable(b enrol.Binding, err error) string {
	return fmt.Sprintf("the team's hub at %s cannot be reached (%s)", b.URL, cause(err))
}

func incompatible(b enrol.Binding, err error) string {
	return fmt.Sprintf("the hub at %s and this machine's Huddle (%s) do not understand each other (%s): upgrade the older one", b.URL, version.String(), cause(err))
}

// cause words a failure briefly, less the advice that suits only a hub on this machine.
func cause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	text, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "lost the hub: "), "; if huddle was upgraded")
	return fmt.Sprintf("%.300s", strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), " "))
}

// notice returns what the user has yet to be told, and takes it as told.
func (l *Link) notice(now time.Time) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return ""
	}
	lines := l.outbox.takeUnclaimed(now)
	h, problem := &l.health, l.problemLocked()
	if problem == nil || h.told || h.state == api.LinkSlow && now.Sub(h.toldSlow) < slowNoticeGap {
		return strings.Join(lines, "\n")
	}
	text := fmt.Sprintf("Huddle: %v.", problem)
	if h.state != api.LinkRevoked {
		text += " Work goes on, and what is shared meanwhile is sent later; huddle status has more."
	}
	if h.told = true; h.state == api.LinkSlow {
		h.toldSlow = now
	}
	return strings.Join(append(lines, text), "\n")
}

// describe makes a round trip, if the hub allows, and says how things stand.
func (l *Link) describe(ctx context.Context) api.LinkStatus {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	share := l.Filter.Share()
	l.mu.Lock()
	defer l.mu.Unlock()
	b, h := l.Binding, &l.health
	if h.state != api.LinkRevoked {
		began, trips := time.Now(), h.trips
		l.probeLocked()
		if !l.waitLocked(ctx, func() bool { return h.trips > trips && (!h.usable() || !l.outbox.behind()) }) {
			l.gaveUpLocked(ctx, began)
		}
	}
	s := api.LinkStatus{URL: b.URL, Team: b.Team, Handle: b.Handle, Member: b.Member, Share: share, State: h.state, Since: h.since, HubVersion: h.version}
	if problem := l.problemLocked(); problem != nil {
		s.Problem = problem.Error()
	} else {
		s.RoundTrip = h.lag
	}
	s.Queued, s.Refused = l.outbox.tally()
	return s
}

func (l *Link) probeLocked() {
	l.health.probes, l.health.urge = max(l.health.probes, 1), true
	l.rouse()
}

// catchUp returns once the hub has all that was queued. If the hub has been failing
// it is tried again, and another failure is the answer.
func (l *Link) catchUp(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := &l.health
	trips := h.trips
	if !h.usable() {
		l.probeLocked()
	}
	settled := l.waitLocked(ctx, func() bool {
		return l.caughtUpLocked() || !h.usable() && (h.trips > trips || h.state == api.LinkRevoked)
	})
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

func (l *Link) caughtUpLocked() bool { return l.health.usable() && !l.outbox.behind() }

// Connected waits until the hub answers and has all that was queued, and returns a
// context that ends with ctx or at the next outage. The caller releases it. It is
// for a long wait on [Link.Client]: after a failure there, call [Link.Stumbled].
func (l *Link) Connected(ctx context.Context) (_ context.Context, release func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waitLocked(ctx, l.caughtUpLocked); ctx.Err() != nil {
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
	return ctx, func() { stop(); cancel() }
}

// doubt has the sender find out whether the hub is still there.
func (l *Link) doubt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.health.usable() {
		l.errands.repeatSurvey() // it may have restarted
		l.probeLocked()
	}
}

// Stumbled tells the link of a failed request, and pauses so that its caller does not
// retry in a storm.
func (l *Link) Stumbled(ctx context.Context) {
	l.doubt()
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

func (l *Link) announceLocked() {
	close(l.changed)
	l.changed = make(chan struct{})
}
