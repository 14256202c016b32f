package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/server/hangup"
)

var errStopped = fault.New(fault.Unavailable, "the hub has stopped")

// Handler serves an operation from conn, for the identity that a guard has put in the
// request's context. If the operation blocks, it ends when stopping does.
func Handler(stopping context.Context, op rpc.Operation, conn rpc.Conn) http.Handler {
	spec := op.Specification()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		id := member.From(ctx)
		request := op.NewRequest(id.Team)
		err := decode(w, r, spec, request.Input())
		if err == nil {
			err = request.Stamp(id)
		}
		if err != nil {
			server.Fail(w, err)
			return
		}
		if spec.Blocks {
			var cancel context.CancelFunc
			ctx, cancel = until(ctx, stopping)
			defer cancel()
		}
		switch request := request.(type) {
		case rpc.StreamRequest:
			serveStream(ctx, w, conn, request)
		case rpc.OpRequest:
			serveOp(ctx, w, conn, request)
		}
	})
}

// NewServeMux serves each operation of m with no guard, for a caller that is already known.
func NewServeMux(m *rpc.Mux) *http.ServeMux {
	mux := http.NewServeMux()
	for _, op := range m.Operations() {
		mux.Handle("POST "+op.Specification().Path, Handler(context.Background(), op, m))
	}
	return mux
}

func serveOp(ctx context.Context, w http.ResponseWriter, conn rpc.Conn, r rpc.OpRequest) {
	err := conn.Invoke(ctx, r)
	if err != nil && r.Spec().Blocks && ctx.Err() != nil {
		err = whyEnded(ctx)
	}
	if err != nil {
		server.Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(r.Output()) // nobody is left to tell if this fails
}

func serveStream(ctx context.Context, w http.ResponseWriter, conn rpc.Conn, r rpc.StreamRequest) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the lines back
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	response := http.NewResponseController(w)
	timeout := r.Spec().WriteTimeout
	r.SendLines(func(line any, flush bool) error {
		if timeout > 0 {
			_ = response.SetWriteDeadline(time.Now().Add(timeout)) // without one, it waits for the connection to break
		}
		if err := enc.Encode(line); err != nil || !flush {
			return err
		}
		return response.Flush()
	})
	err := conn.Invoke(ctx, r)
	if ctx.Err() != nil {
		err = whyEnded(ctx)
	}
	end := rpc.End{Done: true}
	if err != nil {
		end = rpc.End{Failure: rpc.FailureOf(err)}
	}
	_ = enc.Encode(end) // nobody is left to tell if this fails
	if timeout > 0 {
		_ = response.SetWriteDeadline(time.Time{})
	}
}

// whyEnded returns what to tell a caller whose wait has been cut short: the guard's
// reason, if it has one.
func whyEnded(ctx context.Context) error {
	if cause := context.Cause(ctx); fault.KindOf(cause) == fault.Refused {
		return cause
	}
	return errStopped
}

// decode reads a request's body into what a pointer points to. It refuses fields that it
// does not know, so that an older hub cannot silently drop part of a newer command's request.
func decode(w http.ResponseWriter, r *http.Request, spec *rpc.Spec, pointer any) error {
	body := http.MaxBytesReader(w, r.Body, cmp.Or(spec.MaxRequest, rpc.DefaultMaxRequest))
	dec := json.NewDecoder(body)
	dec.DisallowUnknownFields()
	if err := dec.Decode(pointer); err != nil {
		return rpc.WithLocalAdvice(fault.Invalid, fmt.Sprintf("the hub cannot read the request (%v)", err),
			"if huddle was upgraded, restart whichever is older: the agent's client, or the hub with huddle stop")
	}
	if _, err := io.Copy(io.Discard, body); err != nil { // a hang-up is noticed only after the body's end
		return err
	}
	// A command or tool may give up before the hub gets to its request, as while the hub is
	// suspended. It has reported a failure and may be run again, so this must not take effect.
	if !spec.Reports && overLocalSocket(r.Context()) && hangup.Happened(r) {
		return fault.New(fault.Unavailable, "the caller gave up before the hub read its request")
	}
	return nil
}

func overLocalSocket(ctx context.Context) bool {
	_, ok := ctx.Value(http.LocalAddrContextKey).(*net.UnixAddr)
	return ok
}

// until returns a context that also ends when another does.
func until(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(other, cancel)
	return ctx, func() {
		release()
		cancel()
	}
}
