package discover_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/bridge/discover"
	"huddle/internal/config"
	"huddle/internal/hub/store"
	"huddle/internal/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// machine returns a function that lists the peers under a config, on a PATH with
// only the given programs.
func machine(t *testing.T, programs ...string) func(toml string) []bridge.PeerInfo {
	t.Helper()
	bed := testbed.New(t)
	bed.Enter()
	for _, name := range programs {
		check(t, os.WriteFile(filepath.Join(bed.Bin, name), nil, 0o700))
	}
	home := config.Home(os.Getenv("HUDDLE_HOME"))
	db, err := store.Open(t.Context(), home.Path("huddle.db"))
	check(t, err)
	g, err := bridge.New(t.Context(), db, bridge.Config{})
	check(t, err)
	t.Cleanup(func() { g.Close(); db.Close() })
	r := discover.New(g, home)
	return func(toml string) []bridge.PeerInfo {
		bed.Write(home.Path("config.toml"), toml)
		check(t, r.Refresh())
		peers, err := g.Peers(t.Context(), bridge.Caller{})
		check(t, err)
		return peers
	}
}

func TestPeersFollowPathAndConfig(t *testing.T) {
	peers := machine(t, "codex", "gemini", "mine")
	for _, c := range [][2]string{
		{"", "codex:codex* echo:echo gemini:acp"},
		{`default_peer = "gemini"`, "codex:codex echo:echo gemini:acp*"},
		{"[peers.codex]\ndisabled = true\n[peers.gemini]\nenv = ['KEY', 'A=b']", "echo:echo gemini:acp*KEY"},
		{"[peers.claude]\ncommand = ['~/bin/mine']", "claude:claude* codex:codex echo:echo gemini:acp"},
		{"[peers.judge]\nkind = 'codex'\n[peers.own]\nkind = 'acp'\ncommand = ['mine']", "codex:codex* echo:echo " +
			"gemini:acp judge:codex own:acp"},
		{"[peers.far]\nkind = 'a2a'\nurl = " +
			"'http://127.0.0.1:1'\ntoken_env = 'FAR'", "codex:codex* echo:echo far:a2aFAR gemini:acp"},
		{"[peers.codex]\ndisabled = true\n[peers.gemini]\ndisabled = true", "echo:echo"},
	} {
		var got []string
		for _, p := range peers(c[0]) {
			got = append(
				got,
				p.Name+":"+p.Kind+map[bool]string{true: "*"}[p.Default]+strings.Join(p.Env, ",")+p.Problem,
			)
		}
		if diff := cmp.Diff(c[1], strings.Join(got, " ")); diff != "" {
			t.Errorf("peers under %q (-want +got):\n%s", c[0], diff)
		}
	}
}

func TestAPeerDeclaredWronglyIsListedWithItsProblem(t *testing.T) {
	peers := machine(t, "mine")
	for toml, words := range map[string]string{
		"[peers.a]\ncommand = ['mine']":                                 `must be "claude", "codex", "acp"`,
		"[peers.a]\nkind = 'acp'":                                       "needs a command",
		"[peers.a]\nkind = 'acp'\ncommand = ['gone']":                   `cannot find a program "gone"`,
		"[peers.a]\nkind = 'acp'\ncommand = ['mine']\nenv = ['$KEY']":   `"NAME" or "NAME=value"`,
		"[peers.a]\nkind = 'acp'\ncommand = ['mine']\nlimit = -1":       "its limit",
		"[peers.a]\nkind = 'acp'\ncommand = ['mine']\ntoken_env = 'T'":  "takes no url or token",
		"[peers.a]\nkind = 'a2a'\nurl = 'localhost:1'":                  "a whole url",
		"[peers.a]\nkind = 'a2a'\nurl = 'http://localhost'\ndirs=['x']": "runs elsewhere",
		"[peers.a]\nkind = 'a2a'\nurl = 'http://me:pw@localhost'":       "cannot hold a user or password",
		"[peers.'a b']\nkind = 'acp'\ncommand = ['mine']":               "cannot name a peer",
		"[peers.claude]\nmodel = 'opus'":                                `cannot find a program "claude"`,
	} {
		if got := peers(toml); len(got) != 2 || got[0].Default || !strings.Contains(got[0].Problem, words) {
			t.Errorf("under %q the peers are %+v; want a problem that says %q", toml, got, words)
		}
	}
}
