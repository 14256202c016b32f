package link

import (
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/station/enrol"
	"huddle/internal/station/machine"
	"huddle/internal/team"
	"huddle/internal/team/target"
	"huddle/internal/testbed"
)

// newTestFilter returns ana's, for a checkout in the home of the user jdoe.
func newTestFilter(t *testing.T, settings string) (*Filter, *testbed.Bed) {
	t.Helper()
	bed := testbed.New(t)
	bed.Enter()
	t.Setenv("USER", "jdoe")
	home := config.Home(filepath.Join(bed.Home, "huddle"))
	bed.Write(home.Path("config.toml"), settings)
	root := bed.Repo("shop", map[string]string{".gitignore": "local/\n*.log\n", "id_rsa": "", "secrets/store.go": ""})
	m, err := machine.Load(home)
	if err != nil {
		t.Fatal(err)
	}
	b := enrol.Binding{CommonDir: filepath.Join(root, ".git"), Checkout: root, Member: "ana", Share: config.ShareCode}
	f := newFilter(b, newSettings(home, config.Config{}), loadFileNames(m, home.Path("files.jsonl"), slog.Default()))
	t.Cleanup(f.close)
	return f, bed
}

// fill gives every field under v a value.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			fill(v.Index(i))
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Now()))
			return
		}
		for _, field := range v.Fields() {
			fill(field)
		}
	case reflect.Interface: // it stays nil, so it counts as a field that stays behind
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// empty lists the fields under v that have no value.
func empty(name string, v reflect.Value) (names []string) {
	switch {
	case v.IsZero(), v.Kind() == reflect.Map && v.Len() == 0:
		return []string{name}
	case v.Kind() == reflect.Pointer:
		return empty(name, v.Elem())
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		return empty(name, v.Index(0))
	case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for field, value := range v.Fields() {
			names = append(names, empty(name+"."+field.Name, value)...)
		}
	}
	return names
}

// A new field of what a station sends fails this until the filter is taught it, or it
// is listed here as staying behind.
func TestEveryFieldHasBeenDecidedOn(t *testing.T) {
	f, _ := newTestFilter(t, "")
	var all struct {
		Call   team.Call
		Survey team.Survey
		Update worksync.Update
	}
	fill(reflect.ValueOf(&all).Elem())
	all.Call.Stale[0].Checkout, all.Update.Manifest.Files[0].Now.Mode = f.binding.Checkout, conflict.Regular
	all.Update.Manifest.Files = append(all.Update.Manifest.Files, all.Update.Manifest.Files[0])
	all.Update.Manifest.Files[1].Omitted = "" // only then has it contents
	all.Call = f.call(t.Context(), all.Call)
	all.Survey = f.surveyAt(all.Survey, f.Share())
	all.Update = f.update(all.Update)
	want := []string{
		// These are private.
		".Call.Prompt", ".Call.Stop.Text", ".Call.Outcome.Text", ".Call.Who.Profile.Process",
		".Call.Attempts.Conflict.Tests.Output", ".Survey.Conflicts.Tests.Output",
		// The hub sets these.
		".Call.Who.TokenRole", ".Call.Who.Profile.Member", ".Survey.Member", ".Update.Source.Member",
		".Call.Who.Profile.Replica", ".Call.Logged",
		// The link adds these after the filter.
		".Call.Post", ".Call.Waited", ".Survey.Post", ".Survey.Sent", ".Update.Delta",
	}
	got := empty("", reflect.ValueOf(all))
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("fields that stay behind (-want +got):\n%s", diff)
	}
}

func TestPromptsLeaveOnlyIfTheUserSaysSo(t *testing.T) {
	f, bed := newTestFilter(t, "share_prompts = true\n")
	if got := f.call(t.Context(), team.Call{Prompt: "Fix it"}).Prompt; got != "Fix it" {
		t.Errorf("prompt = %q", got)
	}
	bed.Write(f.settings.home.Path("config.toml"), "share = 'paths'\n")
	if got := f.call(t.Context(), team.Call{Prompt: "Fix it"}).Prompt; got != "" || f.Share() != config.SharePaths {
		t.Errorf("after a change of mind, the prompt is %q and %s is shared", got, f.Share())
	}
}

