package land

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/station/radar/history"
)

// A piece is a piece of work that is pinned to a commit.
type piece struct {
	Work
	submitted string // the commit that it was given as, or its checkout's HEAD
	tip       commit // that commit, with any uncommitted files on top

	commits  map[string]bool // those that the target lacks
	squashed []string        // those of them from which an earlier landing made a squash commit
	began    int64           // when the oldest of those commits was written, in Unix seconds
}

// landedBefore reports whether the target already has all of the work.
func (p *piece) landedBefore() bool {
	return len(p.commits) == 0 || slices.Contains(p.squashed, p.tip.id)
}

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
	for _, s := range landed(steps) {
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

// compare fills in how a piece stands to the target: which commits the target lacks, when the first of those was
// written, and which the target has as squash commits.
func (l *lander) compare(ctx context.Context, p *piece, target commit) error {
	const format = "--format=%m %H %at %(trailers:key=" + history.SquashTrailer + ",valueonly)"
	items, err := l.git.list(ctx, "log", "-z", "--no-show-signature", "--left-right", format,
		target.id+"..."+p.tip.id, "--")
	if err != nil {
		return err
	}
	p.commits = make(map[string]bool)
	p.began = math.MaxInt64
	p.squashed = nil
	for _, item := range items {
		f := strings.Fields(item) // "SIDE ID DATE TRAILER..."
		if len(f) < 3 {
			continue
		}
		if f[0] == "<" { // only the target has it
			p.squashed = append(p.squashed, f[3:]...)
			continue
		}
		p.commits[f[1]] = true
		if written, err := strconv.ParseInt(f[2], 10, 64); err == nil {
			p.began = min(p.began, written)
		}
	}
	p.squashed = slices.DeleteFunc(p.squashed, func(id string) bool { return !p.commits[id] })
	return nil
}
