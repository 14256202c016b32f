package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// failedToLogIn reports whether the run's peer refused it for lack of a login or a valid key. No protocol
// has one error for that, so this goes by the words of the peers and their providers.
func (r Run) failedToLogIn() bool {
	note := strings.ToLower(r.Note)
	signs := []string{
		"not logged in", "/login", "log in", "unauthorized", "unauthenticated", "authentication",
		"invalid api key", "api key not valid", "incorrect api key", "token has expired",
	}
	isPeers := r.Outcome == Errored && strings.HasPrefix(note, "peer ")
	return isPeers && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(note, sign) })
}

// peerOf returns the peer that now runs a run's agent.
func (b *Board) peerOf(r Run) string {
	a, _ := b.Agent(r.Agent)   // one that has gone had the plan's peer, as far as is known
	table, _ := b.Timetable(a) // it has the peer even with an error
	return table.Peer
}

// withFailedLogins returns the stuck work with one entry for each peer that cannot log in, in place of the
// entries that have that cause. Waiting never mends a login, so the first failure counts.
func (b *Board) withFailedLogins(stuck []StuckWork, agenda Agenda) []StuckWork {
	stuck = slices.DeleteFunc(stuck, func(s StuckWork) bool { return s.Run != nil && s.Run.failedToLogIn() })
	for _, o := range agenda.Outlooks() {
		for _, w := range o.Waits {
			if w.Run == nil || !w.Run.failedToLogIn() {
				continue
			}
			item := b.stuckItem(b.productOrNone(o.Product), w)
			item.ID = "login " + b.peerOf(*w.Run)
			item.Text = fmt.Sprintf("Log in to %s, since no agent can run there until you do: %q",
				b.peerOf(*w.Run), w.Run.Note)
			if !slices.ContainsFunc(stuck, func(s StuckWork) bool { return s.ID == item.ID }) {
				stuck = append(stuck, StuckWork{item, w.Run})
			}
		}
	}
	return stuck
}

// StuckSince identifies the trouble that a stuck run belongs to, and is the same for the runs that repeat
// it. It is "" for work that a phase left undone, which lasts as long as the phase does.
func (b *Board) StuckSince(stuck Run) string {
	if !stuck.failed() {
		if stuck.Reason == ReasonPhase || stuck.Reason == ReasonTurn {
			return ""
		}
		return stuck.Work
	}
	lastGood, _ := lastRun(b.Runs(), func(r Run) bool {
		if stuck.failedToLogIn() {
			return r.Outcome == Succeeded && r.Reason != ReasonGates && b.peerOf(r) == b.peerOf(stuck)
		}
		return r.Outcome == Succeeded && r.Agent == stuck.Agent && r.Product == stuck.Product
	})
	return lastGood.Started.UTC().Format(time.RFC3339)
}
