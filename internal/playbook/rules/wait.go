package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A WaitKind is one of the reasons for which work does not start.
type WaitKind string

// The kinds of wait.
const (
	WaitRepair     WaitKind = "repair"     // a file is ambiguous
	WaitHalt       WaitKind = "halt"       // a halt covers the product or its agent
	WaitAcceptance WaitKind = "acceptance" // the person has not accepted the playbook's permissions
	WaitApproval   WaitKind = "approval"   // the product is at the person's gate, or has skipped it
	WaitAnswer     WaitKind = "answer"     // an agent has asked the person for something
	WaitCheckout   WaitKind = "checkout"   // the person's uncommitted changes keep an agent's work from landing
	WaitNoAgent    WaitKind = "no_agent"   // the scheduler cannot start the agent that is needed
	WaitRetry      WaitKind = "retry"      // the last try failed
	WaitChange     WaitKind = "change"     // the last run left the work undone, and nothing has changed since
	WaitLimit      WaitKind = "limit"      // the agent has run too often without finishing
	WaitBudget     WaitKind = "budget"     // today's tokens are spent
	WaitTurn       WaitKind = "turn"       // an agent that the scheduler did not start holds the turn
	WaitQueue      WaitKind = "queue"      // the agent is next, once another run has ended
	WaitSchedule   WaitKind = "schedule"   // the agent's next scheduled time has not come
	WaitWork       WaitKind = "work"       // there is nothing to do
)

// A Wait is why some work on a product does not start now.
type Wait struct {
	Kind  WaitKind  `json:"kind"`
	Agent string    `json:"agent,omitempty"` // who would do the work
	Text  string    `json:"text"`            // the reason, as a sentence for the person
	Until time.Time `json:"until,omitzero"`  // when it ends if nothing changes; zero if it does not
	// Stuck is set if waiting is unlikely to help, so the person should look.
	Stuck bool `json:"stuck,omitempty"`
	Run   *Run `json:"run,omitempty"` // the run that failed or left the work undone

	command string // what the person can run if it is stuck, where that is not to run the agent
}

// NeedsPerson reports whether the wait is one that the person has to end.
func (w Wait) NeedsPerson() bool {
	return w.Stuck || slices.Contains([]WaitKind{WaitRepair, WaitAcceptance, WaitApproval, WaitAnswer}, w.Kind)
}

// StuckWork is work that the scheduler cannot get done, as the person is told of it. Its ID stays the
// same for as long as one agent is stuck on one product for one kind of reason.
type StuckWork struct {
	Item
	Run *Run // see [Wait.Run]
	// Occasion stays the same while runs repeat one trouble, and changes when the same ID is stuck anew.
	Occasion string
}

// Stuck returns the agenda's waits that are stuck. There are none until the scheduler has run something,
// because a playbook can be used without it.
func (b *Board) Stuck(agenda Agenda) (stuck []StuckWork) {
	for _, o := range agenda.Outlooks() {
		for _, w := range o.Waits {
			if w.Stuck && len(b.Runs()) > 0 {
				stuck = append(stuck, b.stuckWork(b.productOrNone(o.Product), w))
			}
		}
	}
	return b.withFailedLogins(stuck, agenda)
}

func (b *Board) stuckWork(p *Product, w Wait) StuckWork {
	item := Item{
		ID:      strings.Join([]string{p.Name, p.Phase, w.Agent, string(w.Kind)}, " "),
		Place:   cmp.Or(p.phaseAt, Place{RunsFile, 1}),
		Product: p.Name,
		Text:    cmp.Or(p.Name, "A handoff or a question") + " is stuck. " + w.Text,
		Command: "huddle playbook advance " + Quote(p.Name), // it says what is missing, or overrules the wait
	}
	if w.Run != nil {
		item.Place = w.Run.at
	}
	switch {
	case w.command != "":
		item.Command = w.command
	case w.Agent != "":
		item.Command = "huddle playbook run " + Quote(w.Agent)
		if p.Name != "" {
			item.Command += " --product " + Quote(p.Name)
		}
	}
	if gates, _ := lastRun(b.runsInPhase(p), Run.isGateCheck); gates.foundFault() && w.Agent != "" {
		item.Text += fmt.Sprintf(" The gates found: %q", gates.Note)
	}
	return StuckWork{Item: item, Run: w.Run, Occasion: b.occasionOf(p, w)}
}

// occasionOf returns a wait's [StuckWork.Occasion].
func (b *Board) occasionOf(p *Product, w Wait) string {
	switch {
	case w.Run == nil:
		return fmt.Sprint(w.Text, b.round(p))
	case w.Run.failed():
		return b.lastSuccess(func(r Run) bool { return r.Agent == w.Run.Agent && r.Product == p.Name })
	case w.Kind == WaitLimit && w.Run.Reason != ReasonPriority && w.Run.Reason != ReasonHandoff:
		// The work is new after each rejection, and a loop of rejections is one trouble.
		return strconv.Itoa(b.PersonsDecisions(p.Name))
	}
	return fmt.Sprint(w.Run.Work, b.round(p))
}

// lastSuccess returns when the latest run began that passes a test and succeeded, as text.
func (b *Board) lastSuccess(test func(Run) bool) string {
	last, _ := lastRun(b.Runs(), func(r Run) bool { return r.Outcome == Succeeded && test(r) })
	return last.Started.UTC().Format(time.RFC3339)
}

// PersonsDecisions returns how often the person has approved or rejected a product.
func (b *Board) PersonsDecisions(product string) (n int) {
	for _, a := range slices.Concat(b.Approvals, b.withdrawn) {
		if a.Product == product && IsPerson(a.By) {
			n++
		}
	}
	return n
}

// sortWaits puts first the waits that need the person, and last those that are only a matter of time.
func sortWaits(waits []Wait) {
	rank := func(w Wait) int {
		switch {
		case w.NeedsPerson():
			return 0
		case w.Kind != WaitSchedule:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(waits, func(v, w Wait) int {
		if v.Kind == WaitSchedule && w.Kind == WaitSchedule {
			return v.Until.Compare(w.Until)
		}
		return cmp.Compare(rank(v), rank(w))
	})
}

// clock formats a time for a sentence, in the board's zone.
func (b *Board) clock(t time.Time) string { return t.In(b.now.Location()).Format("Jan 2 15:04 MST") }
