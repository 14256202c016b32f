package setup

import (
	"context"
	"errors"

	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/checkout"
	"huddle/internal/station/enrol"
	"huddle/internal/station/link"
)

// Binding returns the repository's binding to a hub, and whether it has joined a hub.
func (s Setup) Binding() (enrol.Binding, bool, error) { return s.list().Binding(s.Checkout.CommonDir) }

// MayJoin refuses a binding that would replace one to another hub, team or member.
func (s Setup) MayJoin(b enrol.Binding) error {
	if old, joined, _ := s.Binding(); joined && !old.SameMembership(b) { // An unreadable binding counts as none.
		return fault.New(fault.Refused,
			"this repository has joined team %s at %s, as %s: run huddle leave first", old.Team, old.URL, old.Member)
	}
	return nil
}

// Join binds the repository as given, having done what [Setup.Init] does if it is not
// enrolled. The binding must have passed [link.Check] and [Setup.MayJoin].
func (s Setup) Join(ctx context.Context, b enrol.Binding) (Result, error) {
	if err := checkout.Check(ctx, s.Checkout); err != nil {
		return Result{}, err
	}
	b.CommonDir, b.Checkout = s.Checkout.CommonDir, s.Checkout.Root
	b, err := s.list().Bind(b)
	if err != nil {
		return Result{}, err
	}
	if !s.list().Enrolled(s.Checkout) {
		return s.Init(ctx, InitOptions{})
	}
	s.refresh(ctx)
	return Result{
		Checkout: s.Checkout.Root,
		Team:     b.Handle,
		Clients:  []Client{},
		Paused:   s.list().Paused(s.Checkout),
		Link:     s.link(ctx),
	}, nil
}

// Leave undoes [Setup.Join], but for the enrolment, and returns the binding that has
// ended. Unless discard is set, it refuses while something waits to be sent.
func (s Setup) Leave(ctx context.Context, discard bool) (enrol.Binding, bool, error) {
	b, joined, unreadable := s.Binding()
	if !joined {
		return b, unreadable != nil, s.list().Unbind(s.Checkout.CommonDir)
	}
	if n, _ := link.Unsent(s.Home, b); n > 0 && !discard {
		s.link(ctx) // Trying the link sends what is queued.
		if n, err := link.Unsent(s.Home, b); n > 0 || err != nil {
			return b, true, errors.Join(err, fault.New(fault.Refused,
				"the hub has yet to get %d of the intents, notes, messages and tickets that were queued for it: "+
					"wait until it answers, or drop them with huddle leave --discard", n))
		}
	}
	if err := s.list().Unbind(b.CommonDir); err != nil {
		return b, true, err
	}
	s.refresh(ctx)
	return b, true, link.Discard(s.Home, b)
}

// link tries the repository's link and describes it, starting the station if need
// be. It returns nil if the repository has joined no hub.
func (s Setup) link(ctx context.Context) *api.LinkStatus {
	b, joined, _ := s.Binding() // The callers have already reported any error.
	if !joined {
		return nil
	}
	untried := &api.LinkStatus{
		URL:    b.URL,
		Team:   b.Team,
		Handle: b.Handle,
		Member: b.Member,
		Share:  b.Share,
		State:  api.LinkConnecting,
	}
	if s.DryRun {
		return untried
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	hub := instance.StartingClient(s.Home)
	defer hub.Close()
	status, err := api.Link.DoFor(ctx, hub, b.Handle, rpc.None{})
	if err != nil {
		untried.Problem = err.Error()
		return untried
	}
	return &status
}
