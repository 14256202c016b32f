package radar

import (
	"context"
	"maps"
	"slices"
	"time"

	"huddle/internal/station/checkout"
)

const (
	// pollInterval is how often the trunk and each checkout's HEAD and index are
	// checked, and a search is made for edits that nothing has reported.
	pollInterval = time.Second
	// debounceDelay is how long events are left to gather, so that a file is not read
	// between being emptied and being filled, nor once for every write.
	debounceDelay = 100 * time.Millisecond
	// activePeriod is how long a checkout counts as active after its work changes.
	activePeriod = 5 * time.Minute
	// retryInterval is how often a checkout that cannot be read is tried again.
	retryInterval = 5 * time.Second
	// pauseFactor sets the pause after a read, as a multiple of the time that the read took. Files
	// that change all the time are so followed with a tenth of a core.
	pauseFactor = 9
	// maxPause is the longest such pause.
	maxPause = 10 * time.Second
)

// A monitor finds the changes that no hook reports. It watches as many checkouts as the budget allows,
// the most recently changed first. It polls the others, within fixed shares of the processor. One
// goroutine runs it.
type monitor struct {
	*Radar
	schedules map[*worktree]*schedule // nil before the first poll
	cpuBudgets
}

// A schedule is the monitor's state for one worktree: whether it is watched, and when it was last
// read.
type schedule struct {
	*worktree
	included bool // it is not ignored
	unread   bool // as in [snapshot]
	watched  bool
	refused  bool      // the budget of watches had no room for it
	ignored  []string  // the folders that were left out of the watch
	due      request   // a read that was put off because git was writing there
	changed  time.Time // when its work last changed

	nextFullRead time.Time // until then, events do not cause a full read
	fullReadDue  bool      // events have called for a full read, which is still to do
	needsRewatch bool      // after that read, its folders must be watched afresh

	// When it was last read at all, read whole, and checked for edits to contested files.
	lastRead, lastFullRead, lastProbe time.Time
}

func (s *schedule) active() bool { return time.Since(s.changed).Abs() < activePeriod }

func newMonitor(r *Radar) *monitor {
	return &monitor{Radar: r, cpuBudgets: newCPUBudgets()}
}

func (m *monitor) run(ctx context.Context) {
	defer m.watcher.Close()
	poll := time.NewTimer(0)
	defer poll.Stop()
	var debounced <-chan time.Time
	var problem string
	delay := debounceDelay
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.watcher.Ready():
			if debounced == nil {
				debounced = time.After(delay)
			}
		case <-debounced:
			debounced = nil
			took := cost(func() { m.handleEvents(ctx) })
			delay = min(max(pauseFactor*took, debounceDelay), pollInterval)
		case <-poll.C:
			next := pollInterval
			if err := m.updateCheckouts(ctx, thorough); err == nil {
				problem = ""
				if !m.poll(ctx) {
					next = 0
				}
			} else if ctx.Err() == nil && err.Error() != problem {
				problem = err.Error()
				m.opts.Logger.Warn("cannot read a repository", "repository", m.commonDir, "error", err)
			}
			poll.Reset(next)
		}
	}
}

// poll checks every worktree once. It reports false if it stopped early to handle events, which
// it also does after each worktree that it reads for the first time.
func (m *monitor) poll(ctx context.Context) bool {
	m.publish()
	schedules := slices.DeleteFunc(m.updateSchedules(), func(s *schedule) bool { return s.unread })
	for _, s := range schedules {
		m.readAndPublish(ctx, s, request{})
		m.readAllIfDue(ctx, s)
	}
	m.retry(ctx)
	schedules = slices.DeleteFunc(schedules, func(s *schedule) bool { return !s.included })
	if !m.watch(ctx, schedules) || m.readNextUnread(ctx) {
		return false
	}
	m.search(ctx, schedules)
	return true
}

// updateSchedules updates the monitor's list to match the radar's worktrees, and returns it, most recently
// changed first.
func (m *monitor) updateSchedules() []*schedule {
	schedules := map[*worktree]*schedule{}
	m.mu.Lock()
	for _, wt := range m.worktreesLocked() {
		s := m.schedules[wt]
		if s == nil {
			s = &schedule{worktree: wt, lastFullRead: time.Now()}
			if m.schedules != nil && !wt.seen.unread {
				s.changed = s.lastFullRead // a worktree is made to be worked in
			}
		}
		schedules[wt] = s
		s.included = wt.included()
		s.unread = wt.seen.unread
	}
	for _, c := range m.Report().Checkouts {
		if s := schedules[m.worktrees[c.Root]]; s != nil && c.LastChange.After(s.changed) {
			s.changed = c.LastChange
		}
	}
	m.mu.Unlock()
	for wt := range m.schedules {
		if schedules[wt] == nil {
			m.watcher.Unwatch(wt.Root)
			for _, s := range schedules {
				s.refused = false
			}
		}
	}
	m.schedules = schedules
	newestFirst := func(a, b *schedule) int { return b.changed.Compare(a.changed) }
	return slices.SortedFunc(maps.Values(schedules), newestFirst)
}

