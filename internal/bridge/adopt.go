package bridge

import (
	"context"
	"fmt"
	"slices"

	"huddle/internal/fault"
)

// Adopt takes over the unfinished tasks that no gateway runs: those of an earlier hub, of a replica
// that has gone, or of a backup. They fail, unless they are resumable or wait for the answer to a
// question. It also drops the tasks that another replica has taken over.
func (g *Gateway) Adopt(ctx context.Context) error { return g.adoptAll(ctx, true) }

// adoptAll is [Gateway.Adopt], but leaves resumable tasks alone unless resume is set.
func (g *Gateway) adoptAll(ctx context.Context, resume bool) error {
	open, err := g.store.OpenTasks(ctx)
	slices.SortFunc(open, func(a, b Record) int { return a.Task.Created.Compare(b.Task.Created) })
	for i := 0; err == nil && i < len(open); i++ {
		switch task := open[i].Task; {
		case !task.Resumable || task.Asks():
			err = g.adopt(ctx, task.ID)
		case resume && !g.Runs(task.ID):
			err = g.resume(ctx, task)
		}
	}
	if err != nil {
		return fmt.Errorf("read unfinished tasks: %w", err)
	}
	g.recheck()
	g.writer.sync()
	return nil
}

// recheck stores every unfinished task again, because a write is what reveals that another replica has
// taken a task over.
func (g *Gateway) recheck() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.runs {
		r.mu.Lock()
		if !r.task.State.Final() {
			r.markDirtyLocked()
		}
		r.mu.Unlock()
	}
}

func (g *Gateway) adopt(ctx context.Context, id string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	rec, orphaned, err := g.orphanLocked(ctx, id)
	if orphaned {
		g.runs[id] = recoverRun(g.writer, rec)
	}
	return err
}

// orphanLocked returns a task's record, and whether the task is unfinished and has no
// run. It reads the record anew, since the task may have been running here until just now.
func (g *Gateway) orphanLocked(ctx context.Context, id string) (Record, bool, error) {
	if g.runs[id] != nil {
		return Record{}, false, nil
	}
	rec, ok, err := g.store.Task(ctx, id)
	return rec, ok && !rec.Task.State.Final(), err
}

// Runs reports whether the gateway has a task that is unfinished.
func (g *Gateway) Runs(id string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.runs[id] != nil
}

// disown stops a run whose task another replica has adopted, or whose message another
// task has accepted first, and stores no more of it.
func (r *run) disown() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.disowned = true
	r.storeErr = fault.New(fault.Unavailable,
		"another replica has taken task %s over: see it with huddle tasks show", r.id)
	switch {
	case r.turn == nil:
	case r.turn.resumable:
		r.turn.stop(ErrSuspended)
	default:
		r.turn.stop(r.storeErr)
	}
	r.broadcastLocked()
}
