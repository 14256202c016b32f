package a2a

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"

	legacy "github.com/a2aproject/a2a-go/a2a"
	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2apb/v0/pbjson"

	"huddle/internal/bridge/wire/a2awire"
)

// maxEvent bounds a line of a stream, as the SDK does for 1.0.
const maxEvent = 10 << 20

// A legacyClient calls an agent in version 0.3.
type legacyClient struct {
	http       *http.Client
	url, token string
	rest       bool // and otherwise JSON-RPC
	streams    bool
}

// A legacyCall is one request, and how to read what it is answered with.
type legacyCall struct {
	method, path string
	body         []byte
	decode       func([]byte) (sdk.Event, error)
}

func (c legacyClient) SendStreamingMessage(
	ctx context.Context,
	req *sdk.SendMessageRequest,
) iter.Seq2[sdk.Event, error] {
	verb, decode := "send", asEvent(pbjson.FromProtoSendMessageResponse)
	if c.streams {
		verb, decode = "stream", pbjson.FromProtoStreamEvent
	}
	if !c.rest {
		params := legacy.MessageSendParams{
			Message: a2awire.LegacyMessage(req.Message),
			Config:  &legacy.MessageSendConfig{Blocking: new(true)},
		}
		return c.events(ctx, rpc("message/"+verb, params))
	}
	body, err := pbjson.ToProtoSendMessageRequest(
		&sdk.SendMessageRequest{Message: req.Message, Config: &sdk.SendMessageConfig{}},
	)
	if err != nil {
		return func(yield func(sdk.Event, error) bool) { yield(nil, err) }
	}
	return c.events(ctx, legacyCall{method: http.MethodPost, path: "/v1/message:" + verb, body: body, decode: decode})
}

func (c legacyClient) GetTask(ctx context.Context, req *sdk.GetTaskRequest) (*sdk.Task, error) {
	if c.rest {
		return c.task(ctx, onTask(http.MethodGet, req.ID, "?historyLength=0"))
	}
	return c.task(ctx, rpc("tasks/get", legacy.TaskQueryParams{ID: legacy.TaskID(req.ID), HistoryLength: new(0)}))
}

func (c legacyClient) CancelTask(ctx context.Context, req *sdk.CancelTaskRequest) (*sdk.Task, error) {
	if c.rest {
		return c.task(ctx, onTask(http.MethodPost, req.ID, ":cancel"))
	}
	return c.task(ctx, rpc("tasks/cancel", legacy.TaskIDParams{ID: legacy.TaskID(req.ID)}))
}

func onTask(method string, id sdk.TaskID, suffix string) legacyCall {
	return legacyCall{
		method: method,
		path:   "/v1/tasks/" + url.PathEscape(string(id)) + suffix,
		decode: asEvent(pbjson.FromProtoTask),
	}
}

func asEvent[E sdk.Event](decode func([]byte) (E, error)) func([]byte) (sdk.Event, error) {
	return func(data []byte) (sdk.Event, error) { return decode(data) }
}

func rpc[P any](method string, params P) legacyCall {
	body, _ := json.Marshal(struct { // the gateway lets no broken JSON into a prompt
		Version string `json:"jsonrpc"`
		ID      string `json:"id"`
		Method  string `json:"method"`
		Params  P      `json:"params"`
	}{Version: "2.0", ID: sdk.NewMessageID(), Method: method, Params: params})
	return legacyCall{method: http.MethodPost, body: body, decode: func(data []byte) (sdk.Event, error) {
		var response struct{ Result json.RawMessage }
		if err := json.Unmarshal(data, &response); err != nil {
			return nil, err
		}
		event, err := legacy.UnmarshalEventJSON(response.Result)
		if err != nil {
			return nil, err
		}
		return a2awire.ReadLegacyEvent(event)
	}}
}

func (c legacyClient) task(ctx context.Context, call legacyCall) (*sdk.Task, error) {
	for event, err := range c.events(ctx, call) {
		if task, ok := event.(*sdk.Task); ok || err != nil {
			return task, err
		}
	}
	return nil, errors.New("its answer holds no task")
}

// events makes a call, and yields the one event in its response or all in its stream.
func (c legacyClient) events(ctx context.Context, call legacyCall) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		resp, err := c.do(ctx, call)
		if err != nil {
			yield(nil, err)
			return
		}
		defer resp.Body.Close()
		for data, err := range payloads(resp) {
			var event sdk.Event
			err = cmp.Or(err, responseError(resp, data))
			if err == nil {
				event, err = call.decode(data)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
	}
}

func (c legacyClient) do(ctx context.Context, call legacyCall) (*http.Response, error) {
	address := c.url
	if call.path != "" {
		address = strings.TrimSuffix(address, "/") + call.path
	}
	req, err := http.NewRequestWithContext(ctx, call.method, address, bytes.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	return c.http.Do(req)
}

// responseError returns the error that a response states, in either transport's form.
func responseError(resp *http.Response, data []byte) error {
	var stated struct{ Error *struct{ Message string } }
	_ = json.Unmarshal(data, &stated) // a proxy's answer may be anything
	switch {
	case stated.Error != nil && stated.Error.Message != "":
		return errors.New(stated.Error.Message)
	case resp.StatusCode != http.StatusOK || stated.Error != nil:
		return fmt.Errorf("it answered %s: %.200q", resp.Status, data)
	}
	return nil
}

// payloads yields a response's body, or the data of each of its server-sent events.
func payloads(resp *http.Response) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
			yield(io.ReadAll(resp.Body))
			return
		}
		// The added blank line ends the last event, should the server not.
		lines := bufio.NewScanner(io.MultiReader(resp.Body, strings.NewReader("\n\n")))
		lines.Buffer(nil, maxEvent)
		var data []byte
		for lines.Scan() {
			if more, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				data = append(append(data, more...), '\n')
			} else if len(lines.Bytes()) == 0 && len(data) > 0 {
				if !yield(data, nil) {
					return
				}
				data = nil
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, err)
		}
	}
}
