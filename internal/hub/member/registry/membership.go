package registry

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/time/rate"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
)

// Each member's share of a hub, in each of its teams. A busy agent makes two or
// three requests a second, and an idle one holds one open.
const (
	DefaultRate  = 500 // requests a second
	BurstSeconds = 4   // how many seconds' worth may come at once
	MaxOpen      = 512 // requests in progress, streams included
)

// A Membership is one member of one team, with its rate limit. It lasts until its token is revoked.
type Membership struct {
	member.Identity

	// Valid ends when the token is revoked.
	Valid  context.Context
	revoke context.CancelFunc

	limiter *rate.Limiter
	open    atomic.Int32
}

func newMembership(id member.Identity, perSecond int) *Membership {
	perSecond = cmp.Or(perSecond, DefaultRate)
	m := &Membership{Identity: id, limiter: rate.NewLimiter(rate.Limit(perSecond), BurstSeconds*perSecond)}
	m.Valid, m.revoke = context.WithCancel(context.Background())
	return m
}

// Enter counts a request against the member's share, or refuses it until later.
// Each that is admitted ends with [Membership.Leave].
func (m *Membership) Enter() error {
	if !m.limiter.Allow() {
		return fault.New(fault.Unavailable,
			"%s is over its limit of %.0f requests a second: slow down, and look for an agent that is in a loop",
			m.Name, m.limiter.Limit())
	}
	if m.open.Add(1) > MaxOpen {
		m.Leave()
		return fault.New(fault.Unavailable, "%s is at its limit of %d open requests and streams: close some",
			m.Name, MaxOpen)
	}
	return nil
}

// Leave ends a request that [Membership.Enter] admitted.
func (m *Membership) Leave() { m.open.Add(-1) }
