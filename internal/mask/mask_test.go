package mask

import (
	"strings"
	"testing"
)

// Keys are put together here, so that no scanner takes this file for a leak.
func body(n int) string { return strings.Repeat("A2B3", n)[:n] }

func TestKeysAreMasked(t *testing.T) {
	for _, key := range []string{
		"AK" + "IA" + body(16), "gh" + "p_" + body(36), "github" + "_pat_" + body(82), "gl" + "pat-" + body(20),
		"sk" + "-ant-api03-" + body(90), "sk" + "-proj-" + body(48), "sk" + "-" + body(48), "sk" + "_live_" + body(24),
		"wh" + "sec_" + body(32), "xo" + "xb-12-" + body(24), "AI" + "za" + body(35), "np" + "m_" + body(36),
		"h" + "f_" + body(34),
		"gs" + "k_" + body(52), "xa" + "i-" + body(80), "hud" + "dle_" + body(26),
		"ey" + "J" + body(20) + ".ey" + "J" + body(30) + "." + body(43),
		"-----BEGIN RSA PRIV" + "ATE KEY-----\n" + body(64) + "\nAB==\n-----END RSA PRIV" + "ATE KEY-----",
		"-----BEGIN OPENSSH PRIV" + "ATE KEY-----\n" + body(64) + "\n" + body(64),
	} {
		for _, around := range []string{"@", "use @ for now", `KEY="@",`, "(@) and (@)."} {
			text, want := strings.ReplaceAll(around, "@", key), strings.ReplaceAll(around, "@", Mark)
			if got := Secrets(text); got != want {
				t.Errorf("Secrets(%q) = %q, want %q", text, got, want)
			}
		}
	}
}

func TestWhatSurroundsASecretIsKept(t *testing.T) {
	for _, tt := range []struct{ before, secret, after string }{
		{"postgres://app:", "hunter2", "@db:5432/app"},
		{"redis://:", "p@ss", "@cache/0"},
		{"Authorization: Bearer ", body(40), " works"},
		{"Authorization: Basic ", body(22) + "==", " works"},
		{"AWS_SECRET_" + "ACCESS_KEY=", body(40), ""},
		{"Account" + "Key=", body(86) + "==", ";Suffix=core"},
		{"https://hooks.slack" + ".com/services/", "T0/B0/" + body(24), ""},
	} {
		want := tt.before + Mark + tt.after
		if got := Secrets(tt.before + tt.secret + tt.after); got != want || Secrets(got) != want {
			t.Errorf("got %q, and then %q; want %q", got, Secrets(got), want)
		}
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	for _, text := range []string{
		"the task-runner-configuration-and-scheduling doc", "pip install sk-learn", "send a Bearer token",
		"commit " + strings.Repeat("9f", 20), "http://localhost:8080/users/@me", "ssh://git@example.com:22/repo",
		"ASIA is a region", "npm_config_cache", "never commit a PRIVATE KEY", "basic authentication is off",
	} {
		if got := Secrets(text); got != text {
			t.Errorf("Secrets(%q) = %q", text, got)
		}
	}
}

func TestLinesHideWhatOnlyTheRestOfTheFileWouldGiveAway(t *testing.T) {
	full, last := strings.Repeat("Qk7x", 16), "Zm9v4YmFy8Q="
	for text, want := range map[string]string{
		full:                             Mark,
		last:                             Mark,
		full + "\n" + full + "\n" + last: Mark,
		"key: |\n  " + full + "\n  Zm9v\nport: 80":                  "key: |\n  " + Mark + "\nport: 80",
		`"` + full + `\n" +` + "\n\t" + `"` + last + `\n"`:          `"` + Mark + `\n"`,
		`"-----BEGIN PRIV` + `ATE KEY-----\n` + full + `\nQk7xQk7…`: `"` + Mark + `\` + Mark + "…",
		`DB_PASSWORD = "correct-horse"`:                             `DB_PASSWORD = "` + Mark + `"`,
		`password = input("Password: ")`:                            `password = input("Password: ")`,
		"sha256: " + strings.Repeat("9f", 32):                       "sha256: " + strings.Repeat("9f", 32),
	} {
		if got := strings.Join(Lines(strings.Split(text, "\n"), "a.go"), "\n"); got != want {
			t.Errorf("Lines(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSecretFile(t *testing.T) {
	for want, files := range map[bool][]string{
		true: {
			".env", "api/.env.local", "certs/tls.KEY", ".ssh/id_rsa", "config/secrets.yaml", ".aws/credentials",
			"prod.tfvars",
			".env-prod", "secrets/db.yml", "deploy/Secrets/db", "terraform.tfstate.backup", "tls.key.bak",
			".ssh/deploy", ".docker/config.json", "token.txt",
		},
		false: {
			".env-example", "secrets/store.go", "mysecrets/a.json", "tokens.json", ".env.example", "id_rsa.pub",
			"src/password.go", "secrets/README.md", "environment.ts", "package.json",
		},
	} {
		for _, file := range files {
			if SecretFile(file) != want {
				t.Errorf("SecretFile(%q) = %v", file, !want)
			}
		}
	}
}

func TestSecretText(t *testing.T) {
	for text, want := range map[string]bool{
		"id = AKIA" + "IOSFODNN7EXAMPLE\n":           true,
		"x := 1\r\nAPI_Key := \"correct-horse\"\r\n": true,
		"url = postgres://app:hunter2@db/shop":       true,
		"password = os.Getenv(\"PASSWORD\")\n":       false,
		"keys := []string{\"alphabetical\"}\n":       false,
	} {
		if got := SecretText(text); got != want {
			t.Errorf("SecretText(%q) = %t, want %t", text, got, want)
		}
	}
}
