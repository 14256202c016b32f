package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/station/snapshot"
)

func (a *app) recoverCommand() *cobra.Command {
	var staged bool
	c := a.addJSONFlag(&cobra.Command{
		Use:   "recover [ID|last] [PATH...]",
		Short: "List snapshots of uncommitted work, or put files back from one",
		Long: "With no arguments, list the snapshots of this checkout's uncommitted work, and of removed worktrees.\n" +
			"With an ID, put that snapshot's files back, or only those at the paths; last stands for the files of\n" +
			"the latest loss. Other files and git's index stay as they are. What is replaced is saved first.",
		Example: "  huddle recover\n  huddle recover last\n  huddle recover 3f9a1c20 src/cart.py",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			h, err := a.snapshotsHere(ctx)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return a.listSnapshots(h)
			}
			return a.restoreSnapshot(ctx, h, args[0], args[1:], staged)
		},
	})
	c.Flags().BoolVar(&staged, "staged", false, "write the files as they were staged, where that differed")
	return c
}

// snapshotsHere returns the snapshots of the working folder's checkout.
func (a *app) snapshotsHere(ctx context.Context) (*snapshot.Catalog, error) {
	home, err := a.home()
	if err != nil {
		return nil, err
	}
	c, found := repo.Find(".")
	if !found {
		return nil, fault.New(fault.NotFound,
			"this folder is not in a git repository: go to the checkout, or to any other if it has been removed")
	}
	list := enrol.List{Home: home}
	entry, enrolled := list.Lookup(c.CommonDir)
	if !enrolled {
		return nil, fault.New(fault.NotFound, "Huddle keeps no snapshots of this repository: huddle init starts that")
	}
	teamName, err := list.Team(ctx, c)
	if err != nil {
		return nil, err
	}
	catalog := snapshot.NewCatalog(snapshot.Open(home, entry.Key()), c, teamName)
	if !list.Paused(c) {
		// A failure must not keep anyone from their work: what a restore replaces is saved in any case.
		if err := catalog.SaveNow(ctx); err != nil {
			fmt.Fprintln(a.err, "huddle: cannot save the checkout as it is now:", err)
		}
	}
	return catalog, nil
}

func (a *app) listSnapshots(catalog *snapshot.Catalog) error {
	listed, err := catalog.List()
	if err != nil {
		return err
	}
	return report(a, struct {
		Snapshots []snapshot.Listed `json:"snapshots"`
	}{listed}, snapshotsText(listed))
}

func (a *app) restoreSnapshot(
	ctx context.Context,
	catalog *snapshot.Catalog,
	id string,
	args []string,
	staged bool,
) error {
	var paths []string
	for _, arg := range args {
		path, err := pathInCheckout(catalog.Checkout, arg)
		if err != nil {
			return err
		}
		paths = append(paths, path)
	}
	restored, err := catalog.Restore(ctx, id, paths, staged)
	// An alert names files from the checkout's root, wherever the agent's shell is.
	if fault.KindOf(err) == fault.NotFound && !slices.Equal(paths, args) {
		if again, againErr := catalog.Restore(ctx, id, args, staged); fault.KindOf(againErr) != fault.NotFound {
			restored = again
			err = againErr
		}
	}
	if err != nil {
		return err
	}
	if err := report(a, restored, restoredText(restored)); err != nil || len(restored.Skipped) == 0 {
		return err
	}
	return exitError(exitFailed)
}

// pathInCheckout returns a path as git names it. Unlike [repo.Checkout.Rel], it does not follow the path
// if that is itself a symbolic link.
func pathInCheckout(c repo.Checkout, arg string) (string, error) {
	abs, err := filepath.Abs(arg)
	if err != nil || repo.Same(abs, c.Root) {
		return ".", err
	}
	dir, ok := c.Rel(filepath.Dir(abs))
	if !ok {
		return "", fault.New(fault.Invalid, "%q is not in the checkout at %s", arg, c.Root)
	}
	return filepath.ToSlash(filepath.Join(cmp.Or(dir, "."), filepath.Base(abs))), nil
}
