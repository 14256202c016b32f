package bridge

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/mask"
)

// The variables that the bridge sets for a peer.
const (
	ChainVariable = "HUDDLE_CHAIN" // the tasks that it works within, outermost first, with commas between
	AgentVariable = "HUDDLE_AGENT" // its name in the team
	AsVariable    = "HUDDLE_AS"    // [Request.As], if there is one
)

// InheritedChain returns [Caller.Chain] for a call made by this process.
func InheritedChain() []string { return ChainIn(os.Environ()) }

// ChainIn returns the chain of calls in an environment such as [Options.Env].
func ChainIn(environ []string) []string {
	chain, _ := Lookup(environ, ChainVariable)
	return strings.FieldsFunc(chain, func(r rune) bool { return r == ',' })
}

// Basics names the variables that every peer's process gets: what a program needs
// to run and to find its own settings, and no key.
func Basics() []string {
	return []string{
		"HOME", "PATH", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "HUDDLE_HOME",
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR",
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME",
		"SystemRoot", "ComSpec", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "PATHEXT",
	}
}

// Lookup returns a variable's value in an environment such as [Options.Env].
func Lookup(environ []string, name string) (string, bool) {
	for _, entry := range slices.Backward(environ) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// inheritedVars returns the variables that the peer's config names without a value, and that therefore come
// from the caller's environment or the hub's.
func (p *peer) inheritedVars() (names []string) {
	for _, entry := range p.Env {
		if !strings.Contains(entry, "=") {
			names = append(names, entry)
		}
	}
	return names
}

// ShortestKey is the length below which a value is too likely an ordinary word to mask.
const ShortestKey = 8

// redact removes secrets from the cause of a failure, because the cause quotes the peer, is stored,
// and may go to a remote caller.
func (p *peer) redact(cause string, env []string) string {
	for _, name := range p.inheritedVars() {
		if value, _ := Lookup(env, name); len(value) >= ShortestKey {
			cause = strings.ReplaceAll(cause, value, "$"+name)
		}
	}
	return mask.Secrets(cause)
}

// environ returns the peer's environment, without the variables that the bridge itself sets. A value
// from the caller takes precedence over the hub's.
func (p *peer) environ(hub []string, fromCaller map[string]string) (env []string, err error) {
	if p.Process {
		for _, name := range Basics() {
			if value, ok := Lookup(hub, name); ok {
				env = append(env, name+"="+value)
			}
		}
	}
	for _, entry := range p.Env {
		name, value, ok := strings.Cut(entry, "=")
		if !ok {
			value, ok = fromCaller[name]
		}
		if !ok {
			value, ok = Lookup(hub, name)
		}
		if !ok {
			return nil, fault.New(fault.Unavailable,
				"peer %s needs %s, which neither this caller nor the hub has: "+
					"set it where you run huddle ask, or run huddle serve where it is set", p.Name, name)
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}
