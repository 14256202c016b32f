package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/bridge/verify"
	"huddle/internal/fault"
)

func (a *app) verifyCommand() *cobra.Command {
	var (
		r       verify.Request
		changes verify.Selection
	)
	c := a.addTeamFlag(a.addJSONFlag(&cobra.Command{
		Use:   "verify --criteria TEXT [PATH...]",
		Short: "Have a fresh, read-only peer judge files or a diff; exit 0 only on a pass",
		Long: "Give files or a diff, and criteria, to a peer that has seen nothing of the work and can change\n" +
			"nothing. With neither, or in place of a -, standard input is read. The verdict is pass, fail\n" +
			"or needs-info; any but a pass exits 3, and one that cannot be read is needs-info.\n\n" +
			"With --diff or --staged, paths limit the diff. Credentials are masked, and files that look like\n" +
			"secrets are left out. So are generated files, unless you name them.",
		Example: "  huddle verify --peer codex --criteria \"No refund can exceed the charge\" --diff\n" +
			"  huddle verify --criteria \"Limits are per user\" --staged -- limits.py\n" +
			"  huddle verify --criteria \"Every flag is documented\" cli.go README.md",
		RunE: a.withTeam(func(ctx context.Context, s session, paths []string) (err error) {
			if len(r.Criteria) == 0 {
				return fault.New(fault.Invalid, "say what must hold, with --criteria")
			}
			if r.Dir, err = os.Getwd(); err != nil {
				return err
			}
			if r.Material, err = a.material(ctx, changes, paths); err != nil {
				return err
			}
			ctx, stop := untilSignalled(ctx)
			defer stop()
			found, err := verify.Run(ctx, s.hub, s.caller(), r)
			if err != nil {
				return err
			}
			return exitNoUnless(found.Verdict == verify.Pass, report(a, found, findingText(found)))
		}),
	}))
	c.Flags().StringVar(&r.Peer, "peer", "", "the `name` of the peer that judges (default: the default peer)")
	c.Flags().StringArrayVar(&r.Criteria, "criteria", nil, "`text` that says what must hold; repeat it for more")
	c.Flags().StringVar(&r.Model, "model", "", "the `model` for the peer to use")
	c.Flags().StringVar(&changes.Revision, "diff", "",
		"judge this checkout's changes, new files included, since a `revision`")
	c.Flags().Lookup("diff").NoOptDefVal = "HEAD"
	c.Flags().BoolVar(&changes.Staged, "staged", false, "judge only the changes that are staged")
	completeFlag(c, "peer", a.completePeer)
	return c
}

// material gathers what the command line names: a diff or files, and standard input.
func (a *app) material(ctx context.Context, changes verify.Selection, args []string) (m verify.Material, err error) {
	paths := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == standardStream })
	isDiff := changes.Revision != "" || changes.Staged
	if isDiff {
		changes.Paths = paths
		m, err = verify.Diff(ctx, ".", changes)
	} else {
		for _, path := range paths {
			err = errors.Join(err, m.AddFile(path))
		}
	}
	if errors.Is(err, verify.ErrNoSuchPath) && changes.Revision == "HEAD" {
		err = fmt.Errorf("%w; if %s is a revision, write --diff=%[2]s", err, paths[0])
	}
	nothingNamed := !isDiff && len(args) == 0
	piped := slices.Contains(args, standardStream) || nothingNamed && !a.interactive()
	if err != nil || !piped {
		return m, err
	}
	input, err := verify.ReadArtifact("standard input", a.in)
	m.Artifacts = append(m.Artifacts, input)
	return m, err
}

func findingText(r verify.Report) string {
	lines := []string{"Verdict: " + string(r.Verdict)}
	section := func(heading, bullet string, items ...string) {
		if len(items) > 0 {
			lines = append(lines, "", heading+":")
		}
		for _, item := range items {
			lead := bullet
			for line := range strings.Lines(item) {
				lines = append(lines, lead+escape(strings.TrimRight(line, "\r\n")))
				lead = strings.Repeat(" ", len(bullet))
			}
		}
	}
	section("Reasoning", "  ", r.Reasoning)
	section("Evidence", "  - ", r.Evidence...)
	section("Follow-ups", "  - ", r.Followups...)
	section("Left out, and so not judged", "  - ", verify.Describe(r.Omitted)...)
	section("Credentials were masked in", "  - ", r.Masked...)
	if r.Unreadable != "" {
		section("The reply", "  ", r.Reply)
	}
	lines = append(lines, "", fmt.Sprintf("%s, %s: %s", r.Task.Peer, r.Task.ID, usageText(r.Task.Usage)))
	return strings.Join(lines, "\n")
}
