package land

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/conflict/outline"
)

// A step is the trial merge of one piece of work onto a commit.
type step struct {
	Result
	piece *piece

	base    commit
	merged  commit   // the same as base, if the work was refused or adds no commit
	changes []change // from base to merged
	marked  string   // after a conflict, the tree with conflict markers in what was not combined
}

// changesTree reports whether the step gives the tests anything new to judge.
func (s step) changesTree() bool { return s.merged.tree != s.base.tree }

// combinesCode reports whether the step has combined a file that is not a document.
func (s step) combinesCode() bool {
	return slices.ContainsFunc(s.Combined, func(file string) bool { return !outline.IsProse(file) })
}

// refused returns the step with nothing merged.
func (s step) refused(outcome Outcome) step {
	s.Outcome = outcome
	s.merged = s.base
	s.changes = nil
	return s
}

// mergeStep merges a piece of work onto base, and combines its easy conflicts. The outcome is [Landed] if
// only the tests can still refuse it.
func (p *planner) mergeStep(ctx context.Context, base commit, work *piece, order insertOrder) (step, error) {
	s := step{Result: work.result(Landed), piece: work, base: base, merged: base}
	if work.landedBefore() {
		s.Outcome = AlreadyLanded
		return s, nil
	}
	out, err := p.git.run(ctx, "merge-base", "--all", base.id, work.tip.id)
	bases := strings.Fields(out)
	switch {
	case exitedWithOne(err):
		return s.refused(Unrelated), nil
	case err != nil:
		return s, err
	case slices.Contains(bases, work.tip.id): // earlier work has brought it in
		return s, nil
	case slices.Contains(bases, base.id):
		s.merged = work.tip
	default:
		if s, err = p.mergeDiverged(ctx, s, bases, order); err != nil || s.Outcome != Landed {
			return s, err
		}
	}
	return p.checkChanges(ctx, s)
}

// mergeDiverged merges the work of a step whose base has commits that the work lacks.
func (p *planner) mergeDiverged(ctx context.Context, s step, bases []string, order insertOrder) (step, error) {
	m, err := p.git.merge(ctx, s.base.id, s.piece.tip.id, bases)
	if err != nil {
		return s, err
	}
	var combined []entry
	for _, file := range m.conflicts {
		e, easy, err := p.git.combine(ctx, m.tree, file, order)
		if err != nil {
			return s, err
		}
		if easy {
			combined = append(combined, e)
			s.Combined = append(s.Combined, file.path)
		}
	}
	tree := m.tree
	if len(combined) > 0 {
		if tree, err = p.git.editTree(ctx, tree, combined); err != nil {
			return s, err
		}
	}
	allEasy := len(combined) > 0 && len(combined) == len(m.conflicts)
	unproved := p.Scratch == nil && s.combinesCode()
	if !m.clean && (!allEasy || unproved) {
		s.Files = paths(m.conflicts)
		s.marked = tree
		return s.refused(Conflict), nil
	}
	s.merged, err = p.git.trialCommit(ctx, tree, s.base.id, s.piece.tip.id)
	return s, err
}

// checkChanges fills in what a step changes, and refuses it if that would overwrite something uncommitted.
func (p *planner) checkChanges(ctx context.Context, s step) (step, error) {
	var err error
	if s.changes, err = p.git.diff(ctx, s.base.tree, s.merged.tree); err != nil {
		return s, err
	}
	if p.Squash && len(s.changes) == 0 { // there is nothing to commit
		s.Outcome = AlreadyLanded
	}
	s.Files, err = p.target.inTheWay(ctx, s.changes)
	if len(s.Files) > 0 {
		return s.refused(InTheWay), err
	}
	return s, err
}

// namesChanging returns the names of the steps that change any of some files.
func namesChanging(steps []step, files []string) []string {
	var found []string
	for _, s := range steps {
		if slices.ContainsFunc(s.changes, func(c change) bool { return slices.Contains(files, c.path) }) {
			found = append(found, s.Name)
		}
	}
	return found
}
