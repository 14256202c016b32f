package station

import (
	"context"

	"huddle/internal/bridge"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
)

// Listen serves the channel of a client's process. It waits until there is a
// prompt for a conversation of that process, and returns it.
func (s *Station) Listen(ctx context.Context, process string) (string, error) {
	ready := make(chan struct{}, 1)
	s.offers.channels.Store(process, ready)
	defer s.offers.channels.CompareAndDelete(process, ready)
	for {
		if e := s.takePrompt(ctx, s.channelOffer(process)); e != nil {
			return e.Text, nil
		}
		select {
		case <-ready:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// Permit is [live.Peer.Permit] for a request that a channel has relayed.
func (s *Station) Permit(ctx context.Context, process string, p bridge.Permission) (allow, asked bool) {
	if o := s.channelOffer(process); o != nil {
		return o.peer.Permit(ctx, p)
	}
	return false, false
}

// channelOffer returns the offer whose client listens on a channel from a process, or nil.
func (s *Station) channelOffer(process string) *activeOffer {
	return s.findOffer(func(o *activeOffer) bool {
		hasChannel := clients.Capabilities(hook.ClientName(o.Agent.Client)).Channel != ""
		return hasChannel && process != "" && o.Agent.Process == process
	})
}
