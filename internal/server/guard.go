// Package server puts one guard in front of the hub's HTTP adapters.
package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// Tokens say who may do what over TCP.
type Tokens struct {
	Owner   string
	MCP     string // good for the coordination tools only
	Bridge  string // good for those and the bridge
	Members *registry.Registry
	Open    bool // the coordination tools need no token at all

	// Shared, if set, says what a token is good for as another replica's own.
	Shared func(token string) member.Access
}

// Member returns a request's [bridge.Caller.Member]: whose tasks it may see.
func Member(ctx context.Context) string { return rpc.TaskOwner(member.From(ctx)) }

// Bridged reports whether a request was made with the right to call peers.
func Bridged(ctx context.Context) bool { return member.From(ctx).Access >= member.BridgeToken }

// A guard decides which requests on one listener reach their routes.
type guard struct {
	Routes
	tokens   *Tokens // nil on the local socket
	admitted bool    // another guard has put the identity in the context
	exposed  bool    // other machines can reach it
}

func (g guard) mux() http.Handler {
	mux := http.NewServeMux()
	for _, route := range g.Table() {
		if g.exposed && route.Needs == member.Anonymous && route.Scope != rpc.OfProcess {
			route.Needs = member.BridgeToken // what this machine may know of its peers, the network may not
		}
		var h http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.serve(route, w, r) })
		if g.CheckSession != nil {
			h = g.CheckSession(h)
		}
		mux.Handle(route.Pattern, g.Meter.Route(route.Pattern, h))
	}
	return mux
}

func (g guard) serve(route Route, w http.ResponseWriter, r *http.Request) {
	id, membership := g.identify(r)
	switch named := r.Header.Get(member.TeamHeader); {
	case id.Access < route.Needs:
		refuse(w, r, id)
	case route.Scope == rpc.OfMachine && g.exposed:
		http.Error(w, "that is done on the hub's own machine, with the huddle command", http.StatusForbidden)
	case membership == nil:
		id.Team = cmp.Or(named, team.Default)
		g.dispatch(route, w, r.WithContext(member.With(r.Context(), id)))
	case named != "" && named != id.Team:
		http.Error(w, "this token is good for the team "+id.Team+" only: name that one, or none", http.StatusForbidden)
	default:
		r.Header.Set(member.TeamHeader, id.Team)
		g.serveMember(route, membership, w, r)
	}
}

// serveMember serves a request within its member's share, and only for as long as
// the token holds.
func (g guard) serveMember(route Route, membership *registry.Membership, w http.ResponseWriter, r *http.Request) {
	if err := membership.Enter(); err != nil {
		w.Header().Set("Retry-After", "1")
		writeFailure(w, http.StatusTooManyRequests, err)
		return
	}
	defer membership.Leave()
	ctx, cancel := context.WithCancelCause(member.With(r.Context(), membership.Identity))
	defer cancel(nil)
	aborted := make(chan struct{})
	stopWatching := context.AfterFunc(membership.Valid, func() {
		defer close(aborted)
		cancel(
			fault.New(fault.Refused, "the token of %s has been revoked: ask the hub's owner for another",
				membership.Name),
		)
		// A handler that waits on the client itself does not hear of that.
		c := http.NewResponseController(w)
		_ = c.SetReadDeadline(time.Now())
		_ = c.SetWriteDeadline(time.Now().Add(time.Second))
	})
	defer func() {
		if !stopWatching() {
			<-aborted // w is not ours once this returns
		}
	}()
	g.dispatch(route, w, r.WithContext(ctx))
}

func (g guard) dispatch(route Route, w http.ResponseWriter, r *http.Request) {
	id := member.From(r.Context())
	isMember := id.Access == member.Member
	ofTeam := route.Scope == rpc.OfTeam || route.Scope == rpc.OfCaller && isMember
	if ofTeam && g.Forward != nil {
		h, err := g.Forward(r, route, id.Team)
		if err != nil {
			Fail(w, err)
			return
		}
		if h != nil {
			route.Handler = h
		}
	}
	route.Handler.ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, r *http.Request, id member.Identity) {
	switch {
	case id.Access == member.Anonymous || r.Header.Get("Authorization") == "":
		w.Header().Set("WWW-Authenticate", `Bearer realm="huddle"`)
		http.Error(
			w,
			"a valid token is needed: send Authorization: Bearer TOKEN, with a member's token, "+
				"the one in the config that huddle serve prints or, "+
				"for A2A, the one in the file bridge-token in the state folder",
			http.StatusUnauthorized,
		)
	case id.Access == member.Member:
		http.Error(w, "only the hub's owner can do that", http.StatusForbidden)
	case id.Access == member.BridgeToken:
		http.Error(w, "this token is good for the bridge and the coordination tools only", http.StatusForbidden)
	default:
		http.Error(w, "this token is good for the coordination tools only", http.StatusForbidden)
	}
}

// identify returns who a request is from and, for a member, its membership.
func (g guard) identify(r *http.Request) (member.Identity, *registry.Membership) {
	if g.admitted {
		return member.From(r.Context()), nil
	}
	if g.tokens == nil {
		return member.Identity{Access: member.Owner}, nil
	}
	var token string
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(rest)
	}
	is := func(want string) bool {
		return want != "" && subtle.ConstantTimeCompare([]byte(token), []byte(want)) == 1
	}
	var id member.Identity
	switch {
	case is(g.tokens.Owner):
		id.Access = member.Owner
	case is(g.tokens.Bridge):
		id.Access = member.BridgeToken
	case is(g.tokens.MCP):
		id.Access = member.ToolsToken
	default:
		if membership := g.tokens.Members.Find(token); membership != nil {
			return membership.Identity, membership
		}
		if g.Session != nil {
			if id, membership, ok := g.Session(r); ok {
				return id, membership
			}
		}
		if g.tokens.Shared != nil {
			id.Access = g.tokens.Shared(token)
		}
		if g.tokens.Open {
			id.Access = max(id.Access, member.ToolsToken)
		}
	}
	return id, nil
}
