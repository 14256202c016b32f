package clients_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/install"
)

// declared returns what a client declares, by the row of the table in the docs.
func declared(c client.Client) map[string]bool {
	can, identity := c.Capabilities(), c.Identity()
	return map[string]bool{
		"Briefing at the start":          true,
		"Briefing after compaction":      can.Compaction,
		"Alerts on a prompt":             can.PromptAlerts,
		"Reads, edits and shell writes":  true,
		"Alerts in mid-turn":             can.MidTurnAlerts,
		"Holds and the guard":            can.Holds,
		"Handover as a turn ends":        can.ContinuesTurn,
		"One agent across hooks and MCP": identity.Match != client.ByFolder,
		"The same agent after `/clear`":  can.Clear,
		"Subagents told apart":           can.Subagents,
		"Woken when idle":                can.Wakes(),
		"Gone when killed":               identity.ProcessVariable != "" || identity.IsProcess != nil,
		"Says that checking is off":      can.Notices,
	}
}

// docsTable returns the cells of the first table after a heading in docs/clients.md, heading row first.
func docsTable(t *testing.T, heading string) [][]string {
	t.Helper()
	data, err := os.ReadFile("../../../../docs/clients.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(data), heading)
	var rows [][]string
	for line := range strings.Lines(section) {
		cells, inTable := strings.CutPrefix(strings.TrimSpace(line), "|")
		if !inTable && len(rows) > 0 {
			break
		}
		if inTable && !strings.HasPrefix(cells, "-") {
			row := strings.Split(strings.TrimSuffix(cells, "|"), "|")
			for i := range row {
				row[i] = strings.TrimSpace(row[i])
			}
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		t.Fatalf("no table follows %q", heading)
	}
	return rows
}

func TestDocsSayWhatWorksWhere(t *testing.T) {
	rows := docsTable(t, "## What works where")
	if got, want := len(rows[0])-1, len(clients.All()); got != want {
		t.Errorf("the table has %d clients, want %d", got, want)
	}
	for _, c := range clients.All() {
		column := slices.Index(rows[0], c.Title())
		if column < 0 {
			t.Fatalf("the table has no column for %s", c.Title())
		}
		documented := map[string]bool{}
		for _, row := range rows[1:] {
			cell := strings.TrimPrefix(row[column], "**")
			documented[row[0]] = strings.HasPrefix(cell, "Yes") || strings.HasPrefix(cell, "Untested")
		}
		if diff := cmp.Diff(declared(c), documented); diff != "" {
			t.Errorf("%s (-declared +documented):\n%s", c.Title(), diff)
		}
	}
}

func TestDocsNameEachClientsFiles(t *testing.T) {
	rows := docsTable(t, "`init` writes an entry")
	for _, c := range clients.All() {
		i := slices.IndexFunc(rows, func(row []string) bool { return row[0] == c.Title() })
		if i < 0 {
			t.Fatalf("the table has no row for %s", c.Title())
		}
		row := strings.Join(rows[i], " ")
		name := "`" + string(c.Name()) + "`"
		profile := c.Profile(install.Place{Home: "~"})
		for _, want := range []string{name, profile.Hooks.Path(), profile.Server.Path(), c.ConfigVariable()} {
			if !strings.Contains(row, filepath.ToSlash(want)) {
				t.Errorf("the row for %s does not name %s", c.Title(), want)
			}
		}
	}
}
