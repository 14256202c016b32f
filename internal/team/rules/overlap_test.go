package rules_test

import (
	"fmt"
	"testing"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/target"
)

func TestOverlapTellsBothOnce(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.intend("refactor the payment flow").silent()
	alice.edit("src/checkout.py").silent()
	w.wait(2 * time.Minute)
	bob.edit("src/checkout.py").says(
		`[overlap] alice is editing src/checkout.py (since 2 min; "refactor the payment flow"). Agree who ` +
			`goes first: send_message.`,
	)
	alice.poll().says("[overlap] bob is editing src/checkout.py")
	for range 20 { // well past the TTL
		w.wait(10 * time.Minute)
		w.sweep()
		alice.edit("src/checkout.py").silent()
		bob.edit("src/checkout.py").silent()
	}
}

func TestWhatOverlaps(t *testing.T) {
	edit := func(name target.Target) team.Call { return touch("edit", name) }
	for _, tt := range []struct {
		name string
		a, b team.Call
		want bool
	}{
		{"dot slash and backslash", edit("./src/a.go"), edit(`src\a.go`), true},
		{"double slash and a line", edit("src//a.go"), edit("src/a.go:12"), true},
		{"same name elsewhere", edit("api/main.go"), edit("cli/main.go"), false},
		{"declared file", intent("tidy imports", "src/a.go"), edit("src/a.go"), true},
		{"declared folder", intent("rotate keys", "src/auth/"), edit("src/auth/jwt/sign.go"), true},
		{"declared top folder", intent("proofread", "docs"), edit("docs/intro.md"), true},
		{"folder is no prefix", intent("rotate keys", "src/auth"), edit("src/authz.go"), false},
		{"deleted folder", touch("delete", "legacy/"), edit("legacy/a.go"), true},
		{"glob", intent("squash", "db/**/*.sql"), edit("db/old/1.sql"), true},
		{"glob missed", intent("squash", "db/**/*.sql"), edit("db/seed.go"), false},
		{"resource", intent("add revenue chart", "Q3 board deck"), touch("updating", "the q3 Board Deck"), true},
		{
			"resource in both domains",
			intent("add revenue chart", "Q3 board deck"),
			intent("hiring slide", "Q3 board deck"),
			true,
		},
		{"other resource", edit("Q3 board deck"), edit("Q4 board deck"), false},
		{
			"file in both domains",
			intent("add coupons", "checkout.py"),
			intent("extract tax logic", "checkout.py"),
			true,
		},
		{"tag", intent("export invoices as PDF", "billing"), intent("retry failed card charges", "billing"), false},
		{"tag with digits", intent("translate onboarding", "i18n"), intent("pluralise dates", "i18n"), false},
		{"tag with a slash", intent("cache modules", "CI/CD"), intent("sign releases", "ci/cd"), false},
		{"reading a declared file", intent("tidy imports", "a.go"), touch("read", "a.go"), false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			for _, calls := range [][2]team.Call{{tt.a, tt.b}, {tt.b, tt.a}} {
				w := newWorld(t)
				w.agent("alice").do(calls[0]).silent()
				second, first := w.agent("bob").do(calls[1]), w.agent("alice").poll()
				if tt.want {
					second.says("[overlap] alice ")
					first.says("[overlap] bob ")
				} else {
					second.silent()
					first.silent()
				}
			}
		})
	}
}

func TestReadingIsNotOverlap(t *testing.T) {
	for alerts, actions := range [][]string{
		{
			"read",
			"Read",
			"reading",
			"read_file",
			"viewed",
			"reviewing",
			"searching",
			"looking at",
			"analysis",
			"auditing",
		},
		{
			"Write",
			"editing",
			"apply_patch",
			"deleted",
			"read and edit",
			"find and replace",
			"open for writing",
			"reviewing and adding",
			"frobnicate",
		},
	} {
		for _, action := range actions {
			w := newWorld(t)
			w.agent("alice").edit("a.go")
			equal(t, "alerts for "+action, len(w.agent("bob").do(touch(action, "a.go")).Alerts), alerts)
		}
	}
}

func TestReaderThatStartsEditingOverlaps(t *testing.T) {
	w := newWorld(t)
	w.agent("bob").read("a.go")
	w.agent("alice").edit("a.go").silent()
	w.agent("bob").edit("a.go").says("[overlap] alice")
}

