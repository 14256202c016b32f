package config_test

import (
	"os"
	"strings"
	"testing"

	"huddle/internal/config"
)

func TestTraces(t *testing.T) {
	const url = "http://localhost:6006"
	const table = "[traces]\nendpoint = '" + url + "'\n"
	for _, c := range []struct {
		name, file, env string
		want            config.Traces
		refusal         string
	}{
		{name: "others' variables", env: "PHOENIX_API_KEY=k PHOENIX_PROJECT=p PHOENIX_COLLECTOR_ENDPOINT=" + url +
			" OTEL_EXPORTER_OTLP_ENDPOINT=" + url},
		{name: "turned off", file: table, env: "HUDDLE_TRACES_ENDPOINT=off"},
		{
			name: "PACL's", env: "PHOENIX_API_KEY=k PHOENIX_PROJECT=p HUDDLE_TRACES_ENDPOINT=" + url,
			want: config.Traces{Endpoint: url, Project: "p", Key: config.Key{Env: "PHOENIX_API_KEY"}},
		},
		{
			name: "the table's", file: table + "project = 'q'\napi_key_env = 'MINE'",
			env:  "PHOENIX_API_KEY=k PHOENIX_PROJECT=p",
			want: config.Traces{Endpoint: url, Project: "q", Key: config.Key{Env: "MINE"}},
		},
		{
			name: "another service", file: table + "api_key_header = 'X-Key'", env: "PHOENIX_API_KEY=k",
			want: config.Traces{Endpoint: url, KeyHeader: "X-Key"},
		},
		{name: "no scheme", env: "HUDDLE_TRACES_ENDPOINT=localhost:6006", refusal: "must be like http://"},
		{name: "a key in the URL", env: "HUDDLE_TRACES_ENDPOINT=http://u:swordfish@localhost", refusal: "api_key_file"},
		{name: "a slash", file: table + "project = 'a/b'", refusal: "cannot hold /"},
		{name: "a key in the header", file: table + "api_key_header = 'X-Key: swordfish'", refusal: "only the name"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, name := range append(config.Variables(), "PHOENIX_API_KEY", "HUDDLE_TRACES_API_KEY") {
				t.Setenv(name, "")
			}
			for setting := range strings.FieldsSeq(c.env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			home := config.Home(t.TempDir())
			if err := os.WriteFile(home.Path("config.toml"), []byte(c.file), 0o600); err != nil {
				t.Fatal(err)
			}
			got, err := config.Load(home)
			if got.Traces != c.want || (err != nil) != (c.refusal != "") ||
				err != nil &&
					(!strings.Contains(err.Error(), c.refusal) || strings.Contains(err.Error(), "swordfish")) {
				t.Errorf("got %+v, %v; want %+v, %q", got.Traces, err, c.want, c.refusal)
			}
		})
	}
}
