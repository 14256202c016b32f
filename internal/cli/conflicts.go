package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/daemon/instance"
	"huddle/internal/mask"
	"huddle/internal/repo"
	"huddle/internal/server/api"
	"huddle/internal/station"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
)

// A conflictReport is what the conflicts command prints.
type conflictReport struct {
	Conflicts  []conflictEntry   `json:"conflicts"`
	Shared     []sharedEntry     `json:"shared"`
	Uncompared []uncomparedEntry `json:"uncompared"`
	Checkouts  []checkoutEntry   `json:"checkouts"`
	Trunk      string            `json:"trunk,omitempty"`

	// Foreign names the team's checkouts of other repositories, with which nothing here can conflict.
	Foreign []string `json:"other_repositories,omitempty"`
}

type conflictEntry struct {
	File      string        `json:"file"`
	Between   [2]string     `json:"between"`
	Kind      conflict.Kind `json:"kind"`
	Easy      bool          `json:"easy"`
	Generated bool          `json:"generated,omitempty"`
	Inherited bool          `json:"inherited,omitempty"`
	Sides     [2]sideEntry  `json:"sides"`

	Definition *definitionEntry `json:"definition,omitempty"` // if the kind is broken
	Tests      *testsEntry      `json:"tests,omitempty"`      // if the kind is failing tests, which has no file
}

// A testsEntry is a [conflict.TestFailure].
type testsEntry struct {
	Command string `json:"command"`
	Output  string `json:"output"`
}

// A definitionEntry is a [conflict.Definition].
type definitionEntry struct {
	Name    string     `json:"name"`
	NewName string     `json:"new_name,omitempty"`
	NewPath string     `json:"new_path,omitempty"`
	Call    *callEntry `json:"call,omitempty"`
}

type callEntry struct {
	Passes int `json:"passes"`
	Takes  int `json:"takes"`
}

type sideEntry struct {
	Checkout  string      `json:"checkout,omitempty"`
	Path      string      `json:"path"`
	Deleted   bool        `json:"deleted,omitempty"`
	Reformats bool        `json:"reformats,omitempty"`
	Defines   bool        `json:"defines,omitempty"`
	Hunks     []hunkEntry `json:"hunks,omitempty"`
}

type hunkEntry struct {
	Start    int      `json:"start"`
	End      int      `json:"end"`
	Function string   `json:"function,omitempty"`
	Lines    []string `json:"lines,omitempty"`
	Base     []string `json:"base,omitempty"`
}

type sharedEntry struct {
	File    string   `json:"file"`
	Between []string `json:"between"`
}

type uncomparedEntry struct {
	File    string          `json:"file,omitempty"`
	Between []string        `json:"between"`
	Reason  conflict.Reason `json:"reason"`
	Detail  string          `json:"detail"`
}

type checkoutEntry struct {
	Name    string `json:"name"`
	Root    string `json:"root,omitempty"`
	Parent  string `json:"parent,omitempty"` // the branch that it is stacked on
	Rebase  string `json:"rebase,omitempty"` // the command that it needs, if that has been rewritten
	Remote  bool   `json:"remote,omitempty"` // it is of another clone
	Changed int    `json:"changed"`
	Skipped string `json:"skipped,omitempty"` // why it was not compared
}

func (a *app) conflictsCommand() *cobra.Command {
	var diff bool
	c := a.addJSONFlag(&cobra.Command{
		Use:   "conflicts",
		Short: "Show where this repository's worktrees would conflict",
		Long: "Merge the work in each worktree of this repository, committed or not, with each other and with\n" +
			"the trunk, and show what conflicts, or uses a definition that other work has removed or changed.\n" +
			"It needs no hub and no init, changes nothing, and exits 3 if there is a conflict, even an easy\n" +
			"one, or else 1 if something could not be compared. While a hub runs, the work in the team's other\n" +
			"clones is included, and so is work that has failed the background tests together.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var cfg config.Config
			home, err := a.home()
			if err == nil { // with no home there are no settings
				if cfg, err = config.Load(home); err != nil {
					return err
				}
			}
			scan, err := radar.Scan(cmd.Context(), ".", station.RadarOptions(cmd.Context(), cfg, "."))
			if err != nil {
				return err
			}
			var others otherClones
			if here, ok := repo.Find("."); ok && home != "" {
				others = addRemote(cmd.Context(), home, here, &scan)
				addFailingTests(cmd.Context(), home, here, &scan)
				ignorePaused(enrol.List{Home: home}, here.CommonDir, &scan)
			}
			r := conflictReportOf(scan, others, diff)
			if err := report(a, r, r.text(a.width(), diff)); err != nil {
				return err
			}
			return r.outcome()
		},
	})
	c.Flags().BoolVar(&diff, "diff", false, "show each side's lines")
	return c
}

// outcome returns the command's exit code as an error, or nil if everything was compared and nothing
// conflicts.
func (r conflictReport) outcome() error {
	switch {
	case len(r.Conflicts) > 0:
		return exitError(exitNo)
	case len(r.Uncompared) > 0:
		return exitError(exitFailed)
	}
	return nil
}

// addFailingTests adds to a scan the work that a running station has found to fail the tests together.
func addFailingTests(ctx context.Context, home config.Home, here repo.Checkout, scan *radar.Report) {
	if (enrol.List{Home: home}).TestCommand(here.CommonDir).Line == "" {
		return
	}
	client := instance.Client(home)
	defer client.Close()
	failures, _ := api.FailingTests.Do(ctx, client, here)    // with no hub, nothing is being tested
	scan.Conflicts = slices.Concat(failures, scan.Conflicts) // they have no file, so they sort first
}

