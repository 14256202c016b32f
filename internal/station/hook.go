package station

import (
	"context"
	"time"

	"huddle/internal/fault"
	"huddle/internal/playbook"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/guard"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// A hookCall holds the state for handling one hook event, and builds the call to the hub.
type hookCall struct {
	*HookRequest
	repository   *repository
	conversation *conversation
	team         string
	call         team.Call
	briefing     playbook.Briefing
	assessment   *guard.Assessment // of the tool call that is about to run, if it has operations
}

// newHookCall checks a request, and finds its repository, conversation and team.
func (s *Station) newHookCall(req *HookRequest) (*hookCall, error) {
	enrolled := s.repository(req.Checkout.CommonDir) != nil || s.list.Enrolled(req.Checkout)
	if len(req.Who.Keys) != 1 || !enrolled {
		return nil, fault.New(fault.Invalid, "the event is not from a session in an enrolled repository")
	}
	r, err := s.follow(req.Checkout.CommonDir)
	if err != nil {
		return nil, err
	}
	h := &hookCall{HookRequest: req, repository: r}
	h.conversation, h.call.Who = s.identify(req)
	h.call.Who.TeamWakes = s.config.TeamWakes
	h.team, err = r.team(s.ctx) // not the hook's context, so that a slow git can finish for the next hook
	return h, err
}

// Hook handles an event: it tells the hub what the agent is doing, and returns what to tell the agent.
func (s *Station) Hook(ctx context.Context, req HookRequest) (HookResponse, error) {
	if _, warm := s.warm.Load(req.Checkout.CommonDir); !warm {
		if !req.Cold && req.Event.Phase != hook.End { // a client does not wait long for its last hook
			return HookResponse{Cold: true}, nil
		}
		defer s.warm.Store(req.Checkout.CommonDir, true)
	}
	if !req.Cold && (req.editsSlowFile() || s.needsGuardTime(&req)) {
		return HookResponse{Cold: true}, nil
	}
	began := time.Now()
	h, err := s.newHookCall(&req)
	if err != nil {
		return HookResponse{}, err
	}
	h.noteEnded()
	h.fillCall(ctx)
	h.guardEvent(ctx)
	settleVanished := h.addVanished(ctx, began.Add(req.GitTimeout))
	h.dropToldLosses()
	h.briefLate()
	h.repository.current.Load().syncer.redactStale(ctx, h.call.Stale)
	h.loadPlaybook()
	// A hub on another machine gets whatever is left of git's time-out, and a third of it more.
	callCtx, cancel := context.WithDeadline(ctx, began.Add(req.GitTimeout*4/3))
	defer cancel()
	reply, err := s.call(callCtx, h.team, h.call)
	h.requestTests()
	s.AddTestOutput(h.Checkout.Root, reply.Alerts)
	h.guardReply(&reply)
	settleVanished(err == nil)
	h.noteBegun(reply)
	if !req.Secondary {
		s.updateOffer(h, len(reply.Alerts) > 0)
	}
	if err != nil {
		return HookResponse{}, err
	}
	h.conversation.stateKnown.Store(true)
	if h.call.Brief && req.Event.Phase == hook.AfterTool {
		h.conversation.briefingDue.Store(false)
	}
	if reply.Hold != "" {
		h.forgetEdits()
	}
	can := clients.Capabilities(req.Event.Client)
	if can.Waker != nil {
		s.updateWait(h, len(reply.Alerts) > 0)
	}
	if reply.Outage {
		reply.Alerts = append(reply.Alerts, h.warnings()...)
	}
	if reply.Hold == "" {
		reply.Alerts = append(reply.Alerts, h.otherCheckoutAlerts()...)
	}
	resp := h.respond(reply)
	// A notice is given only once, so it is not asked for unless the user will see it.
	shown := can.Notices && !req.Event.Last() && ctx.Err() == nil
	if shown && s.Notice != nil {
		resp.Answer.Notice = s.Notice(h.team)
	}
	return resp, nil
}

// fillCall fills in the call to the hub from the event.
func (h *hookCall) fillCall(ctx context.Context) {
	e := &h.Event
	c := &h.call
	// The reply of one of our own tools carries the alerts itself.
	if !e.Speaks || e.OwnTool && e.Phase == hook.BeforeTool {
		c.Carry = team.CarryNone
	}
	switch e.Phase {
	case hook.Start:
		h.beforeBriefing(ctx)
		c.Brief = true
		c.Then = team.Idle
		switch e.Source {
		case "compact": // it happens during a turn, or between two if the user asks for it
			c.Lost = team.LostDetail
			c.Then = team.Unchanged
		case "clear":
			c.Lost = team.LostAll
		}
	case hook.Prompt:
		c.Prompt = e.Prompt
		h.conversation.swapMessage("")
	case hook.BeforeTool:
		h.beforeTool(ctx)
	case hook.AfterTool:
		h.afterTool(ctx)
	case hook.Permission:
		c.Then = team.Idle
		c.Stop = h.stop()
	case hook.Message:
		h.conversation.swapMessage(h.Reply)
		c.Then = team.Unchanged
	case hook.TurnEnd:
		h.beforeTurnEnd(ctx)
		c.Stop = h.stop()
		c.Then = team.Idle
		c.Carry = team.CarryAddressed
		if e.Continued || !e.Speaks {
			c.Carry = team.CarryNone
		}
	case hook.End, hook.SubagentEnd:
		c.Then = team.Gone
		if e.Source == "clear" {
			c.Then = team.Idle
		}
	case hook.SubagentStart:
	}
}
