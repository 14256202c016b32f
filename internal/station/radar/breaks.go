package radar

import (
	"context"
	"slices"
	"sync"

	"huddle/internal/conflict"
	"huddle/internal/conflict/broken"
)

// A breakCheck finds the [conflict.Broken] conflicts among the works of one engine. That can take a search of the
// repository, so it runs without Radar.mu, and edits are still tried meanwhile.
type breakCheck struct {
	engine  *conflict.Engine
	include func(a, b string) bool

	findMu sync.Mutex // guards finder
	finder *broken.Finder

	// Guarded by Radar.mu.
	revision uint64 // the engine's, when found was found
	found    []conflict.Conflict
}

func newBreakCheck(engine *conflict.Engine, history lockedHistory, include func(a, b string) bool) *breakCheck {
	return &breakCheck{engine: engine, include: include, finder: broken.NewFinder(history)}
}

// dueBreakCheckLocked returns a check whose engine has changed since it last ran, or nil if there is none.
func (r *Radar) dueBreakCheckLocked() *breakCheck {
	checks := []*breakCheck{r.breaks}
	if r.remoteMerger != nil {
		checks = append(checks, r.remoteMerger.breaks)
	}
	for _, b := range checks {
		if b.revision != b.engine.Revision() {
			return b
		}
	}
	return nil
}

// findBreaks brings a check up to date. Its caller does not hold mu.
func (r *Radar) findBreaks(b *breakCheck) {
	b.findMu.Lock()
	defer b.findMu.Unlock()
	r.mu.Lock()
	revision, works := b.engine.Revision(), b.engine.Works()
	due := b.revision != revision
	r.mu.Unlock()
	if !due {
		return
	}
	found := b.finder.Find(r.ctx, works, b.include)
	r.mu.Lock()
	defer r.mu.Unlock()
	b.revision, b.found = revision, found
}

// addBreaksLocked adds this clone's breaks to a report that has its merge conflicts.
func (r *Radar) addBreaksLocked(report *Report) {
	merges := len(report.Conflicts)
	for _, c := range r.breaks.found {
		switch {
		case r.opts.ignoresConflict(c):
		case c.Sides[0].Checkout == c.Sides[1].Checkout:
			report.OwnBreaks = append(report.OwnBreaks, c)
		default:
			report.Conflicts = append(report.Conflicts, c)
		}
	}
	if len(report.Conflicts) > merges {
		slices.SortStableFunc(report.Conflicts, func(a, b conflict.Conflict) int { return conflict.Compare(&a, &b) })
	}
}

// A summarizedHistory is the history that an engine is given.
type summarizedHistory interface {
	conflict.History
	conflict.Summarizer
}

// A lockedHistory lets a [breakCheck] use an engine's history, by taking Radar.mu for one question at a time.
type lockedHistory struct {
	radar   *Radar
	history summarizedHistory
	like    func(conflict.Commit) conflict.Commit // returns the commit that git has for a stand-in; may be nil
}

// Bases implements [conflict.History].
func (h lockedHistory) Bases(ctx context.Context, a, b conflict.Commit) ([]conflict.Commit, error) {
	h.radar.mu.Lock()
	defer h.radar.mu.Unlock()
	return h.history.Bases(ctx, a, b)
}

// Version implements [conflict.History].
func (h lockedHistory) Version(ctx context.Context, c conflict.Commit, path string) (conflict.Version, error) {
	h.radar.mu.Lock()
	defer h.radar.mu.Unlock()
	return h.history.Version(ctx, c, path)
}

// List implements [conflict.History].
func (h lockedHistory) List(ctx context.Context, c conflict.Commit, folder string) ([]conflict.Entry, error) {
	h.radar.mu.Lock()
	defer h.radar.mu.Unlock()
	return h.history.List(ctx, c, folder)
}

// Revisions implements [conflict.History].
func (h lockedHistory) Revisions(
	ctx context.Context,
	from, to conflict.Commit,
	path string,
) ([]conflict.Version, error) {
	h.radar.mu.Lock()
	defer h.radar.mu.Unlock()
	return h.history.Revisions(ctx, from, to, path)
}

// Content implements [conflict.History].
func (h lockedHistory) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	h.radar.mu.Lock()
	defer h.radar.mu.Unlock()
	return h.history.Content(ctx, id)
}

// Summary implements [conflict.Summarizer].
func (h lockedHistory) Summary(id conflict.ID) (conflict.Summary, bool) {
	h.radar.mu.Lock()
	defer h.radar.mu.Unlock()
	return h.history.Summary(id)
}

// Search implements [broken.History]. It holds no lock while git runs.
func (h lockedHistory) Search(
	ctx context.Context,
	c conflict.Commit,
	word string,
	extensions []string,
) ([]string, error) {
	if h.like != nil {
		h.radar.mu.Lock()
		c = h.like(c)
		h.radar.mu.Unlock()
	}
	return h.radar.history.Search(ctx, c, word, extensions)
}

// everyPair includes a checkout with itself, since two agents may be working in it.
func everyPair(_, _ string) bool { return true }
