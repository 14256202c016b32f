package hook

import (
	"encoding/json"
	"strings"

	"huddle/internal/station/hook/patch"
)

func codexSubscriptions() []Subscription {
	return []Subscription{
		{Event: "SessionStart"},
		{Event: "UserPromptSubmit"},
		{Event: "PreToolUse", Matcher: "^(apply_patch|Bash|" + ownTools + ".*)$"},
		{Event: "PostToolUse"},
		{Event: "Stop"},
		{Event: "Interrupt"},
		{Event: "SubagentStart"},
		{Event: "SubagentStop"},
		{Event: "SessionEnd"},
	}
}

type codexArguments struct {
	Command string `json:"command"`
}

func parseCodex(payload []byte) (Event, error) {
	var p common
	if err := json.Unmarshal(payload, &p); err != nil {
		return Event{}, err
	}
	if p.Name == "Interrupt" {
		return p.event(TurnEnd, false), nil
	}
	e := p.event(claudePhase(p.Name))
	if e.Phase != BeforeTool && e.Phase != AfterTool {
		return e, nil
	}
	switch args := arguments[codexArguments](p.Input); p.Tool {
	case "apply_patch":
		e.edit(patch.Parse(args.Command)...)
	case "Bash": // no exit status is sent, so a failed command keeps its effects
		e.run(args.Command, e.Dir)
	default:
		if strings.HasPrefix(p.Tool, ownTools) {
			e.ownTool(p.Input)
		}
	}
	return e, nil
}

func renderCodex(e Event, a Answer) output {
	if e.Phase == TurnEnd && a.Context != "" {
		return block(continuation+a.Context, a.Notice)
	}
	return renderClaude(e, a)
}
