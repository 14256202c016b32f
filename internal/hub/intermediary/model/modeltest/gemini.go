package modeltest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
)

// gemini is Gemini's form of chat completions, which differs in how it fails.
type gemini struct{ openAI }

func (g gemini) reply(s Step, turn int) object {
	answer := g.openAI.reply(s, turn)
	malformed := slices.ContainsFunc(s.Calls, func(c Call) bool { return !json.Valid([]byte(c.Arguments)) })
	switch {
	case s.Refused:
		answer["choices"] = []object{{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}}
	case malformed:
		answer["choices"] = []object{{
			"index": 0, "finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL",
			"message": object{"role": "assistant"},
		}}
	}
	return answer
}

func (gemini) failure(_ http.Header, s Step) any {
	status := object{"code": s.Status, "message": s.Text, "status": "UNKNOWN"}
	if s.RetryAfter > 0 {
		status["status"] = "RESOURCE_EXHAUSTED"
		status["details"] = []object{{
			"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": strconv.Itoa(s.RetryAfter) + "s",
		}}
	}
	return []object{{"error": status}}
}
