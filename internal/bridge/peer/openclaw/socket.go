package openclaw

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/google/uuid"

	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

// maxFrame is above the gateway's own limit of 25 MiB.
const maxFrame = 32 << 20

// A frame is a message from the gateway: an event, or the answer to a request.
type frame struct {
	Type    string
	ID      string
	Event   string
	OK      bool
	Payload json.RawMessage
	Error   struct{ Message string }
}

// A socket is a connection to the gateway.
type socket struct {
	conn  *websocket.Conn
	tasks sync.WaitGroup
	done  chan struct{}
	err   error // set before done is closed

	mu    sync.Mutex
	calls map[string]chan frame // that await their answer
}

// dial connects, and returns the gateway's challenge.
func dial(ctx context.Context, url string) (*socket, challenge, error) {
	var first struct{ Payload challenge }
	conn, _, err := websocket.Dial(ctx, url, nil)
	if err != nil {
		return nil, challenge{}, err
	}
	conn.SetReadLimit(maxFrame)
	if err := wsjson.Read(ctx, conn, &first); err != nil {
		_ = conn.CloseNow()
		return nil, challenge{}, err
	}
	return &socket{conn: conn, done: make(chan struct{}), calls: map[string]chan frame{}}, first.Payload, nil
}

// listen passes events to handle, from one goroutine, until the socket closes.
func (s *socket) listen(handle func(event string, payload json.RawMessage)) {
	s.tasks.Go(func() {
		defer close(s.done)
		for {
			var f frame
			if err := wsjson.Read(context.Background(), s.conn, &f); err != nil {
				s.err = fault.New(fault.Unavailable, "the connection to %s was lost: %w", name, err)
				return
			}
			if f.Type == "event" {
				handle(f.Event, f.Payload)
				continue
			}
			s.mu.Lock()
			if answered, ok := s.calls[f.ID]; ok {
				answered <- f
				delete(s.calls, f.ID)
			}
			s.mu.Unlock()
		}
	})
}

// call makes a request, and decodes its answer into result unless that is nil.
func (s *socket) call(ctx context.Context, method string, params, result any) error {
	request := struct {
		Type   string `json:"type"`
		ID     string `json:"id"`
		Method string `json:"method"`
		Params any    `json:"params"`
	}{Type: "req", ID: uuid.NewString(), Method: method, Params: params}
	answered := make(chan frame, 1)
	s.mu.Lock()
	s.calls[request.ID] = answered
	s.mu.Unlock()

	if err := wsjson.Write(ctx, s.conn, request); err != nil {
		_ = s.conn.CloseNow() // the reader gives the cause
	}
	answer, err := peerkit.Await(ctx, s, answered)
	switch {
	case err != nil:
		return err
	case !answer.OK:
		return fault.New(fault.Unavailable, "%s refused %s: %s", name, method, answer.Error.Message)
	case result != nil && json.Unmarshal(answer.Payload, result) != nil:
		return fault.New(fault.Unavailable, "cannot read %s's answer to %s: update it or Huddle", name, method)
	}
	return nil
}

// Done implements [peerkit.Connection].
func (s *socket) Done() <-chan struct{} { return s.done }

// Err implements [peerkit.Connection].
func (s *socket) Err() error { return s.err }

func (s *socket) close() {
	_ = s.conn.CloseNow()
	s.tasks.Wait()
}
