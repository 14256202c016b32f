package station

import (
	"cmp"
	"strings"

	"huddle/internal/playbook"
	"huddle/internal/station/hook"
	"huddle/internal/team"
)

// greet finds what the playbook, if there is one, has for a conversation that is
// starting, or has its briefing late. No other event looks for one.
func (t *turn) greet() {
	e := &t.Event
	if !e.Speaks || !t.call.Brief && e.Phase != hook.SubagentStart {
		return
	}
	names := []string{e.AgentType}
	if e.Subagent == "" { // a subagent only inherits its parent's variables
		names = append(names, string(t.Who.Name), string(t.Who.Suggested), string(t.Who.Role))
	}
	dir := t.Checkout.Root
	if _, inside := t.Checkout.Rel(e.Dir); inside {
		dir = cmp.Or(e.Dir, dir)
	}
	t.briefing = playbook.BriefingFor(dir, names...)
	// Under that role, its handoffs find it.
	role := team.Name(t.briefing.Agent)
	if _, err := (team.Call{Who: team.Who{Name: role}}).Clean(); err == nil && e.AgentType != "" {
		t.call.Who.Role = cmp.Or(t.call.Who.Role, role)
	}
}

// briefed adds the playbook's briefing to what the hub has to say, in the room left.
func (t *turn) briefed(context string) string {
	if text := t.briefing.Text(hook.MaxContext - len(context) - 1); text != "" {
		return strings.TrimPrefix(context+"\n"+text, "\n")
	}
	return context
}
