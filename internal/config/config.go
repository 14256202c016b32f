// Package config finds Huddle's state folder and reads its settings.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"huddle/internal/fault"
)

// DefaultAddr is where the hub listens unless told otherwise.
const DefaultAddr = "127.0.0.1:7477"

// Config holds the settings of config.toml. A zero field means the default of
// the package that it configures.
type Config struct {
	Addr          string   `toml:"addr"`
	DB            string   `toml:"db"`
	IntentTTL     Duration `toml:"intent_ttl"`
	NotifyCommand string   `toml:"notify_command"`
	ExportDir     string   `toml:"export_dir"`
	TeamWakes     bool     `toml:"team_wakes"` // other members' messages may wake this machine's agents

	Serving

	// SharePrompts lets what users type to their agents leave the machine: for a
	// model, a tracer or a hub elsewhere.
	SharePrompts bool `toml:"share_prompts"`

	OnConflict      OnConflict `toml:"on_conflict"`
	IgnorePaths     []string   `toml:"ignore_paths"`
	IgnoreCheckouts []string   `toml:"ignore_checkouts"`

	Share Share `toml:"share"` // the most that any joined repository shares

	Model  Model  `toml:"model"`
	Traces Traces `toml:"traces"`

	DefaultPeer string          `toml:"default_peer"`
	Peers       map[string]Peer `toml:"peers"`

	AllowPrivatePush bool `toml:"allow_private_push"` // A2A webhooks may be on this machine or its networks
}

// OnConflict says what happens to an edit that would create a merge conflict.
type OnConflict int

// The values of [OnConflict].
const (
	Hold OnConflict = iota // it is refused once, with the reason
	Warn                   // it is made, and then both sides are told
)

// UnmarshalText implements [encoding.TextUnmarshaler].
func (o *OnConflict) UnmarshalText(text []byte) error {
	switch strings.ToLower(strings.TrimSpace(string(text))) {
	case "hold":
		*o = Hold
	case "warn":
		*o = Warn
	default:
		return fmt.Errorf(`on_conflict must be "hold" or "warn", not %q`, text)
	}
	return nil
}

// Variables lists the environment variables that [Load] reads.
func Variables() []string {
	return slices.Concat(modelVariables(), traceVariables(), []string{
		"HUDDLE_ADDR", "HUDDLE_DB", "HUDDLE_INTENT_TTL", "PACL_INTENT_TTL", "HUDDLE_NOTIFY_COMMAND",
		"HUDDLE_ON_CONFLICT", "HUDDLE_TLS_CERT", "HUDDLE_TLS_KEY", "HUDDLE_BEHIND_PROXY", "HUDDLE_PUBLIC_URL",
		"HUDDLE_REPLICA_ADDR", "HUDDLE_REPLICA_ADVERTISE", "HUDDLE_EXPORT_DIR", "SUBSTRATE_LOCAL_ROOT",
	})
}

// Load reads the home's config.toml, if there is one, and lets the environment
// override it.
func Load(home Home) (Config, error) {
	c, err := readFile(home.Settings())
	if err != nil {
		return Config{}, err
	}
	c.Addr = cmp.Or(os.Getenv("HUDDLE_ADDR"), c.Addr, DefaultAddr)
	c.NotifyCommand = cmp.Or(os.Getenv("HUDDLE_NOTIFY_COMMAND"), c.NotifyCommand)
	for _, name := range []string{"PACL_INTENT_TTL", "HUDDLE_INTENT_TTL"} {
		if value := os.Getenv(name); value != "" {
			if err := c.IntentTTL.UnmarshalText([]byte(value)); err != nil {
				return Config{}, fault.New(fault.Invalid, "%s: %w", name, err)
			}
		}
	}
	if value := os.Getenv("HUDDLE_ON_CONFLICT"); value != "" {
		if err := c.OnConflict.UnmarshalText([]byte(value)); err != nil {
			return Config{}, fault.New(fault.Invalid, "HUDDLE_ON_CONFLICT: %w", err)
		}
	}
	if err := c.loadServing(home); err != nil {
		return Config{}, err
	}
	if _, ok := c.Peers["echo"]; ok {
		return Config{}, fmt.Errorf("%s: echo is the built-in peer: give [peers.echo] another name", home.Settings())
	}
	if dir := cmp.Or(os.Getenv("HUDDLE_EXPORT_DIR"), os.Getenv("SUBSTRATE_LOCAL_ROOT")); dir != "" {
		c.ExportDir, err = absolute(dir, "")
	} else if c.ExportDir != "" {
		c.ExportDir, err = absolute(c.ExportDir, string(home))
	}
	if err != nil {
		return Config{}, err
	}
	if c.Traces, err = c.Traces.load(home); err != nil {
		return Config{}, fault.New(fault.Invalid, "the settings for traces: %w", err)
	}
	if c.Model, err = c.Model.load(home); err != nil {
		return Config{}, fault.New(fault.Invalid, "the model's settings: %w", err)
	}
	base := string(home)
	if db := os.Getenv("HUDDLE_DB"); db != "" {
		c.DB = db
		base = ""
	}
	if !strings.Contains(c.DB, "://") {
		c.DB, err = absolute(cmp.Or(c.DB, "huddle.db"), base)
	}
	return c, err
}

func readFile(path string) (c Config, err error) {
	data, err := ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	line, err := Decode(data, &c)
	switch {
	case line > 0:
		return c, fmt.Errorf("%s:%d: %w", path, line, err)
	case err != nil:
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Decode reads settings in TOML into the struct that v points to, and refuses any
// that it lacks. An error comes with its line, or with 0 if that is not known.
func Decode(data []byte, v any) (line int, err error) {
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(v)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ = unknown.Errors[0].Position()
		return line, fmt.Errorf("there is no setting %q", strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = bad.Position()
	}
	return line, err
}

// variable returns the first of these variables that is set, trimmed.
func variable(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, strings.TrimSpace(os.Getenv(name)))
	}
	return value
}
