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
				want[name] = strings.ReplaceAll(text, m.StateDir, m.StateDir+"2")
			}
			m.Binary, m.StateDir = m.Program(m.Binary+"2"), m.StateDir+"2"
			m.Install(c)
			m.Expect(want)

			m.StateDir += ` it's "$x"`
			m.Install(c)
			got, err := m.Commands(c)
			m.Must(err)
			wantCommands := install.Commands{
				Hook: []string{m.Launcher(c), "hook", string(c.Name()), "--home", m.StateDir},
				MCP:  []string{m.Launcher(c), "mcp", "--home", m.StateDir, "--enrolled", "--client", string(c.Name())},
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

// Earlier versions wrote the binary's path in the settings, and nothing after a hook's arguments.
func TestSettingsWithoutALauncherAreUpdated(t *testing.T) {
	for _, c := range clients.All() {
		t.Run(string(c.Name()), func(t *testing.T) {
			m := installtest.New(t, nil)
			m.Install(c)
			want := m.Files()
			for name, text := range want {
				if text != "" {
					m.Write(name, strings.NewReplacer(m.Launcher(c), m.Binary, "; exit 0", "").Replace(text))
				}
			}
			m.Must(os.Remove(m.Launcher(c)))
			if commands, _ := m.Commands(c); commands.Hook == nil || commands.MCP == nil || m.Fixes(c) == "" {
				t.Errorf("found %q, and these faults: %s", commands, m.Fixes(c))
			}
			m.Install(c)
			m.Expect(want)
		})
	}
}

// Each file in turn is read-only. Once it holds the lines that were given for it, all is well.
func TestReadOnlyFilesGetTheirLines(t *testing.T) {
	for _, c := range clients.All() {
		profile := c.Profile(install.Place{})
		for _, name := range []string{profile.Hooks.Path(), profile.Server.Path()} {
			t.Run(name, func(t *testing.T) {
				m := installtest.New(t, nil)
				generate := func(text string) {
					m.Must(os.RemoveAll(m.Path(name)))
					m.Write(name, text)
					m.Must(os.Chmod(m.Path(name), 0o444))
				}
				generate("")
				manual := m.Install(c).Manual
				if len(manual) != 1 || manual[0].Path != m.Path(name) || m.Files()[name] != "" {
					t.Fatalf("left to the user: %+v; the file holds %q", manual, m.Files()[name])
				}
				generate(manual[0].Lines)
				if again := m.Install(c); len(again.Changes)+len(again.Manual) > 0 || m.Fixes(c) != "" {
					t.Errorf("with the lines added, the plan is %+v, and the faults: %s", again, m.Fixes(c))
				}

				manual = m.Remove(c).Manual
				if _, err := os.Stat(m.Launcher(c)); err != nil || len(manual) != 1 || manual[0].Lines != "" {
					t.Errorf("removal left to the user: %+v; the launcher: %v", manual, err)
				}
				generate("")
				m.Remove(c)
				if _, err := os.Stat(m.Launcher(c)); err == nil || m.Wired(c) {
					t.Error("with the lines taken out, the client is still wired")
				}
			})
		}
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
