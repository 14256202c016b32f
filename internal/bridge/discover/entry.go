package discover

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/a2a"
	"huddle/internal/bridge/peer/acp"
	"huddle/internal/bridge/peer/claude"
	"huddle/internal/bridge/peer/codex"
	"huddle/internal/bridge/peer/openclaw"
	"huddle/internal/config"
)

// The kinds of peer, each a protocol.
const (
	kindClaude   = "claude"
	kindCodex    = "codex"
	kindACP      = "acp"
	kindA2A      = "a2a"
	kindOpenClaw = "openclaw"
	kindPlaybook = "playbook" // made by [Peers.Playbook]
)

// An entry is a peer's config, with defaults filled in and any problem noted.
type entry struct {
	config.Peer
	preference int
	problem    string
}

// presets returns the agents that need no config.
func presets() map[string]entry {
	preset := func(preference int, kind, description string, command ...string) entry {
		return entry{Peer: config.Peer{Kind: kind, Description: description, Command: command}, preference: preference}
	}
	return map[string]entry{
		"claude": preset(5, kindClaude, "Claude Code", "claude"),
		"codex":  preset(4, kindCodex, "Codex", "codex"),
		"gemini": preset(3, kindACP, "Gemini CLI", "gemini", "--acp"),
		"hermes": preset(2, kindACP, "Hermes", "hermes", "acp"),
	}
}

// with returns the entry for a declared peer, taking what it leaves out from e, which is a preset or
// the zero entry.
func (e entry) with(p config.Peer) entry {
	if p.URL == "" && cmp.Or(p.Kind, e.Kind) == e.Kind {
		p.Kind = e.Kind
		p.Description = cmp.Or(p.Description, e.Description)
	}
	if len(p.Command) == 0 && p.Kind == e.Kind {
		p.Command = e.Command
	} else if len(p.Command) == 0 && (p.Kind == kindClaude || p.Kind == kindCodex) {
		p.Command = []string{p.Kind}
	}
	return entry{Peer: p, preference: max(e.preference, 1)}
}

// isProcess reports whether the peer is a program that the bridge starts.
func (e *entry) isProcess() bool {
	return e.Kind != kindA2A && e.Kind != kindOpenClaw && e.Kind != kindPlaybook
}

// lacksReadOnly reports whether the peer refuses every read-only turn.
func (e *entry) lacksReadOnly() bool {
	hasMode := e.Kind == kindClaude || e.Kind == kindCodex || e.Kind == kindACP && acp.HasReadOnly(e.Command)
	return !hasMode && !e.AsksFirst
}

// resolve checks the entry, and makes its paths absolute.
func (e *entry) resolve(home config.Home, name string) (err error) {
	kinds := []string{kindClaude, kindCodex, kindACP, kindA2A, kindOpenClaw, kindPlaybook}
	switch {
	case !slices.Contains(kinds, e.Kind):
		return fmt.Errorf(`its kind in config.toml is %q, `+
			`and must be "claude", "codex", "acp", "a2a", "openclaw" or "playbook"`, e.Kind)
	case e.Limit < 0 || e.Limit > bridge.MaxTurns:
		return fmt.Errorf("its limit in config.toml must be from 1 to %d", bridge.MaxTurns)
	case slices.ContainsFunc(e.Env, isBadEnvEntry):
		return errors.New(`each entry of its env in config.toml must be "NAME" or "NAME=value"`)
	case e.Kind == kindPlaybook:
		err = e.resolvePlaybook(home, name)
	case e.Playbook+e.Agent != "" || e.Sync:
		return errors.New(`only a peer of kind "playbook" takes playbook, agent and sync in config.toml`)
	case e.isProcess():
		err = e.resolveProcess(home)
	default:
		err = e.resolveRemote(home)
	}
	return cmp.Or(bridge.CheckName(name), err)
}

func isBadEnvEntry(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return name == "" || strings.ContainsAny(name, " $*")
}

