package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"huddle/internal/config"
	"huddle/internal/testbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// homeWith enters a machine that sets no variable of Huddle's, and whose
// config.toml, unless text is "", holds the text.
func homeWith(t *testing.T, text string) config.Home {
	t.Helper()
	bed := testbed.New(t)
	bed.Enter()
	for _, name := range append(config.Variables(), "HUDDLE_HOME", "XDG_STATE_HOME") {
		t.Setenv(name, "")
	}
	home := config.Home(filepath.Join(bed.Home, "state"))
	if text != "" {
		bed.Write(home.Path("config.toml"), text)
	}
	return home
}

func wantConfig(t *testing.T, home config.Home, addr, db string, ttl time.Duration, notify string) {
	t.Helper()
	c, err := config.Load(home)
	check(t, err)
	if diff := cmp.Diff([]any{addr, db, ttl, notify},
		[]any{c.Addr, c.DB, c.IntentTTL.Duration, c.NotifyCommand}); diff != "" {
		t.Errorf("settings (-want +got):\n%s", diff)
	}
}

const sample = `# Réglages
addr = "localhost:9000"
db = "data/team.db"
intent_ttl = "30m"
notify_command = "say hello"
`

func TestDefaultsNeedNoFile(t *testing.T) {
	home := homeWith(t, "")
	wantConfig(t, home, "127.0.0.1:7477", home.Path("huddle.db"), 0, "")
}

func TestFileAsEditorsSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	check(t, err)
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), utf16} {
		home := homeWith(t, text)
		wantConfig(t, home, "localhost:9000", home.Path("data/team.db"), 30*time.Minute, "say hello")
	}
}

func TestVariablesBeatTheFile(t *testing.T) {
	home := homeWith(t, sample)
	t.Setenv("HUDDLE_ADDR", "127.0.0.1:9001")
	t.Setenv("HUDDLE_DB", "~/other.db")
	t.Setenv("HUDDLE_NOTIFY_COMMAND", "beep")
	t.Setenv("PACL_INTENT_TTL", "90")
	db := filepath.Join(os.Getenv("HOME"), "other.db")
	wantConfig(t, home, "127.0.0.1:9001", db, 90*time.Second, "beep")
	t.Setenv("HUDDLE_INTENT_TTL", "1h 30m")
	wantConfig(t, home, "127.0.0.1:9001", db, 90*time.Minute, "beep")

	t.Setenv("HUDDLE_INTENT_TTL", "soon")
	if _, err := config.Load(home); err == nil || !strings.Contains(err.Error(), "HUDDLE_INTENT_TTL") {
		t.Errorf("a bad variable gives %v", err)
	}
}

func TestSecondsNeedNoQuotes(t *testing.T) {
	home := homeWith(t, "intent_ttl = 3600")
	wantConfig(t, home, config.DefaultAddr, home.Path("huddle.db"), time.Hour, "")
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for line, want := range map[string]string{
		`adr = "localhost:1"`: `"adr"`,
		`[hub]`:               `"hub"`,
		`addr = localhost:1`:  "",
		`addr = 7477`:         "string",
		`addr = "open`:        "",
		`db = "again.db"`:     "db",
		`intent_ttl = "soon"`: `"30m"`,
		`intent_ttl = "-5m"`:  `"30m"`,
	} {
		home := homeWith(t, "# settings\ndb = \"a.db\"\n"+line+"\n")
		_, err := config.Load(home)
		if err == nil || !strings.HasPrefix(err.Error(), home.Path("config.toml")+":3: ") ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want the file, line 3 and %s", line, err, want)
		}
	}
}

func TestFindHome(t *testing.T) {
	homeWith(t, "")
	user := os.Getenv("HOME")
	t.Chdir(user)
	want := func(flag, path string) {
		t.Helper()
		if got, err := config.FindHome(flag); err != nil || string(got) != filepath.Join(user, path) {
			t.Errorf("FindHome(%q) = %s, %v; want ~/%s", flag, got, err, path)
		}
	}
	if runtime.GOOS == "linux" {
		want("", ".local/state/huddle")
		t.Setenv("XDG_STATE_HOME", filepath.Join(user, "xdg"))
		want("", "xdg/huddle")
	}
	t.Setenv("HUDDLE_HOME", "~/variable")
	want("", "variable")
	want("flag", "flag")
}

func TestTokensAreMadeOnceAndDiffer(t *testing.T) {
	home := homeWith(t, "")
	check(t, home.Create())
	token := func(name string) string {
		t.Helper()
		token, err := home.Token(name)
		check(t, err)
		return token
	}
	if owner, tools := token(config.OwnerToken), token(config.MCPToken); owner == tools || len(owner) < 26 ||
		token(config.OwnerToken) != owner {
		t.Errorf("tokens %q and %q, and then %q", owner, tools, token(config.OwnerToken))
	}
	check(t, os.WriteFile(home.Path(config.OwnerToken), []byte("\ufeffchosen\r\n"), 0o600))
	check(t, os.WriteFile(home.Path(config.MCPToken), []byte("\n"), 0o600))
	if owner, tools := token(config.OwnerToken), token(config.MCPToken); owner != "chosen" || tools == "" {
		t.Errorf("after editing, tokens %q and %q", owner, tools)
	}
}

func TestASharedFolderIsNotTakenForTheHome(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no sticky folders")
	}
	dir, shared := t.TempDir(), os.ModeDir|os.ModeSticky|0o777
	check(t, os.Chmod(dir, shared))
	if err := config.Home(dir).Create(); err == nil || !strings.Contains(err.Error(), "shared between users") {
		t.Errorf("Create = %v, want a refusal", err)
	}
	info, err := os.Stat(dir)
	check(t, err)
	if info.Mode() != shared {
		t.Errorf("the folder's mode became %v", info.Mode())
	}
}
