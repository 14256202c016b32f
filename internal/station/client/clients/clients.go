// Package clients lists the clients that Huddle supports. Its tests are the contract
// that each of them must pass.
package clients

import (
	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/copilot"
	"huddle/internal/station/client/cursor"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/client/opencode"
)

// All returns every client, in the order in which they are shown.
func All() []client.Client {
	return []client.Client{
		claude.Client{},
		codex.Client{},
		gemini.Client{},
		cursor.Client{},
		opencode.Client{},
		copilot.Client{},
	}
}
