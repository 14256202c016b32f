package mcp

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// An sseHandler is written here because the SDK's own does not say when a response
// has been sent, nor tie a session to the token that opened it.
type sseHandler struct {
	stopping context.Context
	hub      Hub
	extras   []Extra

	sessions sync.Map // of *sseSession, by id
}

type sseSession struct {
	sdk.SSEServerTransport
	authorization string
	connected     chan struct{}
}

func (s *sseSession) Connect(ctx context.Context) (sdk.Connection, error) {
	defer close(s.connected)
	return s.SSEServerTransport.Connect(ctx)
}

// NewSSEHandler returns the handler for the older HTTP+SSE transport. The headers
// of the GET that opens a session say who it is from. Sessions end with stopping.
// It checks no token, Host or Origin.
func NewSSEHandler(stopping context.Context, hub Hub, extras ...Extra) http.Handler {
	return &sseHandler{stopping: stopping, hub: hub, extras: extras}
}

func (h *sseHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodGet:
		h.stream(w, r)
	case http.MethodPost:
		found, _ := h.sessions.Load(r.URL.Query().Get("session"))
		s, ok := found.(*sseSession)
		if !ok || subtle.ConstantTimeCompare([]byte(s.authorization), []byte(r.Header.Get("Authorization"))) != 1 {
			http.Error(w, "there is no such session for this token: open one with GET", http.StatusNotFound)
			return
		}
		<-s.connected
		s.ServeHTTP(w, r)
	default:
		w.Header().Set("Allow", "GET, POST")
		http.Error(w, "use GET to open a session, and POST to send to it", http.StatusMethodNotAllowed)
	}
}

func (h *sseHandler) stream(w http.ResponseWriter, r *http.Request) {
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	defer context.AfterFunc(h.stopping, stop)()
	id := rand.Text()
	s := &sseSession{authorization: r.Header.Get("Authorization"), connected: make(chan struct{})}
	s.Endpoint = r.URL.Path + "?session=" + id
	s.Response = w
	s.MaxRequestBodyBytes = MaxBody
	h.sessions.Store(id, s)
	defer h.sessions.Delete(id)

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	identify := func(_ context.Context, o Origin) (Caller, error) { return callerOf(r, o.AgentID), nil }
	// The session ends when the client leaves, so there is nobody to give an error to.
	_ = newSessionConn(s).serve(ctx, h.hub, identify, withSessions(serverOptions()), h.extras)
}
