package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/team"
)

// How long a link and a session last.
const (
	LinkLife    = 5 * time.Minute
	SessionLife = 30 * 24 * time.Hour
)

// A permission is what a link or session allows, or what a route requires.
type permission int

const (
	tokenOnly permission = iota // neither a link nor a session is accepted
	maySignIn                   // a link's
	mayRead
	mayAct // includes mayRead
)

// A signedClaims is the contents of a link or a session. It is signed, so that it holds after a restart and on
// every replica. A session must also be in the store, from which signing out deletes it.
type signedClaims struct {
	member.Identity        // for the owner, Team is the one to show first
	Credential      string `json:"credential,omitempty"` // of the member's token that it came from
	Link            string `json:"link,omitempty"`       // a link's own random name
	Session         string `json:"session,omitempty"`    // a session's own random name
	WatchOnly       bool   `json:"watch_only,omitempty"`
	Expires         int64  `json:"expires"`

	membership *registry.Membership // a member's, once it is verified
}

func (p signedClaims) allows(r permission) bool {
	if p.Link != "" {
		return r == maySignIn
	}
	return r == mayRead || r == mayAct && !p.WatchOnly
}

func (d *Dashboard) sign(p signedClaims) string {
	data, _ := json.Marshal(p) // it has only strings and numbers
	text := base64.RawURLEncoding.EncodeToString(data)
	return text + "." + d.signature(text)
}

func (d *Dashboard) signature(text string) string {
	mac := hmac.New(sha256.New, d.opts.Secret)
	mac.Write([]byte("huddle dashboard pass\x00" + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// verify returns the claims of a link or session, if it is still valid.
func (d *Dashboard) verify(token string) (p signedClaims, ok bool) {
	text, signature, _ := strings.Cut(token, ".")
	if !hmac.Equal([]byte(signature), []byte(d.signature(text))) {
		return signedClaims{}, false
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(data, &p) != nil || time.Now().Unix() >= p.Expires {
		return signedClaims{}, false
	}
	p.Access = member.Owner
	if p.Name != "" {
		membership, mark := d.opts.Members.Lookup(p.Name, p.Team)
		if membership == nil || mark != p.Credential {
			return signedClaims{}, false
		}
		p.Identity = membership.Identity
		p.membership = membership
	}
	return p, true
}

func bearer(r *http.Request) string {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return token
}

// Identify is [server.Routes.Session]. It says whose link or session a request has, if
// that is good for the route that it asks for.
func (d *Dashboard) Identify(r *http.Request) (member.Identity, *registry.Membership, bool) {
	p, ok := d.verify(bearer(r))
	return p.Identity, p.membership, ok && p.allows(d.permissions[r.URL.Path])
}

// links holds the links that this process has made and that are still unused. Because it
// remembers these and not the used ones, a restart can lose a link but never revive one.
type links struct {
	mu      sync.Mutex
	expires map[string]int64
}

func (l *links) add(p signedClaims) error {
	const most = 1_000
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now().Unix()
	maps.DeleteFunc(l.expires, func(_ string, expires int64) bool { return expires <= now })
	if len(l.expires) >= most {
		return fault.New(fault.Limit, "%d links are waiting to be used: try again in %v", most, LinkLife)
	}
	if l.expires == nil {
		l.expires = make(map[string]int64)
	}
	l.expires[p.Link] = p.Expires
	return nil
}

// use reports whether a link had not been used.
func (l *links) use(p signedClaims) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, unused := l.expires[p.Link]
	delete(l.expires, p.Link)
	return unused
}

// The routes under [APIPath] that are for commands, with a token, and not for the page.
const (
	AddressRoute = "address" // gives what [Options.Address] does
	LinkRoute    = "link"    // takes a [LinkRequest], and gives a [Link]
)

func (d *Dashboard) address(context.Context, request[none]) (string, error) { return d.opts.Address() }

// A LinkRequest asks for a way to sign in as the caller.
type LinkRequest struct {
	Team      string `json:"team,omitempty"`       // to show first; a member has only its own
	WatchOnly bool   `json:"watch_only,omitempty"` // the session can change nothing
}

// A Link signs one browser in.
type Link struct {
	// Path follows the hub's address. The secret is its fragment, which a browser
	// sends to no server, and so which no log has.
	Path    string    `json:"path"`
	Expires time.Time `json:"expires"`
}

func (d *Dashboard) link(_ context.Context, r request[LinkRequest]) (Link, error) {
	expires := time.Now().Add(LinkLife).Truncate(time.Second)
	p := signedClaims{Identity: r.Identity, Link: rand.Text()[:12], WatchOnly: r.in.WatchOnly, Expires: expires.Unix()}
	if r.Access == member.Member {
		_, p.Credential = d.opts.Members.Lookup(r.Name, r.Team)
	} else if r.in.Team != "" {
		p.Team = r.in.Team
	}
	if err := team.CheckName(p.Team); err != nil {
		return Link{}, err
	}
	return Link{Path + "#link=" + d.sign(p), expires}, d.links.add(p)
}

type (
	signInRequest struct {
		Link string `json:"link"` // here too, as a proxy may put its own token in the header
	}
	signInReply struct {
		Token     string `json:"token"`
		Team      string `json:"team"`
		WatchOnly bool   `json:"watch_only"`
	}
)

func (d *Dashboard) signIn(ctx context.Context, r request[signInRequest]) (signInReply, error) {
	p, ok := d.verify(r.in.Link)
	if !ok || !d.links.use(p) {
		return signInReply{}, fault.New(fault.Refused, "that link has been used, or has run out")
	}
	expires := time.Now().Add(SessionLife)
	p.Session = p.Link
	p.Link = ""
	p.Expires = expires.Unix()
	token := d.sign(p)
	if err := d.opts.Store.AddDashboardSession(ctx, sessionHash(token), expires); err != nil {
		return signInReply{}, err
	}
	return signInReply{Token: token, Team: p.Team, WatchOnly: p.WatchOnly}, nil
}

type sessionReply struct {
	Member    string   `json:"member"`
	Team      string   `json:"team"`
	Teams     []string `json:"teams"`
	WatchOnly bool     `json:"watch_only"`
}

func (d *Dashboard) session(ctx context.Context, r request[none]) (reply sessionReply, err error) {
	reply = sessionReply{Member: r.Name, Team: r.Team, Teams: []string{r.Team}}
	if p, ok := d.verify(r.token); ok {
		reply.Team = p.Team
		reply.WatchOnly = p.WatchOnly
	}
	if r.Access == member.Owner {
		reply.Teams, err = d.teams.get(ctx, "", 2*time.Second, func(ctx context.Context) ([]string, error) {
			names, err := d.opts.Hub.TeamNames(ctx)
			return append(names, d.opts.Joined()...), err
		})
		reply.Teams = append([]string{reply.Team}, reply.Teams...)
	}
	return reply, err
}
