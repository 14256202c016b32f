package internal_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/hub"
	"huddle/internal/server/a2a"
	"huddle/internal/server/mcp"
	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/testbed/manual"
)

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	for _, page := range manual.Pages(t) {
		for _, found := range link.FindAllStringSubmatch(page.Text, -1) {
			file, anchor := page.Path, found[2]
			if found[1] != "" {
				file = filepath.Join(filepath.Dir(page.Path), found[1])
			}
			text, err := os.ReadFile(file)
			if err != nil || anchor != "" && !slices.Contains(anchorsOf(string(text)), anchor) {
				t.Errorf("%s has a broken link: %s", filepath.Base(page.Path), found[0])
			}
		}
	}
}

// anchorsOf returns the anchors that GitHub gives a page's headings.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEverySettingIsDocumented(t *testing.T) {
	for _, tt := range []struct {
		settings      reflect.Type
		page, heading string
	}{
		{reflect.TypeFor[config.Config](), "reference.md", "Settings"},
		{reflect.TypeFor[config.Model](), "intermediary.md", "Settings"},
		{reflect.TypeFor[config.Traces](), "verdicts.md", "Traces"},
		{reflect.TypeFor[config.Peer](), "peers.md", "Peers"},
	} {
		var want []string
		for _, field := range reflect.VisibleFields(tt.settings) {
			if name := field.Tag.Get("toml"); name != "" {
				want = append(want, name)
			}
		}
		var documented []string
		for _, row := range manual.Table(t, tt.page, tt.heading) {
			for _, name := range manual.Code(row[0]) {
				name, _, _ = strings.Cut(strings.Trim(name, "[]"), ".") // as in [peers.NAME]
				documented = append(documented, name)
			}
		}
		wantSame(t, tt.page, want, documented)
	}
}

func TestEveryVariableAndMetricIsDocumented(t *testing.T) {
	var pages strings.Builder
	for _, page := range manual.Pages(t) {
		pages.WriteString(page.Text)
	}
	name := regexp.MustCompile(`\b(HUDDLE_[A-Z_]+|huddle_[a-z_]+_(total|seconds|open|info))\b`)
	notForUsers := regexp.MustCompile(`^HUDDLE_(TEST_.*|MCP_TOKEN|BRIDGE_TOKEN|LAND)$`) // in examples, or a file's name
	namesIn := func(text string) []string {
		return slices.DeleteFunc(name.FindAllString(text, -1), notForUsers.MatchString)
	}
	wantSame(t, "the manual", namesIn(productSource(t)), namesIn(pages.String()))
}

// productSource returns the text of the program's Go files.
func productSource(t *testing.T) string {
	t.Helper()
	var source strings.Builder
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		source.Write(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return source.String()
}

func TestEveryKindOfAlertIsDocumented(t *testing.T) {
	var want, documented []string
	for _, kind := range alerts.Names(nil) {
		want = append(want, string(kind))
	}
	for _, row := range manual.Table(t, "tools.md", "Alerts") {
		documented = append(documented, manual.Code(row[0])...)
	}
	wantSame(t, "tools.md", want, documented)
}

func TestTheDocumentedLimitsAreTheCodes(t *testing.T) {
	want := map[string]int{
		"Bytes in a name":                  team.MaxName,
		"Bytes in an intent or a question": min(team.MaxIntent, team.MaxQuestion),
		"Bytes in a note":                  team.MaxNote,
		"Bytes in a message or a ticket":   team.MaxMessage,
		"Bytes in an action":               team.MaxAction,
		"Bytes in a target":                team.MaxTarget,
		"Targets in one call":              team.MaxTargets,
		"Agents in a team":                 team.MaxAgents,
		"Notes in a team":                  team.MaxNotes,
		"Open tickets in a team":           team.MaxOpenTickets,
		"Alerts waiting for an agent":      team.MaxQueue,
		"Touches that an agent keeps":      team.MaxTouches,
		"Teams on a hub":                   hub.MaxTeams,
		"MiB in an MCP request":            mcp.MaxBody >> 20,
		"MiB in a prompt for a peer":       bridge.MaxPrompt >> 20,
		"MiB in an A2A request":            a2a.MaxBody >> 20,
	}
	documented := make(map[string]int)
	for _, row := range manual.Table(t, "reference.md", "Limits") {
		documented[row[0]], _ = strconv.Atoi(strings.ReplaceAll(row[1], ",", ""))
	}
	if diff := cmp.Diff(want, documented); diff != "" {
		t.Errorf("reference.md (-code +docs):\n%s", diff)
	}
}

// wantSame fails the test unless the code and the docs have the same names, in any order.
func wantSame(t *testing.T, where string, code, docs []string) {
	t.Helper()
	distinct := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	if diff := cmp.Diff(distinct(code), distinct(docs)); diff != "" {
		t.Errorf("%s (-code +docs):\n%s", where, diff)
	}
}
