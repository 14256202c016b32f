package config

import (
	"cmp"
	"errors"
	"net/url"
	"strings"
)

// Traces is the [traces] table. After [Load] it is zero unless the user has named an
// endpoint: neither a key nor another program's variables turn tracing on.
type Traces struct {
	Endpoint string `toml:"endpoint"`
	Project  string `toml:"project"`
	Key
	KeyHeader string `toml:"api_key_header"` // "" means a bearer token
}

// traceVariables lists the variables of the trace settings. None holds a key, so a hub
// may inherit them from an agent.
func traceVariables() []string {
	return []string{"HUDDLE_TRACES_ENDPOINT", "HUDDLE_TRACES_PROJECT", "HUDDLE_TRACES_API_KEY_FILE", "PHOENIX_PROJECT"}
}

// load lets the environment override the table.
func (t Traces) load(home Home) (_ Traces, err error) {
	t.Endpoint = cmp.Or(variable("HUDDLE_TRACES_ENDPOINT"), strings.TrimSpace(t.Endpoint))
	if t.Endpoint == "" || strings.EqualFold(t.Endpoint, "off") {
		return Traces{}, nil
	}
	// PHOENIX_* may be meant for another program, so the table comes first.
	t.Project = cmp.Or(variable("HUDDLE_TRACES_PROJECT"), strings.TrimSpace(t.Project), variable("PHOENIX_PROJECT"))
	switch file := variable("HUDDLE_TRACES_API_KEY_FILE"); {
	case file != "":
		t.Key = Key{File: file}
	case variable("HUDDLE_TRACES_API_KEY") != "":
		t.Key = Key{Env: "HUDDLE_TRACES_API_KEY"}
	case t.Key == Key{} && t.KeyHeader == "" && variable("PHOENIX_API_KEY") != "":
		t.Key = Key{Env: "PHOENIX_API_KEY"}
	}
	switch {
	case !isServiceURL(t.Endpoint): // it is not quoted, since it may hold a key
		return Traces{}, errors.New("the endpoint must be like http://localhost:6006, with no user or query: " +
			"a key goes in api_key_file")
	case strings.ContainsAny(t.Project, "/?#"):
		return Traces{}, errors.New("the name of a project cannot hold /, ? or #")
	case strings.Trim(strings.ToLower(t.KeyHeader), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return Traces{}, errors.New("api_key_header must be only the name of a header, such as X-Api-Key")
	}
	t.Key, err = t.resolve(home)
	return t, err
}

// isServiceURL reports whether paths can be added to an address, and it holds no key.
func isServiceURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	mayHoldKey := u.User != nil || strings.ContainsAny(address, "?#")
	return (u.Scheme == "http" || u.Scheme == "https") && !mayHoldKey
}