// readAndPublish reads a checkout and publishes the result. If git is writing there, it saves the request for
// the next call.
func (m *monitor) readAndPublish(ctx context.Context, s *schedule, req request) {
	req.paths = append(req.paths, s.due.paths...)
	req.all = req.all || s.due.all
	req.pace = checkout.OneCore
	s.due = request{}
	s.readMu.Lock()
	req.paths = append(req.paths, s.reader.Overdue()...)
	needed := req.all || len(req.paths) > 0 || s.reader.Moved()
	busy := needed && s.reader.Busy()
	unreadable := s.seen.problem != ""
	s.readMu.Unlock()
	switch {
	case busy:
		s.due = req
	case unreadable && time.Since(s.lastRead) < retryInterval:
	case needed || unreadable:
		s.lastRead = time.Now()
		// The trunk may have moved with the checkout, whose new commits would
		// otherwise be taken for its own work.
		if m.updateCheckouts(ctx, quick) == nil {
			_ = m.refresh(ctx, s.worktree, req) // the report says what went wrong
		}
		m.publish()
	}
}

// retry merges again the pairs whose merge failed.
func (m *monitor) retry(ctx context.Context) {
	m.mu.Lock()
	if m.mergeErr != nil || m.remoteMerger != nil && m.remoteMerger.mergeErr != nil {
		m.putWorkLocked(ctx, nil)
	}
	m.mu.Unlock()
	m.publish()
}

// handleEvents reads what the file system has reported as changed.
func (m *monitor) handleEvents(ctx context.Context) {
	for root, activity := range m.watcher.Take() {
		s := m.schedules[m.worktree(root)]
		if s == nil {
			continue
		}
		req, needsRewatch := m.requestFor(ctx, s.worktree, activity)
		if req.all {
			s.fullReadDue = true
			s.needsRewatch = s.needsRewatch || needsRewatch
			m.readAllIfDue(ctx, s)
		} else {
			m.readAndPublish(ctx, s, req)
		}
	}
}

// readAllIfDue reads the whole of a checkout if events have called for that, unless it is
// too soon after the last time.
func (m *monitor) readAllIfDue(ctx context.Context, s *schedule) {
	if !s.fullReadDue || time.Now().Before(s.nextFullRead) {
		return
	}
	took := cost(func() {
		m.readAndPublish(ctx, s, request{all: true})
		if s.needsRewatch { // the read has shown which folders are ignored now
			m.rewatch(ctx, s)
		}
	})
	s.fullReadDue, s.needsRewatch = false, false
	s.nextFullRead = time.Now().Add(min(pauseFactor*took, maxPause))
}

// watch starts watching the checkouts that are not yet watched. It reports false if it stopped early
// to let events be handled.
func (m *monitor) watch(ctx context.Context, schedules []*schedule) bool {
	start := time.Now()
	for _, s := range schedules {
		switch {
		case time.Since(start) > pollInterval/4:
			return false
		case s.watched:
			if !slices.Equal(s.ignored, m.ignoredFolders(s)) {
				m.rewatch(ctx, s)
			}
		case !s.refused:
			m.rewatch(ctx, s)
		case s.active() && m.evict(schedules):
			m.rewatch(ctx, s)
		}
	}
	return true
}

// evict takes the watches from the checkout that has been idle longest, if any.
func (m *monitor) evict(schedules []*schedule) bool {
	for _, s := range slices.Backward(schedules) {
		if s.watched && !s.active() {
			m.watcher.Unwatch(s.Root)
			s.watched = false
			s.refused = true
			return true
		}
	}
	return false
}

// rewatch watches a checkout afresh, and then reads what it may have missed.
func (m *monitor) rewatch(ctx context.Context, s *schedule) {
	s.ignored = m.ignoredFolders(s)
	wasWatched := s.watched
	s.watched = m.watcher.Watch(s.Root, s.ignored)
	s.refused = !s.watched
	if s.watched || wasWatched {
		// A full read is queued below, so the activity so far can be discarded.
		m.watcher.Since(s.Root)
		s.enqueue(request{all: true})
		m.readAll(ctx, s)
	}
}

func (m *monitor) ignoredFolders(s *schedule) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return s.seen.Ignored
}

// readAll reads the whole of a checkout.
func (m *monitor) readAll(ctx context.Context, s *schedule) {
	s.lastFullRead = time.Now()
	m.readAndPublish(ctx, s, request{all: true})
}
