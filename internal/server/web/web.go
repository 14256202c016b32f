// Package web serves the dashboard: a page that is embedded in the binary, and the
// routes that give it data and carry out what the person asks.
//
// The page holds a signed session in its origin's storage, and sends it as a bearer
// token. There is no cookie, so another site or port has nothing to ride on. A
// session opens the routes of this package and no others.
package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/member/registry"
	"huddle/internal/land/job"
	"huddle/internal/playbook"
	"huddle/internal/rpc"
	"huddle/internal/server"
	"huddle/internal/team"
)

// Options are what a [Dashboard] shows, and how it knows who may look.
type Options struct {
	Hub      *hub.Hub
	Bridge   bridge.Service
	Members  *registry.Registry
	Feeds    *Feeds // which the hub tells of its commits
	Store    SessionStore
	Landings *job.Runner
	Advances *Advances

	// Secret signs links and sessions. Replicas must have the same.
	Secret []byte

	// Address returns the URL at which a browser on this machine finds the hub.
	Address func() (string, error)

	// Joined returns this machine's names for the teams that it has joined.
	Joined func() []string

	// WholeConflict returns all the lines of a conflict, if both its checkouts are on this machine.
	WholeConflict func(ctx context.Context, teamName, file string, checkouts [2]string) (team.ConflictLines, error)

	// Playbook opens a team's playbook on this machine, for the person. It returns
	// nil if there is none.
	Playbook func(team string) (*playbook.Playbook, error)
}

// A Dashboard serves any number of pages. It is safe for concurrent use.
type Dashboard struct {
	opts        Options
	links       links
	permissions map[string]permission // by path

	teams  memo[[]string]
	tasks  memo[taskList]
	trends memo[*trend]
	boards memo[*board]

	landSetups memo[landSetup]

	overviews sync.Map // by team, the last *playbook.Overview
}

// New returns a dashboard. It does nothing until a page asks.
func New(opts Options) *Dashboard {
	d := &Dashboard{opts: opts, permissions: make(map[string]permission)}
	for _, r := range d.table() {
		d.permissions[APIPath+r.name] = r.permission
	}
	return d
}

// The page is at Path, and each of its requests is a POST of JSON under APIPath.
const (
	Path    = "/ui/"
	APIPath = Path + "api/"
)

// liveRoute is the only route whose response is a stream.
const liveRoute = "live"

type route struct {
	name       string
	permission permission
	needs      member.Access
	scope      rpc.Scope
	handler    http.HandlerFunc
}

func (d *Dashboard) table() []route {
	const (
		owner, members    = member.Owner, member.Member
		ofProcess, ofTeam = rpc.OfProcess, rpc.OfTeam
	)
	routes := []route{
		// The owner names no team in these two, so a link is made and spent in one place:
		// where the default team is led or, for a member, where its own is.
		{LinkRoute, tokenOnly, members, ofTeam, handle(d.link)},
		{"enter", maySignIn, members, ofTeam, handle(d.signIn)},
		{AddressRoute, tokenOnly, owner, rpc.OfMachine, handle(d.address)},
		{"session", mayRead, members, ofProcess, handle(d.session)},
		{"sign-out", mayRead, members, ofProcess, handle(d.signOut)},

		{liveRoute, mayRead, members, ofTeam, d.serveLive},
		{"agent", mayRead, members, ofTeam, handle(d.agent)},
		{"conflict", mayRead, members, ofTeam, handle(d.conflict)},
		{"notes", mayRead, members, ofTeam, handle(d.notes)},
		{"history", mayRead, members, ofTeam, handle(d.history)},
		{"event", mayRead, members, ofTeam, handle(d.event)},
		{"why", mayRead, members, ofTeam, handle(d.why)},
		{"trend", mayRead, members, ofTeam, handle(d.trend)},
		{"send", mayAct, members, ofTeam, handle(d.send)},
		{"ticket", mayAct, members, ofTeam, handle(d.ticket)},
		{"dismiss", mayAct, members, ofTeam, handle(d.dismiss)},

		{"here/conflict", mayRead, owner, ofProcess, handle(d.wholeConflict)},
		{"land", mayRead, owner, ofProcess, handle(d.landing)},
		{"land/start", mayAct, owner, ofProcess, handle(d.startLanding)},
		{"land/stop", mayAct, owner, ofProcess, handle(d.stopLanding)},
		{"playbook", mayRead, owner, ofProcess, handle(d.board)},
		{"playbook/act", mayAct, owner, ofProcess, handle(d.actOnPlaybook)},
	}
	for _, r := range []route{
		{"tasks", mayRead, members, ofTeam, handle(d.listTasks)},
		{"task", mayRead, members, ofTeam, handle(d.readTask)},
		{"permit", mayAct, members, ofTeam, handle(d.permit)},
		{"cancel", mayAct, members, ofTeam, handle(d.cancel)},
	} {
		// A machine that has joined a team still runs the tasks for its own peers.
		routes = append(routes, r, route{"here/" + r.name, r.permission, owner, ofProcess, r.handler})
	}
	return routes
}

// Routes returns the dashboard's routes, for a guard that has [Dashboard.Identify] and
// [Dashboard.CheckSession].
func (d *Dashboard) Routes() []server.Route {
	routes := []server.Route{{Pattern: "GET " + Path, Handler: page()}}
	for _, r := range d.table() {
		routes = append(routes, server.Route{
			Pattern: "POST " + APIPath + r.name,
			Needs:   r.needs,
			Scope:   r.scope,
			Handler: Protect(r.handler),
		})
	}
	return routes
}

// A request is what a page sent, and who it is.
type request[In any] struct {
	member.Identity
	in    In
	token string // that it was made with
}

type none struct{}

// A confirmation tells the person what was done.
type confirmation struct {
	Said string `json:"said"`
}

// handle makes a handler of a function that takes a request and gives a response.
func handle[In, Out any](f func(context.Context, request[In]) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var out Out
		req, err := decode[In](w, r)
		if err == nil {
			out, err = f(r.Context(), req)
		}
		if err != nil {
			server.Fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // nobody is left to tell if this fails
	}
}

func decode[In any](w http.ResponseWriter, r *http.Request) (request[In], error) {
	const maxBody = 1 << 20
	req := request[In]{Identity: member.From(r.Context()), token: bearer(r)}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err == nil {
		err = json.Unmarshal(body, &req.in)
	}
	if err != nil {
		return req, fault.New(fault.Invalid,
			"the hub cannot read the request (%w); if huddle was upgraded, reload the page", err)
	}
	return req, nil
}
