package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/config"
)

// loadModel loads a [model] table, its lines separated by "; ", under variables
// given as NAME=value.
func loadModel(t *testing.T, table, variables string) (config.Model, error) {
	t.Helper()
	home := homeWith(t, "[model]\n"+strings.ReplaceAll(table, "; ", "\n"))
	t.Setenv("HUDDLE_MODEL_API_KEY", "")
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	c, err := config.Load(home)
	return c.Model, err
}

func TestWhichModelIsUsedAndWithWhichKey(t *testing.T) {
	const (
		google = "https://generativelanguage.googleapis.com"
		local  = `name = "qwen3"; url = "http://localhost:11434/v1/"`
	)
	for _, tc := range []struct{ table, variables, want string }{
		{"", "GEMINI_API_KEY=k OPENAI_API_KEY=k ANTHROPIC_API_KEY=k HUDDLE_MODEL_API_KEY=k", "off"},
		{`api_key_file = "key"; provider = "openai"`, "", "off"},
		{local, "PACL_MODE=agnostic HUDDLE_MODEL_MODE=off", "off"},
		{`mode = "off"`, "GEMINI_MODEL=gemini-x", "off"},
		{"", "PACL_MODE=Agnostic", "agnostic gemini gemini-pro-latest " + google + " GEMINI_API_KEY"},
		{"", "GEMINI_MODEL=gemma-3", "scaffolded gemini gemma-3 " + google + " GEMINI_API_KEY"},
		{
			`name = "gemini-a"; api_key_file = "key"`, "GEMINI_MODEL=gemini-b HUDDLE_MODEL_URL=http://proxy",
			"scaffolded gemini gemini-b http://proxy key",
		},
		{
			`name = "claude-x"`, "GEMINI_MODEL=gemini-x",
			"scaffolded anthropic claude-x https://api.anthropic.com ANTHROPIC_API_KEY",
		},
		{"", "HUDDLE_MODEL=gpt-x", "scaffolded openai gpt-x https://api.openai.com/v1 OPENAI_API_KEY"},
		{local, "OPENAI_API_KEY=k GEMINI_MODEL=gemini-x", "scaffolded openai qwen3 http://localhost:11434/v1"},
		{
			local + `; provider = "anthropic"`, "ANTHROPIC_API_KEY=k",
			"scaffolded anthropic qwen3 http://localhost:11434/v1",
		},
		{local + `; api_key_env = "MY_KEY"`, "", "scaffolded openai qwen3 http://localhost:11434/v1 MY_KEY"},
		{local, "HUDDLE_MODEL_API_KEY=k", "scaffolded openai qwen3 http://localhost:11434/v1 HUDDLE_MODEL_API_KEY"},
		{
			`name = "claude-x"; api_key_file = "key"`, "HUDDLE_MODEL=gemini-x",
			"scaffolded gemini gemini-x " + google + " GEMINI_API_KEY",
		},
		{
			`name = "gpt-x"; api_key_file = "key"`, "HUDDLE_MODEL_URL=http://other/v1",
			"scaffolded openai gpt-x http://other/v1",
		},
	} {
		t.Run(tc.table+" "+tc.variables, func(t *testing.T) {
			m, err := loadModel(t, tc.table, tc.variables)
			check(t, err)
			got := "off"
			if _, file := filepath.Split(m.File); m.On() {
				got = strings.TrimSpace(fmt.Sprintln(m.Mode, m.Provider, m.Name, m.URL, m.Env+file))
			}
			if got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestWrongModelSettingsAreNamedAndNoKeyIsQuoted(t *testing.T) {
	const gemini = `name = "gemini-x"; `
	for table, want := range map[string]string{
		`mode = "clever"`:                                "must be scaffolded, agnostic or off",
		`name = "qwen3"`:                                 "must be set to gemini, anthropic or openai",
		`name = "gpt-oss:20b"`:                           "must be set to gemini, anthropic or openai",
		`mode = "agnostic"; provider = "openai"`:         "name the model",
		`name = "claude-x"; embedding_model = "e"`:       "no embeddings",
		gemini + `url = "localhost:11434"`:               "the url must be",
		gemini + `url = "https://host/?key=s3cret"`:      "the url must be",
		gemini + `url = "https://me:s3cret@host"`:        "the url must be",
		gemini + `api_key = "s3cret"`:                    `no setting "model.api_key"`,
		gemini + `api_key_env = "s3cret"`:                "not the key",
		gemini + `api_key_env = "A"; api_key_file = "b"`: "not both",
		gemini + `tokens_per_hour = -1`:                  "negative",
		gemini + `input_price = 1`:                       "both input_price and output_price",
		gemini + `input_price = nan; output_price = 1`:   "a price must be",
	} {
		t.Run(want, func(t *testing.T) {
			if _, err := loadModel(t, table, ""); err == nil || !strings.Contains(err.Error(), want) ||
				strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%s: got %v", table, err)
			}
		})
	}
}

func TestAKeyFileAsPeopleSaveIt(t *testing.T) {
	key := config.Key{File: filepath.Join(t.TempDir(), "key")}
	for text, want := range map[string]string{
		"s3cret": "", " s3cret\r\n\n": "", "\ufeffs3cret\n": "",
		"\xff\xfes\x003\x00c\x00r\x00e\x00t\x00\r\x00\n\x00": "",
		"\n": "is empty", `KEY="s3cret"`: "the key alone", "# mine\ns3cret": "the key alone",
	} {
		check(t, os.WriteFile(key.File, []byte(text), 0o600))
		got, err := key.Read()
		if said := fmt.Sprint(err); want == "" && got != "s3cret" || !strings.Contains(said, want) ||
			strings.Contains(said, "s3cret") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	if _, err := (config.Key{File: filepath.Join(t.TempDir(), "s3cret")}).Read(); err == nil ||
		strings.Contains(err.Error(), "s3cret") {
		t.Errorf("a key in place of a path: got %v", err)
	}
}

func TestAHubInheritsNoKey(t *testing.T) {
	if i := slices.IndexFunc(config.Variables(), func(name string) bool {
		return strings.HasSuffix(name, "_API_KEY")
	}); i >= 0 {
		t.Errorf("a hub that a hook starts inherits %s", config.Variables()[i])
	}
}
