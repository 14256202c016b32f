package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/bridge"
)

// A peer's request for a permission is put to the client's user, never to its
// model, as an elicitation. The newest protocol ends the call with the question,
// and the client calls again with the answer; in older ones the server asks.

// answerWait is how long the client has to answer a question that ended a call.
const answerWait = 5 * time.Minute

// permitInput names the question, and the one field of its form. The form must not
// be empty, since a client that approves everything may accept such a one unseen.
const permitInput = "allow"

func canElicit(req *sdk.CallToolRequest) bool {
	c := req.ClientCapabilities()
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// answersFor reports whether the task waits for a permission that this call's user can decide. Only the
// agent that started a task may answer its requests.
func (q *askCall) answersFor(t bridge.Task) bool {
	return t.Permission != nil && canElicit(q.request) && t.Caller.Agent == q.by.Agent && t.Caller.Team == q.by.Team
}

// permitResult returns the result that ends a call with the question, in the newest protocol.
func permitResult(t bridge.Task) *sdk.CallToolResult {
	return &sdk.CallToolResult{
		InputRequests: sdk.InputRequestMap{permitInput: permitQuestion(t)},
		RequestState:  permitState(t),
	}
}

// elicit is [bridge.Asker.Decide], in the older protocols.
func (q *askCall) elicit(ctx context.Context, t bridge.Task) bool {
	answer, _ := q.request.Session.Elicit(ctx, permitQuestion(t)) // no answer is a denial
	return allows(answer)
}

func allows(answer *sdk.ElicitResult) bool {
	return answer != nil && answer.Action == "accept" && answer.Content[permitInput] == true
}

// resume continues a call that ended with a question, now that the client has the answer.
func (q *askCall) resume(ctx context.Context) error {
	state := q.request.Params.RequestState
	q.id, _, _ = strings.Cut(state, " ")
	answer, _ := q.request.Params.InputResponses[permitInput].(*sdk.ElicitResult)
	return q.permit(ctx, state, answer)
}

// permit passes an answer on, unless the peer has withdrawn the request that was shown.
func (q *askCall) permit(ctx context.Context, shown string, answer *sdk.ElicitResult) error {
	t, _, err := q.Bridge.Task(ctx, q.by, q.id)
	if err != nil || t.Permission == nil || permitState(t) != shown {
		return err
	}
	return bridge.Answer(ctx, q.Bridge, q.by, t, allows(answer))
}

// permitState identifies the request that a task waits for.
func permitState(t bridge.Task) string { return fmt.Sprint(t.ID, " ", t.Updated.UnixNano()) }

func permitQuestion(t bridge.Task) *sdk.ElicitParams {
	act, details := t.Permission.Describe()
	lines := []string{t.Peer + " asks to: " + strconv.Quote(act)}
	for _, detail := range details {
		lines = append(lines, strconv.Quote(detail))
	}
	form, _ := json.Marshal(schema{ // a schema always encodes
		Type: "object", Required: []string{permitInput},
		Properties: map[string]schema{permitInput: {Type: flagParam, Description: "Allow it once"}},
	})
	return &sdk.ElicitParams{Mode: "form", Message: strings.Join(lines, "\n"), RequestedSchema: json.RawMessage(form)}
}
