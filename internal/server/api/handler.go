package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"

	"huddle/internal/bridge"
	"huddle/internal/bridge/courier"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/member"
	"huddle/internal/member/roll"
	"huddle/internal/meter"
	"huddle/internal/server"
	"huddle/internal/station"
	"huddle/internal/team"
)

// maxBody bounds a request, in bytes.
const maxBody = 16 << 20

// A Service is what the API serves.
type Service struct {
	Hub     *hub.Hub
	Teams   hub.Teams // takes each call to wherever its team is
	Station *station.Station
	Bridge  *bridge.Gateway
	Tasks   bridge.Service // takes each call to wherever its task is
	Courier *courier.Courier
	Roll    *roll.Roll
	Meter   *meter.Meter
	Info    Info
	Stop    func() // begins a shutdown, and does not wait for it

	Succeed func(program string) // the same, after which the process becomes that program

	Link func(ctx context.Context, handle string) (LinkStatus, error) // describes a joined team's

	Restore func(ctx context.Context, backup io.Reader, opts RestoreOptions) (hub.Contents, error)

	FindPeers func() error // brings the bridge's peers up to date

	// Host takes over a connection on which a member offers its peers.
	Host func(context.Context, member.Identity, net.Conn)

	// Stopping ends the responses that would otherwise never end.
	Stopping context.Context
}

func teamOf(ctx context.Context) string { return member.From(ctx).Team }

func (s Service) self(ctx context.Context, _ none) (Self, error) {
	return Self{member.From(ctx), s.Info.Version}, nil
}

func (s Service) call(ctx context.Context, r callRequest) (team.Reply, error) {
	r.Call.Who = member.From(ctx).Stamp(r.Call.Who)
	teamName := teamOf(ctx)
	reply, err := s.Teams.Call(ctx, teamName, r.Call)
	return reply, errors.Join(err, s.returnIfGone(ctx, teamName, reply.Receipt))
}

func (s Service) settle(ctx context.Context, r Settlement) (none, error) {
	r.Receipt.Member = memberOf(ctx, r.Receipt.Member)
	return none{}, s.Teams.Settle(ctx, teamOf(ctx), r.Receipt, r.Carried)
}

func (s Service) await(ctx context.Context, who team.Who) (bool, error) {
	ctx, cancel := s.untilStopping(ctx)
	defer cancel()
	due, err := s.Teams.AwaitWake(ctx, teamOf(ctx), member.From(ctx).Stamp(who))
	if ctx.Err() != nil {
		return false, errStopped
	}
	return due, err
}

func (s Service) survey(ctx context.Context, survey team.Survey) ([]team.Awaited, error) {
	survey.Member = memberOf(ctx, survey.Member)
	return s.Teams.Survey(ctx, teamOf(ctx), survey)
}

func (s Service) identify(ctx context.Context, who team.Who) (team.Who, error) {
	return s.Teams.Identify(ctx, teamOf(ctx), member.From(ctx).Stamp(who))
}

func (s Service) status(ctx context.Context, _ none) (hub.Status, error) {
	if member.From(ctx).Standing != member.Owner {
		return s.Hub.OwnStatus(ctx, teamOf(ctx))
	}
	return s.Hub.Status(ctx, teamOf(ctx))
}

func (s Service) tickets(ctx context.Context, r ticketsRequest) ([]team.Ticket, error) {
	return s.Hub.Tickets(ctx, teamOf(ctx), r.All)
}

func (s Service) hook(ctx context.Context, r station.HookRequest) (station.HookResponse, error) {
	resp, err := s.Station.Hook(ctx, r)
	return resp, errors.Join(err, s.returnIfGone(ctx, resp.Team, resp.Receipt))
}

func (s Service) resolve(_ context.Context, h station.Hint) (team.Who, error) {
	return s.Station.Resolve(h), nil
}

func (s Service) refresh(ctx context.Context, _ none) (none, error) {
	return none{}, s.Station.Refresh(ctx)
}

func (s Service) wait(ctx context.Context, r waitRequest) (station.HookResponse, error) {
	ctx, cancel := s.untilStopping(ctx)
	defer cancel()
	resp, err := s.Station.Wait(ctx, r.Hook, r.Again)
	if ctx.Err() != nil {
		return station.HookResponse{}, errors.Join(errStopped, s.returnIfGone(ctx, resp.Team, resp.Receipt))
	}
	return resp, err
}

var errStopped = fault.New(fault.Unavailable, "the hub has stopped")

// whyEnded returns what to tell a reader whose stream has been cut short: the guard's
// reason, if it has one.
func whyEnded(ctx context.Context) error {
	if cause := context.Cause(ctx); fault.KindOf(cause) == fault.Refused {
		return cause
	}
	return errStopped
}

// returnIfGone gives back the alerts of a caller that has hung up, which would
// otherwise wait for their lease to run out.
func (s Service) returnIfGone(ctx context.Context, teamName string, r team.Receipt) error {
	if ctx.Err() == nil || r.IsZero() {
		return nil
	}
	return s.Teams.Settle(ctx, teamName, r, false)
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
	return in, err
}

func (s Service) serveLog(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := s.untilStopping(r.Context())
	defer cancel()
	enc := json.NewEncoder(w)
	query, err := decode[hub.LogQuery](w, r)
	if err == nil {
		err = s.Hub.Log(ctx, teamOf(ctx), query, func(events []team.Event) error {
			return errors.Join(enc.Encode(logPage{Events: events}), http.NewResponseController(w).Flush())
		})
	}
	last := logPage{Done: true}
	switch {
	case ctx.Err() != nil:
		last = logPage{Failure: server.FailureOf(whyEnded(ctx))}
	case err != nil:
		last = logPage{Failure: server.FailureOf(err)}
	}
	_ = enc.Encode(last)
}

func (s Service) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(s.Stopping, cancel)
	return ctx, func() { release(); cancel() }
}
