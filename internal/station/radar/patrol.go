package radar

import (
	"context"
	"maps"
	"slices"
	"time"

	"huddle/internal/station/checkout"
)

const (
	// pollEvery is how often the trunk and each checkout's HEAD and index are
	// checked, and a search is made for edits that nothing has reported.
	pollEvery = time.Second
	// gatherFor is how long events are left to gather, so that a file is not read
	// between being emptied and being filled, nor once for every write.
	gatherFor = 100 * time.Millisecond
	// activeFor is how long a checkout counts as active after its work changes.
	activeFor = 5 * time.Minute
	// retryEvery is how often a checkout that cannot be read is tried again.
	retryEvery = 5 * time.Second
	// restFactor is how many times as long as a reading took the next one is put off, so
	// that files which change all the time are followed with a tenth of a core.
	restFactor = 9
	// maxRest bounds that time.
	maxRest = 10 * time.Second
)

// A patrol finds the changes that no hook reports. As many checkouts as the
// budget allows are watched, the most recently changed first. The others are
// searched, within fixed shares of the processor.
//
// One goroutine runs it.
type patrol struct {
	*Radar
	beats map[*track]*beat // nil before the first poll
	allowances
}

// A beat is what the patrol knows of a track.
type beat struct {
	*track
	counted bool // it is not ignored
	watched bool
	refused bool      // the budget had no room for it
	ignored []string  // the folders that were left out of the watch
	due     request   // put off while git was at work in it
	changed time.Time // its newest work

	restUntil time.Time // before which events lead to no whole reading
	flooded   bool      // such a reading has been put off
	reshaped  bool      // and its folders are to be watched afresh after it

	// When it was last read at all, read whole, and checked for edits to contested files.
	visited, swept, probed time.Time
}

func (b *beat) active() bool { return time.Since(b.changed).Abs() < activeFor }

func newPatrol(r *Radar) *patrol {
	return &patrol{Radar: r, allowances: newAllowances()}
}

func (p *patrol) run(ctx context.Context) {
	defer p.watcher.Close()
	poll := time.NewTimer(0)
	defer poll.Stop()
	var gathered <-chan time.Time
	var problem string
	gather := gatherFor
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.watcher.Ready():
			if gathered == nil {
				gathered = time.After(gather)
			}
		case <-gathered:
			gathered = nil
			took := cost(func() { p.followEvents(ctx) })
			gather = min(max(restFactor*took, gatherFor), pollEvery)
		case <-poll.C:
			next := pollEvery
			if err := p.inventory(ctx, thorough); err == nil {
				problem = ""
				if !p.poll(ctx) {
					next = 0
				}
			} else if ctx.Err() == nil && err.Error() != problem {
				problem = err.Error()
				p.opts.Logger.Warn("cannot read a repository", "repository", p.commonDir, "error", err)
			}
			poll.Reset(next)
		}
	}
}

// poll makes one round, and reports whether it got to the end.
func (p *patrol) poll(ctx context.Context) bool {
	p.publish()
	beats := p.muster()
	for _, b := range beats {
		p.visit(ctx, b, request{})
		p.followFlood(ctx, b)
	}
	p.retry(ctx)
	beats = slices.DeleteFunc(beats, func(b *beat) bool { return !b.counted })
	if !p.watch(ctx, beats) {
		return false
	}
	p.search(ctx, beats)
	return true
}

// muster returns a beat for each track, most recently changed first.
func (p *patrol) muster() []*beat {
	beats := map[*track]*beat{}
	p.mu.Lock()
	for _, t := range p.tracks {
		b := p.beats[t]
		if b == nil {
			b = &beat{track: t, swept: time.Now()}
			if p.beats != nil {
				b.changed = b.swept // a worktree is made to be worked in
			}
		}
		beats[t], b.counted = b, t.counts()
	}
	for _, c := range p.Report().Checkouts {
		if b := beats[p.tracks[c.Root]]; b != nil && c.LastChange.After(b.changed) {
			b.changed = c.LastChange
		}
	}
	p.mu.Unlock()
	for t := range p.beats {
		if beats[t] == nil {
			p.watcher.Uncover(t.Root)
			for _, b := range beats {
				b.refused = false
			}
		}
	}
	p.beats = beats
	return slices.SortedFunc(maps.Values(beats), func(a, b *beat) int { return b.changed.Compare(a.changed) })
}

