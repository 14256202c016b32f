package station

import (
	"cmp"

	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// stop returns why the agent has stopped, at the end of a turn or at a request for permission. It is nil in
// all but the conversation's primary repository, so that the person is told once.
func (h *hookCall) stop() *team.Stop {
	e := &h.Event
	message := cmp.Or(h.Reply, h.conversation.swapMessage(""))
	switch {
	case h.Secondary:
		return nil
	case e.Phase == hook.Permission:
		return &team.Stop{Reason: team.StopPermission, Text: h.Reply}
	case e.Failed:
		return &team.Stop{Reason: team.StopFailed, Cause: e.Cause, Text: h.Reply}
	case !e.Speaks && h.Reply == "": // the user has interrupted it
		return &team.Stop{Reason: team.StopDone}
	}
	return team.TurnEnded(message)
}

// swapMessage keeps the model's latest message for the end of the turn, and returns the one kept before.
func (c *conversation) swapMessage(message string) (earlier string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	earlier = c.message
	c.message = message
	return earlier
}
