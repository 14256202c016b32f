package huddletest

import (
	"fmt"
	"os"
)

var buildsAgentOnce = buildOnce("huddle/internal/testbed/fakeagent")

// FakePeer declares the program in testbed/fakeagent as a peer in config.toml, with
// more lines of settings.
func (m *Machine) FakePeer(name, settings string) {
	m.tb.Helper()
	agent, err := buildsAgentOnce()
	m.check(err)
	path := m.State().Settings()
	old, _ := os.ReadFile(path) // there may be none yet
	m.Write(path, fmt.Sprintf("%s\n[peers.%s]\nkind = 'acp'\ncommand = [%q]\n%s\n", old, name, agent, settings))
}
