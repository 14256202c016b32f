package cluster

import (
	"context"
	"encoding/json"
	"net/http"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/server"
	"huddle/internal/server/api"
)

// These headers hold a [forwardedIdentity]. They mean something only on the replicas' own listener.
const (
	proxiedHeader = "Huddle-Passage" // on a request that a replica has proxied whole
	callerHeader  = "Huddle-Caller"  // on an operation that a replica calls for a member
)

// A forwardedIdentity is what the first replica's guard found out about a request.
type forwardedIdentity struct {
	member.Identity
	Access member.Access `json:"standing"`
	Base   string        `json:"base"` // [server.BaseURL]
}

func encodeIdentity(ctx context.Context, base string) string {
	id := member.From(ctx)
	data, _ := json.Marshal(forwardedIdentity{Identity: id, Access: id.Access, Base: base}) // it always encodes
	return string(data)
}

func decodeIdentity(header string) (id member.Identity, base string, err error) {
	var forwarded forwardedIdentity
	err = json.Unmarshal([]byte(header), &forwarded)
	forwarded.Identity.Access = forwarded.Access
	return forwarded.Identity, forwarded.Base, err
}

// callerTransport names the member for whom a team's operation is called, so that the
// team's leader redacts the response.
type callerTransport struct{ http.RoundTripper }

func (t callerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	id := member.From(r.Context())
	if id.Access == member.Member && r.Header.Get(member.TeamHeader) == id.Team {
		r = r.Clone(r.Context())
		r.Header.Set(callerHeader, encodeIdentity(r.Context(), ""))
	}
	return t.RoundTripper.RoundTrip(r)
}

type fromReplicaKey struct{}

// fromReplica reports whether a context is that of another replica's call.
func fromReplica(ctx context.Context) bool { return ctx.Value(fromReplicaKey{}) != nil }

// Handler returns the handler for [Cluster.Listener]. It serves the routes here, and never
// sends a request on. readTokens reads the members' tokens again.
func (c *Cluster) Handler(routes server.Routes, readTokens func(context.Context) error) http.Handler {
	proxied := routes.Admitted(c.serveIfLeader)
	called := api.NewServeMux(c.handlers(readTokens))
	called.Handle("/", routes.Admitted(nil))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var err error
		if r.Header.Get(proxiedHeader) != "" {
			err = serveProxied(proxied, w, r)
		} else {
			err = serveCalled(called, w, r)
		}
		if err != nil {
			server.Fail(w, err)
		}
	})
}

// serveCalled serves an operation that another replica calls. Replicas trust each other as
// they do the owner, unless the call is for a member.
func serveCalled(next http.Handler, w http.ResponseWriter, r *http.Request) (err error) {
	id := member.Identity{Access: member.Owner}
	if header := r.Header.Get(callerHeader); header != "" {
		if id, _, err = decodeIdentity(header); err != nil {
			return err
		}
	}
	ctx := context.WithValue(r.Context(), fromReplicaKey{}, true)
	next.ServeHTTP(w, r.WithContext(member.With(ctx, id)))
	return nil
}

// serveProxied serves a request that another replica has proxied, as its first caller's.
func serveProxied(next http.Handler, w http.ResponseWriter, r *http.Request) error {
	id, base, err := decodeIdentity(r.Header.Get(proxiedHeader))
	if err != nil {
		return err
	}
	if id.Access == member.Member || r.Header.Get(member.TeamHeader) != "" {
		r.Header.Set(member.TeamHeader, id.Team)
	}
	next.ServeHTTP(w, r.WithContext(server.WithBaseURL(member.With(r.Context(), id), base)))
	return nil
}

// serveIfLeader is the [server.Forwarder] for a proxied request. If the team is not led here,
// it tells the replica that sent the request to look again.
func (c *Cluster) serveIfLeader(_ *http.Request, route server.Route, teamName string) (http.Handler, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := c.hub.Lead(r.Context(), teamName)
		if err == nil {
			err = c.serve(w, r, route, teamName)
		}
		switch {
		case fault.KindOf(err) == fault.Unavailable:
			w.WriteHeader(http.StatusMisdirectedRequest)
		case err != nil:
			server.Fail(w, err)
		}
	}), nil
}
