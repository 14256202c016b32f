package playbook

import (
	"context"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/playbook/rules"
	"huddle/internal/shorten"
)

// maxSends is how many jobs may be under way before a handoff waits to be sent.
const maxSends = 16

// sendHandoffs sends the pending handoffs that are for remote peers. Each is taken
// first, in a commit, so that no crash and no other clone can send it twice.
func (s *Scheduler) sendHandoffs(ctx context.Context, b *rules.Board) error {
	skips := b.Skips(b.Runs(), s.pb.evidence(ctx, b))
	for _, h := range b.Handoffs {
		waiting := h.Remote && h.Status == rules.Pending && !s.jobs[h.ID]
		canSend := s.pb.opts.Send != nil && len(s.jobs) < maxSends
		if !waiting || !canSend {
			continue
		}
		peer := b.RemotePeer(h)
		if i := slices.IndexFunc(skips, func(k rules.Skip) bool { return k.Product.Name == h.Product }); i >= 0 {
			s.skip(Event{Agent: peer, Skipped: skips[i].String()})
			continue
		}
		permissions, err := s.pb.permissions(b)
		if err != nil {
			return err
		}
		if !permissions.Accepted(rules.RemotePermission(peer)) {
			return notAcceptedError(rules.RemotePermission(peer))
		}
		taken, err := s.pb.MoveHandoff(ctx, h.ID, rules.Take, h.To, "")
		switch {
		case err == nil:
			s.spawn(h.ID, func() recordFunc { return s.pb.send(ctx, peer, taken, b.Plan.TimeLimit.Duration) })
		case fault.KindOf(err) != fault.Refused:
			return err
		case len(s.jobs) == 0:
			s.skip(Event{Agent: peer, Skipped: err.Error()})
		}
	}
	return nil
}

// send gives a handoff to a peer and waits for the reply. It returns the function that writes the
// reply in the handoff's row.
func (pb *Playbook) send(ctx context.Context, peer string, h rules.Handoff, limit time.Duration) recordFunc {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	step := rules.Finish
	reply, err := pb.opts.Send(limited, peer, h)
	if err != nil {
		step = rules.Fail
		reply = err.Error()
	}
	reply = shorten.Chars(mask.Secrets(reply), rules.MaxTextBytes/utf8.UTFMax)
	return func() (Event, error) {
		recordReply := func(b *rules.Board) (rules.Handoff, string, error) {
			h, err := b.RecordReply(h.ID, step, reply)
			return h, fmt.Sprintf("marks %s %s: %s", h.ID, h.Status, h.Action), err
		}
		ended, err := change(context.WithoutCancel(ctx), pb, h.To, recordReply)
		if err != nil {
			return Event{Agent: peer, Skipped: "the reply to " + h.ID + " is not recorded"}, err
		}
		return Event{Agent: peer, Handoff: &ended}, nil
	}
}