// ignorePaused removes paused checkouts from the list of what was not compared, because the person has
// chosen to leave them out.
func ignorePaused(list enrol.List, commonDir string, scan *radar.Report) {
	paused := func(root string) bool {
		c, local := scan.Checkout(root)
		return local && list.PausedAt(commonDir, c.ID, root)
	}
	scan.Uncompared = slices.DeleteFunc(scan.Uncompared, func(u conflict.Uncompared) bool {
		return slices.ContainsFunc(u.Checkouts, paused)
	})
}

func conflictReportOf(scan radar.Report, others otherClones, withLines bool) conflictReport {
	r := conflictReport{
		Conflicts:  []conflictEntry{},
		Shared:     []sharedEntry{},
		Uncompared: []uncomparedEntry{},
		Checkouts:  []checkoutEntry{},
		Trunk:      scan.Trunk.Name,
	}
	names := map[string]string{conflict.Trunk: scan.Trunk.Name, radar.OtherClones: others.name()}
	onTrunk := make(map[string]bool)
	for _, c := range scan.Checkouts {
		entry := checkoutEntry{Name: c.Name, Root: c.Root, Changed: len(c.Changed), Skipped: c.Problem}
		entry.Parent = c.Parent.Name
		entry.Rebase = c.Parent.RebaseCommand()
		if c.NoWorktree {
			entry.Root = ""
		}
		if c.Unsettled && c.Problem == "" {
			entry.Skipped = conflict.Unsettled.Explain()
		}
		names[c.Root] = c.Name
		onTrunk[c.Root] = c.Trunk
		r.Checkouts = append(r.Checkouts, entry)
	}
	for _, c := range scan.Remotes {
		names[c.Root] = c.Name
		r.Checkouts = append(r.Checkouts, checkoutEntry{Name: c.Name, Remote: true, Changed: c.Changed})
	}
	for _, c := range scan.Foreign {
		r.Foreign = append(r.Foreign, c.Name)
	}
	for _, c := range scan.Conflicts {
		// A checkout of the trunk's branch adds nothing to what the trunk says.
		involvesTrunk := onTrunk[c.Sides[0].Checkout] || onTrunk[c.Sides[1].Checkout]
		if !c.Inherited || !involvesTrunk {
			r.Conflicts = append(r.Conflicts, conflictEntryOf(c, scan, withLines))
		}
	}
	for _, s := range scan.Shared {
		entry := sharedEntry{File: s.File}
		for _, root := range s.Checkouts {
			entry.Between = append(entry.Between, names[root])
		}
		r.Shared = append(r.Shared, entry)
	}
	for _, u := range scan.Uncompared {
		entry := uncomparedEntry{File: u.File, Reason: u.Reason, Detail: uncomparedReason(scan, u)}
		if u.Checkouts[0] == radar.OtherClones {
			entry.Detail = others.explain(u.Reason)
		}
		for _, root := range u.Checkouts {
			entry.Between = append(entry.Between, names[root])
		}
		r.Uncompared = append(r.Uncompared, entry)
	}
	r.Uncompared = distinct(r.Uncompared)
	return r
}

// distinct drops the entries that read like an earlier one, as those of the trunk and of
// its checkout do.
func distinct(entries []uncomparedEntry) []uncomparedEntry {
	seen := make(map[[2]string]bool)
	return slices.DeleteFunc(entries, func(u uncomparedEntry) bool {
		key := [2]string{u.File, strings.Join(slices.Sorted(slices.Values(u.Between)), "\x00")}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// uncomparedReason says why something was not compared, in git's words where there are any.
func uncomparedReason(scan radar.Report, u conflict.Uncompared) string {
	if c, _ := scan.Checkout(u.Checkouts[0]); u.Reason == conflict.Unreadable && c.Problem != "" {
		return c.Problem
	}
	if u.Reason == conflict.Failed && scan.Problem != "" {
		return scan.Problem
	}
	return u.Reason.Explain()
}

func conflictEntryOf(c conflict.Conflict, scan radar.Report, withLines bool) conflictEntry {
	entry := conflictEntry{File: c.File, Kind: c.Kind, Easy: c.Easy(), Generated: c.Generated, Inherited: c.Inherited}
	if d := c.Definition; c.Kind == conflict.Broken {
		entry.Definition = &definitionEntry{Name: d.Name, NewName: d.NewName, NewPath: d.NewPath}
		if d.Call != nil {
			entry.Definition.Call = &callEntry{Passes: d.Call.Passes, Takes: d.Call.Takes}
		}
	}
	if c.Kind == conflict.FailingTests {
		entry.Tests = &testsEntry{Command: mask.Secrets(c.Tests.Command), Output: c.Tests.Output}
	}
	paths := []string{c.File, c.Sides[0].Path, c.Sides[1].Path}
	for i, side := range c.Sides {
		entry.Between[i] = side.Name
		entry.Sides[i] = sideEntry{
			Checkout:  side.Checkout,
			Path:      side.Path,
			Deleted:   side.Deleted,
			Reformats: side.Reformats,
			Defines:   side.Defines,
		}
		if own, _ := scan.Checkout(side.Checkout); own.NoWorktree || radar.IsRemote(side.Checkout) {
			entry.Sides[i].Checkout = ""
		}
		for _, h := range side.Hunks {
			shown := hunkEntry{Start: h.Start, End: h.End}
			if withLines {
				shown.Lines = mask.Lines(h.Lines, paths...)
				shown.Base = mask.Lines(h.Base, paths...)
			}
			if len(shown.Lines)+len(shown.Base) > 0 {
				shown.Function = mask.Secrets(h.Function)
			}
			entry.Sides[i].Hunks = append(entry.Sides[i].Hunks, shown)
		}
	}
	return entry
}
