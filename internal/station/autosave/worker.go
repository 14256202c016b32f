package autosave

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"huddle/internal/repo"
	"huddle/internal/sleep"
	"huddle/internal/station/checkout"
	"huddle/internal/station/snapshot"
)

const (
	// minPause is the least time between two snapshots that nobody waits for.
	minPause = 200 * time.Millisecond
	// costFactor is how much debt a snapshot runs up, as a multiple of the time that it took. A checkout
	// that changes all the time is so saved with a tenth of a core.
	costFactor = 10
	// allowedDebt is the debt at which large snapshots begin to wait, and maxPause is the longest that they do.
	allowedDebt = 10 * time.Second
	maxPause    = 10 * time.Second
	// smallChange is the most files that are saved whatever the debt.
	smallChange = 64
)

// A pace says when a worker's next snapshot may be taken. Agents' edits do not wait for it.
type pace struct {
	small   time.Time // when one of a few files may be
	paidOff time.Time
}

func (p *pace) charge(began, now time.Time) {
	debt := max(p.paidOff.Sub(began), 0) + costFactor*now.Sub(began)
	p.paidOff = began.Add(min(debt, allowedDebt+maxPause))
	p.small = now.Add(minPause)
}

// next returns when what is pending may be saved.
func (p *pace) next(what pending) time.Time {
	large := p.paidOff.Add(-allowedDebt)
	if (what.all || len(what.paths) > smallChange) && large.After(p.small) {
		return large
	}
	return p.small
}

// A worker saves one checkout, on a goroutine of its own.
type worker struct {
	saver      *Saver
	checkout   repo.Checkout
	checkoutID string
	wake       chan struct{}
	removed    chan struct{}

	// Only its goroutine uses these.
	recorder *snapshot.Recorder
	pace     pace
	lastTake time.Time // when the last snapshot began
	problem  string    // the last error that was logged

	// The saver's lock guards these.
	state   checkout.State
	pending pending
	edited  map[string]bool // files that agents are editing, which are saved as soon as they change
}

// pending is what a worker's next snapshot must cover.
type pending struct {
	paths   map[string]bool
	all     bool
	force   bool
	flushed chan struct{} // nil unless someone waits for it
}

func (p pending) empty() bool { return !p.all && len(p.paths) == 0 && p.flushed == nil }

func newWorker(s *Saver, c repo.Checkout) *worker {
	return &worker{
		saver: s, checkout: c, checkoutID: c.ID(),
		wake: make(chan struct{}, 1), removed: make(chan struct{}),
		recorder: snapshot.NewRecorder(s.opts.Store, c, s.history),
		pending:  pending{paths: map[string]bool{}, all: true},
		edited:   map[string]bool{},
	}
}

func (w *worker) changedLocked(state checkout.State) {
	w.state = state
	w.pending.all = w.pending.all || !state.Partial || state.Unsettled
	for _, file := range state.Reread {
		w.pending.paths[file] = true
	}
	sleep.Wake(w.wake)
}

// requestFlushLocked returns a channel that is closed once all that is pending has been saved.
func (w *worker) requestFlushLocked(force bool) <-chan struct{} {
	if w.pending.flushed == nil {
		w.pending.flushed = make(chan struct{})
	}
	w.pending.force = w.pending.force || force
	w.pending.all = w.pending.all || force
	sleep.Wake(w.wake)
	return w.pending.flushed
}

func (w *worker) run(ctx context.Context) {
	for {
		var timer <-chan time.Time
		due, nextDue := w.recorder.Due()
		p, state, resume := w.claim(due)
		switch {
		case !p.empty():
			began := time.Now()
			w.take(ctx, p, state)
			w.pace.charge(began, time.Now())
			sleep.Wake(w.wake) // to look again, with the files that this snapshot put off
		case !resume.IsZero():
			timer = time.After(time.Until(resume))
		case !nextDue.IsZero():
			timer = time.After(time.Until(nextDue))
		}
		select {
		case <-ctx.Done():
			return
		case <-w.removed:
			w.takeRemoved(ctx)
			return
		case <-w.wake:
		case <-timer:
		}
	}
}

