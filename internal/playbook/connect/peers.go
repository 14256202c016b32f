package connect

import (
	"huddle/internal/bridge"
	"huddle/internal/playbook/rules"
)

// Peers returns the bridge's peers as [playbook.Playbook.CheckStarts] takes them.
func Peers(infos []bridge.PeerInfo) (peers []rules.Peer) {
	for _, p := range infos {
		peers = append(peers,
			rules.Peer{Name: p.Name, Problem: p.Problem, IsClaude: p.Kind == "claude", NoReadOnly: p.NoReadOnly})
	}
	return peers
}
