package rules

import (
	"cmp"
	"fmt"
	"slices"
)

// Terms returns, a line each, all that the playbook would have this machine run
// or trust. The person accepts these lines.
func (b *Board) Terms() []string {
	var terms []string
	for _, ph := range b.Plan.Phases {
		for _, g := range ph.Gates {
			if term := g.Term(); term != "" && !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
		}
	}
	for _, a := range b.Agents {
		t, _ := b.Timetable(a) // one that cannot be read starts nothing
		tools := "all of its peer's tools"
		if a.Tools != nil {
			tools = fmt.Sprintf("tools %q", a.Tools)
		}
		if len(a.Denied) > 0 {
			tools += fmt.Sprintf(" but not %q", a.Denied)
		}
		terms = append(terms, fmt.Sprintf("start %q on peer %q with model %q and %s, for up to %v (cron %q, after a phase change: %t)",
			a.Name, t.Peer, cmp.Or(t.Model, "default"), tools, t.TimeLimit, t.Cron, t.AfterPhase))
	}
	terms = append(terms, fmt.Sprintf("spend up to %d tokens a day", b.Plan.DailyTokens))
	for _, peer := range b.Plan.Remote {
		terms = append(terms, RemoteTerm(peer))
	}
	for _, key := range b.Plan.Signers {
		terms = append(terms, SignerTerm(key))
	}
	return terms
}

// Term returns the line of [Board.Terms] that the gate needs, or "".
func (g Gate) Term() string {
	switch {
	case g.Command != "":
		return fmt.Sprintf("run the command %q", g.Command)
	case g.Verdict != "":
		return fmt.Sprintf("ask peer %q whether the files %q meet %q", g.Verdict, g.Of, g.Criteria)
	}
	return ""
}

// SignerTerm returns the line of [Board.Terms] that trusts a key.
func SignerTerm(key string) string { return fmt.Sprintf("take approvals signed with %q as yours", key) }

// RemoteTerm returns the line of [Board.Terms] that lets handoffs go to a peer.
func RemoteTerm(peer string) string { return fmt.Sprintf("send handoffs to peer %q", peer) }
