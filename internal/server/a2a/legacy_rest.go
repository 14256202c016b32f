package a2a

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2apb/v0/pbjson"
	"github.com/a2aproject/a2a-go/v2/errordetails"
)

// A restCall is one request to the REST transport of 0.3, which lies under /v1.
type restCall struct {
	*handler
	w    http.ResponseWriter
	r    *http.Request
	task a2a.TaskID
	verb string // what follows the task's id and a colon
}

func (l legacy) rest() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(restCall, context.Context) ([]byte, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			id, verb, _ := strings.Cut(r.PathValue("task"), ":")
			c := restCall{handler: l.handler, w: w, r: r, task: a2a.TaskID(id), verb: verb}
			data, err := serve(c, asLegacy(r.Context()))
			if err != nil {
				flat := legacyErrorOf(err)
				w.WriteHeader(flat.status)
				data = restError(flat, err)
			}
			_, _ = w.Write(data) // the caller may have hung up
		})
	}
	const configs = " /v1/tasks/{task}/pushNotificationConfigs"
	route("POST /v1/message:send", restCall.send)
	route("POST /v1/message:stream", restCall.send)
	route("GET /v1/tasks", restCall.list)
	route("/v1/tasks/{task}", restCall.onTask)
	route("POST"+configs, restCall.setPush)
	route("GET"+configs, restCall.listPush)
	route("GET"+configs+"/{config}", restCall.getPush)
	route("DELETE"+configs+"/{config}", restCall.deletePush)
	return mux
}

// restError encodes an error for both kinds of client, since 0.3 leaves its form
// open: some read the flat one, which may be nil, and others that of 1.0.
func restError(flat *legacyError, err error) []byte {
	type status struct {
		Code    int                   `json:"code"`
		Message string                `json:"message"`
		Details []*errordetails.Typed `json:"details"`
	}
	reason := errordetails.NewErrorInfo(a2a.ErrorReason(err), a2a.ProtocolDomain, nil)
	current := status{Code: legacyErrorOf(err).status, Message: err.Error(), Details: []*errordetails.Typed{reason}}
	data, _ := json.Marshal(struct { // numbers and strings always encode
		*legacyError
		Status status `json:"error"`
	}{flat, current})
	return data
}

func decodeBody[T any](r *http.Request, decode func([]byte) (T, error)) (v T, err error) {
	body, err := io.ReadAll(r.Body)
	if err == nil {
		v, err = decode(body)
	}
	if err != nil {
		err = refuse(a2a.ErrParseError, "%v", err)
	}
	return v, err
}

// encoded encodes the result of a call that has succeeded.
func encoded[T any](encode func(T) ([]byte, error)) func(T, error) ([]byte, error) {
	return func(v T, err error) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		return encode(v)
	}
}

// stream sends events, unless the first is a refusal: clients read that only from
// a response of its own.
func (c restCall) stream(events iter.Seq2[a2a.Event, error]) ([]byte, error) {
	next, stop := iter.Pull2(events)
	defer stop()
	event, err, more := next()
	if err != nil {
		return nil, err
	}
	all := func(yield func(a2a.Event, error) bool) {
		for more && yield(event, err) {
			event, err, more = next()
		}
	}
	serveEvents(c.w, all, func(e a2a.Event, err error) []byte {
		data, err := encoded(pbjson.ToProtoStreamEvent)(e, err)
		if err != nil {
			return restError(nil, err)
		}
		return data
	})
	return nil, nil
}

// number returns a parameter of the query, or nil if it is not there.
func (c restCall) number(name string) (*int, error) {
	text := c.r.URL.Query().Get(name)
	if text == "" {
		return nil, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		return nil, refuse(a2a.ErrInvalidParams, "%s must be a whole number, not %q", name, text)
	}
	return &n, nil
}

func (c restCall) send(ctx context.Context) ([]byte, error) {
	req, err := decodeBody(c.r, pbjson.FromProtoSendMessageRequest)
	switch {
	case err != nil:
		return nil, err
	case strings.HasSuffix(c.r.URL.Path, ":stream"):
		return c.stream(c.SendStreamingMessage(ctx, req))
	}
	return encoded(pbjson.ToProtoSendMessageResult)(c.SendMessage(ctx, req))
}

func (c restCall) list(ctx context.Context) ([]byte, error) {
	size, err := c.number("pageSize")
	if err != nil {
		return nil, err
	}
	q := c.r.URL.Query()
	return encoded(pbjson.ToProtoListTasksResponse)(c.ListTasks(ctx, &a2a.ListTasksRequest{
		ContextID:        q.Get("contextId"),
		Status:           pbjson.DecodeTaskState(pbjson.TaskState(q.Get("status"))),
		PageSize:         *cmp.Or(size, new(0)),
		PageToken:        q.Get("pageToken"),
		IncludeArtifacts: q.Get("includeArtifacts") == "true",
	}))
}

func (c restCall) onTask(ctx context.Context) ([]byte, error) {
	switch c.r.Method + " " + c.verb {
	case "GET ":
		history, err := c.number("historyLength")
		if err != nil {
			return nil, err
		}
		return encoded(pbjson.ToProtoTask)(c.GetTask(ctx, &a2a.GetTaskRequest{ID: c.task, HistoryLength: history}))
	case "POST cancel":
		return encoded(pbjson.ToProtoTask)(c.CancelTask(ctx, &a2a.CancelTaskRequest{ID: c.task}))
	case "GET subscribe", "POST subscribe":
		return c.stream(c.SubscribeToTask(ctx, &a2a.SubscribeToTaskRequest{ID: c.task}))
	}
	return nil, a2a.ErrMethodNotFound
}

func (c restCall) setPush(ctx context.Context) ([]byte, error) {
	config, err := decodeBody(c.r, func(body []byte) (*a2a.PushConfig, error) {
		return pbjson.FromProtoCreatePushConfigRequest(body, c.task)
	})
	if err != nil {
		return nil, err
	}
	return encoded(pbjson.ToProtoPushConfigResponse)(c.CreateTaskPushConfig(ctx, config))
}

func (c restCall) listPush(ctx context.Context) ([]byte, error) {
	list, err := c.ListTaskPushConfigs(ctx, &a2a.ListTaskPushConfigRequest{TaskID: c.task})
	if err != nil {
		return nil, err
	}
	return pbjson.ToProtoListPushConfigsResponse(list.Configs)
}

func (c restCall) getPush(ctx context.Context) ([]byte, error) {
	req := &a2a.GetTaskPushConfigRequest{TaskID: c.task, ID: c.r.PathValue("config")}
	return encoded(pbjson.ToProtoPushConfigResponse)(c.GetTaskPushConfig(ctx, req))
}

func (c restCall) deletePush(ctx context.Context) ([]byte, error) {
	req := &a2a.DeleteTaskPushConfigRequest{TaskID: c.task, ID: c.r.PathValue("config")}
	return []byte("{}"), c.DeleteTaskPushConfig(ctx, req)
}
