package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The modes of a model.
const (
	Scaffolded = "scaffolded" // the rules guarantee their alerts, and the model adds to them
	Agnostic   = "agnostic"   // the model decides
	modeOff    = "off"
)

// Model is the [model] table. After [Load] it is zero if no model is to be used,
// and otherwise has its mode, provider, name and URL.
type Model struct {
	Mode      string `toml:"mode"`
	Provider  string `toml:"provider"`
	Name      string `toml:"name"`
	URL       string `toml:"url"`
	Embedding string `toml:"embedding_model"`
	Key

	TokensPerHour    int      `toml:"tokens_per_hour"` // for each team
	HubTokensPerHour int      `toml:"hub_tokens_per_hour"`
	MaxOutputTokens  int      `toml:"max_output_tokens"`
	Timeout          Duration `toml:"timeout"` // of one call

	// Prices are for a million tokens. Nil means unknown.
	InputPrice     *float64 `toml:"input_price"`
	OutputPrice    *float64 `toml:"output_price"`
	EmbeddingPrice *float64 `toml:"embedding_price"`
}

// On reports whether the user has named a model or a mode.
func (m Model) On() bool { return m.Mode != "" }

// modelVariables lists the variables of the model's settings. None holds a key, so a hub
// may inherit them from an agent.
func modelVariables() []string {
	return []string{
		"HUDDLE_MODEL", "HUDDLE_MODEL_MODE", "HUDDLE_MODEL_PROVIDER", "HUDDLE_MODEL_URL", "HUDDLE_MODEL_API_KEY_FILE",
		"HUDDLE_MODEL_TOKENS_PER_HOUR", "PACL_MODE", "GEMINI_MODEL",
	}
}

// A provider holds the defaults for one provider of models. Its models' names start with prefix.
type provider struct{ name, url, keyVariable, prefix string }

func providers() []provider {
	return []provider{
		{
			name:        "gemini",
			url:         "https://generativelanguage.googleapis.com",
			keyVariable: "GEMINI_API_KEY",
			prefix:      "gemini",
		},
		{name: "anthropic", url: "https://api.anthropic.com", keyVariable: "ANTHROPIC_API_KEY", prefix: "claude"},
		{name: "openai", url: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY", prefix: "gpt-"},
	}
}

// load lets the environment override the table, and fills in the defaults.
func (m Model) load(home Home) (_ Model, err error) {
	m.Provider = strings.ToLower(strings.TrimSpace(m.Provider))
	m.Name = strings.TrimSpace(m.Name)
	m.URL = strings.TrimSpace(m.URL)
	m.Mode = strings.ToLower(cmp.Or(variable("HUDDLE_MODEL_MODE", "PACL_MODE"), strings.TrimSpace(m.Mode)))
	m = m.withOverrides()
	if m.Mode == modeOff || m.Mode == "" && m.Name == "" {
		return Model{}, nil
	}
	m.Mode = cmp.Or(m.Mode, Scaffolded)
	if m.Mode != Scaffolded && m.Mode != Agnostic {
		return Model{}, fmt.Errorf("the mode must be %s, %s or %s, not %q", Scaffolded, Agnostic, modeOff, m.Mode)
	}
	m.Provider = m.providerName()
	if m.Provider == "gemini" {
		m.Name = cmp.Or(m.Name, "gemini-pro-latest") // an alias, since Google retires each version
	}
	i := slices.IndexFunc(providers(), func(p provider) bool { return p.name == m.Provider })
	switch {
	case i < 0:
		return Model{}, fmt.Errorf("the provider of %q must be set to gemini, anthropic or openai, "+
			"which is also for Ollama and llama.cpp", m.Name)
	case m.Name == "":
		return Model{}, fmt.Errorf("name the model to use with %s: set name, or HUDDLE_MODEL", m.Provider)
	}
	// Others serve OpenAI's and Anthropic's formats, and must not get their keys.
	p := providers()[i]
	m.URL = strings.TrimRight(cmp.Or(m.URL, p.url), "/")
	isProvider := m.URL == p.url || p.name == "gemini"
	if m.Key == (Key{}) && isProvider {
		m.Env = p.keyVariable
	}
	if value := variable("HUDDLE_MODEL_TOKENS_PER_HOUR"); value != "" {
		if m.TokensPerHour, err = strconv.Atoi(value); err != nil {
			return Model{}, fmt.Errorf("HUDDLE_MODEL_TOKENS_PER_HOUR must be a whole number, not %q", value)
		}
	}
	if m.Key, err = m.resolve(home); err != nil {
		return Model{}, err
	}
	return m, m.check()
}

// withOverrides applies the variables that say which model, and where.
func (m Model) withOverrides() Model {
	n := m
	name := variable("HUDDLE_MODEL")
	address := variable("HUDDLE_MODEL_URL")
	var was string // the table's provider, if it has chosen one
	if m.Provider+m.Name != "" {
		was = m.providerName()
	}
	if name == "" {
		n.Provider = was
	}
	n.Name = cmp.Or(name, m.Name)
	n.URL = cmp.Or(address, m.URL)
	n.Provider = cmp.Or(strings.ToLower(variable("HUDDLE_MODEL_PROVIDER")), n.Provider)
	// Gemini CLI has a variable of this name too, so it never displaces another provider.
	if gemini := variable("GEMINI_MODEL"); gemini != "" && name == "" && n.providerName() == "gemini" {
		n.Provider = "gemini"
		n.Name = gemini
	}
	switch {
	case was == "":
	case n.providerName() != was: // what the table says of one provider is not for another
		n.URL = address
		n.Key = Key{}
		n.Embedding = ""
	case n.URL != m.URL && was != "gemini": // nor is its key for another server of the same format
		n.Key = Key{}
	}
	if m.Name != "" && n.Name != m.Name {
		n.InputPrice = nil
		n.OutputPrice = nil
	}
	if file := variable("HUDDLE_MODEL_API_KEY_FILE"); file != "" {
		n.Key = Key{File: file}
	} else if variable("HUDDLE_MODEL_API_KEY") != "" {
		n.Key = Key{Env: "HUDDLE_MODEL_API_KEY"}
	}
	return n
}

// providerName returns the provider that is set or implied, or "".
func (m Model) providerName() string {
	switch {
	case m.Provider != "":
		return m.Provider
	case m.Name == "":
		return "gemini"
	case m.URL != "":
		return "openai"
	}
	for _, p := range providers() {
		if strings.HasPrefix(m.Name, p.prefix) && !strings.Contains(m.Name, ":") { // gpt-oss:20b is Ollama's
			return p.name
		}
	}
	return ""
}

func (m Model) check() error {
	bad := func(price *float64) bool {
		return price != nil && (*price < 0 || math.IsNaN(*price) || math.IsInf(*price, 0))
	}
	switch {
	case !isServiceURL(m.URL):
		// It is not quoted, since it may hold a key.
		return errors.New("the url must be like http://localhost:11434/v1, with no user or query: " +
			"a key goes in api_key_file")
	case m.TokensPerHour < 0 || m.HubTokensPerHour < 0 || m.MaxOutputTokens < 0:
		return errors.New("a number of tokens cannot be negative")
	case bad(m.InputPrice) || bad(m.OutputPrice) || bad(m.EmbeddingPrice):
		return errors.New("a price must be a number, 0 or more, for a million tokens")
	case (m.InputPrice == nil) != (m.OutputPrice == nil):
		return errors.New("set both input_price and output_price, or neither")
	case m.Embedding != "" && m.Provider == "anthropic":
		return errors.New("anthropic has no embeddings: take out embedding_model")
	}
	return nil
}
