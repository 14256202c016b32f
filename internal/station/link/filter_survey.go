package link

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/mask"
	"huddle/internal/team"
)

// survey returns what may leave of a survey, and its size. A huge one quotes no lines.
func (f *Filter) survey(s team.Survey) (team.Survey, int, error) {
	const most = 8 << 20
	for _, share := range []config.Share{f.Share(), config.SharePaths} {
		out := f.surveyAt(s, share)
		if data, err := json.Marshal(out); err != nil || len(data) <= most {
			return out, len(data), err
		}
	}
	return team.Survey{}, 0, fault.New(fault.Limit,
		"too many files have changed to tell the team's hub of: leave some out with ignore_paths")
}

func (f *Filter) surveyAt(s team.Survey, share config.Share) team.Survey {
	out := team.Survey{Repository: f.Place(s.Repository), Trunk: s.Trunk, Ignoring: s.Ignoring}
	for _, c := range s.Checkouts {
		out.Checkouts = append(out.Checkouts, team.Checkout{
			Root:       f.Place(c.Root),
			ID:         c.ID,
			Name:       f.checkoutName(c.Root, c.Name),
			Quiet:      c.Quiet,
			LastChange: c.LastChange,
			Changed:    f.sortedFiles(c.Changed),
			Committed:  f.sortedFiles(c.Committed),
			Undone:     c.Undone,
			NoWorktree: c.NoWorktree,
			Head:       c.Head,
			Fork:       c.Fork,
			Parent:     f.parent(c.Parent),
			Ahead:      c.Ahead,
			Commits:    f.commits(c.Commits, share),
			Tested:     team.Tested{State: c.Tested.State, With: f.Label(f.Text(c.Tested.With))},
			Revision:   c.Revision,
			Withheld:   f.sortedFiles(c.Withheld),
			Remote:     f.remote(c.Remote),
		})
	}
	for _, c := range s.Conflicts {
		out.Conflicts = append(out.Conflicts, f.conflict(c, share))
	}
	for _, shared := range s.Shared {
		out.Shared = append(out.Shared,
			conflict.Shared{File: f.File(shared.File), Checkouts: f.allPlaces(shared.Checkouts)})
	}
	for _, u := range s.Uncompared {
		kept := conflict.Uncompared{File: f.File(u.File), Checkouts: f.allPlaces(u.Checkouts), Reason: u.Reason}
		out.Uncompared = append(out.Uncompared, kept)
	}
	for _, name := range s.LandedWork {
		out.LandedWork = append(out.LandedWork, f.Label(f.Text(name)))
	}
	out.Submodules = f.nameable(s.Submodules)
	out.Landed = relocate(s.Landed, f.Place, f.File) // which the hub gave
	return out
}

// parent returns what may leave of the branch that a checkout is stacked on.
func (f *Filter) parent(p conflict.Parent) conflict.Parent {
	if p.Base == "" {
		return conflict.Parent{}
	}
	return conflict.Parent{
		Checkout: f.Place(p.Checkout),
		Base:     p.Base,
		Replaced: p.Replaced,
		Name:     f.Label(f.Text(p.Name)),
		Onto:     f.Label(f.Text(p.Onto)),
	}
}

// commits returns what may leave of a checkout's commits. Their subjects go only where code does.
func (f *Filter) commits(all []team.Commit, share config.Share) (out []team.Commit) {
	for _, c := range all {
		kept := team.Commit{ID: c.ID, At: c.At}
		if share == config.ShareCode {
			kept.Subject = f.Text(c.Subject)
		}
		out = append(out, kept)
	}
	return out
}

func (f *Filter) allPlaces(roots []string) (aliases []string) {
	for _, root := range roots {
		aliases = append(aliases, f.Place(root))
	}
	return aliases
}

// remote returns what may leave of another clone's checkout, whose names the hub gave.
func (f *Filter) remote(r *team.Remote) *team.Remote {
	if r == nil {
		return nil
	}
	return &team.Remote{
		Member:     r.Member,
		Repository: r.Repository,
		Checkout:   r.Checkout,
		Guessed:    r.Guessed,
		Behind:     f.nameable(r.Behind),
	}
}

func (f *Filter) conflict(c conflict.Conflict, share config.Share) conflict.Conflict {
	quote := share == config.ShareCode && f.MayName(c.File) && f.MayName(c.Sides[0].Path) && f.MayName(c.Sides[1].Path)
	out := conflict.Conflict{File: f.File(c.File), Kind: c.Kind, Generated: c.Generated, Inherited: c.Inherited}
	out.Regions = c.Regions
	out.Omitted = c.Omitted
	out.Definition.Call = c.Definition.Call
	out.Tests.Command = f.Text(c.Tests.Command)
	if quote && f.MayName(c.Definition.NewPath) {
		out.Definition.Name = mask.Secrets(c.Definition.Name)
		out.Definition.NewName = mask.Secrets(c.Definition.NewName)
		out.Definition.NewPath = f.File(c.Definition.NewPath)
	}
	for i, s := range c.Sides {
		out.Sides[i] = conflict.Side{
			Checkout: f.Place(s.Checkout), Name: f.checkoutName(s.Checkout, s.Name),
			Path: f.File(s.Path), Deleted: s.Deleted, Changed: s.Changed, Hunks: quotable(s.Hunks, quote),
			Reformats: s.Reformats, Defines: s.Defines, BuildOn: s.BuildOn,
		}
	}
	return out
}

// checkoutName returns the name of a checkout, which may be made from its path.
func (f *Filter) checkoutName(root, name string) string {
	if !filepath.IsAbs(root) { // it is the team's already
		return name
	}
	return f.Label(f.Text(name))
}

// quotable returns hunks with their lines masked or, unless quote is set, left out.
func quotable(hunks []conflict.Hunk, quote bool) (out []conflict.Hunk) {
	for _, h := range hunks {
		kept := conflict.Hunk{Start: h.Start, End: h.End}
		if quote {
			kept.Lines, kept.Base = mask.Lines(h.Lines), mask.Lines(h.Base)
			kept.Function = mask.Secrets(h.Function)
		}
		out = append(out, kept)
	}
	return out
}

func relocate(awaited []team.Awaited, place, file func(string) string) []team.Awaited {
	awaited = slices.Clone(awaited)
	for i, w := range awaited {
		awaited[i].Checkout, awaited[i].From = place(w.Checkout), place(w.From)
		awaited[i].Path = file(w.Path)
	}
	return awaited
}
