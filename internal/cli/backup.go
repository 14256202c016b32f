package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"huddle/internal/atomicfile"
	"huddle/internal/daemon"
	"huddle/internal/fault"
	"huddle/internal/server/api"
	"huddle/internal/store"
)

// standardStream is the file name that stands for standard input or output.
const standardStream = "-"

func (a *app) backupCommand() *cobra.Command {
	var only string
	c := a.printing(&cobra.Command{
		Use:   "backup FILE",
		Short: "Save the hub's teams to a file",
		Long: "Save every team, or one, as it stands at one moment: its events, its tasks and the hashes of its\n" +
			"members' tokens. The hub goes on serving. FILE is readable by you alone; - is standard output.",
		Example: "  huddle backup huddle.backup\n  huddle backup --team shop - | ssh hub huddle restore -",
		Args:    cobra.ExactArgs(1),
		RunE: a.withOwner(func(ctx context.Context, hub *api.Client, file string) error {
			if file == standardStream {
				if out, ok := a.out.(*os.File); ok && term.IsTerminal(int(out.Fd())) {
					return fault.New(fault.Invalid, "a backup is not text: name a file, or redirect the output")
				}
				return hub.Backup(ctx, a.out, only)
			}
			if err := checkReplaceable(file); err != nil {
				return err
			}
			var contents store.Contents
			err := atomicfile.Stream(file, 0o600, func(f *os.File) (err error) {
				if err = hub.Backup(ctx, f, only); err == nil {
					_, err = f.Seek(0, io.SeekStart)
				}
				if err == nil { // what cannot be restored must not replace an older backup
					contents, err = store.Inspect(f, "")
				}
				return err
			})
			if err != nil {
				return err
			}
			return report(a, contents, fmt.Sprintf("Saved %s to %s.", describeContents(contents), file))
		}),
	})
	c.Flags().StringVar(&only, "team", "", "`name` of the only team to save (default all)")
	return c
}

// checkReplaceable refuses to write over anything but an empty file or a backup.
func checkReplaceable(file string) error {
	info, err := os.Stat(file)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fault.New(fault.Invalid, "%s is not a plain file: name one, or - for standard output", file)
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	if info.Size() > 0 && !store.IsBackup(f) {
		return fault.New(fault.Refused, "%s exists and is not a backup: name another file", file)
	}
	return nil
}

func (a *app) restoreCommand() *cobra.Command {
	var opts api.RestoreOptions
	c := a.printing(&cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup's teams into the hub",
		Long: "Put every team of a backup, or one, into the running hub, whichever database either uses.\n" +
			"All of it is restored, or none. - is standard input.",
		Example: "  huddle restore huddle.backup\n  huddle restore --team shop --replace huddle.backup",
		Args:    cobra.ExactArgs(1),
		RunE: a.withOwner(func(ctx context.Context, hub *api.Client, file string) error {
			backup := io.NopCloser(a.in)
			if file != standardStream {
				f, err := os.Open(file)
				if err != nil {
					return err
				}
				defer f.Close()
				backup = f
			}
			contents, err := hub.Restore(ctx, backup, opts)
			if err != nil {
				return err
			}
			return report(a, contents, "Restored "+describeContents(contents)+".")
		}),
	})
	c.Flags().StringVar(&opts.Team, "team", "", "`name` of the only team to restore (default all)")
	c.Flags().BoolVar(&opts.Replace, "replace", false, "replace a team that the hub has, with its members' tokens, even those revoked since")
	return c
}

// withOwner adapts a command that has one argument and concerns the whole hub.
func (a *app) withOwner(run func(context.Context, *api.Client, string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if team := cmd.Flags().Lookup("team"); args[0] == "" || team.Changed && team.Value.String() == "" {
			return fault.New(fault.Invalid, "the name of the file or the team is empty: is a variable unset?")
		}
		home, err := a.home()
		if err != nil {
			return err
		}
		ctx, stop := untilSignalled(cmd.Context()) // so that half a file is cleared away
		defer stop()
		hub := daemon.StartingClient(home)
		defer hub.Close()
		return run(ctx, hub, args[0])
	}
}

func describeContents(c store.Contents) string {
	return fmt.Sprintf("%s, with %s, %s and %s", count(len(c.Teams), "team"), count(c.Events, "event"), count(c.Tasks, "task"), count(c.Tokens, "token"))
}
