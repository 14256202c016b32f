package target

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	for want, spellings := range map[Target][]string{
		"src/a.go": {
			"src/a.go", "./src/a.go", `src\a.go`, `.\src\a.go`, "src//a.go", "src/x/../a.go", " src/a.go\n",
			"`src/a.go`", `"src/a.go"`, "src/a.go:42", "src/a.go:42:7", "src/a.go:10-20", "src/a.go#L3-L9",
			"`src/a.go`:42",
		},
		"src/auth":              {"src/auth/", "./src/auth/."},
		"Q3 board deck":         {"Q3  board\tdeck", "'Q3 board deck'", "the Q3 board deck"},
		"the plan.md":           {"the plan.md"},
		"caf\u00e9.md":          {"cafe\u0301.md"},
		"https://example.com/a": {"https://example.com/a/"},
		"redis:6379":            {"redis:6379"},
		"**":                    {".", "./", "/"},
		"":                      {"", " ", `""`},
	} {
		for _, s := range spellings {
			if got := Parse(s); got != want {
				t.Errorf("Parse(%q) = %q, want %q", s, got, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{
		"./`a.go`", "a.go:1/", "./ a", "a:\\\\b", "x://", "..:1", "the the .", "e\u0301/\u0301",
		"\xff/'",
	} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		once := Parse(s)
		if twice := Parse(string(once)); twice != once {
			t.Errorf("Parse(%q) = %q, which parses to %q", s, once, twice)
		}
		if !once.Covers(once) {
			t.Errorf("%q does not cover itself", once)
		}
	})
}

func TestCovers(t *testing.T) {
	for _, tt := range []struct {
		outer, inner Target
		want         bool
	}{
		{"src/auth", "src/auth/login.go", true},
		{"src/auth", "src/authz.go", false},
		{"src/auth/login.go", "src/auth", false},
		{"README.md", "readme.md", true},
		{"README.md", "docs/README.md", false},
		{"src/*.go", "src/a.go", true},
		{"src/*.go", "src/a/b.go", false},
		{"src/*", "src/a/b.go", true},
		{"src/**/*.go", "src/a.go", true},
		{"src/**/*.go", "src/a/b.ts", false},
		{"*.sql", "db/migrations/001.sql", true},
		{"web/*.{ts,tsx}", "web/app.tsx", true},
		{"pages/[id].tsx", "pages/i.tsx", false},
		{"app/[id]/*", "app/[id]/page.tsx", true},
		{"Q3 board deck", "q3 Board Deck", true},
		{"Q3 board deck", "Q4 board deck", false},
	} {
		if got := tt.outer.Covers(tt.inner); got != tt.want {
			t.Errorf("%q.Covers(%q) = %v", tt.outer, tt.inner, got)
		}
	}
}

func TestIsTag(t *testing.T) {
	for want, targets := range map[bool][]Target{
		true: {"billing", "customer support", "front-end", "i18n", "k8s", "oauth2", "CI/CD"},
		false: {
			"src/billing", "main.go", "*.sql", "Q3 deck", "spring launch plan", "PAY-142", "#142",
			"https://example.com/doc",
		},
	} {
		for _, name := range targets {
			if name.IsTag() != want {
				t.Errorf("%q.IsTag() = %v", name, !want)
			}
		}
	}
}

func TestMentions(t *testing.T) {
	for text, want := range map[string][]Target{
		"is anyone in src/auth?":                        {"src/auth"},
		"is anyone in docs/?":                           {"docs"},
		"see `a.go:12` (and @lib/b.ts), then a.go.":     {"a.go", "lib/b.ts"},
		"a.go b.go c.go d.go":                           {"a.go", "b.go", "c.go"},
		"retry and/or log w/ care, e.g. in CI/CD":       nil,
		"Upgrade to 1.2.3 by 10/12... It costs $4.50.":  nil,
		"read https://example.com/guide/ before coding": nil,
	} {
		if diff := cmp.Diff(want, Mentions(text, 3)); diff != "" {
			t.Errorf("Mentions(%q) (-want +got):\n%s", text, diff)
		}
	}
}
