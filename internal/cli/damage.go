package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"huddle/internal/daemon/instance"
	"huddle/internal/fault"

	"github.com/spf13/cobra"
)

// damage returns an error if a database was damaged and the person has not dealt with that yet.
func (a *app) damage() error {
	home, err := a.home()
	if err != nil {
		return nil //nolint:nilerr // with no state folder, there is no database either
	}
	return instance.UnresolvedDamage(home)
}

// warnOfDamage follows a command with a warning, while the hub runs on an empty database
// in place of a damaged one. It comes last, since the command may have started that hub.
func (a *app) warnOfDamage(cmd *cobra.Command) {
	// These either tell of it themselves, or have no person reading their output.
	quiet := []string{"doctor", "serve", "hook", "mcp", "acp", cobra.ShellCompRequestCmd}
	if !a.started || slices.Contains(quiet, cmd.Name()) {
		return
	}
	if damage := a.damage(); damage != nil {
		fmt.Fprintf(a.err, "huddle: warning: %v.\n", damage)
	}
}

// checkNotLastCopy refuses to write over a backup from before a database was lost, as
// a nightly backup of the empty one that took its place would.
func (a *app) checkNotLastCopy(file string) error {
	damage, lost := errors.AsType[*instance.DamageError](a.damage())
	if !lost {
		return nil
	}
	if info, err := os.Stat(file); err == nil && info.Size() > 0 && info.ModTime().Before(damage.At) {
		return fault.New(fault.Refused,
			"%s may be the last copy of what the damaged database held: restore it first, or name another file", file)
	}
	return nil
}
