package main

import (
	"testing"

	"huddle/internal/station/client/copilot"
	"huddle/internal/station/client/opencode"
	"huddle/internal/testbed/huddletest"
)

// OpenCode runs all its conversations over one MCP connection, and names none in a call.
func TestACallBelongsToTheHookWithItsArguments(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	intents := map[string]string{"ada": "Paint the fence", "bo": "Count the sheep"}
	for name, intent := range intents {
		m.Session(opencode.Name, name, root).Send("PreToolUse", huddletest.Fields{
			"tool_name":  "huddle_update_intent",
			"tool_input": huddletest.Fields{"intent": intent},
		})
	}
	connection := m.Stdio(root, "--enrolled", "--client", string(opencode.Name))
	for name, intent := range intents {
		connection.Call("update_intent", huddletest.Fields{"intent": intent})
		wantOutcome(t, m.Huddle(root, "log"), 0, name+` intends "`+intent)
	}
}

// Copilot CLI names only a subagent's parent, which may be a subagent too.
func TestASubagentsSubagentBelongsToTheConversation(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	s := m.Session(copilot.Name, "", root)
	s.Start()
	s.Send("SubagentStart", huddletest.Fields{"agent_id": "child", "parent_agent_id": s.ID})
	s.Send("SubagentStart", huddletest.Fields{"agent_id": "grandchild", "parent_agent_id": "child"})
	wantOutcome(t, m.Huddle(root, "log", "--all"), 0, "copilot-1.1 is here", "copilot-1.2 is here")
}

// "opencode run" exits after its turn, so its last hook cannot speak. Its question must still be seen.
func TestAOneShotRunsQuestionReachesTheBoard(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	s := m.Session(opencode.Name, "ada", root)
	s.Send("Stop", huddletest.Fields{"attended": false, "last_assistant_message": "Shall I round up or down?"})
	wantOutcome(t, m.Huddle(root, "log", "--all"), 0, `ada asks a question: "Shall I round up or down?"`)
}
