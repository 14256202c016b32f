package radar

import (
	"context"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"huddle/internal/conflict"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
)

// A layout is the stamps of the files that say which checkouts there are and
// where the trunk is.
type layout struct {
	shared    checkout.Stamps // a few for the repository; nil unless the last survey succeeded
	checkouts checkout.Stamps // a few for each checkout
}

// A depth is how hard a survey looks for changes.
type depth uint8

const (
	glance   depth = iota // at the trunk, and for worktrees that git has added or removed
	thorough              // also for worktrees that were deleted or moved by other means
)

// survey brings the trunk and the set of members up to date, and reads the
// members that are new. Known are checkouts that git may not list.
func (r *Radar) survey(ctx context.Context, d depth, known ...repo.Checkout) error {
	r.surveying.Lock()
	defer r.surveying.Unlock()
	if r.layout.shared != nil && len(known) == 0 && r.layout.shared.Hold() && (d == glance || r.layout.checkouts.Hold()) {
		return nil
	}
	r.layout = layout{}
	next := layout{checkout.Stamps{}, checkout.Stamps{}}
	next.shared.Check(filepath.Join(r.commonDir, "worktrees"))
	listed, err := checkout.List(ctx, r.commonDir, next.checkouts)
	if err != nil {
		return err
	}
	trunk, upstream, err := r.findTrunk(ctx, next.shared)
	if err != nil {
		return err
	}
	lineage := r.lineage // only a survey writes it
	if r.crossing != nil && upstream != "" && lineage.Name == "" {
		if lineage, err = r.findLineage(ctx, upstream); err != nil {
			return err
		}
	}
	work := conflict.Work{Checkout: conflict.Trunk, Name: trunk.Name, Head: trunk.Commit, Fork: trunk.Commit}
	if trunk.Commit != "" {
		commit, err := r.history.Commit(ctx, trunk.Commit)
		if err != nil {
			return err
		}
		work.Time = commit.Time
	}

	r.mu.Lock()
	r.trunk, r.upstream, r.lineage = trunk, upstream, lineage
	r.enrolLocked(append(listed, known...))
	r.judgeLocked(ctx, r.nameLocked(), work)
	behind := slices.DeleteFunc(r.membersLocked(), func(m *member) bool { return m.seen.read && m.seen.trunk == trunk.Commit })
	r.mu.Unlock()

	// One reader more than there are cores keeps them busy between processes.
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for _, m := range behind {
		readers.Go(func() error {
			_ = r.refresh(ctx, m, request{pace: checkout.Gently}) // the report says what went wrong
			return ctx.Err()
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	r.layout = next
	return nil
}

// enrolLocked drops the members that are gone from the disk, and makes members
// of the checkouts that are not.
func (r *Radar) enrolLocked(checkouts []repo.Checkout) {
	for root, m := range r.members {
		if c, ok := checkout.At(root, r.commonDir); !ok || c != m.Checkout {
			m.ignorer.Close()
			delete(r.members, root)
			r.engine.Remove(root)
		}
	}
	for _, c := range checkouts {
		if r.members[c.Root] == nil {
			r.members[c.Root] = &member{Checkout: c, ignorer: checkout.NewIgnorer(c), reader: checkout.NewReader(c, r.history)}
		}
	}
}

func (r *Radar) membersLocked() []*member { return slices.Collect(maps.Values(r.members)) }

func (r *Radar) member(root string) *member {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members[root]
}

func (r *Radar) currentTrunk() Trunk {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trunk
}