// claim returns what to save now, including the files that are due. During a pause, that is only what agents
// have edited, unless someone is waiting; it then also returns when the pause ends.
func (w *worker) claim(due []string) (p pending, state checkout.State, resume time.Time) {
	w.saver.mu.Lock()
	defer w.saver.mu.Unlock()
	for _, file := range due {
		w.pending.paths[file] = true
	}
	edited := map[string]bool{}
	for file := range w.edited {
		if w.pending.all || w.pending.paths[file] {
			edited[file] = true
			delete(w.edited, file)
		}
	}
	if resume = w.pace.next(w.pending); time.Now().Before(resume) && w.pending.flushed == nil {
		return pending{paths: edited}, w.state, resume
	}
	p = w.pending
	w.pending = pending{paths: map[string]bool{}}
	return p, w.state, time.Time{}
}

// take saves what is pending, and notes whose changes it holds or has lost.
func (w *worker) take(ctx context.Context, p pending, state checkout.State) {
	s := w.saver
	if p.flushed != nil {
		defer close(p.flushed)
	}
	if !p.all && len(p.paths) == 0 {
		return
	}
	began := time.Now()
	result, err := w.record(ctx, p, state)
	if errors.Is(err, snapshot.ErrNeedsAll) {
		p.all = true
		result, err = w.record(ctx, p, state)
	}
	w.logProblem(ctx, err)
	s.mu.Lock()
	s.attributeLocked(w, result, state.Unsettled)
	s.mu.Unlock()
	s.saveOwners()
	w.lastTake = began
	if s.opts.Store.NeedsPruning() {
		w.logProblem(ctx, s.Prune(ctx))
	}
}

func (w *worker) record(ctx context.Context, p pending, state checkout.State) (snapshot.Result, error) {
	s := w.saver
	paused := s.opts.Paused(w.checkoutID, w.checkout.Root)
	if paused { // no hook says who does what meanwhile
		s.disown(w.checkoutID)
	}
	if paused || checkout.Lost(w.checkout) {
		w.recorder.Reset() // since changes go unseen
		return snapshot.Result{}, nil
	}
	req := snapshot.Request{Team: s.teamName(), Force: p.force}
	switch {
	case state.Unsettled: // the radar reads no file in the middle of a merge
		var err error
		if req.Changes, err = checkout.ListChanges(ctx, w.checkout); err != nil {
			w.recorder.Reset()
			return snapshot.Result{}, err
		}
	case p.all:
		req.Changes = state.Changes()
	default:
		req.Changes = state.ChangesAt(slices.Collect(maps.Keys(p.paths)))
	}
	s.mu.Lock()
	calls := slices.Clone(s.calls)
	s.mu.Unlock()
	req.Edited = calls.editedAmong(w.checkout.Root, req.Dirty)
	req.Boundaries = calls.boundaries()
	return w.recorder.Take(ctx, req)
}

// takeRemoved records the loss of the checkout's work, unless the checkout has only moved.
func (w *worker) takeRemoved(ctx context.Context) {
	s := w.saver
	if _, err := os.Stat(w.checkout.GitDir); err == nil && w.checkout.ID() == w.checkoutID {
		return
	}
	if _, err := os.Stat(w.checkout.CommonDir); err != nil || s.opts.Paused(w.checkoutID, w.checkout.Root) {
		return
	}
	result, err := w.recorder.TakeRemoved(ctx, s.teamName())
	w.logProblem(ctx, err)
	s.mu.Lock()
	s.attributeLocked(w, result, false)
	s.mu.Unlock()
	s.disown(w.checkoutID)
	s.saveOwners()
}

// logProblem logs an error, unless it is the same as the last.
func (w *worker) logProblem(ctx context.Context, err error) {
	if err == nil || ctx.Err() != nil || errors.Is(err, checkout.ErrNoIndex) || err.Error() == w.problem {
		return
	}
	w.problem = err.Error()
	w.saver.opts.Logger.Warn("cannot save a checkout's work", "root", w.checkout.Root, "error", err)
}
