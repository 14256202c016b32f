// Package server puts one guard in front of the hub's HTTP adapters.
package server

import (
	"cmp"
	"context"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"huddle/internal/member"
	"huddle/internal/team"
)

// Tokens say who may do what over TCP.
type Tokens struct {
	Owner  string
	MCP    string // good for the coordination tools only
	Bridge string // good for those and the bridge
	Open   bool   // the coordination tools need no token at all
}

// BridgeMember is who holds the bridge's token, and sees only the tasks asked for with it.
const BridgeMember = "bridge-token"

// Member returns whose tasks a request may see: "" for the owner's.
func Member(ctx context.Context) string {
	id := member.From(ctx)
	if id.Standing == member.Bridger {
		return BridgeMember
	}
	return id.Name
}

// Bridged reports whether a request was made with the right to call peers.
func Bridged(ctx context.Context) bool { return member.From(ctx).Standing >= member.Bridger }

// Local returns the handler for the local socket, whose folder's mode admits
// only the owner.
func (rt Routes) Local() http.Handler {
	return rt.mux(func(*http.Request) member.Identity { return member.Identity{Standing: member.Owner} })
}

// Loopback returns the handler for a TCP listener on a loopback address. Any
// program on the machine can reach that, and so can any page in a browser.
func (rt Routes) Loopback(tokens Tokens) http.Handler {
	mux := rt.mux(tokens.identify)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := url.URL{Host: r.Host}
		switch origin := r.Header.Get("Origin"); {
		case !IsLoopback(host.Hostname()): // DNS rebinding
			http.Error(w, "foreign Host: address the hub as 127.0.0.1 or localhost", http.StatusForbidden)
		case origin != "" && !isOwnOrigin(origin, host.Port()):
			http.Error(w, "foreign Origin: other web pages may not call the hub", http.StatusForbidden)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (rt Routes) mux(identify func(*http.Request) member.Identity) http.Handler {
	mux := http.NewServeMux()
	for _, route := range rt.Table() {
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) {
			id, named := identify(r), r.Header.Get(member.TeamHeader)
			switch {
			case id.Standing < route.Needs:
				refuse(w, r, id)
				return
			case id.Standing != member.Member:
				id.Team = cmp.Or(named, team.Default)
			case named != "" && named != id.Team:
				http.Error(w, "this token is good for the team "+id.Team+" only", http.StatusForbidden)
				return
			default:
				r.Header.Set(member.TeamHeader, id.Team)
			}
			rt.dispatch(route, w, r.WithContext(member.With(r.Context(), id)))
		})
	}
	return mux
}

func (rt Routes) dispatch(route Route, w http.ResponseWriter, r *http.Request) {
	id := member.From(r.Context())
	if rt.Elsewhere != nil && (route.Scope == OfTeam || route.Scope == OfCaller && id.Standing == member.Member) {
		switch h, err := rt.Elsewhere(r, id.Team); {
		case err != nil:
			Fail(w, err)
			return
		case h != nil:
			route.Handler = h
		}
	}
	route.Handler.ServeHTTP(w, r)
}

func refuse(w http.ResponseWriter, r *http.Request, id member.Identity) {
	switch {
	case id.Standing == member.Stranger || r.Header.Get("Authorization") == "":
		w.Header().Set("WWW-Authenticate", `Bearer realm="huddle"`)
		http.Error(w, "a valid token is needed: send Authorization: Bearer TOKEN, as in the config that huddle serve prints or, for A2A, from the file bridge-token in the state folder", http.StatusUnauthorized)
	case id.Standing == member.Member:
		http.Error(w, "only the hub's owner can do that", http.StatusForbidden)
	case id.Standing == member.Bridger:
		http.Error(w, "this token is good for the bridge and the coordination tools only", http.StatusForbidden)
	default:
		http.Error(w, "this token is good for the coordination tools only", http.StatusForbidden)
	}
}

func (t Tokens) identify(r *http.Request) member.Identity {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	is := func(want string) bool {
		return strings.EqualFold(scheme, "Bearer") && want != "" && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(token)), []byte(want)) == 1
	}
	switch {
	case is(t.Owner):
		return member.Identity{Standing: member.Owner}
	case is(t.Bridge):
		return member.Identity{Standing: member.Bridger}
	case is(t.MCP) || t.Open:
		return member.Identity{Standing: member.Coordinator}
	}
	return member.Identity{}
}

// IsLoopback reports whether a host name or address is this machine's own.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback() || strings.EqualFold(host, "localhost")
}

func isOwnOrigin(origin, port string) bool {
	hostPort, ok := strings.CutPrefix(origin, "http://")
	host, originPort, err := net.SplitHostPort(hostPort)
	return ok && err == nil && IsLoopback(host) && originPort == port
}
