package station

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/config"
	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/mask"
	"huddle/internal/station/radar"
	"huddle/internal/team"
)

// public reports whether other machines can read what the hub is given. If so, the hub must get no
// line of a file that is withheld or masked. The masking in the link and the hub cannot ensure that,
// because it sees only the quoted lines and not their file.
func (s *syncer) public() bool { return s.joined || s.repository.station.hasMembers(s.team) }

// redactConflict removes from a conflict the lines that may not leave the machine, according to the report's
// manifests. If withheld is set, it removes all lines.
func (s *syncer) redactConflict(c conflict.Conflict, report radar.Report, withheld bool) conflict.Conflict {
	if !s.public() {
		return c
	}
	var untracked [2]bool
	for i, side := range c.Sides {
		if own, ok := report.Checkout(side.Checkout); ok {
			file, _ := own.SharedWork.Manifest.File(side.Path)
			untracked[i] = file.Omitted == conflict.Untracked
			// Both sides' hunks quote the base, so if one side is withheld then both must be.
			withheld = withheld || !sendsLines(own.SharedWork.Manifest, c, side.Path)
		}
	}
	for i := range c.Sides {
		c.Sides[i].Hunks = redact(c.Sides[i].Hunks, withheld || untracked[i])
	}
	c.Tests.Output = "" // it may quote any file
	c.Definition = redactDefinition(c, report, withheld)
	return c
}

// redactDefinition returns a conflict's definition without the names that are only in lines which may not leave.
// The old name is in the base of a tracked file, but the new one may be in an untracked file.
func redactDefinition(c conflict.Conflict, report radar.Report, withheld bool) conflict.Definition {
	d := c.Definition
	if withheld {
		return conflict.Definition{Call: d.Call}
	}
	if own, ok := report.Checkout(c.Sides[c.Definer()].Checkout); ok && d.NewPath != "" {
		file, listed := own.SharedWork.Manifest.File(d.NewPath)
		if !listed || file.Omitted != "" || file.NowMasked != "" {
			return conflict.Definition{Name: d.Name}
		}
	}
	return d
}

// sendsLines reports whether a manifest holds back no tracked line that a conflict quotes
// from its checkout, which has the file at path.
func sendsLines(m *worksync.Manifest, c conflict.Conflict, path string) bool {
	if m == nil || m.Skipped != "" || m.Conceals(path) || m.Conceals(c.File) {
		return false
	}
	if _, unlisted := m.MayHide(path); unlisted {
		return false
	}
	file, _ := m.File(path)
	if crossesClones(c.Sides[0].Checkout, c.Sides[1].Checkout) {
		return file.Omitted == "" || file.Omitted == conflict.Untracked // such a conflict is found in masked texts
	}
	verbatim := file.Omitted == "" && file.BaseMasked == "" && file.NowMasked == ""
	return verbatim || file.Omitted == conflict.Untracked
}

func crossesClones(roots ...string) bool { return slices.ContainsFunc(roots, radar.IsRemote) }

// attempt describes a conflict that writing content to f would create, without the lines that may not
// leave the machine. The report is from before the edit, which may create the file, so each local side
// is checked as it will be afterwards.
func (s *syncer) attempt(ctx context.Context, c conflict.Conflict, f File, content []byte) team.Attempt {
	if !s.public() {
		return team.Attempt{Checkout: f.Root, Conflict: c}
	}
	withheld := false
	for i, side := range c.Sides {
		if side.Checkout == conflict.Trunk || radar.IsRemote(side.Checkout) || side.Deleted {
			continue
		}
		text := content
		ok := true
		if file := (File{Root: side.Checkout, Path: side.Path}); !file.is(f) {
			text, ok = readFile(file.abs(), worksync.MaxContent)
		}
		switch {
		case !s.radar.Tracked(ctx, side.Checkout, side.Path) || len(text) > worksync.MaxContent:
			c.Sides[i].Hunks = redact(side.Hunks, true)
		case !crossesClones(c.Sides[0].Checkout, c.Sides[1].Checkout):
			withheld = withheld || !ok || !sentVerbatim(side.Path, text)
		}
	}
	return team.Attempt{Checkout: f.Root, Conflict: s.redactConflict(c, s.radar.Report(), withheld)}
}

// redactStale takes the lines out of the stale files that are not sent as they are.
func (s *syncer) redactStale(ctx context.Context, stale []team.Stale) {
	if !s.public() {
		return
	}
	for i, f := range stale {
		content, ok := readFile(File{Root: f.Checkout, Path: f.Path}.abs(), worksync.MaxContent)
		tracked := f.Trunk != "" || s.radar.Tracked(ctx, f.Checkout, f.Path)
		sendable := ok && tracked && s.share == config.ShareCode && sentVerbatim(f.Path, content)
		stale[i].Hunks = redact(f.Hunks, !sendable)
	}
}

// sentVerbatim reports whether a tracked file's content is sent as it is: it is of bounded
// size, and neither it nor its name looks secret.
func sentVerbatim(path string, content []byte) bool {
	return len(content) <= worksync.MaxContent && !mask.SecretFile(path) && !mask.SecretText(string(content))
}

// redact reduces hunks to their line numbers if withheld is set, or if they hold a credential. They
// are checked themselves because they may quote a version that is in no checkout.
func redact(hunks []conflict.Hunk, withheld bool) []conflict.Hunk {
	secret := func(h conflict.Hunk) bool { return mask.SecretText(strings.Join(slices.Concat(h.Lines, h.Base), "\n")) }
	if !withheld && !slices.ContainsFunc(hunks, secret) {
		return hunks
	}
	numbers := make([]conflict.Hunk, len(hunks))
	for i, h := range hunks {
		numbers[i] = conflict.Hunk{Start: h.Start, End: h.End}
	}
	return numbers
}
