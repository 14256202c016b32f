package rules

import (
	"cmp"
	"fmt"
	"slices"
)

// Permissions returns, a line each, all that the playbook would have this machine run
// or trust. The person accepts these lines.
func (b *Board) Permissions() []string {
	var permissions []string
	for _, ph := range b.Plan.Phases {
		for _, g := range ph.Gates {
			if permission := g.Permission(); permission != "" && !slices.Contains(permissions, permission) {
				permissions = append(permissions, permission)
			}
		}
	}
	for _, a := range b.Agents {
		if a.Problem != "" { // it is never started, and must not hold up the others
			continue
		}
		t, _ := b.Timetable(a) // one that cannot be read starts nothing
		tools := "all of its peer's tools"
		if a.Tools != nil {
			tools = fmt.Sprintf("tools %q", a.Tools)
		}
		if len(a.Denied) > 0 {
			tools += fmt.Sprintf(" but not %q", a.Denied)
		}
		permissions = append(permissions, fmt.Sprintf(
			"start %q on peer %q with model %q and %s, for up to %v (cron %q, after a phase change: %t)",
			a.Name, t.Peer, cmp.Or(t.Model, "default"), tools, t.TimeLimit, t.Cron, t.AfterPhase))
	}
	permissions = append(permissions, fmt.Sprintf("spend up to %d tokens a day", b.Plan.DailyTokens))
	for _, peer := range b.Plan.Remote {
		permissions = append(permissions, RemotePermission(peer))
	}
	for _, key := range b.Plan.Signers {
		permissions = append(permissions, SignerPermission(key))
	}
	return permissions
}

// Permission returns the line of [Board.Permissions] that the gate needs, or "".
func (g Gate) Permission() string {
	switch {
	case g.Command != "":
		return fmt.Sprintf("run the command %q", g.Command)
	case g.Verdict != "":
		return fmt.Sprintf("ask peer %q whether the files %q meet %q", g.Verdict, g.Of, g.Criteria)
	}
	return ""
}

// SignerPermission returns the line of [Board.Permissions] that trusts a key.
func SignerPermission(key string) string {
	return fmt.Sprintf("take approvals signed with %q as yours", key)
}

// RemotePermission returns the line of [Board.Permissions] that lets handoffs go to a peer.
func RemotePermission(peer string) string { return fmt.Sprintf("send handoffs to peer %q", peer) }
