package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/fault"
	"huddle/internal/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	var (
		r    verify.Request
		diff string
	)
	c := a.teamed(a.printing(&cobra.Command{
		Use:   "verify --criteria TEXT [FILE...]",
		Short: "Have a fresh, read-only peer judge files or a diff; exit 0 only on a pass",
		Long: "Give files or a diff, and criteria, to a peer that has seen nothing of the work and can change\n" +
			"nothing. With neither, or in place of a -, standard input is read. The verdict is pass, fail\n" +
			"or needs-info; any but a pass exits 3, and one that cannot be read is needs-info.",
		Example: "  huddle verify --peer codex --criteria \"No refund can exceed the charge\" --diff\n" +
			"  huddle verify --criteria \"Every flag is documented\" cli.go README.md",
		RunE: a.withTeam(func(ctx context.Context, s session, files []string) (err error) {
			if len(r.Criteria) == 0 {
				return fault.New(fault.Invalid, "say what must hold, with --criteria")
			}
			if r.Dir, err = os.Getwd(); err != nil {
				return err
			}
			if r.Artifacts, err = a.artifacts(ctx, diff, files); err != nil {
				return err
			}
			ctx, stop := untilSignalled(ctx)
			defer stop()
			found, err := verify.Run(ctx, s.hub, s.caller(), r)
			if err != nil {
				return err
			}
			return noUnless(found.Verdict == verify.Pass, report(a, found, findingText(found)))
		}),
	}))
	c.Flags().StringVar(&r.Peer, "peer", "", "the `name` of the peer that judges (default: the default peer)")
	c.Flags().StringArrayVar(&r.Criteria, "criteria", nil, "`text` that says what must hold; repeat it for more")
	c.Flags().StringVar(&r.Model, "model", "", "the `model` for the peer to use")
	c.Flags().StringVar(&diff, "diff", "", "judge this checkout's changes, new files included, since a `revision`")
	c.Flags().Lookup("diff").NoOptDefVal = "HEAD"
	_ = c.RegisterFlagCompletionFunc("peer", a.completePeer) // the flag is there
	return c
}

func (a *app) artifacts(ctx context.Context, diff string, files []string) (all []verify.Artifact, err error) {
	if diff != "" {
		if all, err = verify.Diff(ctx, ".", diff); err != nil {
			return nil, err
		}
	} else if len(files) == 0 && !a.interactive() {
		files = []string{standardStream}
	}
	for _, name := range files {
		var artifact verify.Artifact
		if name == standardStream {
			artifact, err = verify.ReadArtifact("standard input", a.in)
		} else {
			artifact, err = verify.File(name)
		}
		if err != nil && diff == "HEAD" {
			err = fmt.Errorf("%w; if it is a revision, write --diff=%s", err, name)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, artifact)
	}
	return all, nil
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
				lines, lead = append(lines, lead+inert(strings.TrimRight(line, "\r\n"))), strings.Repeat(" ", len(bullet))
			}
		}
	}
	section("Reasoning", "  ", r.Reasoning)
	section("Evidence", "  - ", r.Evidence...)
	section("Follow-ups", "  - ", r.Followups...)
	if r.Unreadable != "" {
		section("The reply", "  ", r.Reply)
	}
	return strings.Join(append(lines, "", fmt.Sprintf("%s, %s: %s", r.Task.Peer, r.Task.ID, usageText(r.Task.Usage))), "\n")
}
