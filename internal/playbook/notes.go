package playbook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"huddle/internal/playbook/rules"
	"huddle/internal/team/quote"
)

// Notes returns sentences on what differs between the caller's checkout and what runs are given: other branches,
// changes that have not landed, and agents' work that is kept. If git cannot say, there are none.
func (pb *Playbook) Notes(ctx context.Context) []string { return pb.notes(ctx, true) }

// notes leaves out the person's changes unless they matter.
func (pb *Playbook) notes(ctx context.Context, changesMatter bool) (notes []string) {
	l, err := pb.ledger()
	if err != nil {
		return nil
	}
	if branch, _ := l.Branch(ctx); branch != l.Caller().Branch() {
		notes = append(notes,
			fmt.Sprintf("The playbook is on branch %s, and its work lands there.", quote.Name(branch)))
	}
	if branch := l.Pending(); branch != "" {
		notes = append(notes, fmt.Sprintf("The latest work is on branch %s, until your checkout is free to take it.",
			quote.Name(branch)))
	}
	files, _ := l.Unlanded(ctx)
	if files = slices.DeleteFunc(files, rules.Owns); changesMatter && len(files) > 0 {
		const format = "Runs and gates do not see your changes to %s until you %s them."
		notes = append(notes, fmt.Sprintf(format, FewFiles(files), pb.howToLand()))
	}
	kept, _ := l.Git().Lines(ctx, "for-each-ref", "--format=%(refname:lstrip=2)%00", "refs/heads/"+keptPrefix)
	for _, branch := range kept {
		notes = append(notes, fmt.Sprintf("Work that has not landed is kept on %s; git log there says why.",
			quote.Name(strings.TrimSpace(branch))))
	}
	return notes
}

// orphanNotes returns a sentence for each run whose scheduler was killed, since the record says that it is running.
func (pb *Playbook) orphanNotes(b *rules.Board) (notes []string) {
	l, err := pb.ledger()
	if err != nil || !b.AnyRunning() {
		return nil
	}
	_ = pb.eachIdleWorkspace(l, func(w *workspace) error { // if the worktrees cannot be read, there is no note
		if !w.record.Saved {
			const format = "The scheduler was killed during the run of %s. To keep its work and go on: huddle playbook run"
			notes = append(notes, fmt.Sprintf(format, w.record.Run.Agent))
		}
		return nil
	})
	return notes
}

// branchNeeds asks the person to merge the playbook's pending branch, if Huddle cannot.
func (pb *Playbook) branchNeeds() []Need {
	l, err := pb.ledger()
	if err != nil {
		return nil
	}
	branch, why := l.Stuck()
	if branch == "" {
		return nil
	}
	return []Need{{Kind: NeedStuck, Item: rules.Item{
		ID:      branch,
		Place:   rules.Place{File: rules.PlanFile, Line: 1},
		Text:    fmt.Sprintf("The playbook goes on in branch %s, which cannot be merged back: %s.", branch, why),
		Command: "git merge " + rules.Quote(branch),
	}}}
}