func TestFolderIsSaidOnceForAllItsFiles(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.intend("rotate keys", "src/auth")
	bob.edit("src/auth/a.go").says("alice plans to change src/auth…covers your src/auth/a.go")
	bob.edit("src/auth/b.go").silent()
	alice.poll().says("bob is editing src/auth/…within your src/auth")
	alice.edit("src/auth/b.go").says("bob is editing src/auth/b.go")
	bob.poll().says("alice is editing src/auth/b.go")
}

func TestThreeAgents(t *testing.T) {
	w := newWorld(t)
	alice, bob, carol := w.agent("alice"), w.agent("bob"), w.agent("carol")
	alice.edit("a.go")
	w.wait(time.Second)
	bob.edit("a.go").says("alice")
	w.wait(time.Second)
	carol.edit("a.go").says("bob is editing…also there: alice")
	alice.poll().says("carol is editing…also there: bob")
	bob.poll().says("carol is editing")
	for _, a := range []actor{alice, bob, carol} {
		a.edit("a.go").silent()
	}
}

func TestThousandAgentsCostOneShortAlertEach(t *testing.T) {
	w := newWorld(t)
	heard := make(map[team.Name][]string)
	for range 2 {
		for i := range 1000 {
			r := w.agent(team.Name(fmt.Sprint("agent", i))).edit("go.mod")
			heard[r.Agent] = append(heard[r.Agent], r.Alerts...)
		}
	}
	for name, alerts := range heard {
		if len(alerts) != 1 || len(alerts[0]) > 200 {
			t.Fatalf("%s heard %q", name, alerts)
		}
	}
	if n := len(w.events); n > 6000 {
		t.Errorf("%d events, want a few for each agent", n)
	}
}

// Each of these ends alice's hold on a file while bob stays at work on it.
func endings() map[string]func(alice, bob actor) {
	outlast := func(bob actor, meanwhile func()) {
		for range 3 {
			bob.wait(25 * time.Minute)
			bob.do(team.Call{Touches: touch("edit", "a.go").Touches, Carry: team.CarryNone})
			meanwhile()
		}
	}
	return map[string]func(alice, bob actor){
		"finished":        func(alice, _ actor) { alice.intend("") },
		"left":            func(alice, _ actor) { alice.become(team.Gone) },
		"quiet":           func(_, bob actor) { outlast(bob, func() {}) },
		"quiet and swept": func(_, bob actor) { outlast(bob, bob.sweep) },
		"busy elsewhere":  func(alice, bob actor) { outlast(bob, func() { alice.edit("b.go") }) },
	}
}

func TestOverlapIsSaidAgainInANewEpisode(t *testing.T) {
	for name, end := range endings() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			alice, bob := w.agent("alice"), w.agent("bob")
			bob.edit("a.go")
			alice.edit("a.go").says("[overlap] bob")
			bob.poll().says("[overlap] alice")
			end(alice, bob)
			alice.edit("a.go").says("[overlap] bob")
			bob.poll().says("[overlap] alice")
		})
	}
}

func TestOverlapIsDroppedWhenOutOfDate(t *testing.T) {
	for name, end := range endings() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			alice, bob := w.agent("alice"), w.agent("bob")
			bob.edit("a.go")
			alice.edit("a.go")
			end(alice, bob)
			bob.poll().silent()
			equal(t, "waiting", bob.status().Waiting, 0)
			w.agent("carol").edit("a.go").says("bob is editing a.go (since …). Agree")
		})
	}
}

func TestNewDomainReplacesTheOld(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.agent("alice"), w.agent("bob")
	alice.intend("rotate keys", "src/auth")
	alice.intend("speed up search", "src/search")
	bob.edit("src/auth/a.go").silent()
	alice.intend("rotate keys", "src/auth").says("[overlap] bob")
	bob.poll().says("[overlap] alice")
}

func TestIntentLastsWhileItsAgentIsHeardFrom(t *testing.T) {
	w := newWorld(t)
	w.team = rules.New(rules.Options{IntentTTL: time.Minute})
	alice := w.agent("alice")
	alice.intend("rotate keys", "src/auth")
	for range 5 {
		w.wait(50 * time.Second)
		alice.poll()
	}
	w.agent("bob").edit("src/auth/a.go").says("[overlap] alice")
	w.wait(time.Minute)
	w.agent("carol").edit("src/auth/a.go").silent()
	alice.poll().silent()
	equal(t, "intent", alice.status().Intent, "")
}
