package station

import (
	"context"
	"errors"

	"huddle/internal/bridge/peer/live"
	"huddle/internal/sleep"
	"huddle/internal/station/client"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// errPromptReady ends the wait of an offered conversation for which a prompt is ready.
var errPromptReady = errors.New("a peer's prompt is ready")

// updateOffer passes an event to the peer of an offered conversation. Continues says that alerts will keep
// the turn from ending. An offer ends with a /clear.
func (s *Station) updateOffer(h *hookCall, continues bool) {
	for _, earlier := range h.call.Who.Keys[1:] {
		s.endOffer(earlier, "was cleared")
	}
	e := &h.Event
	o := s.offerOf(h.Who.Keys[0])
	message := h.Reply
	h.Reply = "" // the request may be saved to disk, and the reply must not be
	if o == nil || e.Subagent != "" {
		return
	}
	switch e.Phase {
	case hook.Prompt, hook.BeforeTool, hook.AfterTool:
		o.peer.Working(e.Prompt)
	case hook.TurnEnd:
		o.peer.Ended(live.Ending{Message: message, Failed: !e.Speaks, Continues: continues})
	case hook.End:
		s.endOffer(o.key(), "has ended")
	case hook.Start, hook.Permission, hook.Message, hook.SubagentStart, hook.SubagentEnd:
	}
}

// signalPrompt signals that a prompt is ready for an offered conversation. It signals the client's channel if
// there is one, and otherwise the wait for a wake-up. A wait that starts later checks for itself.
func (s *Station) signalPrompt(o Offer) {
	if ready, ok := s.offers.channels.Load(o.Agent.Process); ok {
		sleep.Wake(ready.(chan struct{}))
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conversationsOfLocked(o.key()) {
		if c.interruptWait != nil {
			c.interruptWait()
		}
	}
}

// takePrompt claims the prompt that is ready for an offer, if any. The offer may be nil.
func (s *Station) takePrompt(ctx context.Context, o *activeOffer) *live.Prompt {
	if o == nil || ctx.Err() != nil {
		return nil
	}
	e := o.peer.Take()
	if e != nil {
		// Mark the agent busy, so that no alert wakes it as well. If this fails, its next hook does it.
		_, _ = s.call(ctx, o.Team, team.Call{Who: team.Who{Keys: o.Agent.Keys}, Carry: team.CarryNone})
	}
	return e
}

// sendPrompt starts a turn with a peer's prompt, and reports whether the agent is still idle.
func (s *Station) sendPrompt(h *hookCall, e *live.Prompt) (idle bool) {
	err := startTurn(e.Context(), h, e.Text)
	if err == nil {
		return false
	}
	busy := errors.Is(err, client.ErrBusy)
	e.Fail(err, busy)
	return !busy && s.markIdle(s.ctx, h) == nil
}
