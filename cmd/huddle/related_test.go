package main

import (
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/gemini"
)

func TestLongPromptsGiveTasksThatAreRelated(t *testing.T) {
	t.Parallel()
	const preamble = "You are one of several agents in this repository. Write tests for everything.\n\n"
	m, root := initialised(t)
	alice := m.Session(claude.Name, "alice", root)
	bob := m.Session(gemini.Name, "bob", root)

	alice.Prompt(preamble + "Here's a bug report from a user:\n\n> Uploading large videos fails.\n\nPlease fix it.")
	alice.Prompt("rebase on main")
	said := bob.Prompt(preamble + "Send large video uploads in chunks")
	wantSaid(t, said, "[related]", `alice is on "Uploading large videos fails."`)
}
