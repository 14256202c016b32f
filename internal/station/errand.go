package station

import (
	"context"
	"errors"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/live"
	"huddle/internal/rpc"
	"huddle/internal/sleep"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// errAsked ends the wait of an offered conversation for which a prompt is ready.
var errAsked = errors.New("a peer's prompt is ready")

// tendOffer tells the desk of an offered conversation what an event says of it.
// The offer does not pass to the session that follows a /clear.
func (s *Station) tendOffer(t *turn, goesOn bool) {
	for _, earlier := range t.call.Who.Keys[1:] {
		s.endOffer(earlier, "was cleared")
	}
	e, o := &t.Event, s.offerOf(t.Who.Keys[0])
	message := t.Reply
	if t.Reply = ""; o == nil || e.Subagent != "" { // a sleeper's request is stored
		return
	}
	switch e.Phase {
	case hook.Prompt, hook.BeforeTool, hook.AfterTool:
		o.desk.Working(e.Prompt)
	case hook.TurnEnd:
		o.desk.Ended(live.Ending{Message: message, Failed: !e.Speaks, Continues: goesOn})
	case hook.End:
		s.endOffer(o.key(), "has ended")
	case hook.Start, hook.SubagentStart, hook.SubagentEnd:
	}
}

// ring rouses whatever can start a turn in an offered conversation: its channel if
// it has one, or else the wait for its wake-up. One that comes later looks by itself.
func (s *Station) ring(o Offer) {
	if bell, ok := s.offers.channels.Load(o.Agent.Process); ok {
		sleep.Wake(bell.(chan struct{}))
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conversationsOfLocked(o.key()) {
		if c.rouse != nil {
			c.rouse()
		}
	}
}

// A summons is the reason to wake an agent: alerts, or else an errand. With neither,
// waking it is no longer this wait's job.
type summons struct {
	reply  team.Reply
	errand *live.Prompt
}

// awaitSummons is [Station.awaitWake] for a conversation that may be, or become, offered.
func (s *Station) awaitSummons(ctx context.Context, t *turn) (summons, error) {
	for {
		reply, err := s.awaitWake(ctx, t)
		if !errors.Is(err, errAsked) {
			return summons{reply: reply}, err
		}
		if e := s.takeErrand(ctx, s.offerOf(t.Who.Keys[0])); e != nil {
			return summons{errand: e}, nil
		}
	}
}

// takeErrand returns the errand that is ready, if any, for an offer that may be nil.
func (s *Station) takeErrand(ctx context.Context, o *offer) *live.Prompt {
	if o == nil || ctx.Err() != nil {
		return nil
	}
	e := o.desk.Take()
	if e != nil { // so that no alert wakes it as well; if this fails, its next hook says the same
		_, _ = rpc.Call.DoFor(ctx, s.hub, o.Team, rpc.CallRequest{Call: team.Call{Who: team.Who{Keys: o.Agent.Keys}, Carry: team.CarryNone}})
	}
	return e
}

// sendPrompt starts a turn with an errand, and reports whether the agent is still idle.
func (s *Station) sendPrompt(t *turn, e *live.Prompt) (idle bool) {
	err := startTurn(e.Context(), t, e.Text)
	if err == nil {
		return false
	}
	busy := errors.Is(err, client.ErrBusy)
	e.Fail(err, busy)
	return !busy && s.idle(s.ctx, t) == nil
}

// Listen serves the channel of a client's process. It waits until there is a
// prompt for a conversation of that process, and returns it.
func (s *Station) Listen(ctx context.Context, process string) (string, error) {
	bell := make(chan struct{}, 1)
	s.offers.channels.Store(process, bell)
	defer s.offers.channels.CompareAndDelete(process, bell)
	for {
		if e := s.takeErrand(ctx, s.channelOffer(process)); e != nil {
			return e.Text, nil
		}
		select {
		case <-bell:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// Permit is [live.Peer.Permit] for a request that a channel has relayed.
func (s *Station) Permit(ctx context.Context, process string, p bridge.Permission) (allow, asked bool) {
	if o := s.channelOffer(process); o != nil {
		return o.desk.Permit(ctx, p)
	}
	return false, false
}

func (s *Station) channelOffer(process string) *offer {
	return s.findOffer(func(o *offer) bool {
		hasChannel := clients.Capabilities(hook.ClientName(o.Agent.Client)).Channel != ""
		return hasChannel && process != "" && o.Agent.Process == process
	})
}
