package team

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"huddle/internal/team/target"
)

// A State says whether an agent is at work.
type State string

// The states of an agent.
const (
	Busy State = "busy"
	Idle State = "idle" // its turn has ended; it waits for its user
	Gone State = "gone"

	// Disconnected is only for [Call.Then]: a connection of the agent has
	// closed. It has gone, unless it has hooks to say so.
	Disconnected State = "disconnected"

	// Unchanged is only for [Call.Then]: the call may come during a turn or
	// between two.
	Unchanged State = "unchanged"
)

// Who identifies the maker of a call.
type Who struct {
	// Name is the name that the caller insists on. If it is empty, Keys find
	// the agent, and a new one is named Suggested or after its client.
	Name      Name `json:"name,omitempty"`
	Suggested Name `json:"suggested,omitempty"`

	// Keys are what a station knows a conversation by, the most telling first.
	// All of them lead to this agent from then on.
	Keys []string `json:"keys,omitempty"`

	// Subagent, if set, makes the caller a child of the agent identified above.
	Subagent string `json:"subagent,omitempty"`

	// Person is set for the human: the owner, or the member. The fields above
	// are then ignored.
	Person bool `json:"person,omitempty"`

	// TokenRole is the role of the member's token, as stamped by the adapter. It
	// is the agent's role too, unless that names another.
	TokenRole Name `json:"token_role,omitempty"`

	// TeamWakes lets other members' messages start a turn of the agent.
	TeamWakes bool `json:"team_wakes,omitempty"`

	Profile
}

// A Profile is what is known of an agent's setting. In a call, a zero field
// leaves what is known as it is.
type Profile struct {
	Member     string `json:"member,omitempty"` // whose token it calls with, set by the adapter; "" for the owner
	Client     string `json:"client,omitempty"`
	Role       Name   `json:"role,omitempty"`       // an address for messages and tickets; it confers nothing
	Repository string `json:"repository,omitempty"` // set if a station merges its checkouts
	Checkout   string `json:"checkout,omitempty"`   // the root of its working tree
	Branch     string `json:"branch,omitempty"`
	Process    string `json:"process,omitempty"` // lets its station notice a crash
	Replica    string `json:"replica,omitempty"` // whose machine its station is on, if on any replica's
	Hooked     bool   `json:"hooked,omitempty"`  // its client reports what it does
}

// A Call is one request to a team. It holds at most one of Intent, Prompt, Note,
// Message, Ticket, Forget, Question and Brief. With none, it collects alerts.
type Call struct {
	// ID, if set, makes a retry of this call take effect once.
	ID  string `json:"id,omitempty"`
	Who Who    `json:"who"`

	Intent   *Intent        `json:"intent,omitempty"`
	Prompt   string         `json:"prompt,omitempty"` // what the agent's user just typed
	Note     *Note          `json:"note,omitempty"`
	Message  *Message       `json:"message,omitempty"`
	Ticket   *TicketRequest `json:"ticket,omitempty"`
	Forget   string         `json:"forget,omitempty"` // the id of a note, ticket, message or alert; only a person may
	Question string         `json:"question,omitempty"`
	Brief    bool           `json:"brief,omitempty"` // asks what a newcomer should know
	Touches  []Touch        `json:"touches,omitempty"`

	// These are for a station. If the edits in Touches are held for one of their
	// Attempts, they are not recorded.
	Attempts []Attempt  `json:"attempts,omitempty"`
	Stale    []Stale    `json:"stale,omitempty"`
	Vanished []Vanished `json:"vanished,omitempty"`
	Lost     Loss       `json:"lost,omitempty"`

	// Stop is for a station, and says why the caller is now idle.
	Stop *Stop `json:"stop,omitempty"`

	// Risk is for a station too. If it holds the tool call, Touches are not recorded.
	Risk *Risk `json:"risk,omitempty"`

	// Logged is filled in by the hub, with what [Call.NeedsLog] asks for.
	Logged []Event `json:"-"`

	// Outcome is for the bridge. It is told to Who, and the call does nothing else.
	Outcome *Outcome `json:"outcome,omitempty"`

	// These are for a station on another machine. Waited is how long the call has
	// been queued there, if its caller has gone on.
	Post   *Post         `json:"post,omitempty"`
	Waited time.Duration `json:"waited,omitempty"`

	Then  State `json:"then,omitempty"` // the caller's state after the call; zero means Busy
	Carry Carry `json:"carry,omitempty"`
}

// Reads reports whether the call asks for an answer and changes nothing.
func (c Call) Reads() bool { return c.Question != "" || c.ListsTickets() }

// ListsTickets reports whether the call asks for the list of tickets.
func (c Call) ListsTickets() bool { return c.Ticket != nil && c.Ticket.Action == ListTickets }

// An Intent is what an agent is trying to do. An empty text says that the work
// is finished.
type Intent struct {
	Text   string          `json:"text"`
	Domain []target.Target `json:"domain,omitempty"`
}

// A Note is a decision or finding that others should know.
type Note struct {
	Text  string          `json:"text"`
	About []target.Target `json:"about,omitempty"`
}

// A Message goes to an agent, a role, a branch, [Everyone] or the [Person].
type Message struct {
	To   Name   `json:"to"`
	Text string `json:"text"`

	Directive bool `json:"directive,omitempty"` // it has the authority of a [Lead]

	// Answers, if set, is the [InboxMessage] that a person replies to, or [AnswersNone]. Other inbox messages
	// stay. If it is not set, the message answers all those from its recipient.
	Answers Seq `json:"answers,omitempty"`
}

// AnswersNone is the [Message.Answers] of a message that is about something else.
const AnswersNone Seq = -1

