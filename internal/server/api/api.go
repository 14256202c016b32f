// Package api is how Huddle's own commands talk to a running hub: JSON over HTTP,
// usually on the local socket. It holds both ends, and is not a public interface.
package api

import (
	"huddle/internal/member"
	"huddle/internal/server"
	"huddle/internal/station"
	"huddle/internal/team"
)

// Self is who a hub takes a caller to be.
type Self struct {
	member.Identity
	Version string `json:"version"` // the hub's
}

// Every request is a POST to one of these paths. One that concerns a team names it
// in [member.TeamHeader].
const (
	pathSelf     = "/v1/self"
	pathAwait    = "/v1/await"
	pathSurvey   = "/v1/survey"
	pathIdentify = "/v1/identify"
	pathCall     = "/v1/call"
	pathSettle   = "/v1/settle"
	pathStatus   = "/v1/status"
	pathTickets  = "/v1/tickets"
	pathLog      = "/v1/log"
	pathForget   = "/v1/forget"
	pathHook     = "/v1/hook"
	pathWait     = "/v1/wait"
	pathResolve  = "/v1/resolve"
	pathRefresh  = "/v1/refresh"
)

type (
	none struct{}

	callRequest struct {
		Call team.Call `json:"call"`
	}
	ticketsRequest struct {
		All bool `json:"all"`
	}
	waitRequest struct {
		Hook  station.HookRequest `json:"hook"`
		Again bool                `json:"again"`
	}

	// A logPage is one line of a log's response. The last has Done or Failure.
	logPage struct {
		Events  []team.Event    `json:"events,omitempty"`
		Failure *server.Failure `json:"failure,omitempty"`
		Done    bool            `json:"done,omitempty"`
	}
)
