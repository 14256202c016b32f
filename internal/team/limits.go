package team

import "time"

// Limits on what a call may hold. Lengths are in bytes.
const (
	MaxName     = 64
	MaxIntent   = 2_000
	MaxNote     = 16_000
	MaxMessage  = 8_000 // also of a ticket's text
	MaxQuestion = 2_000
	MaxAction   = 200
	MaxTarget   = 1_024
	MaxTargets  = 200 // in a domain, in what a note is about, or touched at once
	maxPrompt   = 16_000
	maxAddress  = MaxMember + len("/") + MaxName
)

// Limits on what a team may hold.
const (
	MaxAgents      = 2_000 // that have not gone
	MaxNotes       = 100_000
	MaxOpenTickets = 1_000
	MaxInbox       = 200   // messages waiting for people; older ones are still in the log
	MaxQueue       = 1_000 // alerts waiting for one agent
	MaxTouches     = 5_000 // for one agent; past it the oldest lapse early
)

// Bounds on one reply.
const (
	MaxAlerts = 5

	// MaxAlertBytes keeps a reply under the size at which clients cut what a
	// hook says. The first alert is always carried, except beside a briefing.
	MaxAlertBytes = 8_000
)

// LeaseTime is how long the alerts of a reply wait to be settled.
const LeaseTime = 10 * time.Second

// One agent may start or prolong another's turn MaxWakes times in WakeWindow, so
// that two cannot keep each other going. Later messages wait for the next turn.
const (
	MaxWakes   = 3
	WakeWindow = 10 * time.Minute
)

// MaxIdle is how long an agent whose hooks last said idle is believed to be there.
const MaxIdle = 24 * time.Hour

// DefaultIntentTTL is the default of [rules.Options.IntentTTL].
const DefaultIntentTTL = time.Hour

// Retention is how long expired activity is remembered. Notes, tickets and
// messages are kept until they are deleted.
const Retention = 30 * 24 * time.Hour

// Abandonment is how long work that no agent attends to still counts.
const Abandonment = 7 * 24 * time.Hour

// HoldMemory is how long after an edit was held the agent may repeat it.
const HoldMemory = 15 * time.Minute

// VerdictWindow is how long an agent has to act on an alert, unless the intent TTL
// is shorter. The next sweep after that gives the verdict.
const VerdictWindow = 15 * time.Minute

// RecentAlerts is how many of its latest alerts a team can list, and a model refine.
const RecentAlerts = 1_000

// MemberShare returns how much of a team's limit one member may use up. Its rate limit
// alone would let a runaway agent reach any of them in seconds, and shut the others out.
func MemberShare(limit int) int { return limit * 3 / 4 }
