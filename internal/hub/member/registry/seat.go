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

// A Membership is a member's place in one team, for as long as its token holds.
type Membership struct {
	member.Identity

	// Valid ends when the token is revoked.
	Valid  context.Context
	revoke context.CancelFunc

	limiter *rate.Limiter
	open    atomic.Int32
}

func newSeat(id member.Identity, perSecond int) *Membership {
	perSecond = cmp.Or(perSecond, DefaultRate)
	s := &Membership{Identity: id, limiter: rate.NewLimiter(rate.Limit(perSecond), BurstSeconds*perSecond)}
	s.Valid, s.revoke = context.WithCancel(context.Background())
	return s
}

// Enter counts a request against the member's share, or refuses it until later.
// Each that is admitted ends with [Membership.Leave].
func (s *Membership) Enter() error {
	if !s.limiter.Allow() {
		return fault.New(fault.Unavailable, "%s is over its limit of %.0f requests a second: slow down, and look for an agent that is in a loop", s.Name, s.limiter.Limit())
	}
	if s.open.Add(1) > MaxOpen {
		s.Leave()
		return fault.New(fault.Unavailable, "%s is at its limit of %d open requests and streams: close some", s.Name, MaxOpen)
	}
	return nil
}

// Leave ends a request that [Membership.Enter] admitted.
func (s *Membership) Leave() { s.open.Add(-1) }
