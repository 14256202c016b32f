//go:build unix

package clients_test

import (
	"fmt"
	"maps"
	"math/rand"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/install/installtest"
)

// secret is the only value in generated files, and is in their comments.
const secret = "sk-S3CRET"

// TestAnyLayout checks, over generated configurations, that wiring is idempotent,
// only ever adds text, shows and stores no secret, and is undone exactly.
func TestAnyLayout(t *testing.T) {
	for _, c := range clients.All() {
		t.Run(string(c.Name()), func(t *testing.T) {
			empty := installtest.New(t, nil)
			empty.Install(c)
			names := slices.Sorted(maps.Keys(empty.Files()))
			holds := func(seed int64) bool {
				roundTrip(t, c, generator{rand.New(rand.NewSource(seed))}.home(names))
				return !t.Failed()
			}
			if err := quick.Check(holds, &quick.Config{MaxCount: 40, Rand: rand.New(rand.NewSource(1))}); err != nil {
				t.Error(err)
			}
		})
	}
}

func roundTrip(t *testing.T, c client.Client, home installtest.Files) {
	t.Helper()
	m := installtest.New(t, home)
	before := m.Files()
	seen := m.Install(c).Diff
	for name, text := range m.Files() {
		if !isSubsequence(before[name], text) {
			t.Errorf("%s lost text:\n%s\nbecame:\n%s", name, before[name], text)
		}
	}
	if again := m.Install(c); len(again.Changes) > 0 || again.Diff != "" {
		t.Errorf("a second run changed:\n%s", again.Diff)
	}
	seen += fmt.Sprint(m.FilesIn(m.StateDir))
	m.StateDir += " moved"
	seen += m.Install(c).Diff
	seen += m.Remove(c).Diff
	if strings.Contains(seen, secret) {
		t.Errorf("a secret shows in:\n%s", seen)
	}
	m.Expect(before)
}

// isSubsequence reports whether long has all of short in order, white space aside.
func isSubsequence(short, long string) bool {
	for _, r := range strings.Join(strings.Fields(short), "") {
		var ok bool
		if _, long, ok = strings.Cut(long, string(r)); !ok {
			return false
		}
	}
	return true
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.Intn(len(choices))] }

// some returns a random selection in a random order.
func (g generator) some(items ...string) []string {
	g.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items[:g.Intn(len(items)+1)]
}

// home returns generated contents for most of the named files.
func (g generator) home(names []string) installtest.Files {
	home := installtest.Files{}
	for _, name := range names {
		var text string
		switch path.Ext(name) {
		case ".json":
			text = g.json()
		case ".toml":
			text = g.toml()
		default: // a folder, or a script that is Huddle's alone
			continue
		}
		if g.Intn(6) > 0 {
			home[name] = g.pick("", "", "\uFEFF") + strings.ReplaceAll(text, "\n", g.pick("\n", "\r\n"))
		}
	}
	return home
}

func (g generator) json() string {
	if g.Intn(10) == 0 {
		return g.pick("", "\n", " \n\n", "// "+secret, "/* c */\n")
	}
	gaps := []string{"", " ", "\n", "\n\t", "\n    ", " \n\n  ", " // " + secret + " \n  ", "/* c */", "\n/* a\nb */ "}
	gaps = append(g.some(gaps...), g.pick("", "\n  "))
	gap := func() string { return g.pick(gaps...) }
	wrap := func(brackets string, items ...string) string {
		items = g.some(items...)
		for i := range items {
			items[i] = gap() + items[i] + g.pick("", "", gap())
		}
		text := strings.Join(items, ",")
		if text != "" {
			text += g.pick("", "", ",")
		}
		return brackets[:1] + text + gap() + brackets[1:]
	}
	member := func(key, value string) string { return `"` + key + `"` + g.pick(":", ": ", gap()+":"+gap()) + value }
	value := `"` + secret + `"`
	event := func(name string) string {
		handler := wrap("{}", member("command", value), member("timeout", "9"))
		return member(
			name,
			wrap("[]", handler, wrap("{}", member("matcher", value), member("hooks", wrap("[]", handler)))),
		)
	}
	return gap() + wrap(
		"{}",
		member("apiKey", value),
		member("version", "1"),
		member("hooks", wrap("{}", event("Stop"), event("SessionStart"), event("stop"), event("Other"))),
		member(
			"permissions",
			wrap("{}", member("allow", wrap("[]", value, `"mcp__huddle__query"`)), member("deny", "[]")),
		),
		member("mcp", wrap("{}", member("other", wrap("{}", member("command", wrap("[]", value)))))),
		member("mcpServers", wrap("{}", member("other", wrap("{}", member("token", value))))),
	) + gap()
}

func (g generator) toml() string {
	value := "'" + secret + "'"
	top := g.some("key = "+value, "# "+secret, "", "text = '''\n[mcp_servers.huddle]\n'''", "list = [\n  1, # c\n]")
	tables := g.some("[other]\n  key = "+value+" # c", "[[many]]", "\n# END")
	switch g.Intn(4) {
	case 0:
		top = append(
			top,
			"mcp_servers = "+g.pick("{}", "{ }", "{a={command="+value+"}} # c", "{\n a.command = "+value+",\n}"),
		)
	case 1:
		top = append(top, "mcp_servers.a.command = "+value)
	case 2:
		tables = append(tables, g.pick("[mcp_servers]\na = {}", "[ 'mcp_servers' . a ]\ncommand = "+value))
	}
	return strings.Join(slices.Concat(top, tables), "\n") + g.pick("", "\n", "\n\n")
}
