// Package a2a serves the bridge's peers over the Agent2Agent protocol: versions
// 1.0 and 0.3, as JSON-RPC and REST, on one URL a peer. It only translates; the
// tasks are the gateway's.
package a2a

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/log"

	"huddle/internal/bridge"
	"huddle/internal/bridge/wire/a2awire"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/server"
)

// MaxBody is the most bytes in a request: the longest prompt in base64, and some more.
const MaxBody = bridge.MaxPrompt * 3 / 2

// keepAlive is how often a stream shows that it is still there, since clients and
// proxies drop a silent one.
const keepAlive = 15 * time.Second

// Options configure a [Server]. The zero value is usable.
type Options struct {
	Logger           *slog.Logger // nil means no log
	AllowPrivatePush bool         // push notifications may go to this machine and its networks
}

// A Server answers calls under /a2a/{peer}. It checks no token: the guard in front
// of it does.
type Server struct {
	handler *handler
	mux     *http.ServeMux
}

// New returns a server for a gateway, which keeps push configs in webhooks. The caller
// calls [Server.ResumePushes] for those that are stored already, and closes the server.
func New(gateway bridge.Service, webhooks bridge.WebhookStore, opts Options) *Server {
	h := &handler{gateway: gateway}
	h.push = newPusher(h, webhooks, opts)
	alive := a2asrv.WithTransportKeepAlive(keepAlive)
	old := legacy{h}
	rpc := rpcRouter{current: a2asrv.NewJSONRPCHandler(h, alive), old: old}
	s := &Server{h, http.NewServeMux()}
	quiet := slog.New(slog.DiscardHandler) // the SDK logs each caller that hangs up
	route := func(pattern string, next http.Handler) {
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			c := callOf(r)
			r = r.WithContext(withCall(log.AttachLogger(r.Context(), quiet), c))
			r.Body = http.MaxBytesReader(w, r.Body, MaxBody)
			r.URL.RawPath = "" // the slash in MEMBER/peer comes escaped
			http.StripPrefix("/a2a/"+c.peer, next).ServeHTTP(w, r)
		})
	}
	route("/a2a/{peer}", rpc)
	route("/a2a/{peer}/{$}", rpc)
	route("/a2a/{peer}/v1/", old.rest())
	route("/a2a/{peer}/", a2asrv.NewRESTHandler(h, alive))
	return s
}

// ResumePushes takes up the push configs of an earlier hub, or of a replica that has gone.
func (s *Server) ResumePushes(ctx context.Context) error { return s.handler.push.resume(ctx) }

// Close gives the push notifications that are due a moment to be sent. The rest stay
// stored for the next hub.
func (s *Server) Close() { s.handler.push.close() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
	case r.ContentLength > MaxBody:
		message := fmt.Sprintf("the request is over the limit of %d MiB: have the peer read large files itself",
			MaxBody>>20)
		http.Error(w, message, http.StatusRequestEntityTooLarge)
	case r.ContentLength != 0 && mediaType != "" && !strings.HasSuffix(mediaType, "json"):
		http.Error(w, "send Content-Type: application/json", http.StatusUnsupportedMediaType)
	default:
		if r.Header.Get("Accept") == "text/event-stream" {
			// This lets the SDK answer a bad request with a plain error, without opening a stream.
			r.Header.Add("Accept", "application/json")
		}
		s.mux.ServeHTTP(w, r)
	}
}

// A call is what a request says outside its body. It reaches the handler, through
// the SDK's transports, in the context.
type call struct {
	peer    string
	by      bridge.Caller
	legacy  bool  // it speaks 0.3
	refusal error // returned by the handler, so that it takes the transport's form
}

type callKey struct{}

func withCall(ctx context.Context, c call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

func callIn(ctx context.Context) call {
	c, _ := ctx.Value(callKey{}).(call)
	return c
}

func callOf(r *http.Request) call {
	c := call{
		peer: r.PathValue("peer"),
		by:   bridge.Caller{Member: server.Member(r.Context()), Team: r.Header.Get(member.TeamHeader)},
	}
	if v := versionOf(r); v != "" && v != a2a.Version && v != a2awire.LegacyVersion {
		c.refusal = refuse(a2a.ErrVersionNotSupported,
			"there is no A2A version %q here: use %s or %s", v, a2a.Version, a2awire.LegacyVersion)
	}
	return c
}

// versionOf returns the version that a request names, less any patch number.
func versionOf(r *http.Request) a2a.ProtocolVersion {
	v := cmp.Or(r.Header.Get(a2a.SvcParamVersion), r.URL.Query().Get(a2a.SvcParamVersion))
	if strings.Count(v, ".") == 2 {
		v = v[:strings.LastIndex(v, ".")]
	}
	return a2a.ProtocolVersion(v)
}

// refuse returns one of the protocol's errors, with Huddle's own message.
func refuse(code error, format string, args ...any) error {
	return a2a.NewError(code, fmt.Sprintf(format, args...))
}

// protocolError converts one of the gateway's errors to the protocol's. refused is the code for a refusal,
// which depends on the method.
func protocolError(err, refused error) error {
	if _, done := errors.AsType[*a2a.Error](err); done || err == nil {
		return err
	}
	code := a2a.ErrInternalError
	switch fault.KindOf(err) {
	case fault.Invalid, fault.Limit:
		code = a2a.ErrInvalidParams
	case fault.NotFound:
		code = a2a.ErrTaskNotFound
	case fault.Refused:
		code = refused
	case fault.Unavailable:
		code = a2a.ErrServerError
	case fault.Internal:
	}
	return a2a.NewError(code, err.Error())
}
