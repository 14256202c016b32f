// Package config finds Huddle's state folder and reads its settings.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
		"HUDDLE_ADDR", "HUDDLE_DB", "HUDDLE_INTENT_TTL", "PACL_INTENT_TTL", "HUDDLE_NOTIFY_COMMAND", "HUDDLE_ON_CONFLICT",
		"HUDDLE_TLS_CERT", "HUDDLE_TLS_KEY", "HUDDLE_BEHIND_PROXY", "HUDDLE_PUBLIC_URL", "HUDDLE_REPLICA_ADDR", "HUDDLE_REPLICA_ADVERTISE",
		"HUDDLE_EXPORT_DIR", "SUBSTRATE_LOCAL_ROOT",
	})
}

// Load reads the home's config.toml, if there is one, and lets the environment
// override it.
func Load(home Home) (Config, error) {
	c, err := readFile(home.Path("config.toml"))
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
	if err := c.settleServing(home); err != nil {
		return Config{}, err
	}
	if _, ok := c.Peers["echo"]; ok {
		return Config{}, fmt.Errorf("%s: echo is the built-in peer: give [peers.echo] another name", home.Path("config.toml"))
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
		c.DB, base = db, ""
	}
	if !strings.Contains(c.DB, "://") {
		c.DB, err = absolute(cmp.Or(c.DB, "huddle.db"), base)
	}
	return c, err
}

func readFile(path string) (c Config, err error) {
	data, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return c, fmt.Errorf("%s:%d: there is no setting %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return c, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Text decodes what an editor or a shell may have given a byte order mark.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(Text(f))
}

// A Duration is written as "90s", "30m" or "1h30m", or as a number of seconds.
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	s := strings.ReplaceAll(string(text), " ", "")
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	if d.Duration, err = time.ParseDuration(s); err != nil || d.Duration <= 0 {
		return fmt.Errorf(`%q is not a length of time: write it like "30m" or "2h", or in seconds`, text)
	}
	return nil
}
