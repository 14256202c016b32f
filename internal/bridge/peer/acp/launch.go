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

// HasReadOnly reports whether the agent that a command starts has a read-only mode.
func HasReadOnly(command []string) bool { return programName(command) == gemini }

func programName(command []string) string {
	if len(command) == 0 {
		return "the agent"
	}
	return strings.TrimSuffix(filepath.Base(command[0]), filepath.Ext(command[0]))
}

func prepare(command []string, opts bridge.Options) (launch, error) {
	l := launch{name: programName(command), command: command}
	if l.name == gemini {
		return l.restrictGemini(opts)
	}
	return l, peerkit.RefuseOptions(l.name, opts, peerkit.ReadOnly, peerkit.Allow, peerkit.Deny)
}

func (l launch) clean() { _ = os.RemoveAll(l.tempDir) }
