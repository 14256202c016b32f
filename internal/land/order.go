package land

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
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

// rank puts unfinished work last, so that a dry run gives the finished work the results that a landing would.
func (p *piece) rank() int {
	if p.Checkout != "" {
		return 1
	}
	return 0
}

// order returns the pieces with parents before their children, and otherwise the oldest first, so that newer
// work cannot keep older work waiting. Age goes by the author's date, which a rebase keeps.
func order(pieces []*piece) []*piece {
	byAge := slices.Clone(pieces)
	slices.SortStableFunc(byAge, func(a, b *piece) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.began, b.began))
	})

	var ordered []*piece
	seen := make(map[*piece]bool)
	var add func(*piece)
	add = func(p *piece) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, other := range byAge {
			if p.buildsOn(other) {
				add(other)
			}
		}
		ordered = append(ordered, p)
	}
	for _, p := range byAge {
		add(p)
	}
	return ordered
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
