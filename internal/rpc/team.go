package rpc

import (
	"context"
	"crypto/rand"
	"encoding/json"

	fastjson "github.com/segmentio/encoding/json"

	"huddle/internal/conflict"
	"huddle/internal/hub"
	"huddle/internal/hub/member"
	"huddle/internal/hub/worksync"
	"huddle/internal/team"
)

// HubHandlers returns a hub's handlers for the operations of a team, which this file declares.
func HubHandlers(h *hub.Hub) *Mux {
	m := new(Mux)
	Call.Handle(m, func(ctx context.Context, teamName string, r CallRequest) (team.Reply, error) {
		return h.Call(ctx, teamName, r.Call)
	})
	Settle.Handle(m, func(ctx context.Context, teamName string, s Settlement) (None, error) {
		return None{}, h.Settle(ctx, teamName, s.Receipt, s.Carried)
	})
	AwaitWake.Handle(m, h.AwaitWake)
	Survey.Handle(m, h.Survey)
	SendBack.Handle(m, h.SendBack)
	Publish.Handle(m, h.Publish)
	Follow.Handle(m, h.Follow)
	Identify.Handle(m, h.Identify)
	Status.Handle(m, func(ctx context.Context, teamName string, _ None) (hub.Status, error) {
		if member.From(ctx).Access == member.Member { // who may not know of other teams
			return h.OwnStatus(ctx, teamName)
		}
		return h.Status(ctx, teamName)
	})
	Tickets.Handle(m, func(ctx context.Context, teamName string, q TicketsQuery) ([]team.Ticket, error) {
		return h.Tickets(ctx, teamName, q.All)
	})
	Alerts.Handle(m, func(ctx context.Context, teamName string, q AlertsQuery) ([]team.Summary, error) {
		return h.Alerts(ctx, teamName, q.Of, q.Limit)
	})
	Why.Handle(m, func(ctx context.Context, teamName string, q WhyQuery) (team.Explanation, error) {
		return h.Why(ctx, teamName, q.ID)
	})
	Stats.Handle(m, h.Stats)
	Log.Handle(m, h.Log)
	return m
}

// Call makes an agent's or a person's call; see [hub.Hub.Call].
var Call = &Op[CallRequest, team.Reply]{
	Spec: Spec{
		Path: "/v1/call", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Relayed: true, Redaction: HandlerRedacts,
	},
	Stamp: func(id member.Identity, r *CallRequest) { r.Call.Who = id.Stamp(r.Call.Who) },
	Prepare: func(r *CallRequest) error {
		if r.Call.ID == "" { // with an id, a call takes effect once however often it is sent
			const idLength = 12
			r.Call.ID = rand.Text()[:idLength]
		}
		return nil
	},
}

// A CallRequest is the request of [Call].
type CallRequest struct {
	Call team.Call `json:"call"`
}

// Settle ends the lease on a reply's alerts; see [hub.Hub.Settle].
var Settle = &Op[Settlement, None]{
	Spec: Spec{
		Path: "/v1/settle", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Relayed: true, Reports: true, Redaction: NothingToRedact,
	},
	Stamp: func(id member.Identity, s *Settlement) { s.Receipt.Member = id.Name },
}

// A Settlement says whether a reply's alerts reached their agent.
type Settlement struct {
	Receipt team.Receipt `json:"receipt"`
	Carried bool         `json:"carried"`
}

// AwaitWake waits until an idle agent has something to be woken for; see [hub.Hub.AwaitWake].
var AwaitWake = &Op[team.Who, bool]{
	Spec: Spec{
		Path: "/v1/await", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Relayed: true, Blocks: true, Redaction: NothingToRedact,
	},
	Stamp: stampWho,
}

func stampWho(id member.Identity, who *team.Who) { *who = id.Stamp(*who) }

// Survey gives the hub a station's report of a repository; see [hub.Hub.Survey].
var Survey = &Op[team.Survey, []team.Awaited]{
	Spec: Spec{
		Path: "/v1/survey", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Relayed: true, Redaction: HandlerRedacts,
	},
	Stamp: func(id member.Identity, s *team.Survey) { s.Member = id.Name },
}

