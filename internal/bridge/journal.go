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

// restAfterFailure spaces the tries on a disk that is full.
const restAfterFailure = 250 * time.Millisecond

// A journal stores runs' events: all that have gathered during one commit go in the next.
type journal struct {
	store   Store
	log     *slog.Logger
	release func(id string) // is told of each run that it has done with
	changed func()          // as [Config.OnChange]

	mu    sync.Mutex
	dirty []*run
	next  chan struct{} // closed after the next commit to start

	kick    chan struct{}
	stop    context.CancelFunc
	stopped chan struct{}
}

func startJournal(s Store, log *slog.Logger, release func(string), changed func()) *journal {
	ctx, stop := context.WithCancel(context.Background())
	j := &journal{store: s, log: log, release: release, changed: changed, next: make(chan struct{}), kick: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{})}
	go j.loop(ctx)
	return j
}

// close makes one last commit.
func (j *journal) close() {
	j.stop()
	<-j.stopped
}

func (j *journal) add(r *run) {
	j.mu.Lock()
	j.dirty = append(j.dirty, r)
	j.mu.Unlock()
	sleep.Wake(j.kick)
}

// sync waits until there has been a try at storing all that was added before.
func (j *journal) sync() {
	j.mu.Lock()
	next := j.next
	j.mu.Unlock()
	sleep.Wake(j.kick)
	select {
	case <-next:
	case <-j.stopped:
	}
}

func (j *journal) loop(ctx context.Context) {
	defer close(j.stopped)
	for failing, stopping := false, false; !stopping; {
		select {
		case <-j.kick:
		case <-ctx.Done():
			stopping = true
		}
		err := j.commit(context.WithoutCancel(ctx))
		if err != nil && !failing {
			j.log.Error("storing tasks failed", "error", err)
		}
		if failing = err != nil; failing {
			sleep.For(ctx, restAfterFailure)
		}
	}
}

func (j *journal) commit(ctx context.Context) error {
	j.mu.Lock()
	dirty, done := j.dirty, j.next
	j.dirty, j.next = nil, make(chan struct{})
	j.mu.Unlock()
	defer close(done)

	runs, records := dirty[:0], make([]Record, 0, len(dirty))
	for _, r := range dirty {
		if rec, ok := r.seal(); ok {
			runs, records = append(runs, r), append(records, rec)
		}
	}
	if len(runs) == 0 {
		return nil
	}
	taken, err := j.store.SaveTasks(ctx, records)
	if err != nil {
		err = fault.New(fault.Unavailable, "the hub cannot write to its database; check that its disk has room, and try again: %w", err)
	}
	for i, r := range runs {
		if slices.Contains(taken, r.id) {
			r.disown()
			j.release(r.id)
		} else if err == nil && r.committed(records[i]) || err != nil && r.failed(err) {
			j.release(r.id)
		}
	}
	if err == nil && j.changed != nil && slices.ContainsFunc(records, Record.changesState) {
		j.changed()
	}
	return err
}

func (r Record) changesState() bool {
	return slices.ContainsFunc(r.Events, func(e Event) bool { return e.Status != nil || e.Prompt != nil })
}
