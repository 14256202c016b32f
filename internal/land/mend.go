package land

import (
	"context"
	"slices"
	"strings"
)

// A Resolver edits the files of a merge so that it has no conflict and passes the tests. Its work lands only
// if the tests then pass. An error gives up on this piece of work only.
type Resolver func(context.Context, Problem) error

// A Problem is a merge that conflicts or fails.
type Problem struct {
	Dir    string // the scratch tree, which holds the merge
	Name   string // of the work that was merged last
	Commit string // that work's commit
	Onto   string // the commit that it was merged onto, which passes

	Conflicts []string // the files that git could not merge; those that could not be combined have markers
	Output    string   // the end of the failing tests' output, if nothing conflicts
}

// mendRefused gives the resolver one try at each piece of work that conflicts or fails. It comes after all
// that lands by itself, so that the resolver sees that work too.
func (p *planner) mendRefused(ctx context.Context) error {
	if p.Resolver == nil || p.Scratch == nil {
		return nil
	}
	for _, s := range slices.Clone(p.steps) {
		if outcome := p.result(s).Outcome; outcome != Conflict && outcome != Failed {
			continue
		}
		if _, clashes := s.piece.clash(p.steps); clashes { // the tests could not check a remedy
			continue
		}
		mended, ok, err := p.mend(ctx, s.piece)
		if err != nil {
			return err
		}
		if ok {
			p.steps = slices.DeleteFunc(p.steps, func(old step) bool { return old.piece == s.piece })
			p.decide(mended)
		}
	}
	return nil
}

// mend returns a step that puts a piece of work on the tip and passes, or false if the resolver found none.
func (p *planner) mend(ctx context.Context, work *piece) (step, bool, error) {
	s, err := p.mergeStep(ctx, p.tip, work, targetFirst)
	if err != nil || s.Outcome != Landed && s.Outcome != Conflict {
		return s, false, err
	}
	// Mending its parent may have been enough.
	if ok, err := p.stepPasses(ctx, s, p.describe(s)); ok || err != nil {
		return s, ok, err
	}
	problem := Problem{Dir: p.Scratch.Dir(), Name: work.Name, Commit: work.tip.id, Onto: p.tip.id, Conflicts: s.Files}
	broken := s.marked
	if s.Outcome == Landed {
		broken = s.merged.tree
		problem.Output = p.tests[broken].Output
	}
	tree, ok, err := p.askResolver(ctx, problem, broken)
	if !ok || err != nil {
		return s, false, err
	}
	if s, err = p.mendedStep(ctx, s, broken, tree); err != nil {
		return s, false, err
	}
	ok, err = p.stepPasses(ctx, s, p.describe(s)+", as mended")
	return s, ok, err
}

// askResolver has the resolver work on a tree, and returns the result if that is worth testing.
func (p *planner) askResolver(ctx context.Context, problem Problem, broken string) (string, bool, error) {
	merge, err := p.git.trialCommit(ctx, broken, problem.Onto, problem.Commit)
	if err != nil {
		return "", false, err
	}
	if err := p.Scratch.Set(ctx, merge.id); err != nil {
		return "", false, err
	}
	// The scratch tree's own .git is not used, since the resolver may do anything to it.
	files, err := p.git.inPlainFolder(ctx, problem.Dir, broken)
	if err != nil {
		return "", false, err
	}
	// These are copies of the person's ignored files. They stay out even if the merge no longer ignores them.
	copies, err := files.list(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil {
		return "", false, err
	}
	p.logf("asking the resolver to mend %s", problem.Name)
	if err := p.Resolver(ctx, problem); err != nil {
		p.logf("  it failed: %v", err)
		return "", false, ctx.Err()
	}
	tree, err := files.treeOfFiles(ctx, func(file string) bool { return isListed(file, copies) })
	if err != nil {
		return "", false, err
	}
	marked, err := p.git.hasMarkers(ctx, tree, problem.Conflicts)
	if err != nil {
		return "", false, err
	}
	switch {
	case tree == broken:
		p.logf("  it changed nothing")
	case tree == p.tip.tree:
		p.logf("  it removed all of the work")
	case marked:
		p.logf("  it left conflict markers")
	default:
		return tree, true, nil
	}
	return "", false, nil
}

// isListed reports whether a list has a file or one of its folders, whose names end with a slash.
func isListed(file string, list []string) bool {
	return slices.ContainsFunc(list, func(name string) bool {
		return file == name || strings.HasSuffix(name, "/") && strings.HasPrefix(file, name)
	})
}

// mendedStep returns a step that has the resolver's tree in place of the broken one.
func (p *planner) mendedStep(ctx context.Context, s step, broken, tree string) (step, error) {
	edits, err := p.git.diff(ctx, broken, tree)
	if err != nil {
		return s, err
	}
	s.Mended = changedPaths(edits)
	s.Outcome = Landed
	if s.merged, err = p.git.trialCommit(ctx, tree, s.base.id, s.piece.tip.id); err != nil {
		return s, err
	}
	return p.checkChanges(ctx, s)
}

// hasMarkers reports whether any of some files in a tree has a conflict marker.
func (g *git) hasMarkers(ctx context.Context, tree string, files []string) (bool, error) {
	if len(files) == 0 {
		return false, nil
	}
	_, err := g.run(ctx, slices.Concat([]string{"grep", "--quiet", "-E", "^(<{7,}|>{7,}) ", tree, "--"}, files)...)
	if exitedWithOne(err) {
		return false, nil
	}
	return err == nil, err
}
