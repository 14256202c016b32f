// Package alerts defines each kind of alert: how it is worded and explained, how urgent it is, what it asks
// of its agent, and what the team remembers once it has been raised. A kind is one file that implements
// [Kind], and one entry in the table in this file. No other package lists the kinds.
package alerts

import (
	"huddle/internal/team"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
	"huddle/internal/team/verdict"
)

// An entry is one kind of alert in the table.
type entry struct {
	name team.AlertKind
	kind Kind

	// addressed is set if someone chose to send the alert, rather than a rule. The first of its With is
	// the sender, its words are kept in another event, and the rules' alerts cannot crowd it out.
	addressed bool

	// distinct is set if the alert is never out of date, and is delivered even if another reads the same.
	distinct bool

	// tunable is set if the alert is a guess, whose threshold rises while the team ignores such alerts.
	tunable bool
}

// table lists every kind of alert.
var table = []entry{
	{name: team.Overlap, kind: overlapKind{}},
	{name: team.Duplicate, kind: duplicateKind{}, tunable: true},
	{name: team.Related, kind: relatedKind{}},
	{name: team.Context, kind: contextKind{}, tunable: true},
	{name: team.TicketAlert, kind: ticketKind{}, addressed: true},
	{name: team.MessageAlert, kind: messageKind{}, addressed: true, distinct: true},
	{name: team.Directive, kind: directiveKind{}, addressed: true},
	{name: team.ConflictAlert, kind: conflictKind{}},
	{name: team.Broken, kind: brokenKind{}},
	{name: team.Cleared, kind: clearedKind{}},
	{name: team.Guard, kind: guardKind{}}, // after conflicts, so that the station can add to its hold
	{name: team.StaleAlert, kind: staleKind{}},
	{name: team.LostAlert, kind: lostKind{}},
	{name: team.Unlanded, kind: unlandedKind{}},
}

// A Kind is all that Huddle knows about one kind of alert. An implementation embeds [defaults], which
// supplies only the [Hooks], so a kind that leaves out any other method does not compile. If the model may
// raise or withhold the kind, it also implements [Advisable].
type Kind interface {
	// Rank orders the alert among those that wait for its agent.
	Rank(al *team.Alert) Rank

	// Interrupts says whether the alert is worth prolonging or starting a turn of its agent.
	Interrupts(st *state.State, al *team.Alert) Interruption

	// Text words the alert for its agent, without the leading "[kind]". It returns "" if it is out of date.
	Text(st *state.State, a *state.Agent, q *state.Queued) string

	// Outdated tells a person what makes Text return "".
	Outdated(al *team.Alert) string

	// Reason gives the evidence that "huddle why" shows if the alert's rule recorded none. It quotes nobody.
	Reason(al *team.Alert) team.Reason

	// Headline is the alert's line in the dashboard's timeline, after the name of its agent.
	Headline(al *team.Alert) string

	// PrivateNames returns the files, places and labels in the alert, which members may be shown differently.
	PrivateNames(al *team.Alert) []team.PrivateName

	// Redact replaces the detail, if that quotes files or prompts, by one that does not.
	Redact(al *team.Alert)

	verdict.Criteria
	Hooks
}

// Hooks are the methods of a [Kind] that most kinds leave to [defaults].
type Hooks interface {
	// Hold reports whether to refuse the tool call that an agent is about to make, and with what alert.
	Hold(st *state.State, a *state.Agent, c *team.Call) (Held, bool)

	// Detect returns the alerts to raise after an agent's call has taken effect, in time for the reply.
	// It also runs for a call that is repeated, so it must leave out what has been said.
	Detect(st *state.State, a *state.Agent, c *team.Call) []Found

	// Raised updates what the agent is known to have been told, when the alert is raised.
	Raised(st *state.State, a *state.Agent, q *state.Queued)

	// Pending records what an agent forgets along with its context. It runs when the alert is raised, and
	// again if the agent loses its context while the alert waits.
	Pending(a *state.Agent, al *team.Alert)

	// Settled updates the agent when an event delivers or drops the alert.
	Settled(a *state.Agent, q *state.Queued, e *team.Event)

	// Moved replaces the detail of a waiting alert, if that names checkouts or conflicts that have moved.
	Moved(al *team.Alert, places team.Moves, moved conflicts.Moves)

	// StoredText returns what may be stored of the text that was delivered.
	StoredText(text string) string

	// LogVerb completes "AGENT is … [kind]" in the log.
	LogVerb(al *team.Alert) string
}

