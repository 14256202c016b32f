//go:build unix

package clients_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client/clients"
	"huddle/internal/station/install"
	"huddle/internal/station/install/installtest"
)

func TestEmptyHome(t *testing.T) {
	for _, c := range clients.All() {
		t.Run(string(c.Name()), func(t *testing.T) {
			m := installtest.New(t, nil)
			if _, err := m.Plan(c); err != nil {
				t.Fatal(err)
			}
			m.Expect(installtest.Files{})

			plan := m.Install(c)
			got := strings.ReplaceAll(plan.Diff, filepath.Dir(m.Home), "")
			golden := testdata(c, "install.diff")
			if *update {
				m.Must(os.WriteFile(golden, []byte(got), 0o644))
			}
			want, err := os.ReadFile(golden)
			m.Must(err)
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("what is written (-want +got):\n%s", diff)
			}
			if !m.Wired(c) {
				t.Error("the client is not wired")
			}
			if fixes := m.Fixes(c); fixes != "" {
				t.Errorf("Check: %s", fixes)
			}

			m.Remove(c)
			m.Expect(installtest.Files{})
			if wired, state := m.Wired(c), m.FilesIn(m.StateDir); wired || len(state) > 0 {
				t.Errorf("after removal, Wired() = %v and the state folder has %v", wired, state)
			}
		})
	}
}

func TestMovingUpdatesInPlace(t *testing.T) {
	for _, c := range clients.All() {
		t.Run(string(c.Name()), func(t *testing.T) {
			m := installtest.New(t, nil)
			m.Install(c)
			want := installtest.Files{}
			for name, text := range m.Files() {
				want[name] = strings.NewReplacer(m.Binary, m.Binary+"2", m.StateDir, m.StateDir+"2").Replace(text)
			}
			m.Binary, m.StateDir = m.Program(m.Binary+"2"), m.StateDir+"2"
			m.Install(c)
			m.Expect(want)

			m.Binary = m.Program(m.Binary + ` it's "$x"`)
			m.Install(c)
			got, err := m.Commands(c)
			m.Must(err)
			wantCommands := install.Commands{
				Hook: []string{m.Binary, "hook", string(c.Name()), "--home", m.StateDir},
				MCP:  []string{m.Binary, "mcp", "--home", m.StateDir, "--enrolled", "--client", string(c.Name())},
			}
			if placeholder := c.Profile(install.Place{}).WorkspacePlaceholder; placeholder != "" {
				wantCommands.MCP = append(wantCommands.MCP, "--dir", placeholder)
			}
			if diff := cmp.Diff(wantCommands, got); diff != "" {
				t.Errorf("Commands (-want +got):\n%s", diff)
			}
			m.Remove(c)
			m.Expect(installtest.Files{})
		})
	}
}

func TestGrantsFollowTheTools(t *testing.T) {
	for _, c := range clients.All() {
		t.Run(string(c.Name()), func(t *testing.T) {
			m := installtest.New(t, nil)
			m.Tools = []string{"query", "share"}
			m.Install(c)
			want := m.Files()
			m.Remove(c)

			m.Tools = []string{"send_message", "query"}
			m.Install(c)
			m.Tools = []string{"query", "share"}
			m.Install(c)
			m.Expect(want)
		})
	}
}

func TestConfigVariableMovesEveryFile(t *testing.T) {
	for _, c := range clients.All() {
		if c.ConfigVariable() == "" {
			continue
		}
		m := installtest.New(t, nil)
		m.Env[c.ConfigVariable()] = m.Path("moved")
		m.Install(c)
		for name := range m.Files() {
			if !strings.HasPrefix(name, "moved/") {
				t.Errorf("%s: wrote %s", c.Name(), name)
			}
		}
		delete(m.Env, c.ConfigVariable())
		m.Remove(c)
		m.Expect(installtest.Files{})
	}
}
