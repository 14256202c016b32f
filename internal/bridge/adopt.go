package bridge

import (
	"context"
	"fmt"

	"huddle/internal/fault"
)

// Adopt takes up the unfinished tasks that no gateway runs: those of an earlier hub,
// of a replica that has gone, or of a backup. They fail, unless they wait for the
// answer to a question. It also lets go of those that another replica has taken.
func (g *Gateway) Adopt(ctx context.Context) error {
	open, err := g.store.OpenTasks(ctx)
	for i := 0; err == nil && i < len(open); i++ {
		err = g.adopt(ctx, open[i].Task.ID)
	}
	if err != nil {
		return fmt.Errorf("read unfinished tasks: %w", err)
	}
	g.recheck()
	g.journal.sync()
	return nil
}

// recheck has every unfinished task stored again, which shows whether it is still ours.
func (g *Gateway) recheck() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.runs {
		r.mu.Lock()
		if !r.task.State.Final() {
			r.listLocked()
		}
		r.mu.Unlock()
	}
}

func (g *Gateway) adopt(ctx context.Context, id string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.runs[id] != nil {
		return nil
	}
	rec, ok, err := g.store.Task(ctx, id) // again, since it may have been running here until just now
	if ok && !rec.Task.State.Final() {
		g.runs[id] = revive(g.journal, rec)
	}
	return err
}

// Runs reports whether the gateway has a task that is unfinished.
func (g *Gateway) Runs(id string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.runs[id] != nil
}

// disown stops a run whose task another replica has adopted, and stores no more of it.
func (r *run) disown() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.disowned, r.trouble = true, fault.New(fault.Unavailable, "another replica has taken task %s over: see it with huddle tasks show", r.id)
	if r.turn != nil {
		r.turn.stop(r.trouble)
	}
	r.announceLocked()
}
