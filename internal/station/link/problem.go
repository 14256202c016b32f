package link

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/enrol"
	"huddle/internal/version"
)

// problemLocked says what is wrong with the link, if anything, and what to do.
func (l *Link) problemLocked() error {
	b, h := l.Binding, &l.health
	switch h.state {
	case api.LinkRevoked:
		return fault.New(
			fault.Refused,
			"the team's hub at %s no longer accepts %s's token, so nothing is shared or checked: "+
				"get another and run huddle join %[1]s, or run huddle leave",
			b.URL,
			b.Member,
		)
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
	return fmt.Sprintf(
		"the hub at %s and this machine's Huddle (%s) do not understand each other (%s): upgrade the older one",
		b.URL,
		version.String(),
		cause(err),
	)
}

// cause words a failure briefly, less the advice that suits only a hub on this machine.
func cause(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	text := err.Error()
	if lost, ok := errors.AsType[*api.LostError](err); ok {
		text = lost.Err.Error()
	}
	if advised, ok := errors.AsType[*rpc.LocalAdviceError](err); ok {
		text = advised.Cause
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' })
	return fmt.Sprintf("%.300s", strings.Join(words, " "))
}

// notice returns what the user has yet to be told, and takes it as told.
func (l *Link) notice(now time.Time) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return ""
	}
	lines := l.outbox.takeUnclaimed(now)
	h := &l.health
	problem := l.problemLocked()
	toldLately := h.state == api.LinkSlow && now.Sub(h.toldSlow) < slowNoticeGap
	if problem == nil || h.told || toldLately {
		return strings.Join(lines, "\n")
	}
	text := fmt.Sprintf("Huddle: %v.", problem)
	if h.state != api.LinkRevoked {
		text += " Work goes on, and what is shared meanwhile is sent later; huddle status has more."
	}
	h.told = true
	if h.state == api.LinkSlow {
		h.toldSlow = now
	}
	return strings.Join(append(lines, text), "\n")
}

// describe makes a round trip, if the hub allows, and says how things stand.
func (l *Link) describe(ctx context.Context) api.LinkStatus {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout) // so that the sender gives up first
	defer cancel()
	share := l.Filter.Share()
	l.mu.Lock()
	defer l.mu.Unlock()
	b, h := l.Binding, &l.health
	if h.state != api.LinkRevoked {
		began := time.Now()
		trips := h.trips
		l.probeLocked()
		if !l.waitLocked(ctx, func() bool { return h.trips > trips && (!h.usable() || !l.outbox.behind()) }) {
			l.gaveUpLocked(ctx, began)
		}
	}
	s := api.LinkStatus{
		URL:        b.URL,
		Team:       b.Team,
		Handle:     b.Handle,
		Member:     b.Member,
		Share:      share,
		State:      h.state,
		Since:      h.since,
		HubVersion: h.version,
	}
	if problem := l.problemLocked(); problem != nil {
		s.Problem = problem.Error()
	} else {
		s.RoundTrip = h.lag
	}
	s.Queued, s.Refused = l.outbox.tally()
	return s
}
