package intermediary

import (
	"context"
	"sync"
	"time"
)

// A queue decides which team's round is next. A team has one batch at a time, and
// then waits behind the others, so a busy team cannot crowd out a quiet one.
type queue struct {
	mu      sync.Mutex
	items   map[string]*item
	changed chan struct{} // closed and replaced when an item falls due sooner
}

// An item is a team that has new events, or whose round is running.
type item struct {
	team      string
	due       time.Time // zero if no news is waiting
	notBefore time.Time // after a failure, it is not taken before this
	failures  int       // in a row
	err       error     // of its last round
	taken     bool

	waiting []chan<- error // for the next round
	current []chan<- error // for the round under way
}

// A roundResult says how a team's round went.
type roundResult struct {
	more  bool      // events follow the batch
	retry time.Time // if set, the batch failed and is to be tried again then
	err   error     // why the rules took over
	busy  bool      // the endpoint was only too busy
}

// maxRetryWait is the longest delay before a retry that callers of CatchUp wait for.
const maxRetryWait = 90 * time.Second

func newQueue() *queue {
	return &queue{items: make(map[string]*item), changed: make(chan struct{})}
}

// add gives a team a round, no later than a time. It is on the path of every commit.
func (q *queue) add(team string, due time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.addLocked(team, due)
}

func (q *queue) addLocked(team string, due time.Time) *item {
	it := q.items[team]
	if it == nil {
		it = &item{team: team}
		q.items[team] = it
	}
	if it.due.IsZero() || due.Before(it.due) {
		it.due = due
		close(q.changed)
		q.changed = make(chan struct{})
	}
	return it
}

// runNow makes a team due now, and returns a channel that gets the result once the team
// has caught up. If the team's next retry is far off, the channel gets its last error at once.
func (q *queue) runNow(team string) <-chan error {
	q.mu.Lock()
	defer q.mu.Unlock()
	done := make(chan error, 1)
	if it := q.addLocked(team, time.Now()); time.Until(it.notBefore) > maxRetryWait {
		done <- it.err
	} else {
		it.waiting = append(it.waiting, done)
	}
	return done
}

func (it *item) next() time.Time {
	if it.notBefore.After(it.due) {
		return it.notBefore
	}
	return it.due
}

// take waits for the item that is due first. It returns false once ctx has ended.
func (q *queue) take(ctx context.Context) (*item, bool) {
	for ctx.Err() == nil {
		it, wait, changed := q.tryTake()
		if it != nil {
			return it, true
		}
		select {
		case <-time.After(wait):
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil, false
}

func (q *queue) tryTake() (first *item, wait time.Duration, changed <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, it := range q.items {
		if !it.taken && (first == nil || it.next().Before(first.next())) {
			first = it
		}
	}
	if first == nil {
		return nil, time.Hour, q.changed
	}
	wait = time.Until(first.next())
	if wait > 0 {
		return nil, wait, q.changed
	}
	first.taken = true
	first.due = time.Time{}
	first.current = append(first.current, first.waiting...)
	first.waiting = nil
	return first, 0, nil
}

// done ends the round of an item that was taken.
func (q *queue) done(it *item, result roundResult) {
	q.mu.Lock()
	defer q.mu.Unlock()
	it.taken = false
	it.notBefore = result.retry
	it.err = result.err
	if result.retry.IsZero() {
		it.failures = 0
	} else {
		it.failures++
	}
	retriesSoon := !result.retry.IsZero() && time.Until(result.retry) <= maxRetryWait && it.failures < maxAttempts
	gaveUp := result.err != nil && (!result.busy || !retriesSoon)
	caughtUp := result.err == nil && !result.more
	if gaveUp || caughtUp {
		for _, done := range it.current {
			done <- result.err
		}
		it.current = nil
	}
	due := it.due
	if result.more || !result.retry.IsZero() {
		due = time.Now()
	}
	if due.IsZero() {
		delete(q.items, it.team)
		return
	}
	it.due = time.Time{} // so that addLocked wakes the idle workers
	q.addLocked(it.team, due)
}
