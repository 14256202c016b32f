package station

import (
	"context"
	"errors"

	"huddle/internal/rpc"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// Wait serves a hook that stays behind, at the start of a session or the end of a
// turn, to wake its agent. It returns what to wake it with or, once that is no
// longer its job, nothing. If again is set, the wait is taken up after a restart.
func (s *Station) Wait(ctx context.Context, req HookRequest, again bool) (HookResponse, error) {
	t, err := s.begin(&req)
	if err != nil {
		return HookResponse{}, err
	}
	// The hook that says so runs beside this one, and may be later. But a session
	// that starts with a prompt may by now be busy.
	if !again && (req.Event.Phase == hook.TurnEnd || !t.conversation.begun.Load()) {
		if err := s.idle(ctx, t); err != nil {
			return HookResponse{}, err
		}
	}
	why, err := s.awaitSummons(ctx, t)
	if why.errand != nil {
		return HookResponse{Answer: hook.Answer{Context: why.errand.Text}}, nil
	}
	return t.respond(why.reply), err
}

func (s *Station) idle(ctx context.Context, t *turn) error {
	_, err := rpc.Call.DoFor(ctx, s.hub, t.team, rpc.CallRequest{Call: team.Call{Who: t.call.Who, Then: team.Idle, Carry: team.CarryNone}})
	return err
}

var errSuperseded = errors.New("a later turn has ended")

// awaitWake returns the alerts that are worth a turn, or none if the agent stops
// being idle or a later wait takes over. It fails with errAsked for a peer's prompt.
func (s *Station) awaitWake(ctx context.Context, t *turn) (team.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.mu.Lock()
	if t.conversation.halt != nil {
		t.conversation.halt()
	}
	t.conversation.halt = func() { cancel(errSuperseded) }
	t.conversation.rouse = func() { cancel(errAsked) }
	s.mu.Unlock()
	if o := s.offerOf(t.Who.Keys[0]); o != nil && o.desk.Ready() {
		s.ring(o.Offer)
	}
	for {
		due, err := rpc.AwaitWake.DoFor(ctx, s.hub, t.team, t.call.Who)
		if errors.Is(context.Cause(ctx), errSuperseded) {
			return team.Reply{}, nil
		}
		if errors.Is(context.Cause(ctx), errAsked) {
			return team.Reply{}, errAsked
		}
		if name, _ := t.repository.team(s.ctx); name != t.team && ctx.Err() == nil { // it has joined a hub, or left one
			if t.team = name; s.idle(ctx, t) == nil {
				continue
			}
		}
		if !due {
			return team.Reply{}, err
		}
		reply, err := rpc.Call.DoFor(context.WithoutCancel(ctx), s.hub, t.team, rpc.CallRequest{Call: team.Call{Who: t.call.Who, Then: team.Idle, Carry: team.CarryWaking}})
		if err != nil || len(reply.Alerts) > 0 {
			return reply, err
		}
	}
}
