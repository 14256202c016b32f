package bridge

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"huddle/internal/fault"
	"huddle/internal/sleep"
)

// retryDelay is the pause after a failed commit, so that a full disk is not tried in a tight
// loop.
const retryDelay = 250 * time.Millisecond

// A taskWriter stores the events of runs with group commit: all that arrive during one commit go in
// the next.
type taskWriter struct {
	store   Store
	log     *slog.Logger
	release func(id string) // called for each run that needs no more writes
	changed func()          // as [Config.OnChange]

	mu    sync.Mutex
	dirty []*run
	next  chan struct{} // closed after the next commit to start

	wake    chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}
}

func startWriter(s Store, log *slog.Logger, release func(string), changed func()) *taskWriter {
	ctx, stop := context.WithCancel(context.Background())
	w := &taskWriter{
		store: s, log: log, release: release, changed: changed, stop: stop,
		next: make(chan struct{}), wake: make(chan struct{}, 1), stopped: make(chan struct{}),
	}
	go w.loop(ctx)
	return w
}

// close makes one last commit, and stops the writer.
func (w *taskWriter) close() {
	w.stop()
	<-w.stopped
}

func (w *taskWriter) add(r *run) {
	w.mu.Lock()
	w.dirty = append(w.dirty, r)
	w.mu.Unlock()
	sleep.Wake(w.wake)
}

// sync waits until the writer has tried to store all that was added before the call.
func (w *taskWriter) sync() {
	w.mu.Lock()
	next := w.next
	w.mu.Unlock()
	sleep.Wake(w.wake)
	select {
	case <-next:
	case <-w.stopped:
	}
}

func (w *taskWriter) loop(ctx context.Context) {
	defer close(w.stopped)
	var failing, stopping bool
	for !stopping {
		select {
		case <-w.wake:
		case <-ctx.Done():
			stopping = true
		}
		err := w.commit(context.WithoutCancel(ctx))
		if err != nil && !failing {
			w.log.Error("storing tasks failed", "error", err)
		}
		failing = err != nil
		if failing {
			sleep.For(ctx, retryDelay)
		}
	}
}

func (w *taskWriter) commit(ctx context.Context) error {
	w.mu.Lock()
	dirty := w.dirty
	w.dirty = nil
	done := w.next
	w.next = make(chan struct{})
	w.mu.Unlock()
	defer close(done)

	runs := dirty[:0]
	records := make([]Record, 0, len(dirty))
	for _, r := range dirty {
		if rec, ok := r.snapshot(); ok {
			runs = append(runs, r)
			records = append(records, rec)
		}
	}
	if len(runs) == 0 {
		return nil
	}
	taken, err := w.store.SaveTasks(ctx, records)
	if err != nil {
		err = fault.New(fault.Unavailable,
			"the hub cannot write to its database; check that its disk has room, and try again: %w", err)
	}
	for i, r := range runs {
		var finished bool
		switch {
		case slices.Contains(taken, r.id):
			r.disown()
			finished = true
		case err != nil:
			finished = r.failed(err)
		default:
			finished = r.committed(records[i])
		}
		if finished {
			w.release(r.id)
		}
	}
	if err == nil && w.changed != nil && slices.ContainsFunc(records, Record.changesState) {
		w.changed()
	}
	return err
}

func (r Record) changesState() bool {
	return slices.ContainsFunc(r.Events, func(e Event) bool { return e.Status != nil || e.Prompt != nil })
}
