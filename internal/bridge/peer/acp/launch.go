package acp

import (
	"os"
	"path/filepath"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
)

// A launch is how an agent is started for one conversation.
type launch struct {
	name    string
	command []string
	tempDir string // a folder that lasts as long as the process, if it needs one
}

func prepare(command []string, opts bridge.Options) (launch, error) {
	l := launch{name: "the agent", command: command}
	if len(command) > 0 {
		l.name = strings.TrimSuffix(filepath.Base(command[0]), filepath.Ext(command[0]))
	}
	if l.name == gemini {
		return l.restrictGemini(opts)
	}
	return l, peerkit.RefuseOptions(l.name, opts, peerkit.ReadOnly, peerkit.Allow, peerkit.Deny)
}

func (l launch) clean() { _ = os.RemoveAll(l.tempDir) }