// MaxQuotedMessage is how long a message may be in one alert, once it has been quoted. That leaves room for
// the rest of a hook's answer. If escaping makes a message longer, it goes in pieces.
const MaxQuotedMessage = 9_000

// maxPieces is the most pieces that a message makes, since escaping turns a byte into at most four.
const maxPieces = 5

// A Touch says that an agent reads or changes a target.
type Touch struct {
	Action string        `json:"action"` // free text; any but a reading verb is a change
	Target target.Target `json:"target"`

	// Checkout is set when a station saw the touch in that working tree, rather
	// than being told of it.
	Checkout string `json:"checkout,omitempty"`
}

// A Loss says that an agent's model no longer has all that it was told.
type Loss string

// The values of [Loss].
const (
	LostDetail Loss = "compact" // its work goes on
	LostAll    Loss = "clear"   // its next prompt starts other work
)

// Carry says which alerts the caller can pass on to its model from the reply.
type Carry string

// The values of [Carry].
const (
	CarryAll       Carry = ""
	CarryNone      Carry = "none"
	CarryAddressed Carry = "addressed" // messages and tickets, worth prolonging a turn
	CarryWaking    Carry = "waking"    // direct messages and urgent tickets, worth starting one
)

// A Reply answers a [Call].
type Reply struct {
	Agent  Name   `json:"agent,omitempty"`
	Answer string `json:"answer,omitempty"`
	ID     string `json:"id,omitempty"` // of the note or ticket concerned
	To     []Name `json:"to,omitempty"` // who a message or ticket went to

	Queued bool `json:"queued,omitempty"` // the hub is out of reach, and will get the call later
	Outage bool `json:"-"`                // and is not merely slow, so no alert will follow soon

	Hold    string   `json:"hold,omitempty"` // why the caller's edit must not be made yet
	Alerts  []string `json:"alerts,omitempty"`
	Waiting int      `json:"waiting,omitempty"` // alerts that did not fit
	Receipt Receipt  `json:"receipt,omitzero"`

	// FromUser gives the index in Alerts of each alert that brings the words of the agent's own user.
	FromUser []int `json:"from_user,omitempty"`

	// Outcomes gives, by task, the index in Alerts of the alert that tells of its [Outcome].
	Outcomes map[string]int `json:"outcomes,omitempty"`
}

// A Receipt stands for the alerts of one reply. They are leased: they come back
// unless the receipt is handed to [rules.Team.Settle] within [LeaseTime].
type Receipt struct {
	Agent  Name  `json:"agent,omitempty"`
	Alerts []Seq `json:"alerts,omitempty"`
	Woke   bool  `json:"woke,omitempty"` // they start or prolong a turn

	// Member is stamped by the adapter, as in [Profile]. A member settles only its own.
	Member string `json:"member,omitempty"`
}

// IsZero reports whether there is nothing to settle.
func (r Receipt) IsZero() bool { return len(r.Alerts) == 0 }

// Updated returns the profile with the fields that q sets.
func (p Profile) Updated(q Profile) Profile {
	if q.Checkout != "" {
		p.Checkout = q.Checkout
		p.Branch = q.Branch
		p.Repository = cmp.Or(q.Repository, p.Repository)
	}
	p.Client = cmp.Or(q.Client, p.Client)
	p.Role = cmp.Or(q.Role, p.Role)
	p.Process = cmp.Or(q.Process, p.Process)
	p.Hooked = p.Hooked || q.Hooked
	p.Replica = cmp.Or(q.Replica, p.Replica)
	return p
}

// NamePrefix returns how the names that are made up for such agents start, as in "claude-".
func (p Profile) NamePrefix() string {
	return string(Qualified(p.Member, Unqualified(p.Member, Name(cmp.Or(p.Client, "agent"))))) + "-"
}

// GrantedRole returns the role of an agent of w that has claimed one, or none. Only a
// token makes a member's agent look like a lead.
func (w Who) GrantedRole(claimed Name) Name {
	if claimed == "" || w.Member != "" && claimed.Is(Lead) {
		return w.TokenRole
	}
	return claimed
}

// Leads reports whether w may issue a directive. The owner's person may, since it
// could give itself such a token; the owner's agents may not.
func (w Who) Leads() bool { return w.TokenRole.Is(Lead) || w.Person && w.Member == "" }

// A Post numbers a call or survey that a station sends from another machine, and may have to send again. An
// agent remembers only a few call ids, and only until it goes; the team remembers each stream's last number
// for good.
type Post struct {
	Stream string `json:"stream"` // random, for one run of a station
	N      int64  `json:"n"`      // rises; a stream's calls are sent in this order
}

// Behind reports whether p is earlier in the same stream than q. Either may be nil.
func (p *Post) Behind(q *Post) bool { return p != nil && q != nil && p.Stream == q.Stream && p.N < q.N }

// NeedsLog returns the stretch of the log that must be put in [Call.Logged]: count events,
// from after the given one. Count is 0 unless the call forgets a message or an alert.
func (c Call) NeedsLog() (after Seq, count int) {
	seq := LoggedID(c.Forget)
	if seq == 0 {
		return 0, 0
	}
	const maxAlerts = MaxAgents * maxPieces // a message is followed by an alert for each addressee and piece
	return max(seq-maxAlerts-1, 0), 2*maxAlerts + 1
}

// LoggedID returns the event that an id such as "m60" or "61" names, or 0.
func LoggedID(id string) Seq {
	seq, _ := strconv.ParseUint(strings.TrimLeft(id, "mM#"), 10, 62)
	return Seq(seq)
}
