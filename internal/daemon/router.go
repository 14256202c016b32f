package daemon

import (
	"context"
	"net/http"

	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/station/link"
	"huddle/internal/team"
)

// A router is the [rpc.Conn] that takes any operation to the hub that has its team. The parts
// of this process reach teams through it, and so need not know where they are.
type router struct {
	// links lead to the teams that this machine has joined.
	links *link.Links

	// own leads to all the others: to this process's hub or, among replicas, to whichever of
	// them leads the team. reapOwn is the [router.Reap] of the same.
	own     rpc.Conn
	reapOwn func(gone func(team.Profile) bool)

	// toLeader is set among replicas, and takes a request to the one that leads its team.
	toLeader server.Forwarder

	// withholdsPrompts reports whether what the owner types, and its agents' last words, must stay
	// out of a team, as out of a joined one, because it has members.
	withholdsPrompts func(teamName string) bool
}

// Invoke implements [rpc.Conn].
func (rt *router) Invoke(ctx context.Context, r rpc.Request) error {
	l, err := rt.links.Of(r.Team())
	if err != nil {
		return err
	}
	if request, ok := r.Input().(*rpc.CallRequest); ok {
		rt.withholdPrompt(r.Team(), &request.Call)
	}
	if l != nil {
		return l.Invoke(ctx, r)
	}
	return rt.own.Invoke(ctx, r)
}

func (rt *router) withholdPrompt(teamName string, c *team.Call) {
	private := c.Prompt != "" || c.Stop != nil
	if !private || c.Who.Member != "" || !rt.withholdsPrompts(teamName) {
		return
	}
	c.Prompt = ""
	if c.Stop != nil {
		c.Stop = c.Stop.WithoutText()
	}
}

// isJoined reports whether a team is on another machine's hub, even if its link is broken.
func (rt *router) isJoined(teamName string) bool {
	l, err := rt.links.Of(teamName)
	return l != nil || err != nil
}

// forward is the [server.Forwarder] of the hub's routes.
func (rt *router) forward(r *http.Request, route server.Route, teamName string) (http.Handler, error) {
	switch l, err := rt.links.Of(teamName); {
	case err != nil:
		return nil, err
	case l != nil:
		return l.Forward(r, route)
	case rt.toLeader != nil:
		return rt.toLeader(r, route, teamName)
	}
	return nil, nil
}

// Reap ends the agents of this station for which gone holds. A member's agents are
// on another machine, whose processes and checkouts cannot be seen from here.
func (rt *router) Reap(gone func(team.Profile) bool) {
	rt.links.Reap(gone)
	rt.reapOwn(func(p team.Profile) bool { return p.Member == "" && gone(p) })
}
