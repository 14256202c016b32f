package station

import (
	"context"
	"errors"

	"huddle/internal/bridge/peer/live"
	"huddle/internal/rpc"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// Wait serves a hook that keeps running after the start of a session or the end of a turn, in order to
// wake its agent. It returns the text to wake the agent with, or an empty response if this hook must
// no longer wake it. Again says that the wait is being resumed after a restart.
func (s *Station) Wait(ctx context.Context, req HookRequest, again bool) (HookResponse, error) {
	h, err := s.newHookCall(&req)
	if err != nil {
		return HookResponse{}, err
	}
	// Mark the agent idle here, because the hook that would do so runs in parallel and may be later.
	// At a start that is done only if no hook has run yet: a session that starts with a prompt may be busy.
	if !again && (req.Event.Phase == hook.TurnEnd || !h.conversation.stateKnown.Load()) {
		if err := s.markIdle(ctx, h); err != nil {
			return HookResponse{}, err
		}
	}
	reason, err := s.awaitWakeReason(ctx, h)
	if reason.prompt != nil {
		return HookResponse{Answer: hook.Answer{Context: reason.prompt.Text}}, nil
	}
	s.AddTestOutput(h.Checkout.Root, reason.reply.Alerts)
	return h.respond(reason.reply), err
}

// markIdle tells the hub that the agent is idle.
func (s *Station) markIdle(ctx context.Context, h *hookCall) error {
	_, err := s.call(ctx, h.team, team.Call{Who: h.call.Who, Then: team.Idle, Carry: team.CarryNone})
	return err
}

var errSuperseded = errors.New("a later turn has ended")

// awaitWake returns the alerts that are worth a turn, or none if the agent stops
// being idle or a later wait takes over. It fails with errPromptReady for a peer's prompt.
func (s *Station) awaitWake(ctx context.Context, h *hookCall) (team.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.mu.Lock()
	if h.conversation.cancelWait != nil {
		h.conversation.cancelWait()
	}
	h.conversation.cancelWait = func() { cancel(errSuperseded) }
	h.conversation.interruptWait = func() { cancel(errPromptReady) }
	s.mu.Unlock()
	if o := s.offerOf(h.Who.Keys[0]); o != nil && o.peer.Ready() {
		s.signalPrompt(o.Offer)
	}
	for {
		due, err := rpc.AwaitWake.DoFor(ctx, s.hub, h.team, h.call.Who)
		if errors.Is(context.Cause(ctx), errSuperseded) {
			return team.Reply{}, nil
		}
		if errors.Is(context.Cause(ctx), errPromptReady) {
			return team.Reply{}, errPromptReady
		}
		if name, _ := h.repository.team(s.ctx); name != h.team && ctx.Err() == nil { // it has joined a hub, or left one
			h.team = name
			if s.markIdle(ctx, h) == nil {
				continue
			}
		}
		if !due {
			return team.Reply{}, err
		}
		reply, err := s.call(
			context.WithoutCancel(ctx),
			h.team,
			team.Call{Who: h.call.Who, Then: team.Idle, Carry: team.CarryWaking},
		)
		if err != nil || len(reply.Alerts) > 0 {
			return reply, err
		}
	}
}

// A wakeReason is why an agent is to be woken: for alerts, or for a peer's prompt. If it has neither,
// this wait must not wake the agent.
type wakeReason struct {
	reply  team.Reply
	prompt *live.Prompt
}

// awaitWakeReason is [Station.awaitWake] for a conversation that may be, or become, offered.
func (s *Station) awaitWakeReason(ctx context.Context, h *hookCall) (wakeReason, error) {
	for {
		reply, err := s.awaitWake(ctx, h)
		if !errors.Is(err, errPromptReady) {
			return wakeReason{reply: reply}, err
		}
		if e := s.takePrompt(ctx, s.offerOf(h.Who.Keys[0])); e != nil {
			return wakeReason{prompt: e}, nil
		}
	}
}
