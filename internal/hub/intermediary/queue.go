package intermediary

import (
	"context"
	"sync"
	"time"
)

// An agenda says which team's turn is next. A team has one batch at a time, and
// then waits behind the others, so a busy team cannot crowd out a quiet one.
type agenda struct {
	mu      sync.Mutex
	items   map[string]*item
	changed chan struct{} // closed and replaced when an item falls due sooner
}

// An item is a team with news, or whose batch is under way.
type item struct {
	team     string
	due      time.Time // zero if no news is waiting
	rest     time.Time // after a failure, it is not taken before this
	failures int       // in a row
	err      error     // of its last turn
	taken    bool

	waiting []chan<- error // for the next turn
	served  []chan<- error // for the turn under way
}

// A turnEnd is how a team's turn went.
type turnEnd struct {
	more  bool      // events follow the batch
	retry time.Time // if set, the batch failed and is to be tried again then
	err   error     // why the rules took over
	busy  bool      // the endpoint was only too busy
}

// shortRest is the longest that those who wait for a team are kept waiting for a retry.
const shortRest = 90 * time.Second

func newAgenda() *agenda {
	return &agenda{items: make(map[string]*item), changed: make(chan struct{})}
}

// add gives a team a turn, no later than a time. It is on the path of every commit.
func (a *agenda) add(team string, due time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.addLocked(team, due)
}

func (a *agenda) addLocked(team string, due time.Time) *item {
	it := a.items[team]
	if it == nil {
		it = &item{team: team}
		a.items[team] = it
	}
	if it.due.IsZero() || due.Before(it.due) {
		it.due = due
		close(a.changed)
		a.changed = make(chan struct{})
	}
	return it
}

// hurry gives a team a turn now, and returns where to hear that it has caught up.
// A team that must rest for long fails at once.
func (a *agenda) hurry(team string) <-chan error {
	a.mu.Lock()
	defer a.mu.Unlock()
	done := make(chan error, 1)
	if it := a.addLocked(team, time.Now()); time.Until(it.rest) > shortRest {
		done <- it.err
	} else {
		it.waiting = append(it.waiting, done)
	}
	return done
}

func (it *item) next() time.Time {
	if it.rest.After(it.due) {
		return it.rest
	}
	return it.due
}

// take waits for the item that is due first. It returns false once ctx has ended.
func (a *agenda) take(ctx context.Context) (*item, bool) {
	for ctx.Err() == nil {
		it, wait, changed := a.tryTake()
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

func (a *agenda) tryTake() (first *item, wait time.Duration, changed <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, it := range a.items {
		if !it.taken && (first == nil || it.next().Before(first.next())) {
			first = it
		}
	}
	if first == nil {
		return nil, time.Hour, a.changed
	}
	if wait = time.Until(first.next()); wait > 0 {
		return nil, wait, a.changed
	}
	first.taken, first.due, first.served, first.waiting = true, time.Time{}, append(first.served, first.waiting...), nil
	return first, 0, nil
}

// done ends the turn of an item that was taken.
func (a *agenda) done(it *item, o turnEnd) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if it.taken, it.rest, it.err = false, o.retry, o.err; o.retry.IsZero() {
		it.failures = 0
	} else {
		it.failures++
	}
	hopeful := o.busy && !o.retry.IsZero() && time.Until(o.retry) <= shortRest && it.failures < maxAttempts
	if o.err != nil && !hopeful || o.err == nil && !o.more {
		for _, done := range it.served {
			done <- o.err
		}
		it.served = nil
	}
	due := it.due
	if o.more || !o.retry.IsZero() {
		due = time.Now()
	}
	if due.IsZero() {
		delete(a.items, it.team)
		return
	}
	it.due = time.Time{} // so that the idle workers hear of it
	a.addLocked(it.team, due)
}
