package api

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"

	"huddle/internal/bridge"
	"huddle/internal/bridge/notifier"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/hub/metrics"
	"huddle/internal/server"
	"huddle/internal/server/hangup"
	"huddle/internal/station"
	"huddle/internal/team"
)

// maxBody bounds a request, in bytes.
const maxBody = 16 << 20

// A Service is what the API serves.
type Service struct {
	Hub      *hub.Hub
	Teams    hub.Teams // takes each call to wherever its team is
	Station  *station.Station
	Bridge   *bridge.Gateway
	Tasks    bridge.Service // takes each call to wherever its task is
	Courier  *notifier.Notifier
	Registry *registry.Registry
	Meter    *metrics.Collector
	Info     Info
	Stop     func() // begins a shutdown, and does not wait for it

	Succeed func(program string) // the same, after which the process becomes that program

	Link func(ctx context.Context, handle string) (LinkStatus, error) // describes a joined team's

	Restore func(ctx context.Context, backup io.Reader, opts RestoreOptions) (hub.Contents, error)

	Probe func(context.Context) Probes

	FindPeers func() error // brings the bridge's peers up to date

	// Host takes over a connection on which a member offers its peers.
	Host func(context.Context, member.Identity, net.Conn)

	// Stopping ends the responses that would otherwise never end.
	Stopping context.Context

	surveys keptSurveys // set by [Service.Routes]
}

func teamOf(ctx context.Context) string { return member.From(ctx).Team }

var errStopped = fault.New(fault.Unavailable, "the hub has stopped")

// whyEnded returns what to tell a reader whose stream has been cut short: the guard's
// reason, if it has one.
func whyEnded(ctx context.Context) error {
	if cause := context.Cause(ctx); fault.KindOf(cause) == fault.Refused {
		return cause
	}
	return errStopped
}

// answer makes a handler of a function that takes a request and gives a response.
func answer[In, Out any](f func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var out Out
		in, err := decode[In](w, r)
		if err == nil {
			out, err = f(r.Context(), in)
		}
		if err != nil {
			server.Fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // nobody is left to tell if this fails
	}
}

// decode refuses fields that it does not know, so that an older hub cannot
// silently drop part of a newer command's request.
func decode[In any](w http.ResponseWriter, r *http.Request) (in In, err error) {
	limit := int64(maxBody)
	if r.URL.Path == pathSubmit {
		limit = maxSubmit
	}
	body := http.MaxBytesReader(w, r.Body, limit)
	dec := json.NewDecoder(body)
	dec.DisallowUnknownFields()
	if err := dec.Decode(&in); err != nil {
		return in, fault.New(fault.Invalid, "the hub cannot read the request (%w); if huddle was upgraded, restart whichever is older: the agent's client, or the hub with huddle stop", err)
	}
	_, err = io.Copy(io.Discard, body) // a hang-up is noticed only after the body's end
	if err == nil && abandoned(r) {
		err = fault.New(fault.Unavailable, "the caller gave up before the hub read its request")
	}
	return in, err
}

// abandoned reports whether a command or tool gave up before the hub got to its request,
// as happens while the hub is suspended. The caller has reported a failure and may be run
// again, so the request must not take effect. Hooks and settlements report what has
// already happened, and are never sent again, so they count however late they are.
func abandoned(r *http.Request) bool {
	isReport := r.URL.Path == pathHook || r.URL.Path == pathSettle
	return !isReport && overLocalSocket(r.Context()) && hangup.Happened(r)
}

func (s Service) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(s.Stopping, cancel)
	return ctx, func() { release(); cancel() }
}

// memberOf returns whose work a request is about, whatever it claims.
func memberOf(ctx context.Context, claimed string) string {
	return member.From(ctx).Stamp(team.Who{Profile: team.Profile{Member: claimed}}).Member
}
