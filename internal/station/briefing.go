package station

import (
	"cmp"
	"strings"

	"huddle/internal/playbook"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// loadPlaybook loads the playbook's briefing, if there is a playbook, for a conversation that is starting or
// is being briefed late.
func (h *hookCall) loadPlaybook() {
	e := &h.Event
	if !e.Speaks || !h.call.Brief && e.Phase != hook.SubagentStart {
		return
	}
	names := []string{e.AgentType}
	if e.Subagent == "" { // a subagent only inherits its parent's variables
		names = append(names, string(h.Who.Name), string(h.Who.Suggested), string(h.Who.Role))
	}
	dir := h.Checkout.Root
	if _, inside := h.Checkout.Rel(e.Dir); inside {
		dir = cmp.Or(e.Dir, dir)
	}
	h.briefing = playbook.BriefingFor(dir, names...)
	// The playbook's handoffs are addressed to this role.
	role := team.Name(h.briefing.Agent)
	if _, err := (team.Call{Who: team.Who{Name: role}}).Clean(); err == nil && e.AgentType != "" {
		h.call.Who.Role = cmp.Or(h.call.Who.Role, role)
	}
}

// withPlaybook adds the playbook's briefing to what the hub has to say, in the room left.
func (h *hookCall) withPlaybook(context string) string {
	if text := h.briefing.Text(hook.MaxContext - len(context) - 1); text != "" {
		return strings.TrimPrefix(context+"\n"+text, "\n")
	}
	return context
}

// briefLate asks for the briefing after a tool call, if the conversation may have missed it at its
// start. Either it was in another repository then, or its client may drop what a hook says at the
// start.
func (h *hookCall) briefLate() {
	e := &h.Event
	due := &h.conversation.briefingDue
	switch {
	case e.Phase == hook.Start && clients.Capabilities(e.Client).DropsBriefing:
		h.call.Carry = team.CarryNone
		due.Store(true)
	case e.Phase != hook.Start && h.Entered:
		due.Store(true)
	}
	if e.Phase == hook.AfterTool && e.Speaks && due.Load() {
		h.call.Brief = true
	}
}
