package land

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"huddle/internal/fault"
)

// A piece is a piece of work that is pinned to a commit.
type piece struct {
	Work
	submitted string // the commit that it was given as, or its checkout's HEAD
	tip       commit // that commit, with any uncommitted files on top

	commits  map[string]bool // those that the target lacks
	squashed bool            // the target has its tip as a squash commit
	began    int64           // when the oldest of those commits was written, in Unix seconds
}

// landedBefore reports whether the target already has all of the work.
func (p *piece) landedBefore() bool { return len(p.commits) == 0 || p.squashed }

// includes reports whether p has all of the other's commits.
func (p *piece) includes(other *piece) bool { return p.commits[other.tip.id] }

// buildsOn reports whether p has all of the other's commits, and more.
func (p *piece) buildsOn(other *piece) bool { return p.includes(other) && p.tip != other.tip }

func (p *piece) result(outcome Outcome) Result {
	uncommitted := p.tip.id != p.submitted
	return Result{Name: p.Name, Commit: p.submitted, Tip: p.tip.id, Uncommitted: uncommitted, Outcome: outcome}
}

// clash returns the name of a landing step whose work clashes with p, if there is one.
func (p *piece) clash(steps []step) (string, bool) {
	for _, s := range landing(steps) {
		if len(p.Clashes[s.Name]) > 0 {
			return s.Name, true
		}
	}
	return "", false
}

// pin resolves each piece of work to a commit.
func (l *lander) pin(ctx context.Context) ([]*piece, error) {
	var pieces []*piece
	for _, w := range l.Work {
		p, err := l.newPiece(ctx, w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(w.Name, w.Commit), err)
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

func (l *lander) newPiece(ctx context.Context, w Work) (*piece, error) {
	if w.Checkout == "" {
		tip, err := l.git.resolve(ctx, w.Commit)
		return &piece{Work: w, submitted: tip.id, tip: tip}, err
	}
	if !l.DryRun {
		return nil, fault.New(fault.Invalid, "only a dry run takes uncommitted work")
	}
	head, tip, err := l.git.commitFiles(ctx, w.Checkout)
	return &piece{Work: w, submitted: head.id, tip: tip}, err
}

// readCommits fills in which commits a piece has that the target lacks, and when the first was written.
func (l *lander) readCommits(ctx context.Context, p *piece, target commit) error {
	out, err := l.git.run(ctx, "rev-list", "--format=%at", p.tip.id, "^"+target.id, "--")
	if err != nil {
		return err
	}
	p.commits = make(map[string]bool)
	p.began = math.MaxInt64
	for line := range strings.Lines(out) { // "commit ID", and the date on the next line
		var written int64
		if id, ok := strings.CutPrefix(line, "commit "); ok {
			p.commits[strings.TrimSpace(id)] = true
		} else if _, err := fmt.Sscan(line, &written); err == nil {
			p.began = min(p.began, written)
		}
	}
	return nil
}