func (e *entry) resolveProcess(home config.Home) (err error) {
	switch {
	case len(e.Command) == 0:
		return errors.New(`it needs a command in config.toml, such as command = ["my-agent", "--acp"]`)
	case e.URL+e.TokenEnv+e.TokenFile != "":
		return fmt.Errorf("a peer of kind %s is a command, and takes no url or token in config.toml", e.Kind)
	}
	program := e.Command[0]
	// A path is never relative to a checkout, whose files anyone may have written.
	if strings.ContainsAny(program, `/\`) {
		if program, err = home.Resolve(program); err != nil {
			return err
		}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return fmt.Errorf(
			"the hub cannot find a program %q: install it, or give its full path as the first entry of command in "+
				"config.toml",
			program,
		)
	}
	e.Command = slices.Concat([]string{path}, e.Command[1:])
	e.Dirs = slices.Clone(e.Dirs)
	for i, dir := range e.Dirs {
		if e.Dirs[i], err = home.Resolve(dir); err != nil {
			return err
		}
	}
	return nil
}

func (e *entry) resolveRemote(home config.Home) (err error) {
	switch u, err := url.Parse(e.URL); {
	case err != nil || u.Scheme == "" || u.Host == "":
		return errors.New(`it needs a whole url in config.toml, such as url = "https://agent.example.com"`)
	case u.User != nil:
		return errors.New(
			"its url in config.toml is shown in errors, so it cannot hold a user or password: " +
				"give token_env or token_file",
		)
	case len(e.Command)+len(e.Dirs)+len(e.Env) > 0:
		return fmt.Errorf("a peer of kind %s runs elsewhere, and takes no command, env or dirs in config.toml", e.Kind)
	case e.TokenEnv != "" && e.TokenFile != "":
		return errors.New("give it token_env or token_file in config.toml, not both")
	}
	if e.TokenEnv != "" {
		e.Env = []string{e.TokenEnv}
	}
	if e.TokenFile != "" {
		e.TokenFile, err = home.Resolve(e.TokenFile)
	}
	return err
}

// resolvePlaybook also sets generous limits, because such a peer only waits, for as long as its team
// takes.
func (e *entry) resolvePlaybook(home config.Home, name string) (err error) {
	if e.Playbook == "" || len(e.Command)+len(e.Dirs)+len(e.URL) > 0 {
		return errors.New(`it needs its folder in config.toml, such as playbook = "~/work/shop", ` +
			`and takes no command, dirs or url`)
	}
	const (
		defaultLimit   = 32
		defaultTimeout = 24 * time.Hour
	)
	e.Agent = cmp.Or(e.Agent, name)
	e.preference = 0
	e.Limit = cmp.Or(e.Limit, defaultLimit)
	e.Timeout.Duration = cmp.Or(e.Timeout.Duration, defaultTimeout)
	e.Playbook, err = home.Resolve(e.Playbook)
	return err
}

func (e entry) spec(home config.Home, name string) bridge.Spec {
	s := bridge.Spec{Name: name, Kind: e.Kind, Description: e.Description, Problem: e.problem}
	for _, team := range slices.Sorted(maps.Keys(e.Offer)) {
		s.Offers = append(s.Offers, bridge.NewOffer(team, e.Offer[team]))
	}
	if e.problem != "" {
		return s
	}
	s.Process = e.isProcess()
	s.Dirs = e.Dirs
	s.Env = e.Env
	s.Preference = e.preference
	s.Model = e.Model
	s.ReadOnly = e.ReadOnly
	s.AsksFirst = e.AsksFirst
	s.NoReadOnly = e.lacksReadOnly()
	s.Allow = e.Allow
	s.Deny = e.Deny
	s.Limit = e.Limit
	s.Timeout = e.Timeout.Duration
	switch e.Kind {
	case kindClaude:
		s.Peer = claude.New(e.Command)
	case kindCodex:
		s.Peer = codex.New(e.Command)
	case kindACP:
		s.Peer = acp.New(e.Command)
	case kindA2A:
		s.Peer = &remote{config: e.Peer, connect: func(token string) bridge.Peer { return a2a.New(e.URL, token) }}
	case kindOpenClaw:
		connect := func(token string) bridge.Peer { return openclaw.New(e.URL, token, home.Path("openclaw.key")) }
		s.Peer = &remote{config: e.Peer, connect: connect}
	}
	return s
}
