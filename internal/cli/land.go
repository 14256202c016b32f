package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/land/trunk"
	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/enrol"
)

func (a *app) landCommand() *cobra.Command {
	var (
		opts    trunk.Options
		peer    string
		verbose bool
	)
	c := a.addJSONFlag(&cobra.Command{
		Use:   "land [BRANCH...]",
		Short: "Merge finished work, test it, and put it on the trunk",
		Long: "Merge the named branches, or all that are ready, in a scratch tree, run the tests there, and move\n" +
			"the local trunk to exactly the tree that passed. Easy conflicts are combined. What cannot land goes\n" +
			"back to its agent, and the rest lands. It needs no hub, never pushes, stashes, rewrites or deletes,\n" +
			"and exits 3 if some work did not land.",
		Example: "  huddle land --test \"go test ./...\"\n" +
			"  huddle land --dry-run\n" +
			"  huddle land --squash --onto release search refunds",
		RunE: func(cmd *cobra.Command, branches []string) error {
			for _, name := range []string{"test", "onto", "resolver"} {
				if flag := cmd.Flags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
					return fault.New(fault.Invalid, "--%s is empty", name)
				}
			}
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			opts.Branches = branches
			if verbose {
				opts.Test.Output = a.err
			}
			return a.land(ctx, opts, peer)
		},
	})
	c.Flags().StringVar(&opts.Test.Line, "test", "",
		"the shell `command` that tests the merge (default: the one given to huddle init --test)")
	c.Flags().BoolVar(&opts.DryRun, "dry-run", false, "move nothing, and also try uncommitted work")
	c.Flags().BoolVar(&opts.Squash, "squash", false, "make one commit of each branch")
	c.Flags().StringVar(&opts.Onto, "onto", "", "build this `branch` instead, which starts at the trunk if it is new")
	c.Flags().StringVar(&peer, "resolver", "", "have this `peer` mend what conflicts or fails")
	c.Flags().BoolVar(&verbose, "verbose", false, "show what the tests print, as they run")
	completeFlag(c, "resolver", a.completePeer)
	return c
}

// land lands work, with the tests running as children of this process. So an agent that lands stays in its
// own sandbox.
func (a *app) land(ctx context.Context, opts trunk.Options, peer string) error {
	if err := a.completeLandOptions(ctx, &opts); err != nil {
		return err
	}
	if peer != "" {
		if opts.Test.Line == "" {
			return fault.New(fault.Invalid, "a resolver's work must be tested: give --test, or run huddle init --test")
		}
		r, err := a.newResolver(ctx, opts, peer)
		if err != nil {
			return err
		}
		defer r.hub.Close()
		opts.Resolver = r.resolve
	}
	r, err := trunk.Land(ctx, opts)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted: nothing was landed")
	}
	if err != nil {
		return err
	}
	r.Notes = append(r.Notes, sendBack(context.WithoutCancel(ctx), opts, r.Report)...)
	return exitNoUnless(r.AllLanded(), report(a, r, landText(r)))
}

// completeLandOptions fills in what the command line does not say.
func (a *app) completeLandOptions(ctx context.Context, opts *trunk.Options) (err error) {
	if opts.Home, err = a.home(); err != nil {
		return err
	}
	cfg, err := config.Load(opts.Home)
	if err != nil {
		return err
	}
	if opts.Checkout, err = checkoutOrBare(ctx); err != nil {
		return err
	}
	opts.Radar = station.RadarOptions(ctx, cfg, ".")
	opts.Test.Line = cmp.Or(opts.Test.Line, enrol.List{Home: opts.Home}.TestCommand(opts.Checkout.CommonDir).Line)
	opts.Progress = a.err
	if len(opts.Branches) == 0 {
		opts.Board, err = ownBoard(ctx, *opts)
	}
	return err
}

// checkoutOrBare returns the checkout that this process is in. In a bare repository, it has only a CommonDir.
func checkoutOrBare(ctx context.Context) (repo.Checkout, error) {
	if c, ok := repo.Find("."); ok {
		return c, nil
	}
	out, err := repo.Git(ctx, ".", "rev-parse", "--git-common-dir")
	if err != nil {
		return repo.Checkout{}, fault.New(fault.Invalid, "this folder is not in a git repository")
	}
	return repo.Checkout{CommonDir: repo.Resolve(strings.TrimSpace(string(out)))}, nil
}
