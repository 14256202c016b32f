package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"huddle/internal/station/snapshot"
	"huddle/internal/team/quote"
)

const (
	// shownSnapshots is how many of a checkout's snapshots are printed, of losses and of the other kinds.
	shownSnapshots = 10
	// shownRestored is how many restored files are printed.
	shownRestored = 50
)

// snapshotsText lays out snapshots, which are newest first, in one table for each checkout.
func snapshotsText(all []snapshot.Listed) string {
	if len(all) == 0 {
		return "No snapshots: Huddle has seen no uncommitted work in this checkout in the last 7 days."
	}
	var order []string
	byCheckout := map[string][]snapshot.Listed{}
	for _, s := range all {
		if byCheckout[s.CheckoutID] == nil {
			order = append(order, s.CheckoutID)
		}
		byCheckout[s.CheckoutID] = append(byCheckout[s.CheckoutID], s)
	}
	var sections []string
	for _, id := range order {
		section := checkoutSnapshotsText(byCheckout[id])
		if latest := byCheckout[id][0]; latest.Removed {
			sections = append(sections, "Removed worktree "+escape(latest.Checkout)+":\n"+section)
		} else {
			sections = slices.Insert(sections, 0, section)
		}
	}
	const footer = "Files that git ignores are never saved. To put others back here: huddle recover ID|last [PATH...]"
	return strings.Join(append(sections, footer), "\n\n")
}

func checkoutSnapshotsText(all []snapshot.Listed) string {
	const namedFiles = 3
	now := time.Now()
	t := table{{"ID", "AGE", "KIND", "BRANCH", "FILES", "CHANGED"}}
	shown := map[bool]int{} // by whether they are losses
	for _, s := range all {
		isLoss := s.Kind == snapshot.Loss
		if s.Files == 0 { // it only names what was skipped
			continue
		}
		shown[isLoss]++
		if shown[isLoss] > shownSnapshots && !s.Last {
			continue
		}
		kind := string(s.Kind)
		if s.Last {
			kind += " (last)"
		}
		changed := strings.Join(s.Changed[:min(len(s.Changed), namedFiles)], ", ")
		if len(s.Changed) > namedFiles {
			changed += ", …"
		}
		t = append(t, []string{s.ID, quote.Ago(now, s.Time), kind, cmp.Or(s.Branch, "-"), fmt.Sprint(s.Files), changed})
	}
	text := t.text(0)
	if hidden := shown[true] + shown[false] - len(t[1:]); hidden > 0 {
		text += fmt.Sprintf("\nand %d older, which --json lists", hidden)
	}
	latest := slices.IndexFunc(all, func(s snapshot.Listed) bool { return s.Whole() })
	if latest >= 0 {
		text += skipsText("Not saved", all[latest].Skipped)
	}
	return strings.TrimSpace(text)
}

func restoredText(r snapshot.Restored) string {
	text := fmt.Sprintf("Put back %s from %s:", count(len(r.Files), "file"), r.From)
	switch {
	case len(r.Files) == 0 && len(r.Skipped) == 0:
		text = fmt.Sprintf("Nothing to put back: the files are as %s has them.", r.From)
	case len(r.Files) == 0:
		text = fmt.Sprintf("Nothing was put back from %s.", r.From)
	}
	for _, f := range r.Files[:min(len(r.Files), shownRestored)] {
		text += fmt.Sprintf("\n  %-8s  %s", f.Action, escape(f.Path))
	}
	if hidden := len(r.Files) - shownRestored; hidden > 0 {
		text += fmt.Sprintf("\n  and %d more", hidden)
	}
	text += skipsText("Not put back", r.Skipped) + skipsText("Not in the snapshot", r.Unsaved)
	if len(r.Unmerged) > 0 && len(r.Files) > 0 {
		text += fmt.Sprintf("\nOther changes to %s could not be merged, and were replaced. Snapshot %s has them.",
			escape(quote.Few(r.Unmerged)), r.Undo)
	}
	if len(r.Staged) > 0 {
		text += fmt.Sprintf("\nOther content was staged for %s: add --staged to write that instead.",
			quote.Few(r.Staged))
	}
	if len(r.Files) > 0 {
		text += "\nTo undo this: huddle recover " + r.Undo
	}
	return text
}

// skipsText returns a line for each path that was left out, each after a newline.
func skipsText(heading string, skips []snapshot.Skip) (text string) {
	for _, s := range skips {
		text += fmt.Sprintf("\n%s: %s (%s)", heading, escape(s.Path), escape(s.Reason))
	}
	return text
}
