package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/atomicfile"
	"huddle/internal/daemon"
	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/hub/store"
	"huddle/internal/server/api"
)

const dbUsage = "`path` of a SQLite database, or a postgres:// URL, to use directly " +
	"(default: the hub's, through the hub)"

// A backupStore is a client of the hub, or a [daemon.OfflineDatabase].
type backupStore interface {
	Backup(ctx context.Context, w io.Writer, only string) error
	Restore(ctx context.Context, backup io.Reader, opts api.RestoreOptions) (store.Contents, error)
}

func (a *app) backupCommand() *cobra.Command {
	var only, db string
	c := a.addJSONFlag(&cobra.Command{
		Use:   "backup FILE",
		Short: "Save the hub's teams to a file",
		Long: "Save every team, or one, as it stands at one moment: its events, its tasks and the hashes of its\n" +
			"members' tokens. The hub goes on serving. FILE is readable by you alone; - is standard output.",
		Example: "  huddle backup huddle.backup\n  huddle backup --team shop - | ssh hub huddle restore -",
		Args:    cobra.ExactArgs(1),
		RunE: a.withBackupStore(&db, func(ctx context.Context, hub backupStore, file string) error {
			if file == standardStream {
				if isTerminal(a.out) {
					return fault.New(fault.Invalid, "a backup is not text: name a file, or redirect the output")
				}
				return hub.Backup(ctx, a.out, only)
			}
			if err := checkReplaceable(file); err != nil {
				return err
			}
			var contents store.Contents
			err := atomicfile.Stream(file, 0o600, func(f *os.File) (err error) {
				contents, err = writeBackup(ctx, hub, f, only)
				return cmp.Or(err, a.checkNotLastCopy(file)) // only now has the hub surely started
			})
			if err != nil {
				return err
			}
			return report(a, contents, fmt.Sprintf("Saved %s to %s.", describeContents(contents), file))
		}),
	})
	c.Flags().StringVar(&only, "team", "", "`name` of the only team to save (default all)")
	c.Flags().StringVar(&db, "db", "", dbUsage)
	return c
}

// writeBackup writes a backup to f and reads it back, because one that is empty or cannot be restored
// must not replace an older one.
func writeBackup(ctx context.Context, hub backupStore, f *os.File, onlyTeam string) (store.Contents, error) {
	if err := hub.Backup(ctx, f, onlyTeam); err != nil {
		return store.Contents{}, err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return store.Contents{}, err
	}
	contents, err := store.Inspect(f, "")
	if err == nil && len(contents.Teams)+contents.Tasks == 0 {
		return contents, fault.New(fault.NotFound,
			"the database is empty, so nothing was saved: if the hub keeps its teams in another, name that with --db")
	}
	return contents, err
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
	var (
		opts     api.RestoreOptions
		db       string
		yes      bool
		restored []string // the teams
	)
	c := a.addJSONFlag(&cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup's teams into the hub",
		Long: "Put every team of a backup, or one, into the running hub, whichever database either uses.\n" +
			"All of it is restored, or none. - is standard input.",
		Example: "  huddle restore huddle.backup\n  huddle restore --team shop --replace huddle.backup",
		Args:    cobra.ExactArgs(1),
		RunE: a.withBackupStore(&db, func(ctx context.Context, hub backupStore, file string) error {
			backup := io.NopCloser(a.in)
			if file != standardStream {
				f, err := os.Open(file)
				if err != nil {
					return err
				}
				defer f.Close()
				if info, err := f.Stat(); err == nil && info.IsDir() {
					return fault.New(fault.Invalid, "%s is a folder: give a file that huddle backup wrote", file)
				}
				backup = f
			}
			contents, err := hub.Restore(ctx, backup, opts)
			if err != nil {
				return err
			}
			restored = contents.Teams
			text := "Restored " + describeContents(contents) + "."
			if len(contents.LeftOut) > 0 {
				text += "\nThese tokens have been revoked or replaced, and stay so: " +
					escape(strings.Join(contents.LeftOut, ", ")) + "."
			}
			return report(a, contents, text)
		}),
	})
	restore := c.RunE
	c.RunE = func(cmd *cobra.Command, args []string) error {
		return a.restoreWithConsent(cmd.Context(), db != "", yes, func() ([]string, error) {
			err := restore(cmd, args)
			return restored, err
		})
	}
	c.Flags().BoolVarP(&yes, "yes", "y", false, "share code with the restored members without asking")
	c.Flags().StringVar(&opts.Team, "team", "", "`name` of the only team to restore (default all)")
	c.Flags().BoolVar(&opts.Replace, "replace", false,
		"replace a team that the hub has; its members keep their tokens, and revoked ones stay revoked")
	c.Flags().StringVar(&db, "db", "", dbUsage)
	return c
}

// withBackupStore adapts a command whose one argument is a backup's file. db is its --db.
func (a *app) withBackupStore(db *string, run func(context.Context, backupStore, string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		blank := func(flag string) bool {
			return cmd.Flags().Changed(flag) && cmd.Flags().Lookup(flag).Value.String() == ""
		}
		if args[0] == "" || blank("team") || blank("db") {
			return fault.New(fault.Invalid,
				"the name of the file, the team or the database is empty: is a variable unset?")
		}
		home, err := a.home()
		if err != nil {
			return err
		}
		ctx, stop := untilSignalled(cmd.Context()) // so that half a file is cleared away
		defer stop()
		if *db != "" {
			return run(ctx, daemon.OfflineDatabase{Home: home, DB: *db}, args[0])
		}
		hub := instance.StartingClient(home)
		defer hub.Close()
		return run(ctx, hub, args[0])
	}
}

func describeContents(c store.Contents) string {
	return fmt.Sprintf("%s, with %s, %s and %s", count(len(c.Teams), "team"), count(c.Events, "event"),
		count(c.Tasks, "task"), count(c.Tokens-len(c.LeftOut), "token"))
}
