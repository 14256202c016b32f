package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/repo"
)

// A config is git's configuration, by name as git config --list prints it.
type config map[string]string

func readConfig(ctx context.Context, dir string) (config, error) {
	out, err := Git(ctx, dir, "config", "--list", "--show-scope", "-z")
	if err != nil {
		return nil, err
	}
	cfg := config{}
	for entry := range slices.Chunk(strings.Split(string(out), "\x00"), 2) {
		scope := entry[0]
		name, value, ok := strings.Cut(entry[len(entry)-1], "\n")
		if !ok {
			value = "true"
		}
		switch {
		case name == "" || scope == "command" && value == "": // [command] turns settings off in this way
		case value == "" || name == monitorSetting && !isUsersMonitor(scope, value):
			delete(cfg, name)
		default:
			cfg[name] = value
		}
	}
	return cfg, nil
}

// monitorSetting names the file system monitor, which spares git status from looking at
// every file. A config has it only if that monitor may be used.
const monitorSetting = "core.fsmonitor"

// isUsersMonitor reports whether a value of [monitorSetting] is git's own monitor, or a program
// of the user's. One that the repository names, or that is found in it, is never run.
func isUsersMonitor(scope, value string) bool {
	if slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value)) {
		return true
	}
	outside := filepath.IsAbs(value) || strings.HasPrefix(value, "~/") || !strings.ContainsAny(value, `/\`)
	hasArguments := strings.ContainsAny(value, " \t") // which a shell would look for in the checkout
	return (scope == "global" || scope == "system") && outside && !hasArguments
}

// monitorArgs returns the options with which git uses the user's monitor, if there is one.
func (cfg config) monitorArgs() []string {
	return []string{"-c", monitorSetting + "=" + cfg[monitorSetting]}
}

// enabled reports whether a setting is on, or the default if it is not set.
func (cfg config) enabled(name string, byDefault bool) bool {
	switch strings.ToLower(cfg[name]) {
	case "":
		return byDefault
	case "false", "no", "off", "0":
		return false
	}
	return true
}

// userFile returns the user's own file of rules: the one that the setting
// names, or else the one called name in git's folder of the user's settings.
func (cfg config) userFile(c repo.Checkout, setting, name string) string {
	home, _ := os.UserHomeDir() // with no home there is no such file, and none is found
	path, set := cfg[setting]
	switch {
	case strings.HasPrefix(path, "~/"):
		return filepath.Join(home, path[2:])
	case filepath.IsAbs(path):
		return path
	case set:
		return filepath.Join(c.Root, path)
	case os.Getenv("XDG_CONFIG_HOME") != "":
		return filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "git", name)
	}
	return filepath.Join(home, ".config", "git", name)
}