// Advisable is a [Kind] that rests on judgement, rather than on proof or on someone's wish to send it.
// The model may therefore raise such alerts, and withhold those of the rules.
type Advisable interface {
	// Advise completes an alert that the model raises about another agent, or refuses it.
	Advise(st *state.State, a *state.Agent, v team.AdvisedAlert, al *team.Alert) error

	// Told reports whether the agent has been told what the alert would tell it, or has no need to be.
	Told(st *state.State, a *state.Agent, al *team.Alert) bool

	// Withholdable reports whether a rule's alert can be left to the model.
	Withholdable(al *team.Alert) bool

	// RestsOnPrompt reports whether the model would have to read a prompt to decide on the alert.
	// Prompting is set if the call in progress holds one.
	RestsOnPrompt(st *state.State, a *state.Agent, al *team.Alert, prompting bool) bool

	// Releasable reports whether a withheld alert may still be raised.
	Releasable(st *state.State, a *state.Agent, al *team.Alert) bool
}

// Found is an alert that [Hooks.Detect] has found, with its recipient.
type Found struct {
	To    *state.Agent
	Alert team.Alert
}

// Held is the alert with which [Hooks.Hold] refuses a tool call. It is worded at once, since it is the reply.
type Held struct {
	Alert team.Alert
	Text  string // with its leading "[kind]"
}

// A Rank orders alerts, the most urgent lowest. It is not stored.
type Rank int

const (
	rankUrgent Rank = iota
	rankConflict
	rankWarning
	rankTicket
	rankMessage
	rankGuess
	rankInformation
)

// An Interruption says how far an alert may disturb an agent that is ending its turn, or has ended it.
type Interruption int

// The values of [Interruption], from the least to the most.
const (
	WaitsForCall Interruption = iota // it goes with the reply to an ordinary call
	ProlongsTurn                     // the agent must hear it before its turn ends
	StartsTurn                       // it also wakes an idle agent, so it needs a limit on how often
)

// lookup returns a kind's entry. A kind that is not in the table gets one that has nothing to say.
func lookup(name team.AlertKind) entry {
	for i := range table {
		if table[i].name == name {
			return table[i]
		}
	}
	return entry{name: name, kind: unknownKind{}}
}

// Of returns the definition of a kind. It copes with a name that it does not know.
func Of(name team.AlertKind) Kind { return lookup(name).kind }

// Names returns the kinds for which keep holds, in the table's order. A nil keep gives all.
func Names(keep func(team.AlertKind) bool) []team.AlertKind {
	var names []team.AlertKind
	for _, e := range table {
		if keep == nil || keep(e.name) {
			names = append(names, e.name)
		}
	}
	return names
}

// IsAddressed reports whether alerts of a kind are sent by someone, rather than raised by a rule.
func IsAddressed(name team.AlertKind) bool { return lookup(name).addressed }

// IsDistinct reports whether alerts of a kind are never out of date, and never merged with one another.
func IsDistinct(name team.AlertKind) bool { return lookup(name).distinct }

// IsTunable reports whether a team gets fewer alerts of a kind by ignoring them.
func IsTunable(name team.AlertKind) bool { return lookup(name).tunable }

// IsAdvisable reports whether the model may raise and withhold alerts of a kind.
func IsAdvisable(name team.AlertKind) bool {
	_, ok := Of(name).(Advisable)
	return ok
}
