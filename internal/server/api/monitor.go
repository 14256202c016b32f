package api

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
)

// A Monitor tells a hub that has frozen from one that is taking long over a request.
type Monitor interface {
	// Check returns an error if it is not worth sending a request.
	Check(context.Context) error
	// Watch returns an error as soon as the hub has frozen, or nil when its context ends.
	Watch(context.Context) error
}

// NewMonitoredClient is [NewClient] for a hub that m watches. A request may take any
// time, but it fails with m's error, as does the reading of its response.
func NewMonitoredClient(dial func(context.Context) (net.Conn, error), m Monitor) *Client {
	return NewRemoteClient(localBase, monitoredTransport{localTransport(dial), m}, "")
}

type monitoredTransport struct {
	*http.Transport
	monitor Monitor
}

// RoundTrip relies on [http.Transport] to fail with the cause of a context's end.
func (t monitoredTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.monitor.Check(req.Context()); err != nil {
		req.Body.Close()
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	// Watching begins with the connection, since until then the dialler may be starting a hub.
	watch := sync.OnceFunc(func() {
		go func() { cancel(t.monitor.Watch(ctx)) }()
	})
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { watch() }}
	resp, err := t.Transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(ctx, trace)))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	resp.Body = monitoredBody{resp.Body, cancel}
	return resp, nil
}

// A monitoredBody ends the watching when it is closed.
type monitoredBody struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (b monitoredBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