// visit reads a checkout and publishes the result, or puts that off to a later
// visit if git is at work there.
func (p *patrol) visit(ctx context.Context, b *beat, req request) {
	req.paths, req.all, req.pace = append(req.paths, b.due.paths...), req.all || b.due.all, checkout.Gently
	b.due = request{}
	b.reading.Lock()
	req.paths = append(req.paths, b.reader.Overdue()...)
	needed := req.all || len(req.paths) > 0 || b.reader.Moved()
	busy := needed && b.reader.Busy()
	unreadable := b.seen.problem != ""
	b.reading.Unlock()
	switch {
	case busy:
		b.due = req
	case unreadable && time.Since(b.visited) < retryEvery:
	case needed || unreadable:
		b.visited = time.Now()
		// The trunk may have moved with the checkout, whose new commits would
		// otherwise be taken for its own work.
		if p.inventory(ctx, glance) == nil {
			_ = p.refresh(ctx, b.track, req) // the report says what went wrong
		}
		p.publish()
	}
}

// retry judges the pairs that could not be judged before.
func (p *patrol) retry(ctx context.Context) {
	p.mu.Lock()
	if p.unjudged != nil || p.crossing != nil && p.crossing.unjudged != nil {
		p.judgeLocked(ctx, nil)
	}
	p.mu.Unlock()
	p.publish()
}

func (p *patrol) followEvents(ctx context.Context) {
	for root, activity := range p.watcher.Take() {
		b := p.beats[p.track(root)]
		if b == nil {
			continue
		}
		req, reshaped := p.requestFor(ctx, b.track, activity)
		if req.all {
			b.flooded, b.reshaped = true, b.reshaped || reshaped
			p.followFlood(ctx, b)
		} else {
			p.visit(ctx, b, req)
		}
	}
}

// followFlood reads the whole of a checkout if events have called for that, unless it is
// too soon after the last time.
func (p *patrol) followFlood(ctx context.Context, b *beat) {
	if !b.flooded || time.Now().Before(b.restUntil) {
		return
	}
	took := cost(func() {
		p.visit(ctx, b, request{all: true})
		if b.reshaped { // the reading has shown which folders are ignored now
			p.cover(ctx, b)
		}
	})
	b.flooded, b.reshaped = false, false
	b.restUntil = time.Now().Add(min(restFactor*took, maxRest))
}

// watch gives watches to the checkouts that lack them. It reports false if it
// stopped early to let events be heard.
func (p *patrol) watch(ctx context.Context, beats []*beat) bool {
	start := time.Now()
	for _, b := range beats {
		switch {
		case time.Since(start) > pollEvery/4:
			return false
		case b.watched:
			if !slices.Equal(b.ignored, p.ignoredFolders(b)) {
				p.cover(ctx, b)
			}
		case !b.refused:
			p.cover(ctx, b)
		case b.active() && p.evict(beats):
			p.cover(ctx, b)
		}
	}
	return true
}

// evict takes the watches from the checkout that has been idle longest, if any.
func (p *patrol) evict(beats []*beat) bool {
	for _, b := range slices.Backward(beats) {
		if b.watched && !b.active() {
			p.watcher.Uncover(b.Root)
			b.watched, b.refused = false, true
			return true
		}
	}
	return false
}

// cover watches a checkout afresh, and then reads what it may have missed.
func (p *patrol) cover(ctx context.Context, b *beat) {
	b.ignored = p.ignoredFolders(b)
	wasWatched := b.watched
	b.watched = p.watcher.Cover(b.Root, b.ignored)
	b.refused = !b.watched
	if b.watched || wasWatched {
		// Whoever reads it next reads it all, so the watcher need not say so again.
		p.watcher.Since(b.Root)
		b.owe(request{all: true})
		p.sweep(ctx, b)
	}
}

func (p *patrol) ignoredFolders(b *beat) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return b.seen.Ignored
}

func (p *patrol) sweep(ctx context.Context, b *beat) {
	b.swept = time.Now()
	p.visit(ctx, b, request{all: true})
}
