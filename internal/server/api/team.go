package api

import (
	"context"
	"errors"
	"net"
	"net/http"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// ForgetTeam deletes a team's tasks and all else that is stored for it.
var ForgetTeam = &rpc.Op[rpc.None, rpc.None]{
	Spec: rpc.Spec{Path: "/v1/forget", Access: member.Owner, Scope: rpc.OfTeam},
}

func (s Service) handleTeams(m *rpc.Mux) {
	rpc.Call.Handle(m, s.call)
	ForgetTeam.Handle(m, s.forgetTeam)
}

func (s Service) call(ctx context.Context, teamName string, r rpc.CallRequest) (team.Reply, error) {
	reply, err := rpc.Call.DoFor(ctx, s.Teams, teamName, r)
	if s.Station != nil && onLocalSocket(ctx) {
		s.Station.AddTestOutput(r.Call.Who.Checkout, reply.Alerts)
	}
	return reply, errors.Join(err, s.returnIfGone(ctx, teamName, reply.Receipt))
}

// onLocalSocket reports whether a request came on the socket that only this machine's user can open.
func onLocalSocket(ctx context.Context) bool {
	_, local := ctx.Value(http.LocalAddrContextKey).(*net.UnixAddr)
	return local
}

// returnIfGone gives back the alerts of a caller that has hung up, which would
// otherwise wait for their lease to run out.
func (s Service) returnIfGone(ctx context.Context, teamName string, r team.Receipt) error {
	if ctx.Err() == nil || r.IsZero() {
		return nil
	}
	_, err := rpc.Settle.DoFor(ctx, s.Teams, teamName, rpc.Settlement{Receipt: r})
	return err
}

func (s Service) forgetTeam(ctx context.Context, teamName string, _ rpc.None) (rpc.None, error) {
	if s.IsJoined != nil && s.IsJoined(teamName) {
		return ForgetTeam.DoFor(ctx, s.Teams, teamName, rpc.None{}) // it is for the team's own hub to answer
	}
	// Some of the team's tasks may run on other replicas, which this one's gateway cannot stop.
	tasks := rpc.Bridge{Conn: s.Tasks}
	for _, state := range []bridge.State{bridge.Queued, bridge.Working, bridge.InputRequired} {
		page, _ := tasks.Tasks(ctx, bridge.Caller{}, bridge.Query{Team: teamName, State: state, Limit: bridge.MaxPage})
		for _, t := range page.Tasks {
			_, _ = tasks.Cancel(ctx, bridge.Caller{}, t.ID) // it may have ended meanwhile
		}
	}
	forgotten, err := s.Bridge.ForgetTeam(ctx, teamName)
	if err == nil {
		var snapshots int
		snapshots, err = s.Station.ForgetSnapshots(ctx, teamName)
		forgotten += snapshots
	}
	if err == nil {
		err = s.Hub.ForgetTeam(ctx, teamName)
	}
	if forgotten > 0 && fault.KindOf(err) == fault.NotFound { // the team had only tasks or snapshots
		err = nil
	}
	return rpc.None{}, err
}