func TestText(t *testing.T) {
	f, bed := newTestFilter(t, "")
	elsewhere := t.TempDir()
	f.Place(bed.Home + "/shop two")
	expand := strings.NewReplacer("HOME", bed.Home, "ELSEWHERE", elsewhere).Replace
	for text, want := range map[string]string{
		"see HOME/shop/src/a.go:12, and `HOME/shop/b`": "see src/a.go:12, and `b`",
		"cd HOME/shop && make":                         "cd . && make",
		"it is in HOME/shop/":                          "it is in ./",
		"HOME/shop two/a.go":                           "a.go",
		"HOME/shop-old/a.go, or HOME.":                 "~/shop-old/a.go, or ~.",
		"file://HOME/shop/.github":                     "file://.github",
		"a log at ELSEWHERE/jdoe.log":                  "a log at …/ana.log",
		"GET /api/users fails; see /etc/hosts":         "GET /api/users fails; see /etc/hosts",
		"ssh jdoe@build, as jdoe said of docs/jdoe":    "ssh ana@build, as jdoe said of docs/jdoe",
		"https://example.com/tmp/x and src/tmp/y":      "https://example.com/tmp/x and src/tmp/y",
	} {
		if got := f.Text(expand(text)); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	request := []byte(expand(`{"text":"See HOME/shop/a.go","seq":7,"all":null}`))
	if got := string(f.request(request)); got != `{"all":null,"seq":7,"text":"See a.go"}` {
		t.Errorf("a request is forwarded as %s", got)
	}
	if got := f.Label("jdoe/jdoes-fix_jdoe"); got != "ana/jdoes-fix_ana" {
		t.Errorf("a branch is called %q", got)
	}
}

func TestTargetsThatAnAgentNames(t *testing.T) {
	f, bed := newTestFilter(t, "")
	if err := os.Mkdir(filepath.Join(f.binding.Checkout, "local"), 0o700); err != nil {
		t.Fatal(err)
	}
	kept := []target.Target{
		"src/a.go",
		"src/**",
		"password reset",
		"secrets",
		"src/password-reset",
		".env.example",
		"Q3 deck",
		"https://example.com/a",
	}
	got := f.targets(t.Context(), team.Who{}, append(kept, target.Target(f.binding.Checkout+"/b.go"))...)
	if diff := cmp.Diff(append(kept, "b.go"), got); diff != "" {
		t.Errorf("targets (-want +got):\n%s", diff)
	}
	for name, want := range map[string]string{
		".env": "X", "deploy/key.pem": "deploy/X", "id_rsa": "X", "chart/secret.yaml": "chart/X.yaml",
		"src/debug.log": "src/X",
		"local":         "X", "local/notes.md": "X/X", "local/**": "X/**", "~/.ssh/id_ed25519": "X/X/X",
	} {
		sent := string(
			f.target(t.Context(), f.binding.Checkout, target.Target(strings.Replace(name, "~", bed.Home, 1))),
		)
		if shape := regexp.MustCompile(`secret-\w{16}`).ReplaceAllString(sent, "X"); shape != want {
			t.Errorf("%s is sent as %s, want %s", name, sent, want)
		}
		if got := loadFileNames(f.machine, f.files.path, nil).restorePath(sent); got != name {
			t.Errorf("after a restart, %s comes back as %s", name, got)
		}
	}
}

// Aliases keep what a hub's rules rest on: which targets are equal or hold each other.
func TestAliasesOverlapAsTheirFilesDo(t *testing.T) {
	f, _ := newTestFilter(t, "")
	r := rand.New(rand.NewPCG(1, 2))
	random := func() string {
		elements := make([]string, 1+r.IntN(3))
		for i := range elements {
			elements[i] = []string{"a", "A", "b.yaml", "c d", "é.pem"}[r.IntN(5)]
		}
		return path.Join(elements...)
	}
	for range 2000 {
		p, q := random(), random()
		hiddenP, hiddenQ := f.files.hide(p, 0), f.files.hide(q, 0)
		if target.Target(p).Covers(target.Target(q)) != target.Target(hiddenP).Covers(target.Target(hiddenQ)) {
			t.Fatalf("%s and %s became %s and %s", p, q, hiddenP, hiddenQ)
		}
		restored := f.files.restorePath(hiddenQ)
		if f.files.hide(hiddenQ, 0) != hiddenQ || !strings.EqualFold(restored, q) || f.MayName(hiddenQ) {
			t.Fatalf("%s became %s, and came back as %s", q, hiddenQ, restored)
		}
	}
}

func TestAFileThatHoldsACredentialIsWithheldWhole(t *testing.T) {
	f, _ := newTestFilter(t, "")
	version := func(id conflict.ID) conflict.Version { return conflict.Version{ID: id, Mode: conflict.Regular} }
	got := f.update(worksync.Update{
		Manifest: &worksync.Manifest{Withheld: []string{"huge.bin", "old.pem"}, Files: []worksync.File{
			{Path: ".env", Now: conflict.File{Version: version("1")}},
			{Path: "aws.go", Base: version("2"), Now: conflict.File{Version: version("3")}},
			{Path: "cart.go", Now: conflict.File{Version: version("4")}},
		}},
		Contents: worksync.Contents{
			"1": []byte("a"),
			"2": []byte("b"),
			"3": []byte("AKIA" + strings.Repeat("A", 16)),
			"4": []byte("c"),
		},
	})
	if len(got.Contents) != 1 || got.Contents["4"] == nil || len(got.Manifest.Files) != 1 ||
		!slices.Equal(got.Manifest.Withheld, []string{"aws.go", "huge.bin"}) {
		data, _ := json.Marshal(got)
		t.Errorf("sent %s", data)
	}
}
