package rules

import (
	"fmt"
	"slices"
	"strings"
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
			login := b.failedLogin(b.productOrNone(o.Product), w)
			if !slices.ContainsFunc(stuck, func(s StuckWork) bool { return s.ID == login.ID }) {
				stuck = append(stuck, login)
			}
		}
	}
	return stuck
}

// failedLogin returns the entry for a wait whose run could not log in.
func (b *Board) failedLogin(p *Product, w Wait) StuckWork {
	peer := b.peerOf(*w.Run)
	login := b.stuckWork(p, w)
	login.ID = "login " + peer
	login.Text = fmt.Sprintf("Log in to %s, since no agent can run there until you do: %q", peer, w.Run.Note)
	login.Occasion = b.lastSuccess(func(r Run) bool { return r.Reason != ReasonGates && b.peerOf(r) == peer })
	return login
}