// SendBack tells agents that their branches did not land, and wakes those that are idle.
var SendBack = &Op[team.Refusals, []team.Returned]{
	Spec:  Spec{Path: "/v1/sendback", Access: member.Member, Scope: OfTeam, Repeatable: true},
	Stamp: func(id member.Identity, r *team.Refusals) { r.Who = id.Stamp(r.Who) },
}

// Publish shares a checkout's work, and returns the contents that the hub still lacks.
var Publish = &Op[worksync.Update, []conflict.ID]{
	Spec: Spec{
		Path: "/v1/publish", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Relayed: true, Redaction: NothingToRedact,
	},
	Stamp: func(id member.Identity, u *worksync.Update) { u.Member = id.Name },
}

// Follow sends a station the others' work as it changes; see [hub.Hub.Follow].
var Follow = &Stream[worksync.Subscription, worksync.News]{
	Spec: Spec{
		Path: "/v1/follow", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Relayed: true, Blocks: true, Redaction: HandlerRedacts,
		ReadTimeout: 3 * worksync.HeartbeatInterval, WriteTimeout: worksync.SendTimeout,
	},
	Stamp: func(id member.Identity, s *worksync.Subscription) { s.Member = id.Name },
	Encoder: func(worksync.Subscription) func(worksync.News) (any, bool) {
		var deltas worksync.Encoder
		return func(n worksync.News) (any, bool) { return deltas.News(n), n.Current }
	},
	Decode: func(data []byte) (worksync.News, End, error) {
		var line struct {
			worksync.News
			End
		}
		err := json.Unmarshal(data, &line)
		return line.News, line.End, err
	},
}

// Identify returns an agent as its team knows it.
var Identify = &Op[team.Who, team.Who]{
	Spec: Spec{
		Path: "/v1/identify", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Relayed: true,
	},
	Stamp: stampWho,
}

// Status describes a team and, to the owner, lists the other active teams.
var Status = &Op[None, hub.Status]{
	Spec: Spec{
		Path: "/v1/status", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Redaction: HandlerRedacts,
	},
	Stamp: NoCaller[None],
}

// Tickets lists a team's tickets.
var Tickets = &Op[TicketsQuery, []team.Ticket]{
	Spec: Spec{
		Path: "/v1/tickets", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Redaction: HandlerRedacts,
	},
	Stamp: NoCaller[TicketsQuery],
}

// A TicketsQuery is the request of [Tickets].
type TicketsQuery struct {
	All bool `json:"all"` // closed ones too
}

// Alerts lists a team's latest alerts.
var Alerts = &Op[AlertsQuery, []team.Summary]{
	Spec: Spec{
		Path: "/v1/alerts", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Redaction: HandlerRedacts,
	},
	Stamp: NoCaller[AlertsQuery],
}

// An AlertsQuery is the request of [Alerts].
type AlertsQuery struct {
	Of    string `json:"of,omitempty"` // "" means all
	Limit int    `json:"limit"`
}

// Why explains an alert.
var Why = &Op[WhyQuery, team.Explanation]{
	Spec: Spec{
		Path: "/v1/why", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Redaction: HandlerRedacts,
	},
	Stamp: NoCaller[WhyQuery],
}

// A WhyQuery is the request of [Why].
type WhyQuery struct {
	ID team.Seq `json:"id"`
}

// Stats counts a team's alerts and what came of them.
var Stats = &Op[team.StatsQuery, team.Stats]{
	Spec: Spec{
		Path: "/v1/stats", Access: member.Member, Scope: OfTeam,
		Repeatable: true,
	},
	Stamp: NoCaller[team.StatsQuery],
}

// Log sends a team's events, a page at a time; see [hub.Hub.Log].
var Log = &Stream[hub.LogQuery, []team.Event]{
	Spec: Spec{
		Path: "/v1/log", Access: member.Member, Scope: OfTeam,
		Repeatable: true, Blocks: true, Redaction: HandlerRedacts,
	},
	Stamp: NoCaller[hub.LogQuery],
	Encoder: func(hub.LogQuery) func([]team.Event) (any, bool) {
		return func(events []team.Event) (any, bool) { return logLine{Events: events}, true }
	},
	Decode: func(data []byte) ([]team.Event, End, error) {
		var line logLine
		err := fastjson.Unmarshal(data, &line) // a whole log is long
		return line.Events, line.End, err
	},
}

type logLine struct {
	Events []team.Event `json:"events,omitempty"`
	End
}
