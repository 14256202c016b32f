package a2a

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"

	legacya2a "github.com/a2aproject/a2a-go/a2a"
	"github.com/a2aproject/a2a-go/v2/a2a"

	"huddle/internal/bridge/wire/a2awire"
)

// answer returns the response that holds the error, or else the result.
func (r rpcRequest) answer(result any, err error) []byte {
	response := struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Result  *any            `json:"result,omitempty"`
		Error   *legacyError    `json:"error,omitempty"`
	}{Version: "2.0", ID: r.ID, Result: &result}
	if err != nil {
		response.Result = nil
		response.Error = legacyErrorOf(err)
	}
	data, err := json.Marshal(response)
	if err != nil {
		return r.answer(nil, err)
	}
	return data
}

// rpcParams are the parameters of all the methods, whose names do not clash.
type rpcParams struct {
	legacya2a.MessageSendParams
	ID            a2a.TaskID            `json:"id"`
	HistoryLength *int                  `json:"historyLength"`
	TaskID        a2a.TaskID            `json:"taskId"`
	Push          *legacya2a.PushConfig `json:"pushNotificationConfig"`
	PushID        string                `json:"pushNotificationConfigId"`
}

func (l legacy) serveRPC(w http.ResponseWriter, r *http.Request, req rpcRequest) {
	result, err := l.call(asLegacy(r.Context()), req)
	if events, ok := result.(iter.Seq2[a2a.Event, error]); ok {
		serveEvents(w, events, func(e a2a.Event, err error) []byte { return req.answer(a2awire.LegacyEvent(e), err) })
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(req.answer(result, err)) // the caller may have hung up
}

// call returns a method's result in the shape of 0.3, or a stream of events.
func (l legacy) call(ctx context.Context, req rpcRequest) (any, error) {
	var p rpcParams
	if err := json.Unmarshal(req.Params, &p); err != nil && len(req.Params) > 0 {
		return nil, refuse(a2a.ErrInvalidParams, "%v", err)
	}
	h := l.handler
	method := req.Method
	switch method {
	case "message/send", "message/stream":
		req, err := a2awire.ReadLegacySend(p.MessageSendParams)
		if err != nil {
			return nil, refuse(a2a.ErrInvalidParams, "%v", err)
		}
		if method == "message/stream" {
			return h.SendStreamingMessage(ctx, req), nil
		}
		result, err := h.SendMessage(ctx, req)
		if err != nil {
			return nil, err
		}
		return a2awire.LegacyEvent(result), nil
	case "tasks/resubscribe":
		return h.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: p.ID}), nil
	case "tasks/get":
		return converted(
			a2awire.LegacyTask,
		)(
			h.GetTask(ctx, &a2a.GetTaskRequest{ID: p.ID, HistoryLength: p.HistoryLength}),
		)
	case "tasks/cancel":
		return converted(a2awire.LegacyTask)(h.CancelTask(ctx, &a2a.CancelTaskRequest{ID: p.ID}))
	case "tasks/pushNotificationConfig/set":
		if p.Push == nil {
			return nil, refuse(a2a.ErrInvalidParams, "give a pushNotificationConfig")
		}
		return converted(a2awire.LegacyPush)(h.CreateTaskPushConfig(ctx, a2awire.ReadLegacyPush(p.TaskID, *p.Push)))
	case "tasks/pushNotificationConfig/get":
		return converted(
			a2awire.LegacyPush,
		)(
			h.GetTaskPushConfig(ctx, &a2a.GetTaskPushConfigRequest{TaskID: p.ID, ID: p.PushID}),
		)
	case "tasks/pushNotificationConfig/list":
		list, err := h.ListTaskPushConfigs(ctx, &a2a.ListTaskPushConfigRequest{TaskID: p.ID})
		if err != nil {
			return nil, err
		}
		return a2awire.LegacyPushes(list.Configs), nil
	case "tasks/pushNotificationConfig/delete":
		return nil, h.DeleteTaskPushConfig(ctx, &a2a.DeleteTaskPushConfigRequest{TaskID: p.ID, ID: p.PushID})
	case "agent/getAuthenticatedExtendedCard":
		return nil, a2a.ErrExtendedCardNotConfigured
	}
	return nil, refuse(a2a.ErrMethodNotFound, "A2A %s has no method %q", a2awire.LegacyVersion, method)
}

// converted converts the result of a call that has succeeded.
func converted[In, Out any](convert func(In) Out) func(In, error) (any, error) {
	return func(in In, err error) (any, error) {
		if err != nil {
			return nil, err
		}
		return convert(in), nil
	}
}
