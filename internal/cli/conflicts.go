package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/daemon/instance"
	"huddle/internal/mask"
	"huddle/internal/repo"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station"
	"huddle/internal/station/enrol"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// A conflictReport is what the conflicts command prints.
type conflictReport struct {
	Conflicts  []conflictEntry   `json:"conflicts"`
	Shared     []sharedEntry     `json:"shared"`
	Uncompared []uncomparedEntry `json:"uncompared"`
	Checkouts  []checkoutEntry   `json:"checkouts"`
	Trunk      string            `json:"trunk,omitempty"`
}

type conflictEntry struct {
	File      string        `json:"file"`
	Between   [2]string     `json:"between"`
	Kind      conflict.Kind `json:"kind"`
	Generated bool          `json:"generated,omitempty"`
	Inherited bool          `json:"inherited,omitempty"`
	Sides     [2]sideEntry  `json:"sides"`
}

type sideEntry struct {
	Checkout string      `json:"checkout,omitempty"`
	Path     string      `json:"path"`
	Deleted  bool        `json:"deleted,omitempty"`
	Hunks    []hunkEntry `json:"hunks,omitempty"`
}

type hunkEntry struct {
	Start int      `json:"start"`
	End   int      `json:"end"`
	Lines []string `json:"lines,omitempty"`
	Base  []string `json:"base,omitempty"`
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
			"the trunk, and show what conflicts. It needs no hub and no init, changes nothing, and exits 3\n" +
			"if there is a conflict, or else 1 if something could not be compared. While a hub runs, the work\n" +
			"in the team's other clones is included.",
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
			if here, ok := repo.Find("."); ok && home != "" {
				addRemote(cmd.Context(), home, here, &scan)
				ignorePaused(enrol.List{Home: home}, here.CommonDir, &scan)
			}
			r := conflictReportOf(scan, diff)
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

// ignorePaused removes paused checkouts from the list of what was not compared, because the person has
// chosen to leave them out.
func ignorePaused(list enrol.List, commonDir string, scan *radar.Report) {
	paused := func(root string) bool {
		return list.Paused(repo.Checkout{Root: root, CommonDir: commonDir})
	}
	scan.Uncompared = slices.DeleteFunc(scan.Uncompared, func(u conflict.Uncompared) bool {
		return slices.ContainsFunc(u.Checkouts, paused)
	})
}

// addRemote adds to a scan what a running station has found in other clones. Each of their checkouts
// is named after its member too, or else after its location.
func addRemote(ctx context.Context, home config.Home, checkout repo.Checkout, scan *radar.Report) {
	client := instance.Client(home)
	defer client.Close()
	found, err := api.Remote.Do(ctx, client, checkout)
	list := enrol.List{Home: home}
	_, joined, _ := list.Binding(checkout.CommonDir) // one that cannot be read leads to no team
	unreachable := joined && err != nil
	incomplete := err == nil && list.Enrolled(checkout) && hasOfflineClone(ctx, client, list, checkout)
	if unreachable || incomplete {
		found.Uncompared = append(found.Uncompared, radar.OtherClonesOffline())
	}
	scan.Uncompared = conflict.SortUncompared(append(scan.Uncompared, found.Uncompared...))
	scan.Problem = cmp.Or(scan.Problem, found.Problem)
	names, taken := make(map[string]string), make(map[string]bool)
	for _, c := range scan.Checkouts {
		names[c.Root] = c.Name
		taken[c.Name] = true
	}
	for _, c := range found.Remotes {
		if c.Key.Member != "" {
			c.Name = c.Key.Member + ":" + c.Name
		}
		if taken[c.Name] || c.Key.Member == "" {
			c.Name += " (" + c.Key.Checkout + ")"
		}
		names[c.Root] = c.Name
		taken[c.Name] = true
		scan.Remotes = append(scan.Remotes, c)
	}
	for _, c := range found.Conflicts {
		for i, side := range c.Sides {
			c.Sides[i].Name = cmp.Or(names[side.Checkout], side.Name)
		}
		scan.Conflicts = append(scan.Conflicts, c)
	}
	slices.SortStableFunc(scan.Conflicts, func(a, b conflict.Conflict) int { return strings.Compare(a.File, b.File) })
	for _, f := range found.Shared {
		if i := slices.IndexFunc(scan.Shared, func(s conflict.Shared) bool { return s.File == f.File }); i < 0 {
			scan.Shared = append(scan.Shared, f)
		} else {
			checkouts := slices.Concat(f.Checkouts, scan.Shared[i].Checkouts)
			slices.Sort(checkouts)
			scan.Shared[i].Checkouts = slices.Compact(checkouts)
		}
	}
}

// hasOfflineClone reports whether the team has a conflict with a clone whose work no station has a
// copy of. That happens when the clone has been offline since the hub restarted.
func hasOfflineClone(ctx context.Context, client *api.Client, list enrol.List, checkout repo.Checkout) bool {
	const timeout = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	teamName, err := list.Team(ctx, checkout)
	if err != nil {
		return false
	}
	status, _ := rpc.Status.DoFor(ctx, client, teamName, rpc.None{}) // the station has said if the hub is out of reach
	return slices.ContainsFunc(status.Uncompared, func(u team.UncomparedStatus) bool {
		return u.Reason == conflict.Offline && u.File != ""
	})
}

func conflictReportOf(scan radar.Report, withLines bool) conflictReport {
	r := conflictReport{
		Conflicts:  []conflictEntry{},
		Shared:     []sharedEntry{},
		Uncompared: []uncomparedEntry{},
		Checkouts:  []checkoutEntry{},
		Trunk:      scan.Trunk.Name,
	}
	names := map[string]string{conflict.Trunk: scan.Trunk.Name, radar.OtherClones: "the team's other clones"}
	onTrunk := make(map[string]bool)
	for _, c := range scan.Checkouts {
		entry := checkoutEntry{Name: c.Name, Root: c.Root, Changed: len(c.Changed), Skipped: c.Problem}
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
	for _, c := range scan.Conflicts {
		// A checkout of the trunk's branch adds nothing to what the trunk says.
		involvesTrunk := onTrunk[c.Sides[0].Checkout] || onTrunk[c.Sides[1].Checkout]
		if !c.Inherited || !involvesTrunk {
			r.Conflicts = append(r.Conflicts, conflictEntryOf(c, withLines))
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

func conflictEntryOf(c conflict.Conflict, withLines bool) conflictEntry {
	entry := conflictEntry{File: c.File, Kind: c.Kind, Generated: c.Generated, Inherited: c.Inherited}
	paths := []string{c.File, c.Sides[0].Path, c.Sides[1].Path}
	for i, side := range c.Sides {
		entry.Between[i] = side.Name
		entry.Sides[i] = sideEntry{Checkout: side.Checkout, Path: side.Path, Deleted: side.Deleted}
		if radar.IsRemote(side.Checkout) {
			entry.Sides[i].Checkout = ""
		}
		for _, h := range side.Hunks {
			shown := hunkEntry{Start: h.Start, End: h.End}
			if withLines {
				shown.Lines = mask.Lines(h.Lines, paths...)
				shown.Base = mask.Lines(h.Base, paths...)
			}
			entry.Sides[i].Hunks = append(entry.Sides[i].Hunks, shown)
		}
	}
	return entry
}
