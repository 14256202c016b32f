package a2a

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// legacy serves the two transports of version 0.3.
type legacy struct{ handler *handler }

func asLegacy(ctx context.Context) context.Context {
	c := callIn(ctx)
	c.legacy = true
	return withCall(ctx, c)
}

// A legacyError is an error in either transport.
type legacyError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	status  int
}

func legacyErrorOf(err error) *legacyError {
	code, status := legacyCodes(err)
	return &legacyError{Code: code, Message: err.Error(), status: status}
}

// legacyCodes returns an error's JSON-RPC code and HTTP status in version 0.3.
func legacyCodes(err error) (code, status int) {
	switch {
	case errors.Is(err, a2a.ErrParseError):
		return -32700, http.StatusBadRequest
	case errors.Is(err, a2a.ErrInvalidRequest):
		return -32600, http.StatusBadRequest
	case errors.Is(err, a2a.ErrMethodNotFound):
		return -32601, http.StatusNotFound
	case errors.Is(err, a2a.ErrInvalidParams):
		return -32602, http.StatusBadRequest
	case errors.Is(err, a2a.ErrTaskNotFound):
		return -32001, http.StatusNotFound
	case errors.Is(err, a2a.ErrTaskNotCancelable):
		return -32002, http.StatusConflict
	case errors.Is(err, a2a.ErrUnsupportedOperation), errors.Is(err, a2a.ErrVersionNotSupported):
		return -32004, http.StatusBadRequest
	case errors.Is(err, a2a.ErrExtendedCardNotConfigured):
		return -32007, http.StatusBadRequest
	}
	return -32603, http.StatusInternalServerError
}

// serveEvents sends a stream as server-sent events. An error is its last event.
func serveEvents(w http.ResponseWriter, events iter.Seq2[a2a.Event, error], encode func(a2a.Event, error) []byte) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	var mu sync.Mutex
	send := func(format string, args ...any) bool {
		mu.Lock()
		defer mu.Unlock()
		_, err := fmt.Fprintf(w, format, args...)
		return err == nil && http.NewResponseController(w).Flush() == nil
	}
	var pinger sync.WaitGroup
	defer pinger.Wait()
	done := make(chan struct{})
	defer close(done)
	pinger.Go(func() {
		tick := time.Tick(keepAlive)
		for {
			select {
			case <-tick:
				send(": keep-alive\n\n")
			case <-done:
				return
			}
		}
	})
	for event, err := range events {
		if !send("data: %s\n\n", encode(event, err)) {
			return
		}
	}
}
